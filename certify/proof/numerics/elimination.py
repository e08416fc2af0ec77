"""What sparse elimination may cost, known before it starts. No proof rests on this."""

import numpy as np
from scipy import sparse

from certify.model.arrays import Floats, Indices, indices

# Dense linear algebra does this many operations in the time of one sparse operation.
DENSE_SPEED = 15
_SMALL_SIZE = 500


def banded_order(graph: sparse.csr_array, weights: Floats) -> tuple[Indices, Floats]:
    """Reverse Cuthill–McKee, and the weight of the variables in play at each of its steps.

    `graph` is symmetric, and has a full diagonal.
    """
    order = sparse.csgraph.reverse_cuthill_mckee(graph, symmetric_mode=True)
    enters = np.minimum.reduceat(np.argsort(order)[graph.indices], graph.indptr[:-1])
    leaving = weights[order]
    return indices(order), np.cumsum(np.bincount(enters, weights, len(order)) - leaving) + leaving


def factorising_cost(matrix: sparse.sparray) -> float:
    """The operations of a sparse factorisation in banded order. A library's order does better."""
    size = matrix.shape[0]
    if size <= _SMALL_SIZE:
        return float(size**3 / 3)
    pattern = sparse.csr_array(matrix, dtype=np.bool_)
    graph = sparse.csr_array(pattern + pattern.T + sparse.eye_array(size, dtype=np.bool_))
    return float(np.square(banded_order(graph, np.ones(size))[1]).sum())
