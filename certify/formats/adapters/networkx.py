"""networkx graphs: the edge attribute `weight` is J, and the node attribute `field` is h."""

from dataclasses import replace
from typing import Any

import numpy as np

from certify.formats.adapters.guards import require_room, require_tested
from certify.formats.edges.network import Network
from certify.model.errors import ModelError
from certify.model.validation import real_array

MODELS = ("Graph", "DiGraph", "MultiGraph", "MultiDiGraph")


def convert(graph: Any) -> Network:
    require_tested(graph, "networkx", MODELS)
    count = len(graph)
    require_room(variables=count, states=2 * count, entries=2 * count + 4 * graph.number_of_edges())
    numbers = {node: number for number, node in enumerate(graph)}
    edges = [edge for edge in graph.edges(data="weight") if edge[0] != edge[1]]
    for u, v, _ in edges if graph.is_multigraph() else ():
        if graph.number_of_edges(u, v) > 1:
            raise ModelError(
                f"{u!r} and {v!r} have parallel edges, which may mean one factor or several; "
                "add up their weights, or list the factors in FactorGraph.from_tables"
            )
    bare = [(u, v) for u, v, weight in edges if weight is None]
    if 0 < len(bare) < len(edges):
        raise ModelError(f"the edge {bare[0]!r} has no weight, but other edges have")
    # Self-loops are no couplings, but `Network` decides what becomes of them.
    edges += [edge for edge in graph.edges(data="weight", default=0.0) if edge[0] == edge[1]]
    weights = None if bare else real_array([edge[2] for edge in edges], "the list of weights")
    if weights is not None and (weights.ndim != 1 or not np.isfinite(weights).all()):
        raise ModelError("each weight must be one finite number")
    pairs = np.array([(numbers[u], numbers[v]) for u, v, _ in edges], dtype=np.int64)
    network = Network.from_edges(
        list(numbers), pairs.reshape(-1, 2), weights, lambda edge: f"the edge {edges[edge][:2]!r}"
    )
    if all(field is None for _, field in graph.nodes(data="field")):
        return network
    given = [field for _, field in graph.nodes(data="field", default=0.0)]
    fields = real_array(given, "the list of fields")
    if fields.ndim != 1 or np.isnan(fields).any():
        raise ModelError("each field must be one number")
    return replace(network, fields=fields)
