"""Narrows a set around all fixed points until BP contracts on it: a box, and then cones."""
