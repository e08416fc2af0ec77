"""The cone of a factor's message, from the cones of its other cavities.

A message is linear in each cavity. So its ratios are extreme where the cavities are extreme rays,
and trying all rays loses nothing. A step does that for the cavities with the fewest states. It sums
the others out one at a time, which is cheaper and looser.
"""

import numpy as np

from certify._jit import inlined, kernel
from certify.model.arrays import Floats, Indices, Mask
from certify.proof.cones.matrices import Bounds, Graph, above, below, cone_at, in_range, width
from certify.proof.cones.ratios import Summed, largest_ratio
from certify.proof.cones.rays import extreme_rays
from certify.proof.numerics.non_negative import over_down
from certify.proof.numerics.rounding import up

# Rays that differ by no more than rounding always count as one.
_LEAST_BLUR = 1e-12
# A step whose table, with rays for states, would have more entries than this does nothing.
MAX_ENTRIES = 4_000_000


@kernel
def bound_message(
    graph: Graph, bounds: Bounds, edge: int, enumerated: int, blur: float, halt: Mask
) -> Floats:
    """A cone that holds the message along `edge` after a sweep, and lies within its present one.

    The rays of the first `enumerated` inputs are tried. `blur` is the share of the widest input
    within which rays count as one.
    """
    inputs = _inputs(graph, edge)
    sizes = graph.cardinalities[graph.edge_variable[inputs]]
    states = graph.cardinalities[graph.edge_variable[edge]]
    found = cone_at(bounds.messages, graph.edge_cones, edge, states).copy()
    cones = [
        cone_at(bounds.cavities, graph.edge_cones, inputs[k], sizes[k]) for k in range(len(inputs))
    ]
    widest = max([width(cone) for cone in cones])
    table, choices = _arranged(graph, edge, inputs, enumerated), 1
    for k in range(enumerated):
        rays = extreme_rays(cones[k], _LEAST_BLUR + blur * min(widest - 1, 1))
        if not 0 < table.shape[1] // sizes[k] * rays.shape[2] <= MAX_ENTRIES or halt[0]:
            return found
        table, choices = _contracted(table, rays), choices * rays.shape[2]

    # By end, state, joint state of the other inputs, and choice of rays.
    sent = table.reshape(2, states, -1, choices)
    summed, work = _summed(graph, cones, inputs, enumerated), np.empty((3, sent.shape[2]))
    for a in range(states):
        for b in range(states):
            if a == b or halt[0]:
                continue
            if len(summed.sizes):
                ratio = largest_ratio(sent[1, a], sent[0, b], summed, found[a, b], work)
            else:
                ratio = _largest_quotient(sent, a, b)
            found[a, b] = min(found[a, b], in_range(ratio))
    return found


@inlined
def _inputs(graph: Graph, edge: int) -> Indices:
    """The factor's other edges, by rising number of states, and otherwise in their own order."""
    factor, counts, variable = graph.edge_factor[edge], graph.cardinalities, graph.edge_variable
    first, last = graph.scope_starts[factor], graph.scope_starts[factor + 1]
    inputs = np.empty(last - first - 1, np.int64)
    for place in range(len(inputs)):
        other = first + place + (first + place >= edge)
        while place and counts[variable[inputs[place - 1]]] > counts[variable[other]]:
            inputs[place], place = inputs[place - 1], place - 1
        inputs[place] = other
    return inputs


@inlined
def _arranged(graph: Graph, edge: int, inputs: Indices, enumerated: int) -> Floats:
    """The table with new axes: the enumerated inputs, `edge`, and the other inputs backwards."""
    factor, counts, variable = graph.edge_factor[edge], graph.cardinalities, graph.edge_variable
    first, last = graph.scope_starts[factor], graph.scope_starts[factor + 1]
    strides, size = np.empty(last - first, np.int64), 1
    for own in range(last - 1, first - 1, -1):
        strides[own - first], size = size, size * counts[variable[own]]
    places, count, rest = np.zeros(size, np.int64), 1, len(inputs) - enumerated
    for axis in range(len(inputs) + 1):  # the fastest first
        own = (
            edge
            if axis == rest
            else inputs[enumerated + axis if axis < rest else rest - axis + enumerated]
        )
        for place in range(count, count * counts[variable[own]]):
            places[place] = places[place - count] + strides[own - first]
        count *= counts[variable[own]]
    table = np.empty((2, size))
    for end in range(2):
        for place in range(size):
            table[end, place] = graph.tables[end, graph.firsts[factor] + places[place]]
    return table


@inlined
def _summed(graph: Graph, cones: list[Floats], inputs: Indices, enumerated: int) -> Summed:
    """The boxes of the inputs that are not enumerated."""
    sizes = np.array([len(cones[k]) for k in range(enumerated, len(cones))], np.int64)
    most, last = len(cones[-1]), len(sizes) - 1
    ends = np.empty((last + most if len(sizes) else 0, 2, most))
    for frame in range(len(ends)):
        k = enumerated + min(frame, last)
        r = graph.reference[graph.edge_variable[inputs[k]]]
        r = r if frame < last else (r + frame - last) % most
        for state in range(len(cones[k])):
            ends[frame, 0, state] = over_down(1.0, cones[k][r, state], False)
            ends[frame, 1, state] = cones[k][state, r]
    return Summed(sizes, ends)


@inlined
def _contracted(table: Floats, rays: Floats) -> Floats:
    """Sums the slowest axis out against each ray. The rays become the fastest axis."""
    _, states, count = rays.shape
    size = table.shape[1] // states
    sums = np.zeros((2, size, count))
    for end in range(2):
        for place in range(size):
            for state in range(states):
                entry = table[end, state * size + place]
                for ray in range(count if entry else 0):
                    sums[end, place, ray] += entry * rays[end, state, ray]
    flat = sums.reshape(2, -1)
    for place in range(size * count):
        flat[0, place], flat[1, place] = (
            below(flat[0, place], states),
            above(flat[1, place], states),
        )
    return flat


@inlined
def _largest_quotient(sent: Floats, a: int, b: int) -> float:
    """Where every input is enumerated. Any bound holds for 0/0, and that is never the largest."""
    largest = 0.0
    for choice in range(sent.shape[3]):
        quotient = sent[1, a, 0, choice] / sent[0, b, 0, choice]
        largest = quotient if quotient > largest else largest
    return float(up(largest))
