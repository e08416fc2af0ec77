"""Which factors a merging solver multiplies together, and how their entries line up."""

import numpy as np

from certify._jit import light_kernel
from certify.model.arrays import Indices, indices, starts
from certify.model.graph import Merge
from certify.model.wiring import Incidence, Layout, Wiring


def hosts(wiring: Wiring, merge: Merge) -> Indices:
    """The factor that each factor is multiplied into; itself where it stays.

    Under `equal` that is the first factor on the same variables. Under `nested` it is the first
    that contains them and lies within no larger scope. Unary factors stay: where they are
    multiplied in makes no difference to the fixed points.
    """
    if merge == "none":
        return indices(np.arange(wiring.factor_count))
    return indices(_hosts(wiring.layout, wiring.incidence, merge == "nested"))


def merge_wiring(wiring: Wiring, host: Indices) -> tuple[Wiring, Indices, Indices]:
    """The merged wiring, in which a guest keeps its number as an empty scope with no terms.

    Also returns pairs (new entry, old entry): each new entry is the product of its old ones.
    """
    stays = host == np.arange(wiring.factor_count)
    sizes = np.diff(wiring.table_starts)[wiring.table_of]
    merged = Wiring(
        wiring.cardinalities,
        starts(wiring.arities * stays),
        wiring.edge_variable[stays[wiring.edge_factor]],
        indices(np.arange(wiring.factor_count)),
        starts(np.where(stays, sizes, 1)),
    )
    target, source = np.empty((2, starts(sizes[host])[-1]), dtype=np.int32)
    _align(wiring.layout, merged.table_starts, host, target, source)
    return merged, target, source


@light_kernel
def _hosts(layout: Layout, incidence: Incidence, nested: bool) -> Indices:
    scope_starts, edge_variable = layout.scope_starts, layout.edge_variable
    variable_starts, variable_edges, edge_factor = incidence
    count = len(scope_starts) - 1
    host = np.empty(count, np.int32)
    enclosed = np.zeros(count, np.bool_)
    marks = np.full(len(variable_starts) - 1, -1, np.int32)
    # The first pass finds the scopes that lie within larger ones, and the second avoids them.
    for second in (False, True):
        for factor in range(count):
            host[factor] = factor
            arity = scope_starts[factor + 1] - scope_starts[factor]
            if arity < 2:
                continue
            first, last = 0, len(variable_edges) + 1
            for variable in edge_variable[scope_starts[factor] : scope_starts[factor + 1]]:
                marks[variable] = factor
                if variable_starts[variable + 1] - variable_starts[variable] < last - first:
                    first, last = variable_starts[variable], variable_starts[variable + 1]
            for edge in variable_edges[first:last]:
                other = edge_factor[edge]
                size = scope_starts[other + 1] - scope_starts[other]
                shared = 0
                for variable in edge_variable[scope_starts[other] : scope_starts[other + 1]]:
                    shared += marks[variable] == factor
                if shared < arity or (size > arity and not nested):
                    continue
                if not second:
                    enclosed[factor] |= size > arity
                elif not enclosed[other]:
                    host[factor] = other
                    break
    return host


@light_kernel
def _align(
    layout: Layout, new_starts: Indices, host: Indices, target: Indices, source: Indices
) -> None:
    """Lists each entry of each host's new table, beside the entry of a guest that goes into it."""
    cardinalities, _, scope_starts, edge_variable, table_of, table_starts = layout
    state = np.zeros(len(cardinalities), np.int64)
    filled = 0
    for factor in range(len(host)):
        into = host[factor]
        for entry in range(new_starts[into + 1] - new_starts[into]):
            rest = entry
            for edge in range(scope_starts[into + 1] - 1, scope_starts[into] - 1, -1):
                state[edge_variable[edge]] = rest % cardinalities[edge_variable[edge]]
                rest //= cardinalities[edge_variable[edge]]
            old = 0
            for variable in edge_variable[scope_starts[factor] : scope_starts[factor + 1]]:
                old = old * cardinalities[variable] + state[variable]
            target[filled] = new_starts[into] + entry
            source[filled] = table_starts[table_of[factor]] + old
            filled += 1
