"""The loops that narrow the box and apply its gains, one variable at a time."""

from typing import NamedTuple

import numpy as np

from certify._jit import inlined, kernel, unsigned, wide
from certify.model.arrays import Floats, Indices, Mask
from certify.proof.numerics.rounding import EPSILON

# This is far more than underflow can take from a sum of gains times weights.
_UNDERFLOW = 1e-100


class Pairs(NamedTuple):
    """Factor f has the edges 2f and 2f + 1. Every number is positive.

    An edge's *view* is its table with a row for each state that it sends to. The true entries are
    at most those given, and at least those divided by the view's `slack`.
    """

    state_starts: Indices
    variable_starts: Indices
    variable_edges: Indices
    edge_variable: Indices
    message_starts: Indices
    reference: Indices  # for each variable
    fields: Floats  # a row of lower and a row of upper bounds, against the reference state
    view_of: Indices  # for each edge
    view_starts: Indices
    entries: Floats
    slack: Floats
    orders: (
        Indices  # laid out as `entries`: each row's columns, by falling ratio to the reference row
    )
    room: int  # the most message entries at one variable


@kernel
def bound_messages(
    start: int,
    stop: int,
    pairs: Pairs,
    senders: Indices,
    box: Floats,
    out: Floats,
    gained: Floats,
    halt: Mask,
) -> None:
    """Narrows `out` to what the senders send from within `box`.

    The share by which that narrows a message is added to `gained`, as a hint for searches.

    A message's ratio Σ p n / Σ q n is largest where n takes its upper ends on the states with the
    largest p/q, and its lower ends on the others. It is least the other way round. Every division
    of the sorted states is tried.
    """
    cavities, after = np.empty((2, pairs.room)), np.empty((4, pairs.room + 1))
    entries, orders = pairs.entries, pairs.orders
    for variable in senders[start:stop]:
        if halt[0]:
            return
        states = _bound_cavities(pairs, variable, box, cavities)
        for link in range(pairs.variable_starts[variable + 1] - pairs.variable_starts[variable]):
            edge = pairs.variable_edges[pairs.variable_starts[variable] + link] ^ 1
            view, at, own = pairs.view_of[edge], pairs.message_starts[edge], link * states
            r, progress = pairs.reference[pairs.edge_variable[edge]], 0.0
            bottom = pairs.view_starts[view] + r * states
            # This covers both sums, their quotient, and an order that rounding has upset.
            pad = pairs.slack[view] * (1 + (2 * states + 16) * EPSILON)
            for a in range(pairs.message_starts[edge + 1] - at):
                if a == r:
                    continue
                top = pairs.view_starts[view] + a * states
                p_low = q_low = p_high = q_high = 0.0
                for rank in range(states - 1, -1, -1):
                    k = unsigned(rank)
                    after[0, k], after[1, k], after[2, k], after[3, k] = (
                        p_low,
                        q_low,
                        p_high,
                        q_high,
                    )
                    b = orders[unsigned(top + rank)]
                    p, q = entries[unsigned(top + b)], entries[unsigned(bottom + b)]
                    low, high = cavities[0, unsigned(own + b)], cavities[1, unsigned(own + b)]
                    p_low, q_low = p_low + p * low, q_low + q * low
                    p_high, q_high = p_high + p * high, q_high + q * high
                most, least = p_low / q_low, p_high / q_high
                p_low = q_low = p_high = q_high = 0.0
                for rank in range(states):
                    k, b = unsigned(rank), orders[unsigned(top + rank)]
                    p, q = entries[unsigned(top + b)], entries[unsigned(bottom + b)]
                    low, high = cavities[0, unsigned(own + b)], cavities[1, unsigned(own + b)]
                    p_low, q_low = p_low + p * low, q_low + q * low
                    p_high, q_high = p_high + p * high, q_high + q * high
                    most = max(most, (p_high + after[0, k]) / (q_high + after[1, k]))
                    least = min(least, (p_low + after[2, k]) / (q_low + after[3, k]))
                low, high = out[0, at + a], out[1, at + a]
                out[0, at + a], out[1, at + a] = max(low, least / pad), min(high, most * pad)
                progress = max(progress, out[0, at + a] / low * (high / out[1, at + a]) - 1)
            gained[edge] += progress


