"""Where the cones of a graph are stored, and arithmetic on single cones."""

from typing import NamedTuple

import numpy as np

from certify._jit import inlined, kernel
from certify.model.arrays import Floats, Indices
from certify.proof.numerics.non_negative import times_up
from certify.proof.numerics.rounding import EPSILON

# Upper bounds are raised to this, so that a product of two never underflows.
FLOOR = 2.0**-480


class Graph(NamedTuple):
    """What the steps read. Cones are stored row by row, one after another."""

    cardinalities: Indices
    scope_starts: Indices
    edge_variable: Indices
    edge_factor: Indices
    variable_starts: Indices
    variable_edges: Indices
    edge_cones: Indices  # where each edge's cone begins
    variable_cones: Indices  # and each variable's
    firsts: Indices  # where each factor's table begins
    tables: Floats  # a row of lower and a row of upper bounds, in plain numbers
    fields: Floats  # a cone per variable
    reference: Indices  # a state per variable


class Bounds(NamedTuple):
    """What the steps narrow."""

    messages: Floats  # a cone per edge
    cavities: Floats  # a cone per edge
    beliefs: Floats  # a cone per variable, which holds everything until the variable is split

    def copy(self) -> "Bounds":
        return Bounds(*(cones.copy() for cones in self))


@inlined
def cone_at(cones: Floats, offsets: Indices, number: int, states: int) -> Floats:
    return cones[offsets[number] : offsets[number + 1]].reshape(states, states)


@inlined
def in_range(bound: float) -> float:
    """An entry of a cone, raised to the floor or to ∞ where it is extreme."""
    return max(bound, FLOOR) if bound <= 1 / FLOOR else np.inf


@inlined
def above(total: float, terms: int) -> float:
    """Bounds a computed sum of products, none of which has underflowed. Zero stays exact."""
    return max(total * (1 + (terms + 2) * EPSILON), FLOOR) if total else 0.0


@inlined
def below(total: float, terms: int) -> float:
    """Bounds from below a computed sum of non-negative products, which may have underflowed."""
    return total * (1 - (terms + 2) * EPSILON) if total > FLOOR else 0.0


@kernel
def close(cone: Floats) -> bool:
    """Tightens U[a, c] to U[a, b] · U[b, c]. Tells whether the cone may hold a positive vector."""
    states = len(cone)
    for b in range(states):
        for a in range(states):
            for c in range(states):
                through = times_up(cone[a, b], cone[b, c], False)
                if a == c and through < 1:
                    return False
                cone[a, c] = min(cone[a, c], in_range(through))
    return True


@inlined
def width(cone: Floats) -> float:
    """The largest factor by which one ratio can vary."""
    widest = 1.0
    for a in range(len(cone)):
        for b in range(a):
            widest = max(widest, cone[a, b] * cone[b, a])
    return widest
