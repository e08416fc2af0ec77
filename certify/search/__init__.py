"""Searches for certificates. Nothing here is trusted: the checker decides."""
