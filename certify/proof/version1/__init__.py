"""What certificates of format 1 need."""
