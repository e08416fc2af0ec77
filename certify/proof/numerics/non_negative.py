"""Outward arithmetic on non-negative numbers, held as they are or, with `logs`, as logarithms.

Plain numbers are faster, and logarithms have room for any table. Zero stays exact, and 0·∞ = 0.
"""

import numpy as np

from certify._jit import inlined, kernel, unsigned
from certify.model.arrays import Floats
from certify.proof.numerics.rounding import EPSILON, HUGE, LIBRARY_ERROR, TINY, down, up

_ABOVE, _BELOW = 1 + 2 * EPSILON, 1 - 2 * EPSILON
# A term this many nats below another adds less than `_NEGLIGIBLE` to the logarithm of their sum.
_FAR, _NEGLIGIBLE = 45.0, 1e-19


@inlined
def zero(logs: bool) -> float:
    return -np.inf if logs else 0.0


@inlined
def one(logs: bool) -> float:
    return 0.0 if logs else 1.0


@inlined
def times_up(x: float, y: float, logs: bool) -> float:
    if x == zero(logs) or y == zero(logs):
        return zero(logs)
    return float(up(x + y)) if logs else x * y * _ABOVE + TINY


@inlined
def times_down(x: float, y: float, logs: bool) -> float:
    if x == zero(logs) or y == zero(logs):
        return zero(logs)
    return float(down(x + y)) if logs else max(min(x * y, HUGE) * _BELOW - TINY, 0.0)


@inlined
def over_up(x: float, y: float, logs: bool) -> float:
    """x / y, where 0/0 and ∞/∞ could be anything."""
    ratio = float(up(x - y)) if logs else x / y * _ABOVE + TINY
    return ratio if ratio == ratio else np.inf


@inlined
def over_down(x: float, y: float, logs: bool) -> float:
    ratio = x - y if logs else x / y
    if ratio != ratio:
        return zero(logs)
    return float(down(ratio)) if logs else max(min(ratio, HUGE) * _BELOW - TINY, 0.0)


@kernel
def _softplus(gap: float, side: float) -> float:
    """log(1 + exp(−gap)), for a gap that was rounded once; from above if `side` is 1, else -1."""
    if gap > _FAR:
        return max(side, 0.0) * _NEGLIGIBLE
    return float(np.log1p(np.exp(-gap)) * (1 + side * (3 * LIBRARY_ERROR + gap * EPSILON)))


@inlined
def plus_up(x: float, y: float, logs: bool) -> float:
    if not logs:
        return (x + y) * _ABOVE
    if min(x, y) == -np.inf or max(x, y) == np.inf:
        return max(x, y)
    return float(up(max(x, y) + _softplus(abs(x - y), 1.0)))


@inlined
def plus_down(x: float, y: float, logs: bool) -> float:
    if not logs:
        return min(x + y, HUGE) * _BELOW
    if min(x, y) == -np.inf or max(x, y) == np.inf:
        return max(x, y)
    return float(down(max(x, y) + _softplus(abs(x - y), -1.0)))


@inlined
def store(box: Floats, at: int, low: float, high: float, intersect: bool) -> None:
    box[0, unsigned(at)] = max(low, box[0, unsigned(at)]) if intersect else low
    box[1, unsigned(at)] = min(high, box[1, unsigned(at)]) if intersect else high