@kernel
def apply_gains(
    start: int,
    stop: int,
    pairs: Pairs,
    senders: Indices,
    box: Floats,
    v: Floats,
    image: Floats,
    halt: Mask,
) -> None:
    """Bounds |Jacobian| v on what the senders send, at the points that BP keeps within the box.

    Both vectors are laid out as messages, with 0 for the reference states. With x = m(a)/m(r),

        P(b | a) − P(b | r) = (p(b)/x − q(b)) · n(b) / Σ q n.
    """
    cavities, moved = np.empty((2, pairs.room)), np.empty(pairs.room)
    entries = pairs.entries
    for variable in senders[start:stop]:
        if halt[0]:
            return
        states = _bound_cavities(pairs, variable, box, cavities)
        first, degree = (
            pairs.variable_starts[variable],
            pairs.variable_starts[variable + 1] - pairs.variable_starts[variable],
        )
        _sum_others(pairs, variable, v, moved)
        for link in range(degree):
            edge = pairs.variable_edges[first + link] ^ 1
            view, at, own = pairs.view_of[edge], pairs.message_starts[edge], link * states
            r, slack = pairs.reference[pairs.edge_variable[edge]], pairs.slack[view]
            bottom, total = pairs.view_starts[view] + r * states, 0.0
            for b in range(states):
                total += entries[bottom + b] * cavities[0, own + b]
            scale = slack / total * (1 + (2 * states + degree + 16) * EPSILON)
            for b in range(states):
                moved[own + b] *= cavities[1, own + b] * scale
            shrink = (1 - 8 * EPSILON) / slack
            for a in range(pairs.message_starts[edge + 1] - at):
                top, total = pairs.view_starts[view] + a * states, 0.0
                raising, lowering = (1 + 8 * EPSILON) / box[0, at + a], shrink / box[1, at + a]
                for b in range(states):
                    p, q = entries[unsigned(top + b)], entries[unsigned(bottom + b)]
                    total += (
                        max(p * raising - q * shrink, q - p * lowering) * moved[unsigned(own + b)]
                    )
                image[at + a] = 0.0 if a == r else total + _UNDERFLOW


@inlined
def _bound_cavities(pairs: Pairs, variable: int, box: Floats, cavities: Floats) -> int:
    """A variable's cavities, one after another. Returns its number of states."""
    first, last = pairs.variable_starts[variable], pairs.variable_starts[variable + 1]
    node = pairs.state_starts[variable]
    states = wide(pairs.state_starts[variable + 1] - node)
    error = (last - first + 2) * EPSILON
    for b in range(states):
        low, high = pairs.fields[0, node + b] * (1 - error), pairs.fields[1, node + b] * (1 + error)
        for link in range(first, last):
            own, at = (
                (link - first) * states + b,
                pairs.message_starts[pairs.variable_edges[link]] + b,
            )
            cavities[0, unsigned(own)], cavities[1, unsigned(own)] = low, high
            low, high = low * box[0, unsigned(at)], high * box[1, unsigned(at)]
        low = high = 1.0
        for link in range(last - 1, first - 1, -1):
            own, at = (
                (link - first) * states + b,
                pairs.message_starts[pairs.variable_edges[link]] + b,
            )
            cavities[0, unsigned(own)] *= low
            cavities[1, unsigned(own)] *= high
            low, high = low * box[0, unsigned(at)], high * box[1, unsigned(at)]
    return states


@inlined
def _sum_others(pairs: Pairs, variable: int, v: Floats, sums: Floats) -> None:
    """For each of a variable's edges and states, the sum of v along its other edges."""
    first, last = pairs.variable_starts[variable], pairs.variable_starts[variable + 1]
    states = pairs.state_starts[variable + 1] - pairs.state_starts[variable]
    for b in range(states):
        before = after = 0.0
        for link in range(first, last):
            sums[(link - first) * states + b] = before
            before += v[pairs.message_starts[pairs.variable_edges[link]] + b]
        for link in range(last - 1, first - 1, -1):
            sums[(link - first) * states + b] += after
            after += v[pairs.message_starts[pairs.variable_edges[link]] + b]
