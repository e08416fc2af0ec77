"""Belief propagation and its relatives, in plain floating point. Nothing here is trusted."""
