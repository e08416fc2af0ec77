"""Each adapter against its real library, which also supplies the expected numbers."""

import itertools
import warnings
from functools import cache

import numpy as np
import pytest

import certify
from tests.formats.samples import (
    CONDITIONAL,
    aligned,
    assert_same_tables,
    contents,
    couplings,
    joint,
)

with warnings.catch_warnings(
    action="ignore"
):  # pyAgrum's modules crash if they load with warnings as errors
    import dimod
    import networkx as nx
    import pyagrum as gum
    from pgmpy import models
    from pgmpy.factors.discrete import DiscreteFactor, TabularCPD
    from pgmpy.readwrite import BIFReader, BIFWriter, NETWriter, XMLBIFWriter
    from pyagrum import influence_diagram, markov_random_field

GREENHOUSE = "examples/greenhouse.bif"


@cache
def pgmpy_greenhouse():
    return BIFReader(GREENHOUSE).get_model()


def assignments(model):
    """Each cell of the joint table, with its state names."""
    for cell, value in np.ndenumerate(joint(model)):
        yield {v: model.states(v)[n] for v, n in zip(model.variables, cell, strict=True)}, value


def refused(source, message):
    with pytest.raises(certify.ModelError, match=message):
        certify.as_model(source)


def test_a_factor_graph_passes_through():
    model = certify.grid(2, 2)
    assert certify.as_model(model) is model


def test_other_objects_are_refused():
    refused("net.uai", "use certify.read")
    refused(np.eye(2), "certify.ising")
    refused((1, 2), "a tuple is not a model")
    refused(models.LinearGaussianBayesianNetwork(), "not supported")
    refused(models.JunctionTree(), "not supported")
    refused(influence_diagram.InfluenceDiagram(), "not supported")
    refused(dimod.QuadraticModel(), "not supported")


def test_pgmpy_bayesian_network():
    network = models.DiscreteBayesianNetwork([("a", "c"), ("b", "c")])
    rows = CONDITIONAL.reshape(6, 2).T
    network.add_cpds(
        TabularCPD("c", 2, rows, ["b", "a"], [3, 2]), TabularCPD("a", 2, [[0.2], [0.8]])
    )
    refused(network, "'b' has no CPD")
    network.add_cpds(TabularCPD("b", 3, [[0.5], [0.3], [0.2]]))
    model = certify.as_model(network)
    assert aligned(model, 0, "bac").tolist() == CONDITIONAL.tolist()
    for states, value in assignments(model):
        assert value == pytest.approx(network.get_state_probability(states))
    network.remove_edge("b", "c")
    refused(network, "does not match its parents")


def pgmpy_factors(order="xyz"):
    names = {"a": ["off", "on"], "b": list("xyz")}
    return [
        DiscreteFactor(["b", "a"], [3, 2], np.arange(1, 7), names),
        DiscreteFactor(["a", "b"], [2, 3], np.arange(2, 8), names | {"b": list(order)}),
    ]


def test_pgmpy_markov_network_and_factor_graph_keep_repeated_scopes():
    factors = pgmpy_factors()
    network, graph = models.DiscreteMarkovNetwork([("a", "b")]), models.FactorGraph()
    graph.add_nodes_from("ab")
    graph.add_edges_from(itertools.product("ab", factors))
    for source in (network, graph):
        source.add_factors(*factors)
        model = certify.as_model(source)
        assert (model.variables, model.factor_count) == (("a", "b"), 2)
        for states, value in assignments(model):
            assert value == (factors[0] * factors[1]).get_value(**states)


def test_pgmpy_factors_must_agree_on_the_states():
    network = models.DiscreteMarkovNetwork([("a", "b")])
    network.add_factors(*pgmpy_factors("zyx"))
    refused(network, "same names in the same order")


def test_pyagrum_bayesian_network_and_markov_field():
    gum.initRandom(1)
    network = gum.fastBN("b{x|y|z}->c[2]<-a[2];d[4]->c;a->d")
    field = markov_random_field.MarkovRandomField.fastPrototype("c[2]--a{x|y|z}--b[2];d[4]--a")
    for source, tensors in (
        (network, [network.cpt(node) for node in network.nodes()]),
        (field, [field.factor(scope) for scope in field.factors()]),
    ):
        for states, value in assignments(certify.as_model(source)):
            entries = [tensor[{name: states[name] for name in tensor.names}] for tensor in tensors]
            assert value == pytest.approx(np.prod(entries))


@pytest.mark.parametrize("vartype", ["SPIN", "BINARY"])
@pytest.mark.parametrize("dtype", [np.float64, np.float32, object])
def test_dimod_low_energy_is_likely(vartype, dtype):
    quadratic = {("z", 0): -1.5, (0, (1, 2)): 0.25, ((1, 2), "z"): 2}
    bqm = dimod.BinaryQuadraticModel({"z": 0.5, 0: -1}, quadratic, 0.75, vartype, dtype=dtype)
    for states, value in assignments(certify.as_model(bqm)):
        assert value == pytest.approx(np.exp(-float(bqm.energy(states))))


def test_networkx_weights_and_fields():
    graph = nx.DiGraph()
    graph.add_weighted_edges_from([("b", "a", 0.5), ("a", "b", 0.5), ("a", "c", -1), ("c", "c", 9)])
    graph.add_node("alone", field=2)
    matrix = nx.to_numpy_array(graph.to_undirected())
    expected = certify.ising(matrix, [0, 0, 0, 2], names=list(graph))
    assert contents(certify.as_model(graph)) == contents(expected)
    graph.edges["a", "b"]["weight"] = 1
    refused(graph, "give each pair one weight")
    graph.add_edge("b", "c")
    refused(graph, "has no weight, but other edges have")


def test_networkx_plain_graphs():
    model = certify.as_model(nx.grid_2d_graph(1, 2), coupling=0.3, field=0.1)
    assert (couplings(model), model.table(2).tolist()) == ({((0, 0), (0, 1)): 0.3}, [-0.1, 0.1])
    refused(nx.cycle_graph(3), "option coupling")
    refused(nx.MultiGraph([(0, 1), (0, 1)]), "parallel edges")


@pytest.mark.parametrize("make", [pgmpy_greenhouse, lambda: gum.loadBN(GREENHOUSE)])
def test_entry_points_take_foreign_objects(make):
    network, ours = make(), certify.read(GREENHOUSE)
    assert certify.check(network).verdict == "unique"
    assert certify.critical_temperature(network, method="spectral").unique_above < 1
    np.testing.assert_allclose(
        certify.infer(network).marginals["harvest"], certify.infer(ours).marginals["harvest"], 1e-5
    )


@pytest.mark.parametrize("ending", ["bif", "net", "bifxml"])
def test_files_that_pgmpy_and_pyagrum_write(tmp_path, ending):
    writer = {"bif": BIFWriter, "net": NETWriter, "bifxml": XMLBIFWriter}[ending]
    (tmp_path / f"pgmpy.{ending}").write_text(str(writer(pgmpy_greenhouse())))
    gum.saveBN(gum.loadBN(GREENHOUSE), str(tmp_path / f"pyagrum.{ending}"))
    for library in ("pgmpy", "pyagrum"):
        copy = certify.read(tmp_path / f"{library}.{ending}")
        assert_same_tables(copy, certify.read(GREENHOUSE), 1e-7)
