"""Finding the barren factors of a Bayesian network, from its tables alone."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from certify._jit import inlined, kernel, wide
from certify.model.arrays import Floats, Indices, Mask, indices
from certify.model.wiring import Incidence, Layout, scope_of
from certify.proof.boxes.gains import Gains
from certify.proof.reduce.barren import NO_CHILD, Barren, row_sum_range
from certify.proof.reduce.folding import Folded
from certify.proof.time_limit import Deadline
from certify.search.tools.weights import contraction_weights

# Row sums may differ by this factor. Files give probabilities to as few as three digits.
_NEARLY_EQUAL = 1.005
# Narrowing takes smaller tables in its stride.
LARGE_TABLE = 2**10


def worth_setting_aside(folded: Folded) -> Barren:
    """The barren factors, if a large table is among them and their rounding errors die down.

    Those errors add up along all paths of the network. If that is too much, only the large tables
    and what lies below them are set aside.
    """
    wiring = folded.wiring
    large = np.diff(wiring.table_starts)[wiring.table_of] > LARGE_TABLE
    for factors, axes in _candidates(folded, large) if large.any() else ():
        barren = Barren(folded, indices(factors), indices(axes))
        nothing = Gains(sparse.csr_array((0, 0)), indices([]))
        gains = barren.joined(nothing, np.zeros(wiring.variable_count, dtype=np.int32))
        component = np.zeros(gains.factors.shape[0], dtype=np.int32)
        if contraction_weights(gains, component, Deadline(np.inf))[1].all():
            return barren
    return Barren(folded, indices([]), indices([]))


def _candidates(folded: Folded, large: Mask) -> Iterator[tuple[Indices, Indices]]:
    wiring = folded.wiring
    factors, axes = _peel(
        wiring.layout, wiring.incidence, wiring.table_user, folded.tables, folded.fields
    )
    if large[factors].any():
        yield factors, axes
        needed = _with_descendants(wiring.layout, factors, axes, large)
        if not needed.all():
            yield factors[needed], axes[needed]


@kernel
def _peel(
    layout: Layout, incidence: Incidence, table_user: Indices, tables: Floats, fields: Floats
) -> tuple[Indices, Indices]:
    """Takes off factors whose rows have equal sums over a variable with no other factor left."""
    variable_starts, variable_edges, edge_factor = incidence
    left = variable_starts[1:] - variable_starts[:-1]
    count = len(layout.table_of)
    factors, axes, taken = np.empty(count, np.int32), np.empty(count, np.int32), 0
    gone = np.zeros(count, np.bool_)
    # On loops every variable has two factors or more, so tables without a child come first.
    flat = np.zeros(len(layout.table_starts) - 1, np.bool_)
    for table, user in enumerate(table_user):
        flat[table] = _is_even(layout, tables, fields, wide(user), NO_CHILD)
    candidates = [(factor, NO_CHILD) for factor in range(count) if flat[layout.table_of[factor]]]
    while candidates:
        factor, axis = candidates.pop()
        if gone[factor] or not (axis == NO_CHILD or _is_even(layout, tables, fields, factor, axis)):
            continue
        factors[taken], axes[taken], gone[factor], taken = factor, axis, True, taken + 1
        for variable in scope_of(layout, factor):
            left[variable] -= 1
            last = variable_starts[variable + (left[variable] == 1)]
            for edge in variable_edges[variable_starts[variable] : last]:
                owner = wide(edge_factor[edge])
                if not gone[owner]:
                    candidates.append((owner, wide(edge) - layout.scope_starts[owner]))
    return factors[:taken], axes[:taken]


@inlined
def _is_even(layout: Layout, tables: Floats, fields: Floats, factor: int, axis: int) -> bool:
    least, most = row_sum_range(layout, tables, fields, factor, axis)
    return most < _NEARLY_EQUAL * least


@kernel
def _with_descendants(layout: Layout, factors: Indices, axes: Indices, wanted: Mask) -> Mask:
    """Which of the peeled factors are wanted, or lie below one that is."""
    needed, is_child = wanted[factors], np.zeros(len(layout.cardinalities), np.bool_)
    for turn in range(len(factors) - 1, -1, -1):
        scope = scope_of(layout, factors[turn])
        needed[turn] |= is_child[scope].any()
        if needed[turn] and axes[turn] != NO_CHILD:
            is_child[scope[axes[turn]]] = True
    return needed
