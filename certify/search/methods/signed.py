"""The signed condition for binary pairwise models, which gains from frustration."""

import numpy as np

from certify.model.arrays import Floats, Mask, totals
from certify.proof.kinds.signed import shares_needed, shifted_matrix
from certify.proof.numerics.definite import cholesky
from certify.proof.reduce.two_core import Core
from certify.search.task import Attempt, Task, worst_first

_BALANCING_STEPS = 200


def signed(task: Task) -> Attempt:
    core = task.core
    shares, lent = _shares(core, np.repeat(shares_needed(core, task.betas), 2))
    lendable = core.everywhere(lent[core.edge_variable] < 1 - 1e-9)
    proved = _definite(task, lendable)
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
    if not candidates.any() or task.deadline.passed():
        return np.zeros_like(candidates)
    core = task.core.select(candidates)
    if all(cholesky(shifted_matrix(core, task.betas, b)) is not None for b in set(task.betas)):
        return candidates
    first_half = candidates & (np.cumsum(candidates) <= candidates.sum() // 2)
    if not first_half.any():
        return np.zeros_like(candidates)
    return _definite(task, first_half) | _definite(task, candidates & ~first_half)
