"""BP on one box, for positive pair factors with many states, as in images.

The numbers are kept within a range where nothing overflows or underflows. So each sum is rounded
once, at its end, and the Jacobian is applied without being stored.
"""
