"""Pendant trees and components, against networkx."""

import networkx as nx
import numpy as np

from certify.model.topology import component_roots, peel, pendant_depth
from tests.support.models import from_logs, random_factors, ring, spin_model
from tests.support.references import conditions


def sparse_models():
    for seed in range(40):
        rng = np.random.default_rng(seed)
        factors = random_factors(rng, 14, 6 + seed % 8, arities=(0, 1, 2, 2, 2, 3))
        yield factors, from_logs(factors)


def test_peeling_leaves_the_two_core_and_goes_leaves_first():
    for factors, model in sparse_models():
        edges, peeling = conditions.edges(factors), peel(model.wiring)
        graph = conditions.bipartite(factors)
        for number, to_variable in zip(*peeling, strict=True):
            factor, variable = ("factor", edges[number][0]), ("variable", edges[number][1])
            assert graph.degree[factor if to_variable else variable] == 1
            graph.remove_edge(factor, variable)
        left = [edge for number, edge in enumerate(edges) if number not in peeling.edges]
        assert left == conditions.loop_edges(factors)


def test_each_variable_gets_the_lowest_one_of_its_component():
    for factors, model in sparse_models():
        graph = conditions.bipartite(factors)
        for variable, root in zip(model.variables, component_roots(model.wiring), strict=True):
            reached = nx.node_connected_component(graph, ("variable", variable))
            assert model.variables[root] == min(v for kind, v in reached if kind == "variable")


def test_pendant_depth_counts_the_factors_on_the_longest_tail():
    wiring = from_logs(spin_model([*ring(3), (0, 3), (3, 4), (4, 5), (1, 6)])).wiring
    assert pendant_depth(wiring, peel(wiring)) == 3
