"""One checker per kind of proof."""
