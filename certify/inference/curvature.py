"""A search for the point at which the dual is least convex.

The Hessian depends on (Q, λ) only through the tilts θ and a diagonal scaling, and every θ occurs.
So the search moves θ. Rows and columns are scaled by Q/√Q̃, where Q̃_β = Σ_α A_αβ Q*_α/(n_β − 1).
That is √Q wherever ∂G/∂Q = 0. Elsewhere it keeps the signs of the eigenvalues, and it keeps them
bounded as Q nears the boundary, so that one tolerance serves everywhere.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import linalg, optimize, sparse
from scipy.sparse.linalg import ArpackError, eigsh

from certify.inference.dual import Dual
from certify.inference.ragged import normalised, shifted
from certify.model.arrays import Floats

# An eigenvalue below minus this is negative. Rounding causes about n_β · 1e-15.
TOLERANCE = 1e-8
_DENSE = 400
# Stands in for beliefs that underflow.
_TINY = 1e-200
_BALANCING_ROUNDS = 60
# The crossing is sought within this many doublings of the temperature given.
_DOUBLINGS = 24


class Worst(NamedTuple):
    """The smallest eigenvalue found, and the point (Q, λ) that has it."""

    eigenvalue: float
    sampled: float  # the smallest before optimising
    nodes: Floats
    multipliers: Floats


def least_curvature(dual: Dual, samples: int = 8, seed: int = 0) -> Worst:
    """Tries no tilt, a balancing one and `samples` random ones, then optimises the best two.

    The result is an upper bound on the least eigenvalue; inf if no variable has two factors.
    """
    tilts = np.zeros(len(dual.shares))
    if not dual.surplus.any():
        return Worst(math.inf, math.inf, *_point(dual, tilts))
    rng, balanced = np.random.default_rng(seed), _balanced(dual)
    scales = np.geomspace(0.3, 3, samples)
    starts = [tilts, balanced, *(balanced + s * rng.standard_normal(len(tilts)) for s in scales)]
    tried = sorted(((*_lowest(dual, start), start) for start in starts), key=lambda t: t[0])
    sampled, _, tilts = tried[0]
    least = sampled
    for _, direction, start in tried[:2]:
        moved, direction = _descend(dual, start, direction)
        value, _ = _lowest(dual, moved, direction)
        if value < least:
            least, tilts = value, moved
    return Worst(least, sampled, *_point(dual, tilts))


def crossing_temperature(eigenvalue: Callable[[float], float], temperature: float) -> float:
    """Where `eigenvalue` turns negative on cooling: 0.0 if it never does, inf if it always is."""

    @cache
    def margin(doublings: float) -> float:
        return eigenvalue(temperature * 2**doublings) + TOLERANCE

    near, direction = 0.0, 1 if margin(0.0) < 0 else -1
    while abs(near) < _DOUBLINGS:
        far = direction * min(2 * abs(near) + 1, _DOUBLINGS)
        if (margin(far) < 0) != (margin(near) < 0):
            return float(temperature * 2 ** optimize.brentq(margin, near, far, xtol=1e-8))
        near = far
    return math.inf if direction > 0 else 0.0


def _balanced(dual: Dual) -> Floats:
    """Tilts that make each factor's marginals about uniform, where it correlates most."""
    wiring = dual.wiring
    steps = (1 / wiring.arities[wiring.edge_factor]).repeat(np.diff(wiring.message_starts))
    tilts = np.zeros(len(steps))
    for _ in range(_BALANCING_ROUNDS):
        marginals = dual.entry_states.T @ dual.factor_beliefs(tilts)
        change = steps * shifted(np.log(marginals + _TINY), wiring.message_starts)
        tilts -= change
        if change.min() > -1e-10:
            break
    return np.where(dual.surplus[wiring.message_state] > 0, tilts, 0)


