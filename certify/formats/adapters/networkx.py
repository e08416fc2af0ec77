"""networkx graphs: the edge attribute `weight` is J, and the node attribute `field` is h."""

from dataclasses import replace
from typing import Any

import numpy as np

from certify.formats.adapters import require_kind
from certify.formats.couplings import Network
from certify.model.errors import ModelError
from certify.model.validation import real_array


def convert(graph: Any) -> Network:
    require_kind(graph, "networkx", "Graph")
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
    weights = None if bare else real_array([edge[2] for edge in edges], "the list of weights")
    if weights is not None and (weights.ndim != 1 or not np.isfinite(weights).all()):
        raise ModelError("each weight must be one finite number")
    pairs = np.array([(numbers[u], numbers[v]) for u, v, _ in edges], dtype=np.int64)
    network = Network.from_edges(
        list(numbers), pairs.reshape(-1, 2), weights, lambda edge: f"the edge {edges[edge][:2]!r}"
    )
    if all(field is None for _, field in graph.nodes(data="field")):
        return network
    fields = [field for _, field in graph.nodes(data="field", default=0.0)]
    return replace(network, fields=real_array(fields, "the list of fields"))
