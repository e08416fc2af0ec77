"""Bounds on the derivative of each factor's update, over a box of cavities."""

from typing import NamedTuple

import numpy as np

from certify._jit import kernel, wide
from certify.model.arrays import Floats, Indices, Mask
from certify.proof.boxes.family import Factors
from certify.proof.numerics.non_negative import (
    over_down,
    over_up,
    plus_down,
    plus_up,
    times_down,
    times_up,
    zero,
)
from certify.proof.numerics.rounding import down, exp_down, exp_up, up


class Derivatives(NamedTuple):
    """A sparse matrix in CSR form, with a lower and an upper bound on each entry."""

    bounds: Floats
    columns: Indices
    rows: Indices


class _Scratch(NamedTuple):
    states: Indices  # one joint state of a factor
    rest: Floats


@kernel
def bound_derivatives(
    start: int, stop: int, factors: Factors, cavities: Floats, out: Derivatives, halt: Mask
) -> None:
    """∂ log(m_i(a)/m_i(r)) / ∂ log n_j(c) = P(x_j = c | a) − P(x_j = c | r).

    Rows and columns are *slots*: message entries other than those of reference states.
    """
    members, scope_starts, message_starts, edge_reference, _, _, largest, _ = factors
    bounds, columns, rows = out
    given, given_reference = np.empty((2, largest)), np.empty((2, largest))
    scratch = _Scratch(np.empty(64, np.int64), np.empty((2, largest)))
    for factor in members[start:stop]:
        ends = message_starts[scope_starts[factor] : scope_starts[factor + 1] + 1]
        first = scope_starts[factor]
        for i in range(len(ends) - 1):
            r = edge_reference[first + i]
            for turn in range(ends[i + 1] - ends[i]):
                a = r if turn == 0 else turn - (turn <= r)
                if halt[0]:
                    break
                into = given if turn else given_reference
                _bound_conditionals(factors, factor, i, a, cavities, scratch, into)
                if turn == 0:
                    continue
                entry = rows[ends[i] - (first + i) + turn - 1]
                for j in range(len(ends) - 1):
                    column = ends[j] - (first + j)
                    for c in range(ends[j + 1] - ends[j]):
                        if j != i and c != edge_reference[first + j]:
                            at = ends[j] - ends[0] + c
                            bounds[0, entry] = down(given[0, at] - given_reference[1, at])
                            bounds[1, entry] = up(given[1, at] - given_reference[0, at])
                            columns[entry] = column
                            entry, column = entry + 1, column + 1


@kernel
def _bound_conditionals(
    factors: Factors, factor: int, i: int, a: int, cavities: Floats, scratch: _Scratch, out: Floats
) -> None:
    """Bounds on P(x_j = c | x_i = a) for every other axis j and state c."""
    _, scope_starts, message_starts, _, firsts, tables, _, logs = factors
    ends = message_starts[scope_starts[factor] : scope_starts[factor + 1] + 1]
    table, (states, rest) = firsts[factor], scratch
    arity = len(ends) - 1
    for at in range(ends[arity] - ends[0]):
        out[0, at] = out[1, at] = zero(logs)
    for j in range(arity):
        states[j] = a if j == i else 0
    axis = 0
    while axis >= 0:
        entry = 0
        for j in range(arity):
            entry = entry * (ends[j + 1] - ends[j]) + states[j]
        low, high = tables[0, table + entry], tables[1, table + entry]
        for j in range(arity):
            if j != i:
                low = times_down(low, cavities[0, ends[j] + states[j]], logs)
                high = times_up(high, cavities[1, ends[j] + states[j]], logs)
        for j in range(arity):
            if j != i:
                at = ends[j] - ends[0] + states[j]
                out[0, at] = plus_down(out[0, at], low, logs)
                out[1, at] = plus_up(out[1, at], high, logs)
        axis = arity - 1
        while axis >= 0 and (axis == i or states[axis] + 1 == ends[axis + 1] - ends[axis]):
            states[axis] = a if axis == i else 0
            axis -= 1
        if axis >= 0:
            states[axis] += 1
    for j in range(arity):
        if j != i:
            _normalise(out, ends[j] - ends[0], ends[j + 1] - ends[0], logs, rest)


@kernel
def normalise_runs(logs: Floats, offsets: Indices) -> None:
    """Turns bounds on each run of log-weights into bounds on probabilities, in place."""
    rest = np.empty((2, logs.shape[1]))
    for run in range(len(offsets) - 1):
        _normalise(logs, wide(offsets[run]), wide(offsets[run + 1]), True, rest)


@kernel
def _normalise(weights: Floats, begin: int, end: int, logs: bool, rest: Floats) -> None:
    """Turns bounds on weights into bounds on probabilities, 1 / (1 + the others / this one)."""
    low = high = zero(logs)
    for at in range(begin, end):
        rest[0, at], rest[1, at] = low, high
        low, high = plus_down(low, weights[0, at], logs), plus_up(high, weights[1, at], logs)
    low = high = zero(logs)
    for at in range(end - 1, begin - 1, -1):
        most = over_up(plus_up(rest[1, at], high, logs), weights[0, at], logs)
        least = over_down(plus_down(rest[0, at], low, logs), weights[1, at], logs)
        low, high = plus_down(low, weights[0, at], logs), plus_up(high, weights[1, at], logs)
        if logs:
            least, most = exp_down(least), exp_up(most)
        weights[0, at] = over_down(1.0, plus_up(1.0, most, False), False)
        weights[1, at] = min(over_up(1.0, plus_down(1.0, least, False), False), 1.0)
