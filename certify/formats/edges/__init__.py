"""What edge lists and coupling matrices share."""
