"""One parallel sweep of BP on a box of messages.

A box has a row of lower and a row of upper bounds on m(a)/m(r), laid out by `message_starts`,
where r is the variable's reference state.
"""

import numpy as np

from certify._jit import inlined, kernel, unsigned
from certify.model.arrays import Floats, Indices
from certify.proof.numerics.non_negative import (
    one,
    over_down,
    over_up,
    plus_down,
    plus_up,
    store,
    times_down,
    times_up,
    zero,
)

Bounds = tuple[float, float]


@kernel
def bound_cavities(
    start: int,
    stop: int,
    state_starts: Indices,
    variable_starts: Indices,
    incoming: Indices,
    reference: Indices,
    fields: Floats,
    box: Floats,
    cavities: Floats,
    logs: bool,
) -> None:
    """n_{i→I} = field · Π_{J ≠ I} m_{J→i}: the product before I times the product after it."""
    for variable in range(start, stop):
        first, last = variable_starts[variable], variable_starts[variable + 1]
        for state in range(state_starts[variable + 1] - state_starts[variable]):
            if state == reference[variable]:
                continue
            own = unsigned(state_starts[variable] + state)
            low, high = fields[0, own], fields[1, own]
            for slot in range(first, last):
                at = unsigned(incoming[slot] + state)
                cavities[0, at], cavities[1, at] = low, high
                low, high = times_down(low, box[0, at], logs), times_up(high, box[1, at], logs)
            low = high = one(logs)
            for slot in range(last - 1, first, -1):
                at, before = unsigned(incoming[slot] + state), unsigned(incoming[slot - 1] + state)
                low, high = times_down(low, box[0, at], logs), times_up(high, box[1, at], logs)
                cavities[0, before] = times_down(cavities[0, before], low, logs)
                cavities[1, before] = times_up(cavities[1, before], high, logs)


@kernel
def bound_binary_factors(
    start: int,
    stop: int,
    factors: Indices,
    scope_starts: Indices,
    message_starts: Indices,
    edge_reference: Indices,
    firsts: Indices,
    tables: Floats,
    cavities: Floats,
    box: Floats,
    logs: bool,
    intersect: bool,
    largest: int,
) -> None:
    """Between binary variables the extremes lie at corners of the box, so this tries them all."""
    sums = np.empty((2, largest))
    for number in range(start, stop):
        factor = factors[number]
        first, last = scope_starts[factor], scope_starts[factor + 1]
        size = 1 << (last - first)
        for edge in range(first, last):
            for entry in range(size):
                sums[0, entry] = tables[0, unsigned(firsts[factor] + entry)]
                sums[1, entry] = tables[1, unsigned(firsts[factor] + entry)]
            for other in range(first, last):
                if other != edge:
                    r, step = edge_reference[other], 1 << (last - 1 - other)
                    at = unsigned(message_starts[other] + 1 - r)
                    n_low, n_high = cavities[0, at], cavities[1, at]
                    for half in range(size // 2):
                        base = 2 * half - (half & (step - 1))
                        fixed, scaled = unsigned(base + r * step), unsigned(base + (1 - r) * step)
                        terms = (sums[0, fixed], sums[1, fixed], sums[0, scaled], sums[1, scaled])
                        sums[0, fixed], sums[1, fixed] = _at_end(terms, n_low, logs)
                        sums[0, scaled], sums[1, scaled] = _at_end(terms, n_high, logs)
            r, step = edge_reference[edge], 1 << (last - 1 - edge)
            bounds = (np.inf, zero(logs))
            for half in range(size // 2):
                base = 2 * half - (half & (step - 1))
                bottom, top = unsigned(base + r * step), unsigned(base + (1 - r) * step)
                ends = (sums[0, top], sums[1, top]), (sums[0, bottom], sums[1, bottom])
                bounds = _widened(bounds, ends[0], ends[1], logs)
            store(box, message_starts[edge] + 1 - r, bounds[0], bounds[1], intersect)


@kernel
def bound_binary_pairs(
    start: int,
    stop: int,
    factors: Indices,
    scope_starts: Indices,
    message_starts: Indices,
    edge_reference: Indices,
    firsts: Indices,
    tables: Floats,
    cavities: Floats,
    box: Floats,
    logs: bool,
    intersect: bool,
    largest: int,
) -> None:
    """The same for two variables, with the loops unrolled."""
    for number in range(start, stop):
        factor = unsigned(factors[number])
        first, table = scope_starts[factor], firsts[factor]
        at = message_starts[unsigned(first)]
        for side in range(2):
            own, across = 2 - side, 1 + side
            r, s = (
                edge_reference[unsigned(first + side)],
                edge_reference[unsigned(first + 1 - side)],
            )
            top = _row(tables, table + (1 - r) * own, s * across, (1 - s) * across)
            bottom = _row(tables, table + r * own, s * across, (1 - s) * across)
            bounds = (np.inf, zero(logs))
            for end in range(2):
                n = cavities[end, unsigned(at + 3 - 2 * side - s)]
                bounds = _widened(bounds, _at_end(top, n, logs), _at_end(bottom, n, logs), logs)
            store(box, at + 2 * side + 1 - r, bounds[0], bounds[1], intersect)


@inlined
def _row(tables: Floats, start: int, fixed: int, scaled: int) -> tuple[float, float, float, float]:
    x, y = unsigned(start + fixed), unsigned(start + scaled)
    return tables[0, x], tables[1, x], tables[0, y], tables[1, y]


@inlined
def _at_end(terms: tuple[float, float, float, float], n: float, logs: bool) -> Bounds:
    """Bounds on x + y·n from those on x and y. At n = ∞ only the direction counts, which is y."""
    x_low, x_high, y_low, y_high = terms
    if n == np.inf:
        return y_low, y_high
    low = plus_down(x_low, times_down(y_low, n, logs), logs)
    return low, plus_up(x_high, times_up(y_high, n, logs), logs)


@inlined
def _widened(bounds: Bounds, top: Bounds, bottom: Bounds, logs: bool) -> Bounds:
    """Takes in the ratio at one corner. Where it is exactly 0/0, any bound holds."""
    if max(top[1], bottom[1]) == zero(logs):
        return bounds
    low = min(bounds[0], over_down(top[0], bottom[1], logs))
    return low, max(bounds[1], over_up(top[1], bottom[0], logs))
