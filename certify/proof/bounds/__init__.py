"""Proved numbers other than verdicts. Searches supply hints, on which nothing rests."""
