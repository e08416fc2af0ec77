"""Outward rounding, on arrays from Python and on scalars inside kernels.

`up(x)` bounds from above any real number that rounds to x in one IEEE operation, and `down(x)`
from below. Overflow and underflow are covered, and NaN stays NaN. The library's exp, log, log1p
and tanh are padded by the relative `LIBRARY_ERROR`, which allows them an error of 15 ULP.
"""

from typing import Any

import numpy as np

from certify._jit import inlined
from certify.model.arrays import Floats, Indices, totals
from certify.proof.certificate import UnsafeArithmetic

# A float, or an array of them.
Real = Any

EPSILON = 2.0**-52
LIBRARY_ERROR = 2.0**-48
TINY = 2.0**-1022
HUGE = float(np.finfo(np.float64).max)


def require_ieee_arithmetic() -> None:
    """Tests this thread's floating-point mode, which any library in the process can change."""
    if TINY / 4 * 4 != TINY:
        raise UnsafeArithmetic(
            "the processor flushes subnormal numbers to zero, so nothing can be proved; a library "
            "built with -ffast-math does that on loading, so run certify in a process without it"
        )
    if 1 + EPSILON / 4 != 1 or 1 - EPSILON / 8 != 1:
        raise UnsafeArithmetic(
            "the processor does not round to nearest, so nothing can be proved; "
            "restore the rounding mode that another library has changed"
        )


@inlined
def raised(x: Real, error: Real) -> Real:
    """x moved up by a relative error of at least EPSILON, and past any underflow."""
    finite = np.maximum(x, -HUGE)
    return finite + (np.abs(finite) * error + TINY)


@inlined
def lowered(x: Real, error: Real) -> Real:
    finite = np.minimum(x, HUGE)
    return finite - (np.abs(finite) * error + TINY)


@inlined
def up(x: Real) -> Real:
    return raised(x, EPSILON)


@inlined
def down(x: Real) -> Real:
    return lowered(x, EPSILON)


@inlined
def exp_up(x: Real) -> Real:
    return raised(np.exp(x), LIBRARY_ERROR)


@inlined
def exp_down(x: Real) -> Real:
    return np.maximum(lowered(np.exp(x), LIBRARY_ERROR), 0.0)


@inlined
def log_up(x: Real) -> Real:
    return raised(np.log(x), LIBRARY_ERROR)


@inlined
def log_down(x: Real) -> Real:
    return lowered(np.log(x), LIBRARY_ERROR)


def tanh_up(x: Real) -> Real:
    return np.minimum(raised(np.tanh(x), LIBRARY_ERROR), 1.0)


def tanh_down(x: Real) -> Real:
    return np.maximum(lowered(np.tanh(x), LIBRARY_ERROR), -1.0)


@inlined
def dot_up(computed: Real, terms: Real) -> Real:
    """Bounds a sum of `terms` non-negative numbers or products, added in any order."""
    return raised(computed + terms * TINY, (terms + 2) * EPSILON)


def sums_up(values: Floats, groups: Indices, count: int) -> Floats:
    """An upper bound on the sum of the non-negative values in each group."""
    terms = np.bincount(groups, minlength=count)
    bounds: Floats = dot_up(totals(values, groups, count), terms)
    return bounds


def signed_sums_up(values: Floats, groups: Indices, count: int) -> Floats:
    """An upper bound on the sum in each group, for values of either sign and above -inf."""
    terms = np.bincount(groups, minlength=count)
    error = up(sums_up(np.abs(values), groups, count) * (terms * EPSILON))
    bounds: Floats = np.where(terms > 0, up(totals(values, groups, count) + error), 0.0)
    return bounds
