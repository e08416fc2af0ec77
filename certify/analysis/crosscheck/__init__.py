"""Numerical checks of a verdict that share no reasoning with its proof."""
