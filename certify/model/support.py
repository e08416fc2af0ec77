"""Which states are possible, and the tables sliced down to them."""

import numpy as np

from certify.model.arrays import Indices, Mask, starts
from certify.model.errors import ModelError
from certify.model.graph import FactorGraph
from certify.model.kernels import inlined, light_kernel
from certify.model.wiring import Wiring


def live_states(model: FactorGraph, wiring: Wiring, nonzero: Mask) -> Mask:
    """The states that evidence and arc consistency leave, numbered as by `state_starts`."""
    alive = np.ones(wiring.state_starts[-1], dtype=np.bool_)
    if model.observed is not None:
        seen = model.observed >= 0
        alive = np.repeat(~seen, wiring.cardinalities)
        alive[wiring.state_starts[:-1][seen] + model.observed[seen]] = True
    if nonzero.all():
        return alive
    factor = _prune(
        wiring.state_starts,
        wiring.scope_starts,
        wiring.edge_variable,
        wiring.table_of,
        wiring.table_starts,
        wiring.edge_factor,
        wiring.variable_starts,
        wiring.variable_edges,
        nonzero,
        alive,
    )
    if factor >= 0:
        subject = "the evidence" if model.observations else "the model"
        raise ModelError(
            f"{subject} has probability zero: {model.describe_factor(factor)} "
            "is zero on every state that is still possible"
        )
    return alive


def slice_tables(wiring: Wiring, alive: Mask) -> tuple[Wiring, Mask, Indices]:
    """Removes dead states, and variables left with one state. Factors keep their numbers.

    Returns the new wiring, the variables it keeps, and where its table entries come from.
    """
    counts = np.diff(starts(alive)[wiring.state_starts])
    sliced, users = wiring.shrunk(counts)
    source = np.empty(sliced.table_starts[-1], dtype=np.int32)
    _gather(
        wiring.state_starts,
        wiring.scope_starts,
        wiring.edge_variable,
        wiring.table_of,
        wiring.table_starts,
        users,
        alive,
        source,
    )
    return sliced, counts > 1, source


@inlined
def _is_live(entry: int, scope: Indices, state_starts: Indices, alive: Mask) -> bool:
    for axis in range(len(scope) - 1, -1, -1):
        first = state_starts[scope[axis]]
        size = state_starts[scope[axis] + 1] - first
        if not alive[first + entry % size]:
            return False
        entry //= size
    return True


@light_kernel
def _prune(
    state_starts: Indices,
    scope_starts: Indices,
    edge_variable: Indices,
    table_of: Indices,
    table_starts: Indices,
    edge_factor: Indices,
    variable_starts: Indices,
    variable_edges: Indices,
    nonzero: Mask,
    alive: Mask,
) -> int:
    """Arc consistency, in place. Returns a factor that has no live entry, or -1."""
    pending = len(table_of)
    stack = np.empty(pending, np.int32)
    for factor in range(pending):
        stack[factor] = pending - 1 - factor
    stacked = np.ones(pending, np.bool_)
    supported = np.zeros(len(alive), np.bool_)
    while pending:
        pending -= 1
        factor = stack[pending]
        scope = edge_variable[scope_starts[factor] : scope_starts[factor + 1]]
        first = table_starts[table_of[factor]]
        possible = False
        for entry in range(table_starts[table_of[factor] + 1] - first):
            if nonzero[first + entry] and _is_live(entry, scope, state_starts, alive):
                possible = True
                rest = entry
                for axis in range(len(scope) - 1, -1, -1):
                    size = state_starts[scope[axis] + 1] - state_starts[scope[axis]]
                    supported[state_starts[scope[axis]] + rest % size] = True
                    rest //= size
        if not possible:
            return int(factor)
        for variable in scope:
            changed = False
            for state in range(state_starts[variable], state_starts[variable + 1]):
                changed |= alive[state] != supported[state]
                alive[state] = supported[state]
                supported[state] = False
            if changed:
                for slot in range(variable_starts[variable], variable_starts[variable + 1]):
                    other = edge_factor[variable_edges[slot]]
                    if not stacked[other]:
                        stacked[other] = True
                        stack[pending] = other
                        pending += 1
        stacked[factor] = False
    return -1


@light_kernel
def _gather(
    state_starts: Indices,
    scope_starts: Indices,
    edge_variable: Indices,
    table_of: Indices,
    table_starts: Indices,
    factors: Indices,
    alive: Mask,
    source: Indices,
) -> None:
    filled = 0
    for factor in factors:
        scope = edge_variable[scope_starts[factor] : scope_starts[factor + 1]]
        first = table_starts[table_of[factor]]
        for entry in range(table_starts[table_of[factor] + 1] - first):
            if _is_live(entry, scope, state_starts, alive):
                source[filled] = first + entry
                filled += 1
