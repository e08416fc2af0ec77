"""Upper bounds on how strongly a table couples its variables."""

from typing import Any, NamedTuple

import numpy as np

from certify._jit import inlined, kernel, light_kernel, wide
from certify.model.arrays import Floats, Indices, Mask, frozen, indices, starts
from certify.model.wiring import Wiring
from certify.proof.numerics.rounding import EPSILON, Real, exp_down, tanh_up, up
from certify.proof.time_limit import interruptibly
from certify.proof.version1.settings import MAX_ENUMERATED

# An axis of a table: how far apart its entries lie, and how many states it has.
_Axis = tuple[int, int]


class _Tables(NamedTuple):
    """Bounds on the logarithms in each table, with its shape. Only `wanted` tables are visited."""

    wanted: Mask
    starts: Indices
    lower: Floats
    upper: Floats
    user: Indices  # a factor that has this table
    scope_starts: Indices
    sizes: Indices  # the number of states on each edge

    @staticmethod
    def of(wiring: Wiring, lower: Floats, upper: Floats, wanted: Mask) -> "_Tables":
        sizes = indices(wiring.cardinalities[wiring.edge_variable])
        shapes = wiring.table_user, wiring.scope_starts, sizes
        return _Tables(frozen(wanted.view()), wiring.table_starts, lower, upper, *shapes)


def sigma(omega: Floats, beta: float) -> Floats:
    """σ = 1 − exp(−βω), rounded up."""
    bounds: Floats = np.minimum(up(1 - exp_down(-up(beta * omega))), 1.0)
    return bounds


def correlation(omega: Floats, beta: float) -> Floats:
    """t = tanh(βω/4), rounded up."""
    bounds: Floats = tanh_up(up(omega * up(beta / 4)))
    return bounds


def omega_bounds(wiring: Wiring, lower: Floats, upper: Floats, wanted: Mask) -> Floats:
    """ω of equation (21) for each wanted table. It is infinite where the table has a zero."""
    omega = np.zeros(len(wanted))
    pairs = wiring.arities[wiring.table_user] == 2
    if (wanted & pairs).any():
        tables = _Tables.of(wiring, lower, upper, wanted & pairs)
        work = len(lower) * int(wiring.cardinalities.max()) // 2
        interruptibly(_pair_omegas, len(wanted), work, tables, omega)
    if (wanted & ~pairs).any():
        tables = _Tables.of(wiring, lower, upper, wanted & ~pairs)
        work = len(lower) * min(int(np.diff(wiring.table_starts).max()), MAX_ENUMERATED)
        interruptibly(_general_omegas, len(wanted), work, tables, omega)
    if lower.min(initial=0) == -np.inf:
        omega[wanted & (np.minimum.reduceat(lower, wiring.table_starts[:-1]) == -np.inf)] = np.inf
    return omega


def cross_ratios(
    wiring: Wiring, lower: Floats, upper: Floats, wanted: Mask
) -> tuple[Floats, Indices]:
    """4 atanh N(I, i, j) of Mooij and Kappen, as a k × k block per table, and where each starts."""
    block_starts = starts(wiring.arities[wiring.table_user] ** 2 * wanted)
    ratios = np.zeros(block_starts[-1])
    tables = _Tables.of(wiring, lower, upper, wanted)
    work = len(lower) * int(wiring.cardinalities.max()) * int(wiring.arities.max()) ** 2 // 8
    interruptibly(_cross_ratios, len(wanted), work, tables, block_starts, ratios)
    return ratios, block_starts


@inlined
def _table(tables: _Tables, table: int) -> tuple[Floats, Floats, Indices]:
    """One table's lower and upper bounds, and its shape."""
    first, last, user = tables.starts[table], tables.starts[table + 1], tables.user[table]
    shape = tables.sizes[tables.scope_starts[user] : tables.scope_starts[user + 1]]
    return tables.lower[first:last], tables.upper[first:last], shape


