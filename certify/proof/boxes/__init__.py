"""BP on sets of messages."""
