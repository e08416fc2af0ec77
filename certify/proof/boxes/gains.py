"""The contraction test Mv < v, and with it the checker for `spectral`."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from certify._jit import in_parallel, light_kernel
from certify.model.arrays import Floats, Indices, Mask, positions, starts
from certify.proof.certificate import Betas, Witness, field
from certify.proof.numerics.rounding import dot_up, up
from certify.proof.reduce.strengths import correlation
from certify.proof.reduce.two_core import Core


@dataclass(frozen=True, eq=False)
class Gains:
    """A non-negative matrix M that bounds how errors in the messages spread in one sweep.

    A message's slot feeds one `node`. The node passes on the sum over its other slots, and
    `factors` carries those sums through each factor.
    """

    factors: sparse.csr_array
    node: Indices

    def spread(self, v: Floats) -> Floats:
        """An upper bound on Mv, for v ≥ 0."""
        matrix, image = self.factors, np.empty(len(v))
        arrays = (matrix.indptr, matrix.indices, matrix.data, _passed_on(self.node, v), image)
        in_parallel(_through_factors, len(v), matrix.nnz, *arrays)
        return image

    def contracts(self, v: Floats) -> Mask:
        """The slots where 0 < v and Mv < v."""
        return (v > 0) & (self.spread(np.abs(v)) < v)


@light_kernel
def _passed_on(node: Indices, v: Floats) -> Floats:
    """The sum over a slot's fellows: those before it and those after it, without subtracting."""
    count = 0
    for slot in range(len(v)):
        count = max(count, node[slot] + 1)
    before, after, others = np.zeros(count), np.zeros(count), np.empty(len(v))
    for slot in range(len(v)):
        others[slot] = before[node[slot]]
        before[node[slot]] = up(before[node[slot]] + v[slot])
    for slot in range(len(v) - 1, -1, -1):
        others[slot] = up(others[slot] + after[node[slot]])
        after[node[slot]] = up(after[node[slot]] + v[slot])
    return others


@light_kernel
def _through_factors(
    start: int, stop: int, rows: Indices, columns: Indices, gains: Floats, v: Floats, image: Floats
) -> None:
    for row in range(start, stop):
        total = 0.0
        for entry in range(rows[row], rows[row + 1]):
            total += gains[entry] * v[columns[entry]]
        image[row] = dot_up(total, rows[row + 1] - rows[row])


def spectral_gains(core: Core, beta: float) -> Gains:
    """M[I→i, J→j] = N(I, i, j) of Mooij and Kappen, with one slot a loop edge."""
    wiring, count = core.wiring, len(core.edges)
    if core.pairwise.all() and core.positive.all():
        rows: Indices = np.arange(count + 1, dtype=np.int32)
        columns = rows[:-1] ^ 1
        gains = correlation(core.omega, beta)[core.edge_table]
    else:
        ratios, block_starts = core.cross_ratios
        rows = starts(core.edge_arity - 1).copy()
        owner = np.repeat(np.arange(count), core.edge_arity)
        fellow = positions(core.factor_starts, core.edge_factor)
        owner, columns = owner[owner != fellow], fellow[owner != fellow]
        axis = core.edges - wiring.scope_starts[core.edge_factor]
        line = block_starts[core.edge_table] + axis * wiring.arities[core.edge_factor]
        by_table = np.where(ratios == 0, 0.0, correlation(ratios, beta))
        gains = by_table[line[owner] + axis[columns]]
    matrix = sparse.csr_array((gains, columns, rows), shape=(count, count))
    return Gains(matrix, core.edge_variable)


def check_spectral(core: Core, betas: Betas, witness: Witness) -> Mask:
    weights = field(witness, "weights", np.float64, len(core.edges))
    return core.everywhere(spectral_gains(core, betas.high).contracts(weights))
