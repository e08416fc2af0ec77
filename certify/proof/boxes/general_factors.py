"""Bounds on the messages of a factor of any shape, by summing out one variable at a time."""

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
from certify.proof.numerics.rounding import EPSILON

_PASSES = 40


@kernel
def bound_general_factors(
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
    order, steps, widths = np.empty(64, np.int64), np.empty(64, np.int64), np.empty(64)
    offsets, sums = np.empty(largest, np.int64), np.empty((2, largest))
    for factor in factors[start:stop]:
        first, last = scope_starts[factor], scope_starts[factor + 1]
        _narrowest_first(message_starts, first, last, cavities, logs, order, steps, widths)
        for edge in range(first, last):
            count = _list_offsets(message_starts, first, last, edge, order, steps, offsets)
            at = message_starts[edge]
            r = firsts[factor] + edge_reference[edge] * steps[edge - first]
            for state in range(message_starts[edge + 1] - at):
                a = firsts[factor] + state * steps[edge - first]
                if a == r:
                    continue
                low, high = box[0, at + state], box[1, at + state]
                for inverse in (False, True):
                    top, bottom = (r, a) if inverse else (a, r)
                    hint = over_up(one(logs), low, logs) if inverse else high
                    bound = _least_ratio(
                        top,
                        bottom,
                        hint,
                        intersect,
                        tables,
                        offsets,
                        count,
                        order,
                        last - first,
                        edge,
                        message_starts,
                        cavities,
                        sums,
                        logs,
                    )
                    low, high = (
                        (over_down(one(logs), bound, logs), high) if inverse else (low, bound)
                    )
                store(box, at + state, low, high, intersect)


@inlined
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


@inlined
def _least_ratio(
    top: int,
    bottom: int,
    hint: float,
    only_below_hint: bool,
    tables: Floats,
    offsets: Indices,
    terms: int,
    order: Indices,
    arity: int,
    skipped: int,
    message_starts: Indices,
    cavities: Floats,
    sums: Floats,
    logs: bool,
) -> float:
    """A λ with Σ_y (ψ(top, y) − λ ψ(bottom, y)) n(y) ≤ 0 for all n in the box; inf if none.

    Each pass tests one λ by summing out one variable at a time. A pair (p, q) in `sums` stands
    for the upper bound p − λq. A pass that fails proposes the next λ, as Dinkelbach's does.
    """
    best, slack = np.inf, 8 * EPSILON * arity
    ratio = hint if hint < np.inf else zero(logs)
    for attempt in range(_PASSES):
        count, unbounded, needed = terms, False, zero(logs)
        for place in range(count):
            sums[0, unsigned(place)] = tables[1, unsigned(top + offsets[unsigned(place)])]
            sums[1, unsigned(place)] = tables[0, unsigned(bottom + offsets[unsigned(place)])]
        for axis in range(arity):
            edge = order[unsigned(axis)]
            if edge == skipped or unbounded:
                continue
            at, states = message_starts[edge], message_starts[edge + 1] - message_starts[edge]
            count = 1 if count == states else count // states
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
                sums[0, unsigned(place)], sums[1, unsigned(place)] = p_total, q_total
        p, q = sums[0, 0], sums[1, 0]
        holds = not unbounded and p <= times_down(ratio, q, logs)
        if holds:
            best = min(best, ratio)
            if attempt:
                break
        elif only_below_hint and ratio == hint:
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
