"""The signed condition for binary pairwise models, which gains from frustration.

Its work is counted in the operations of a factorisation, for each entry of the matrix.
"""

import numpy as np
from scipy import sparse

from certify.model.arrays import Floats, Mask, totals
from certify.proof.kinds.signed import shares_needed, shifted_matrix
from certify.proof.numerics.definite import cholesky, cholesky_cost
from certify.proof.reduce.two_core import Core
from certify.proof.time_limit import costed, poll
from certify.search.task import Attempt, Task, worst_first
from certify.search.tools.lanczos import leading_vector

_BALANCING_STEPS = 200
# Up to this many operations per entry, factorising is the quickest way to learn that it fails.
_CHEAP_FACTORISATION = 500


class _TooCostly(Exception):
    """A factorisation is needed that the budget does not allow."""


def signed(task: Task) -> Attempt:
    core = task.core
    shares, lent = _shares(core, np.repeat(shares_needed(core, task.betas), 2))
    lendable = core.everywhere(lent[core.edge_variable] < 1 - 1e-9)
    try:
        proved = _definite(task, lendable)
    except _TooCostly:
        return Attempt(reason="I − Q is too costly to factorise")
    witness = {"shares": shares[proved[core.edge_component]]}
    reason = "I − Q is not positive definite"
    if not lendable.all():
        reason = f"the couplings at one variable are too strong (Σ 2q² = {lent.max():.3g})"
    return Attempt(task.parts("signed", proved, witness), reason, worst_first(core, lent - 1))


def _shares(core: Core, needed: Floats) -> tuple[Floats, Floats]:
    """Shares w_i = needed · x_j / x_i and their sums, with x nearing the Perron vector."""
    count = core.wiring.variable_count
    own, other = core.edge_variable, core.edge_variable.reshape(-1, 2)[:, ::-1].ravel()
    needed = needed * (1 + 1e-12) + 1e-100
    x = np.ones(count)
    for _ in range(_BALANCING_STEPS):
        poll()
        shares = needed * x[other] / x[own]
        lent = totals(shares, own, count)
        if lent.max() < 1 - 1e-9 or lent[own].min() > 1:
            break
        # A Rayleigh quotient above 1 shows that no shares exist.
        if core.component_count == 1 and x @ (lent * x) > x @ x:
            break
        x = np.clip(x * (1 + lent) / 2, 1e-30, 1e30)
    return shares, lent


def _definite(task: Task, candidates: Mask) -> Mask:
    """The candidates on which I − Q factorises, found by halving."""
    if not candidates.any():
        return np.zeros_like(candidates)
    core = task.core.select(candidates)
    if all(_is_definite(task, shifted_matrix(core, task.betas, beta)) for beta in set(task.betas)):
        return candidates
    first_half = candidates & (np.cumsum(candidates) <= candidates.sum() // 2)
    if not first_half.any():
        return np.zeros_like(candidates)
    return _definite(task, first_half) | _definite(task, candidates & ~first_half)


def _is_definite(task: Task, matrix: sparse.csr_array) -> bool:
    cost = cholesky_cost(matrix)
    if cost > _CHEAP_FACTORISATION * matrix.nnz:
        # A direction of negative curvature, as a ferromagnet has, costs a few dozen products.
        lowest = leading_vector(-matrix, 1 + np.random.default_rng(0).random(matrix.shape[0]))
        if lowest @ (matrix @ lowest) <= 0:
            return False
    if cost > task.budget.work * matrix.nnz:
        raise _TooCostly
    return costed(cost, _factorises, matrix)


def _factorises(matrix: sparse.csr_array) -> bool:
    return cholesky(matrix) is not None