def _point(dual: Dual, tilts: Floats) -> tuple[Floats, Floats]:
    """A (Q, λ) with these tilts, up to constants."""
    wiring = dual.wiring
    logs = dual.by_state(tilts) / np.maximum(dual.surplus, 1)
    multipliers = tilts - dual.shares * logs[wiring.message_state]
    return np.exp(normalised(logs, wiring.state_starts)), multipliers


def _weights(dual: Dual, beliefs: Floats) -> Floats:
    """Q̃."""
    return np.asarray(dual.entry_shares.T @ beliefs / np.maximum(dual.surplus, 1) + _TINY)


def _lowest(dual: Dual, tilts: Floats, guess: Floats | None = None) -> tuple[float, Floats]:
    """The least scaled eigenvalue, without the variables that have n_β < 2, and its R."""
    beliefs, kept = dual.factor_beliefs(tilts), np.flatnonzero(dual.surplus)
    root = np.sqrt(_weights(dual, beliefs))[kept]
    form = dual.curvature(beliefs)[kept][:, kept] + sparse.diags_array(_TINY * dual.surplus[kept])
    scale = sparse.diags_array(1 / root)
    matrix = scale @ form @ scale
    if len(kept) <= _DENSE:
        vector = linalg.eigh(matrix.toarray(), subset_by_index=(0, 0))[1][:, 0]
    else:
        noise = np.random.default_rng(0).standard_normal(len(kept))
        vector = noise if guess is None else guess[kept] * root
        # ARPACK's tolerance is relative, so the spectrum is moved away from zero.
        moved = matrix + dual.wiring.arities.max() * dual.surplus.max() * sparse.eye_array(
            len(kept)
        )
        for tolerance in (1e-3,) if guess is None else (1e-3, 1e-7):
            try:
                vector = eigsh(moved, 1, which="SA", v0=vector, tol=tolerance, maxiter=100)[1][:, 0]
            except ArpackError:
                break  # Any vector gives an upper bound.
    direction = np.zeros(len(dual.surplus))
    direction[kept] = vector / root
    return float(vector @ (matrix @ vector) / (vector @ vector)), direction


def _descend(dual: Dual, tilts: Floats, direction: Floats) -> tuple[Floats, Floats]:
    """Lowers the Rayleigh quotient K(R)/Σ Q̃R² over θ and R together, by L-BFGS."""
    free = (dual.surplus > 0)[dual.wiring.message_state]
    scale = (dual.surplus > 0) / np.sqrt(_weights(dual, dual.factor_beliefs(tilts)))
    shares, starts, sizes = dual.entry_shares, dual.entry_starts[:-1], np.diff(dual.entry_starts)
    share_sums, marginalise = shares.T, dual.entry_states.T
    each = 1 / np.maximum(dual.surplus, 1)

    def quotient(point: Floats) -> tuple[float, Floats]:
        beliefs, moves = dual.factor_beliefs(point[: len(tilts)]), point[len(tilts) :] * scale

        def centred(values: Floats) -> Floats:
            return values - np.add.reduceat(beliefs * values, starts).repeat(sizes)

        deviation = centred(shares @ moves)
        above, below = shares @ moves**2 - deviation**2, shares @ (each * moves**2)
        norm = beliefs @ below + _TINY
        value = beliefs @ above / norm
        by_tilts = free * (marginalise @ (beliefs * centred(above - value * below)))
        own = (1 - value * each) * moves * (share_sums @ beliefs)
        by_moves = 2 * scale * (own - share_sums @ (beliefs * deviation))
        return value, np.concatenate([by_tilts, by_moves]) / norm

    start = np.concatenate([tilts, np.divide(direction, scale, out=0 * scale, where=scale > 0)])
    options = {"maxiter": 100, "ftol": 1e-13, "gtol": 1e-9}
    end = optimize.minimize(quotient, start, jac=True, method="L-BFGS-B", options=options).x
    return end[: len(tilts)], end[len(tilts) :] * scale
