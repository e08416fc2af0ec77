"""The cones of a variable's cavities, from those of its messages and of its belief."""

import numpy as np

from certify._jit import inlined, kernel
from certify.model.arrays import Floats, Indices
from certify.proof.cones.matrices import Bounds, Graph, close, cone_at, in_range
from certify.proof.numerics.non_negative import times_up


@kernel
def narrow_cavities(graph: Graph, bounds: Bounds, variable: int) -> bool:
    """A cavity is the field times the other messages. Tells whether a fixed point may be left."""
    states, offsets = graph.cardinalities[variable], graph.edge_cones
    links = graph.variable_starts[variable : variable + 2]
    edges = graph.variable_edges[links[0] : links[1]]
    field = graph.fields[graph.variable_cones[variable] : graph.variable_cones[variable + 1]]
    belief = cone_at(bounds.beliefs, graph.variable_cones, variable, states)
    before, is_split = np.empty(len(edges)), False
    for a in range(states):
        for b in range(states):
            if a == b:
                continue
            is_split |= belief[a, b] < np.inf
            pair = a * states + b
            product = field[pair]
            for link, edge in enumerate(edges):
                before[link] = product
                product = times_up(product, bounds.messages[offsets[edge] + pair], False)
            product = 1.0
            for link in range(len(edges) - 1, -1, -1):
                at = offsets[edges[link]] + pair
                _lower(bounds.cavities, at, times_up(before[link], product, False))
                product = times_up(product, bounds.messages[at], False)
    return not is_split or _narrow_by_belief(graph, bounds, belief, edges)


@inlined
def _narrow_by_belief(graph: Graph, bounds: Bounds, belief: Floats, edges: Indices) -> bool:
    """On each edge the belief is the cavity times the message, so any two bound the third."""
    states, offsets, flat = len(belief), graph.edge_cones, belief.ravel()
    for pair in range(len(flat)):
        at = offsets[edges[0]] + pair
        _lower(flat, pair, times_up(bounds.cavities[at], bounds.messages[at], False))
    if not close(belief):
        return False
    for edge in edges:
        for own, other in ((bounds.cavities, bounds.messages), (bounds.messages, bounds.cavities)):
            divisor = cone_at(other, offsets, edge, states)
            for a in range(states):
                for b in range(states):
                    quotient = times_up(belief[a, b], divisor[b, a], False)
                    _lower(own, offsets[edge] + a * states + b, quotient)
            if not close(cone_at(own, offsets, edge, states)):
                return False
    return True


@inlined
def _lower(cones: Floats, at: int, bound: float) -> None:
    cones[at] = min(cones[at], in_range(bound))