@light_kernel
def _cross_ratio(lower: Floats, upper: Floats, i: _Axis, j: _Axis, halt: Mask) -> float:
    """The largest log ψ(a,b,g) ψ(a',b',g') / ψ(a',b,g) ψ(a,b',g') with b ≠ b', or 0.

    a runs along axis i, and b along axis j. A term with a zero numerator is -inf or NaN, and so
    loses every comparison. If j has one state there is no b, and g stands for all the others.
    """
    (step_i, size_i), (step_j, size_j) = i, j
    gain = np.empty(2 * size_j)
    best = 0.0
    for a in range(size_i):
        for other in range(a):
            if halt[0]:
                return np.inf
            shift = (other - a) * step_i
            for b in range(2 * size_j):
                gain[b] = -np.inf
            for block in range(a * step_i, len(lower), step_i * size_i):
                b, left = block // step_j % size_j, step_j - block % step_j
                for entry in range(block, block + step_i):
                    if upper[entry] - lower[entry + shift] > gain[2 * b]:
                        gain[2 * b] = upper[entry] - lower[entry + shift]
                    if upper[entry + shift] - lower[entry] > gain[2 * b + 1]:
                        gain[2 * b + 1] = upper[entry + shift] - lower[entry]
                    left -= 1
                    if left == 0:
                        b, left = (b + 1 if b + 1 < size_j else 0), step_j
            forward = backward = -np.inf  # the best gains at earlier b
            for b in range(size_j):
                if size_j == 1:
                    forward = gain[0]
                for first, second in ((forward, gain[2 * b + 1]), (backward, gain[2 * b])):
                    if min(first, second) > -np.inf:
                        best = max(best, up(up(first) + up(second)))
                forward, backward = max(forward, gain[2 * b]), max(backward, gain[2 * b + 1])
    return best


@inlined
def log_odds_ratio(lower: Floats, upper: Floats, first: Any) -> tuple[Real, Real]:
    """Bounds on ψ₀₀ + ψ₁₁ − ψ₀₁ − ψ₁₀ of the positive 2 × 2 table at `first`; this is 4J."""
    most = up(up(upper[first] - lower[first + 1]) + up(upper[first + 3] - lower[first + 2]))
    least = up(up(upper[first + 1] - lower[first]) + up(upper[first + 2] - lower[first + 3]))
    return -least, most


@light_kernel
def _pair_omegas(start: int, stop: int, tables: _Tables, omega: Floats, halt: Mask) -> None:
    wanted, table_starts, lower, upper = tables[:4]
    for table in range(start, stop):
        if not wanted[table]:
            continue
        if table_starts[table + 1] - table_starts[table] == 4:
            least, most = log_odds_ratio(lower, upper, table_starts[table])
            omega[table] = max(most, -least)
        else:
            low, high, shape = _table(tables, table)
            rows, columns = wide(shape[0]), wide(shape[1])
            omega[table] = _cross_ratio(low, high, (columns, rows), (wide(1), columns), halt)


@kernel
def _general_omegas(start: int, stop: int, tables: _Tables, omega: Floats, halt: Mask) -> None:
    for table in range(start, stop):
        if halt[0] or not tables.wanted[table]:
            continue
        low, high, shape = _table(tables, table)
        if len(low) <= MAX_ENUMERATED:
            omega[table] = _enumerated(low, high, shape)
            continue
        # Changing one axis at a time, ω is at most the sum over all axes but the first of the
        # strength between that axis and the rest.
        step, no_axis = wide(1), (wide(1), wide(1))
        for axis in range(len(shape) - 1, 0, -1):
            strength = _cross_ratio(low, high, (step, wide(shape[axis])), no_axis, halt)
            omega[table] = up(omega[table] + strength)
            step *= shape[axis]


@inlined
def _enumerated(lower: Floats, upper: Floats, shape: Indices) -> float:
    """max over X, X̂ of [ψ(X) − ψ(X̂)] − Σ_β [ψ(X̂ with x_β) − ψ(X̂)]."""
    singles = np.empty(len(lower))
    best, most, least = 0.0, -np.inf, np.inf
    for base in range(len(lower)):
        most, least = max(most, upper[base]), min(least, lower[base])
        singles[0], step = 0.0, 1
        for axis in range(len(shape) - 1, -1, -1):
            line = base - base // step % shape[axis] * step
            for state in range(shape[axis] - 1, -1, -1):
                change = lower[line + state * step] - upper[base]
                for entry in range(step):
                    singles[state * step + entry] = singles[entry] + change
            step *= shape[axis]
        for entry in range(len(lower)):
            best = max(best, (upper[entry] - upper[base]) - singles[entry])
    # 2k + 2 roundings, each of a number no larger than k + 1 times the table's range.
    return float(up(best + up(most - least) * (2 * (len(shape) + 1) ** 2 * EPSILON)))


@light_kernel
def _cross_ratios(
    start: int, stop: int, tables: _Tables, block_starts: Indices, ratios: Floats, halt: Mask
) -> None:
    for table in range(start, stop):
        if not tables.wanted[table]:
            continue
        low, high, shape = _table(tables, table)
        step_j = len(low)
        for j in range(len(shape)):
            size_j = wide(shape[j])
            step_i, step_j = len(low), step_j // size_j
            for i in range(len(shape)):
                size_i = wide(shape[i])
                step_i //= size_i
                if i != j:
                    ratio = _cross_ratio(low, high, (step_i, size_i), (step_j, size_j), halt)
                    ratios[block_starts[table] + i * len(shape) + j] = ratio
