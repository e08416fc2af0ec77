"""BP on sets of messages that are bounded in all their ratios.

A *cone* on d states is a d × d matrix U with ones on its diagonal. It holds the vectors n ≥ 0 with
n(a) ≤ U[a, b] · n(b) wherever U[a, b] is finite. That is a box in every frame at once.
"""
