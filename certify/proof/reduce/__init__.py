"""From a model to the loops that decide its fixed points."""
