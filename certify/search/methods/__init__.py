"""One file or folder per method."""
