"""Solving a sparse linear system, in a form that can run in another process."""

import numpy as np
from scipy import sparse

from certify.model.arrays import Floats


def solve_by_elimination(system: sparse.csc_array, right: Floats) -> Floats | None:
    """None if the system is singular. This cannot be interrupted, so callers cost it first."""
    try:
        return np.asarray(sparse.linalg.splu(system).solve(right))
    except RuntimeError:
        return None
