"""Pendant trees and connected components."""

from typing import NamedTuple

import numpy as np

from certify._jit import inlined, light_kernel
from certify.model.arrays import Indices, Mask, frozen, indices
from certify.model.wiring import Wiring


class Peeling(NamedTuple):
    """The edges outside the 2-core, leaves first, and the way each points away from its leaf."""

    edges: Indices
    to_variable: Mask


def peel(wiring: Wiring) -> Peeling:
    edges, to_variable = _peel(
        wiring.scope_starts, wiring.edge_variable, wiring.edge_factor, wiring.variable_count
    )
    return Peeling(indices(edges), frozen(to_variable))


def component_roots(wiring: Wiring) -> Indices:
    """For each variable, the lowest-numbered one in its connected component."""
    return indices(_roots(wiring.edge_variable, wiring.edge_factor, wiring.variable_count))


def pendant_depth(wiring: Wiring, peeling: Peeling) -> int:
    """The most factors that a message passes on its way in from a leaf."""
    ends = wiring.edge_variable[peeling.edges], wiring.edge_factor[peeling.edges]
    return _depth(*ends, peeling.to_variable, wiring.variable_count, wiring.factor_count)


@light_kernel
def _depth(
    variable: Indices, factor: Indices, to_variable: Mask, variables: int, factors: int
) -> int:
    at_variable, at_factor = np.zeros(variables, np.int32), np.zeros(factors, np.int32)
    deepest = 0
    for step in range(len(variable)):
        i, f = variable[step], factor[step]
        if to_variable[step]:
            at_variable[i] = max(at_variable[i], at_factor[f] + 1)
        else:
            at_factor[f] = max(at_factor[f], at_variable[i])
        deepest = max(deepest, at_factor[f] + 1)
    return deepest


@light_kernel
def _peel(
    scope_starts: Indices, edge_variable: Indices, edge_factor: Indices, variables: int
) -> tuple[Indices, Mask]:
    # Nodes are the variables, then the factors. At a leaf, the XOR of its edges is its one edge.
    nodes = variables + len(scope_starts) - 1
    degree, mixed = np.zeros(nodes, np.int32), np.zeros(nodes, np.int32)
    for edge in range(len(edge_variable)):
        for node in (np.int64(edge_variable[edge]), variables + edge_factor[edge]):
            degree[node] += 1
            mixed[node] ^= edge
    order, to_variable = np.empty(nodes, np.int32), np.empty(nodes, np.bool_)
    count = 0
    for start in range(nodes - 1, -1, -1):
        leaf = start
        while degree[leaf] == 1:
            edge = mixed[leaf]
            order[count], to_variable[count] = edge, leaf >= variables
            count += 1
            degree[leaf] = 0
            leaf = edge_variable[edge] if leaf >= variables else variables + edge_factor[edge]
            degree[leaf] -= 1
            mixed[leaf] ^= edge
    return order[:count], to_variable[:count]


@inlined
def _find(parent: Indices, node: int) -> int:
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node


@light_kernel
def _roots(edge_variable: Indices, edge_factor: Indices, variables: int) -> Indices:
    parent = np.empty(variables, np.int32)
    for variable in range(variables):
        parent[variable] = variable
    for edge in range(1, len(edge_variable)):
        if edge_factor[edge] == edge_factor[edge - 1]:
            first = _find(parent, edge_variable[edge - 1])
            second = _find(parent, edge_variable[edge])
            parent[max(first, second)] = min(first, second)
    for variable in range(variables):
        parent[variable] = parent[parent[variable]]
    return parent
