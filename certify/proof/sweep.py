"""One parallel sweep of BP on a box of messages.

A box has a row of lower and a row of upper bounds on m(a)/m(r), laid out by `message_starts`,
where r is the variable's reference state.
"""

import numpy as np

from certify.model.arrays import Floats, Indices
from certify.model.kernels import inlined, kernel, unsigned, wide
from certify.proof.arithmetic import (
    one,
    over_down,
    over_up,
    plus_down,
    plus_up,
    times_down,
    times_up,
    zero,
)
from certify.proof.rounding import EPSILON

_PASSES = 40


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
def bound_messages(
    start: int,
    stop: int,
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
    """Replaces `box` by bounds on what the factors send, or intersects it with them."""
    order, steps, widths = np.empty(64, np.int64), np.empty(64, np.int64), np.empty(64)
    offsets, sums = np.empty(largest, np.int64), np.empty((2, largest))
    for factor in range(start, stop):
        first, last = scope_starts[factor], scope_starts[factor + 1]
        table = wide(firsts[factor])
        two_by_two = message_starts[last] - message_starts[first] == 4
        sorted_axes = False
        for edge in range(first, last):
            r, at = edge_reference[edge], message_starts[edge]
            if two_by_two:
                other = first + last - 1 - edge
                own, across = (2, 1) if edge == first else (1, 2)
                c = 1 - edge_reference[other]
                low, high = _binary_ratio(
                    tables,
                    table + (1 - r) * own,
                    table + r * own,
                    c * across,
                    (1 - c) * across,
                    cavities,
                    message_starts[other] + c,
                    logs,
                )
                if high < np.inf:
                    _store(box, at + 1 - r, low, high, intersect)
                    continue
            if not sorted_axes:
                _narrowest_first(message_starts, first, last, cavities, logs, order, steps, widths)
                sorted_axes = True
            count = _list_offsets(message_starts, first, last, edge, order, steps, offsets)
            axes, step = order[: last - first], steps[edge - first]
            for a in range(message_starts[edge + 1] - at):
                if a == r:
                    continue
                low, high = box[0, at + a], box[1, at + a]
                for inverse in (False, True):
                    bound = _least_ratio(
                        tables,
                        table + (r if inverse else a) * step,
                        table + (a if inverse else r) * step,
                        offsets[:count],
                        axes,
                        wide(edge),
                        message_starts,
                        cavities,
                        sums,
                        over_up(one(logs), low, logs) if inverse else high,
                        logs,
                    )
                    low, high = (
                        (over_down(one(logs), bound, logs), high) if inverse else (low, bound)
                    )
                _store(box, at + a, low, high, intersect)


@inlined
def _store(box: Floats, at: int, low: float, high: float, intersect: bool) -> None:
    box[0, unsigned(at)] = max(low, box[0, unsigned(at)]) if intersect else low
    box[1, unsigned(at)] = min(high, box[1, unsigned(at)]) if intersect else high


@inlined
def _binary_ratio(
    tables: Floats, a: int, r: int, c: int, base: int, cavities: Floats, at: int, logs: bool
) -> tuple[float, float]:
    """(ψ(a, base) + ψ(a, c) n) / (ψ(r, base) + ψ(r, c) n) is monotone in n: try both ends."""
    a0, a1, r0, r1 = unsigned(a + base), unsigned(a + c), unsigned(r + base), unsigned(r + c)
    low, high = np.inf, zero(logs)
    for end in range(2):
        n = cavities[end, unsigned(at)]
        top_low = plus_down(tables[0, a0], times_down(tables[0, a1], n, logs), logs)
        top_high = plus_up(tables[1, a0], times_up(tables[1, a1], n, logs), logs)
        bottom_low = plus_down(tables[0, r0], times_down(tables[0, r1], n, logs), logs)
        bottom_high = plus_up(tables[1, r0], times_up(tables[1, r1], n, logs), logs)
        low = min(low, over_down(top_low, bottom_high, logs))
        high = max(high, over_up(top_high, bottom_low, logs) if n < np.inf else np.inf)
    return low, high


@kernel
def _narrowest_first(
    message_starts: Indices,
    first: int,
    last: int,
    cavities: Floats,
    logs: bool,
    order: Indices,
    steps: Indices,
    widths: Floats,
) -> None:
    """Sorts a factor's edges by the width of their cavities, and notes each axis's stride."""
    step = 1
    for edge in range(last - 1, first - 1, -1):
        steps[edge - first] = step
        step *= message_starts[edge + 1] - message_starts[edge]
        width = 0.0
        for at in range(message_starts[edge], message_starts[edge + 1]):
            width = max(width, over_up(cavities[1, at], cavities[0, at], logs) - one(logs))
        place = last - 1 - edge
        # Near ties keep their order, so that a last bit on another machine changes nothing.
        while place and width < 0.99 * widths[place - 1]:
            order[place], widths[place] = order[place - 1], widths[place - 1]
            place -= 1
        order[place], widths[place] = edge, width


@inlined
def _list_offsets(
    message_starts: Indices,
    first: int,
    last: int,
    skipped: int,
    order: Indices,
    steps: Indices,
    offsets: Indices,
) -> int:
    """The table offsets of the joint states of the other variables, `order[0]` fastest."""
    offsets[0], count = 0, 1
    for edge in order[: last - first]:
        if edge != skipped:
            states = message_starts[edge + 1] - message_starts[edge]
            for place in range(count, count * states):
                offsets[place] = offsets[place - count] + steps[edge - first]
            count *= states
    return count


@kernel
def _least_ratio(
    tables: Floats,
    top: int,
    bottom: int,
    offsets: Indices,
    order: Indices,
    skipped: int,
    message_starts: Indices,
    cavities: Floats,
    sums: Floats,
    hint: float,
    logs: bool,
) -> float:
    """A λ with Σ_y (ψ(top, y) − λ ψ(bottom, y)) n(y) ≤ 0 for all n in the box; inf if none.

    Each pass tests one λ by summing out one variable at a time. A pair (p, q) in `sums` stands
    for the upper bound p − λq. A pass that fails proposes the next λ, as Dinkelbach's does.
    """
    best, slack = np.inf, 8 * EPSILON * len(order)
    ratio = hint if hint < np.inf else zero(logs)
    for attempt in range(_PASSES):
        count, unbounded, needed = len(offsets), False, zero(logs)
        for place in range(count):
            sums[0, place] = tables[1, unsigned(top + offsets[place])]
            sums[1, place] = tables[0, unsigned(bottom + offsets[place])]
        for edge in order:
            if edge == skipped or unbounded:
                continue
            at, states = message_starts[edge], message_starts[edge + 1] - message_starts[edge]
            count //= states
            for place in range(count):
                p_total = q_total = zero(logs)
                for state in range(states):
                    entry = unsigned(place * states + state)
                    p, q, end = sums[0, entry], sums[1, entry], 0
                    if not p <= times_down(ratio, q, logs):
                        # The sign is in doubt unless p is raised to settle it.
                        p, end = max(p, times_up(ratio, q, logs)), 1
                    weight = cavities[end, unsigned(at + state)]
                    if weight == np.inf:
                        unbounded, needed = True, max(needed, over_up(p, q, logs))
                    p_total = plus_up(p_total, times_up(p, weight, logs), logs)
                    q_total = plus_down(q_total, times_down(q, weight, logs), logs)
                sums[0, place], sums[1, place] = p_total, q_total
        p, q = sums[0, 0], sums[1, 0]
        holds = not unbounded and p <= times_down(ratio, q, logs)
        if holds:
            best = min(best, ratio)
            if attempt:
                break
        if not unbounded:
            needed = zero(logs) if p == zero(logs) else over_up(p, q, logs)
        if not holds:
            needed = max(needed, ratio)
            slack *= 2 if needed <= _padded(ratio, slack, logs) else 1
        ratio = _padded(needed, slack, logs)
        if not ratio < best:
            break
    return best


@inlined
def _padded(x: float, slack: float, logs: bool) -> float:
    if x == zero(logs):
        return x
    return x + slack * (16 + abs(x)) if logs else x * (1 + slack)
