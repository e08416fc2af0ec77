"""Turning a refutation at one temperature into a bound on the threshold."""

import math
from collections.abc import Callable


def first_crossing(excess: Callable[[float], float], beta: float) -> float:
    """Where `excess`, which is negative for small β, reaches 0 below `beta`; inf if it does not."""
    from scipy.optimize import brentq

    if not (beta < math.inf and excess(beta) > 0):
        return math.inf
    low, high = beta / 2, beta
    while (value := excess(low)) > 0 and low > 1e-200:
        low, high = low * (low / high) ** 2, low
    return (
        float(brentq(excess, low, high, xtol=1e-300, rtol=1e-9, disp=False)) if value <= 0 else low
    )
