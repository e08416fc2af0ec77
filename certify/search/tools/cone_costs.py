"""What a step on cones costs, and how many inputs it can afford to enumerate.

Costs are counted in units that take about a nanosecond.
"""

import math
from functools import cache

import numpy as np

from certify.model.arrays import Floats, Indices, indices
from certify.model.wiring import Wiring
from certify.proof.cones.cones import MAX_PAIRS
from certify.proof.cones.factor_step import MAX_ENTRIES

_OVERHEAD, _LONGEST_ROUND = 2000, 1e9
# Beyond this many states a cone has too many rays.
_MOST_STATES = 7


def is_affordable(wiring: Wiring) -> bool:
    """Whether a round of the cheapest steps takes a second at most, and the cones fit."""
    if wiring.edge_count * _OVERHEAD > _LONGEST_ROUND:
        return False
    pairs = np.square(wiring.cardinalities, dtype=np.float64) @ (wiring.degrees + 1)
    return bool(pairs <= MAX_PAIRS and planned(wiring, 0)[1].sum() <= _LONGEST_ROUND)


def planned(wiring: Wiring, allowance: float) -> tuple[Indices, Floats]:
    """For each edge, the most inputs that can be enumerated within `allowance`, and that cost.

    Where the allowance is too small, a step may cost twice the least.
    """
    enumerated, costs = np.zeros(wiring.edge_count, dtype=np.int32), np.zeros(wiring.edge_count)
    for shape, factors in wiring.groups():
        for axis, states in enumerate(shape):
            options = _costs(states, tuple(sorted(shape[:axis] + shape[axis + 1 :])))
            affordable = max(allowance, 2 * min(options))
            count = max(count for count, cost in enumerate(options) if cost <= affordable)
            edges = wiring.scope_starts[factors] + axis
            enumerated[edges], costs[edges] = count, options[count]
    return indices(enumerated), costs


@cache
def _costs(states: int, inputs: tuple[int, ...]) -> list[float]:
    """By the number of inputs that are enumerated."""
    terms, choices, pairs = math.prod(inputs), 1, states * (states - 1)
    preparing = _OVERHEAD + 4 * states * terms + states**3
    costs = []
    for size in inputs:
        # Most choices of rays pass at once. A few need passes through all the last input's frames.
        testing = choices * (10 + 5 * terms) + 4 * (8 * terms + 3 * inputs[-1] ** 2)
        costs.append(float(preparing + pairs * testing))
        rays = math.comb(2 * size - 2, size - 1)
        terms, choices = terms // size, choices * rays
        if size > _MOST_STATES or states * terms * choices > MAX_ENTRIES:
            return costs
        preparing += 6 * rays**2 + 200 * rays + states * terms * choices * (3 + size // 2)
    return [*costs, float(preparing + pairs * choices)]
