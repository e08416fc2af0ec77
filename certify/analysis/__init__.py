"""One file per verb, with the type of its result."""
