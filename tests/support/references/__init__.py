"""Slow, plain answers to hold the package against. None is computed by its code."""
