"""Bounds on the ratios μ of `spins.py`, and the narrowing of a box of log-odds."""

from typing import NamedTuple

import numpy as np

from certify._jit import inlined, kernel
from certify.model.arrays import Floats, Indices, Mask
from certify.proof.numerics.rounding import EPSILON, down, exp_down, exp_up, raised
from certify.proof.version1.settings import SPIN_PASSES, SPIN_PROBES, SPIN_PROGRESS, SPIN_STEP


class Spins(NamedTuple):
    """A binary pairwise model. `k` and `h` have a row of lower and a row of upper bounds."""

    starts: Indices  # spin i has the edges `starts[i]:starts[i + 1]`
    other: Indices  # the spin at the far end of each edge
    k: Floats  # exp(2J) on each edge
    h: Floats  # the log-odds of each spin's field


@inlined
def _root(own: float, other: float, k_low: float, k_high: float, side: float) -> float:
    """μ from above if `side` is 1 and from below if it is -1, for any K in its bounds."""
    joint, apart = own * other - 1, own - other
    first = joint / (k_high if side * joint > 0 else k_low)
    second = apart * (k_low if side * apart > 0 else k_high)
    error = 8 * EPSILON * ((own * other + 1) / k_low + abs(second))
    p = (first + second - side * error) / (other + 1)
    root = np.sqrt(p * p + 4 * own)
    return float((2 * own / (p + root) if p > 0 else (root - p) / 2) * (1 + side * 8 * EPSILON))


@inlined
def _ratio(own: float, low: float, high: float, k_low: float, k_high: float, side: float) -> float:
    """The same, for any o_j between `low` and `high`."""
    rising = _root(own, high if (side > 0) == (k_high > 1) else low, k_low, k_high, side)
    if k_low >= 1 or k_high <= 1:
        return rising
    falling = _root(own, low if side > 0 else high, k_low, k_high, side)
    return max(rising, falling) if side > 0 else min(rising, falling)


@kernel
def bound_ratios(own: Indices, other: Indices, k: Floats, odds: Floats, bounds: Floats) -> None:
    """Bounds on μ along each edge, for each box of odds."""
    for box in range(len(odds)):
        for edge in range(len(own)):
            low, high = odds[box, 0, other[edge]], odds[box, 1, other[edge]]
            for end in range(2):
                mine, side = odds[box, 1 - end, own[edge]], 2.0 * end - 1
                bounds[end, box, edge] = _ratio(mine, low, high, k[0, edge], k[1, edge], side)


@inlined
def _excess(spins: Spins, odds: Floats, i: int, end: int, y: float) -> float:
    """A lower bound on side · F_i at y_i = y, where the side is -1 for end 0 and 1 for end 1.

    It rises at least as fast as side · y does.
    """
    starts, other, k, h = spins
    side = 2.0 * end - 1
    own, product = exp_down(y) if side > 0 else exp_up(y), 1.0
    for edge in range(starts[i], starts[i + 1]):
        low, high = odds[0, other[edge]], odds[1, other[edge]]
        product *= _ratio(own, low, high, k[0, edge], k[1, edge], side) * (1 + side * 2 * EPSILON)
    pull = raised(side * np.log(product), 32 * EPSILON)
    return float(down(down(side * (y - h[end, i])) - pull))


@kernel
def narrow(start: int, stop: int, spins: Spins, boxes: Floats, halt: Mask) -> None:
    """Moves each end of each y_i inwards, to a point beyond which F_i has no zero."""
    size = boxes.shape[2]
    odds = np.empty((2, size))
    for number in range(start, stop):
        if halt[0]:
            return
        box = boxes[number]
        for i in range(size):
            odds[0, i], odds[1, i] = exp_down(box[0, i]), exp_up(box[1, i])
        idle = 0
        for turn in range(2 * size * SPIN_PASSES):
            i, end = turn // 2 % size, turn % 2
            outer, inner = box[end, i], box[1 - end, i]
            idle += 1
            beyond = _excess(spins, odds, i, end, outer)
            if beyond > 0:
                within = _excess(spins, odds, i, end, inner)
                if within > 0:
                    box[0, i], box[1, i] = np.inf, -np.inf
                    break
                for _ in range(SPIN_PROBES):
                    probe = outer + (inner - outer) * (SPIN_STEP * beyond / (beyond - within))
                    value = _excess(spins, odds, i, end, probe)
                    if value > 0:
                        outer, beyond = probe, value
                    else:
                        inner, within = probe, value
                if abs(box[end, i] - outer) > SPIN_PROGRESS * (box[1, i] - box[0, i]):
                    idle = 0
                box[end, i], odds[end, i] = outer, exp_up(outer) if end else exp_down(outer)
            if idle >= 2 * size:
                break
