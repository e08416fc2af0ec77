"""Choosing the steps that narrow cones: only where inputs have moved, and only those that pay."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from certify._jit import inlined, kernel, wide
from certify.model.arrays import Floats, Indices, Mask
from certify.proof.cones.cones import AT_VARIABLE, store_message
from certify.proof.cones.factor_step import bound_message
from certify.proof.cones.matrices import Bounds, Graph, cone_at
from certify.proof.cones.variable_step import narrow_cavities

# A change of this size in a log-ratio is never worth a step.
_NEGLIGIBLE = 1e-9


class Ending(IntEnum):
    EMPTY = 0  # the cones hold no fixed point
    RESTING = 1  # nothing is due
    MOVING = 2


class Agenda(NamedTuple):
    """What is to be done."""

    order: Indices  # of the variables
    enumerated: Indices  # for each edge
    costs: Floats  # for each edge
    due: Mask  # for each edge: an input has moved since its last step
    stale: Mask  # for each variable: a message or its belief has moved since its last step
    threshold: float  # a step is kept if it narrows some ratio by this share of its width
    blur: float


@kernel
def take_rounds(
    graph: Graph, bounds: Bounds, agenda: Agenda, most_work: float, halt: Mask
) -> tuple[Ending, Indices, float]:
    """Visits the variables forwards and backwards by turns, in whole rounds.

    Returns how it ended, the place and the `enumerated` of each step in turn, and the work done.
    """
    order, enumerated, costs, due, stale, threshold, blur = agenda
    taken, work, forwards = [0][:0], 0.0, True
    while (work < most_work or not forwards) and not halt[0]:
        before = len(taken)
        for turn in range(len(order)):
            variable = wide(order[turn if forwards else -1 - turn])
            first, last = graph.variable_starts[variable], graph.variable_starts[variable + 1]
            for link in range(first, last):
                edge = wide(graph.variable_edges[link])
                if not due[edge] or halt[0]:
                    continue
                cone = bound_message(graph, bounds, edge, wide(enumerated[edge]), blur, halt)
                due[edge], work = False, work + costs[edge]
                old = cone_at(bounds.messages, graph.edge_cones, edge, len(cone))
                if _gains(old, cone, threshold):
                    taken.extend((edge, wide(enumerated[edge])))
                    stale[variable] = True
                    if not store_message(graph, bounds, edge, cone):
                        return Ending.EMPTY, np.array(taken), work
            if stale[variable]:
                taken.extend((variable, wide(AT_VARIABLE)))
                stale[variable] = False
                if not _pass_on(graph, bounds, variable, graph.variable_edges[first:last], due):
                    return Ending.EMPTY, np.array(taken), work
        if len(taken) == before:
            return Ending.RESTING, np.array(taken), work
        forwards = not forwards
    return Ending.MOVING, np.array(taken), work


@inlined
def _gains(old: Floats, new: Floats, threshold: float) -> bool:
    for a in range(len(old)):
        for b in range(len(old)):
            if new[a, b] < old[a, b]:
                spread = new[a, b] * new[b, a] - 1
                # Far out, only a change that is large beside the logarithm counts.
                unit = spread if spread < 1 else max(1.0, abs(np.log(new[a, b])) / 10)
                if old[a, b] > new[a, b] * (1 + threshold * unit + _NEGLIGIBLE):
                    return True
    return False


@inlined
def _pass_on(graph: Graph, bounds: Bounds, variable: int, edges: Indices, due: Mask) -> bool:
    """Narrows a variable's cavities, and marks the messages that read those which moved."""
    offsets, pairs = graph.edge_cones, graph.cardinalities[variable] ** 2
    old = np.empty((len(edges), pairs))
    for link, edge in enumerate(edges):
        for pair in range(pairs):
            old[link, pair] = bounds.cavities[offsets[edge] + pair]
    possible = narrow_cavities(graph, bounds, variable)
    for link, edge in enumerate(edges):
        for pair in range(pairs):
            if bounds.cavities[offsets[edge] + pair] * (1 + _NEGLIGIBLE) < old[link, pair]:
                factor = graph.edge_factor[edge]
                for other in range(graph.scope_starts[factor], graph.scope_starts[factor + 1]):
                    due[other] |= other != edge
                break
    return possible
