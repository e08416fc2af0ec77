"""A core at a given temperature, with its pendant trees summed into the loops."""

from dataclasses import dataclass

import numpy as np

from certify._jit import kernel
from certify.model.arrays import Floats, Indices, Mask, frozen, indices, starts
from certify.model.topology import Peeling
from certify.model.wiring import Wiring
from certify.proof.certificate import Betas, InvalidCertificate
from certify.proof.numerics.non_negative import plus_down, plus_up, times_down, times_up
from certify.proof.numerics.rounding import down, up
from certify.proof.reduce.two_core import Core

_GREATEST_BETA = 1e151


@dataclass(frozen=True, eq=False)
class Folded:
    """Logarithms that enclose the model at every β of an interval, up to a constant a table.

    `tables` and `fields` have a row of lower bounds and a row of upper bounds. BP has the same
    fixed points here as on the core.
    """

    wiring: Wiring
    tables: Floats
    fields: Floats
    variables: Indices  # the core's number of each variable

    def copies(self, count: int) -> "Folded":
        """That many disjoint copies, one after another."""
        wiring = self.wiring
        shifts = wiring.variable_count * np.arange(count)[:, None]
        copied = Wiring(
            np.tile(wiring.cardinalities, count),
            starts(np.tile(wiring.arities, count)),
            (wiring.edge_variable + shifts).ravel(),
            np.tile(wiring.table_of, count),
            wiring.table_starts,
        )
        fields, variables = np.tile(self.fields, count), np.tile(self.variables, count)
        return Folded(copied, self.tables, fields, variables)


def fold(core: Core, betas: Betas, *, keep_trees: bool = False) -> Folded:
    """The variables and factors on loops. With `keep_trees`, only unary factors are folded."""
    if not betas.high <= _GREATEST_BETA:
        raise InvalidCertificate(f"this kind of proof needs 1/T <= {_GREATEST_BETA:g}")
    wiring, peeling = core.wiring, core.peeling
    variables, factors = core.degrees > 0, np.diff(core.factor_starts) > 0
    if keep_trees:
        variables, factors = np.ones_like(variables), wiring.arities > 1
        unary = indices(wiring.scope_starts[:-1][~factors])
        peeling = Peeling(unary, np.ones(len(unary), dtype=np.bool_))
    tables = _scaled(core, betas)
    fields = np.zeros((2, wiring.state_starts[-1]))
    arrays = (
        wiring.state_starts,
        wiring.scope_starts,
        wiring.edge_variable,
        indices(wiring.table_starts[wiring.table_of]),
        tables,
        fields,
    )
    _absorb(*arrays, wiring.edge_factor, indices(peeling.edges[peeling.to_variable]))
    on_loops = wiring.subgraph(np.ones_like(variables), factors)[0]
    folded, users = on_loops.shrunk(np.where(variables, wiring.cardinalities, 1))
    summed = np.empty((2, folded.table_starts[-1]))
    _sum_tables(
        *arrays, variables, indices(np.flatnonzero(factors)[users]), folded.table_starts, summed
    )
    kept_fields = np.ascontiguousarray(fields[:, np.repeat(variables, wiring.cardinalities)])
    return Folded(folded, frozen(summed), kept_fields, indices(np.flatnonzero(variables)))


def _scaled(core: Core, betas: Betas) -> Floats:
    """β times each logarithm less its table's largest, so that entries are at most about 0."""
    table_starts = core.wiring.table_starts
    tops = np.repeat(np.maximum.reduceat(core.upper, table_starts[:-1]), np.diff(table_starts))
    lower = down(down(core.lower - tops) * betas.high)
    upper = up(np.minimum(up(core.upper - tops), 0) * betas.low)
    return np.where(core.upper == -np.inf, -np.inf, np.stack([lower, upper]))


@kernel
def _sum_out(
    state_starts: Indices,
    scope: Indices,
    first: int,
    tables: Floats,
    fields: Floats,
    kept: Mask,
    out: Floats,
    out_start: int,
) -> None:
    """Sums a table times their fields over the variables that are not kept."""
    size = out_size = 1
    for variable in scope:
        states = state_starts[variable + 1] - state_starts[variable]
        size *= states
        out_size *= states if kept[variable] else 1
    for place in range(out_start, out_start + out_size):
        out[0, place] = out[1, place] = -np.inf
    for entry in range(size):
        low, high = tables[0, first + entry], tables[1, first + entry]
        place, rest, step = out_start + (entry if size == out_size else 0), entry, 1
        for axis in range(len(scope) - 1 if size > out_size else -1, -1, -1):
            base = state_starts[scope[axis]]
            states = state_starts[scope[axis] + 1] - base
            if kept[scope[axis]]:
                place += rest % states * step
                step *= states
            else:
                low = times_down(low, fields[0, base + rest % states], True)
                high = times_up(high, fields[1, base + rest % states], True)
            rest //= states
        out[0, place] = plus_down(out[0, place], low, True)
        out[1, place] = plus_up(out[1, place], high, True)


@kernel
def _absorb(
    state_starts: Indices,
    scope_starts: Indices,
    edge_variable: Indices,
    firsts: Indices,
    tables: Floats,
    fields: Floats,
    edge_factor: Indices,
    edges: Indices,
) -> None:
    """Multiplies the message along each pendant edge, leaves first, into its variable's field."""
    kept = np.zeros(len(state_starts) - 1, np.bool_)
    message = np.empty((2, fields.shape[1]))
    for edge in edges:
        factor, variable = edge_factor[edge], edge_variable[edge]
        scope = edge_variable[scope_starts[factor] : scope_starts[factor + 1]]
        begin, end = state_starts[variable], state_starts[variable + 1]
        kept[variable] = True
        _sum_out(state_starts, scope, firsts[factor], tables, fields, kept, message, begin)
        kept[variable] = False
        top = -np.inf
        for state in range(begin, end):
            top = max(top, message[1, state] + fields[1, state])
        for state in range(begin, end):
            fields[0, state] = down(down(fields[0, state] + message[0, state]) - top)
            fields[1, state] = up(up(fields[1, state] + message[1, state]) - top)


@kernel
def _sum_tables(
    state_starts: Indices,
    scope_starts: Indices,
    edge_variable: Indices,
    firsts: Indices,
    tables: Floats,
    fields: Floats,
    kept: Mask,
    factors: Indices,
    out_starts: Indices,
    out: Floats,
) -> None:
    for table, factor in enumerate(factors):
        scope = edge_variable[scope_starts[factor] : scope_starts[factor + 1]]
        _sum_out(state_starts, scope, firsts[factor], tables, fields, kept, out, out_starts[table])
