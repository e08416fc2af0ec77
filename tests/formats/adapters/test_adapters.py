"""What all adapters share, and those for dimod and networkx, against the real libraries."""

import warnings
from functools import cache

import numpy as np
import pytest

import certify
from certify.formats.adapters.dimod import MODELS as DIMOD_MODELS
from certify.model import limits
from tests.support.foreign import assignments, refused
from tests.support.samples import assert_same_tables, contents, couplings

# pyAgrum's modules crash if they load with warnings as errors.
with warnings.catch_warnings(action="ignore"):
    import dimod
    import networkx as nx
    import pyagrum as gum
    from pgmpy.readwrite import BIFReader, BIFWriter, NETWriter, XMLBIFWriter

GREENHOUSE = "examples/greenhouse.bif"


@cache
def pgmpy_greenhouse():
    return BIFReader(GREENHOUSE).get_model()


def test_a_factor_graph_passes_through():
    model = certify.grid(2, 2)
    assert certify.as_model(model) is model


def test_other_objects_are_refused():
    refused("net.uai", "use certify.read")
    refused(np.eye(2), "certify.ising")
    refused((1, 2), "a tuple is not a model")


@pytest.mark.parametrize("limit", ["MAX_VARIABLES", "MAX_STATES", "MAX_ENTRIES"])
def test_limits_hold_for_objects(monkeypatch, limit):
    graph = nx.Graph([(0, 1, {"weight": 1})])
    sources = [graph, dimod.BQM({}, {(0, 1): 1}, 0, "SPIN"), gum.fastBN("a->b"), pgmpy_greenhouse()]
    monkeypatch.setattr(limits, limit, 1)
    for source in sources:
        refused(source, "exceed the limit of 1")


@pytest.mark.parametrize("option", ["coupling", "field"])
def test_options_for_networks_are_refused_elsewhere(option):
    for source in (dimod.BQM("SPIN"), gum.fastBN("a->b"), pgmpy_greenhouse(), certify.grid(2, 2)):
        refused(source, "are for networks", **{option: 0.0})


def assert_same_energies(bqm):
    for states, value in assignments(certify.as_model(bqm)):
        assert value == pytest.approx(np.exp(-float(bqm.energy(states))))


class MyBQM(dimod.BinaryQuadraticModel):
    pass


@pytest.mark.parametrize("vartype", ["SPIN", "BINARY"])
@pytest.mark.parametrize("kind", [MyBQM, *(getattr(dimod, name) for name in DIMOD_MODELS)])
def test_dimod_low_energy_is_likely(vartype, kind):
    quadratic = {("z", 0): -1.5, (0, (1, 2)): 0.25, ((1, 2), "z"): 2}
    bqm = kind({"z": 0.5, 0: -1}, quadratic, 0.75, vartype)
    for view in (bqm.spin, bqm.binary):
        assert_same_energies(view)


@pytest.mark.parametrize("dtype", [np.float64, np.float32, object])
def test_dimod_integer_biases_and_labels_out_of_order(dtype):
    bqm = dimod.BQM({2: 1, 0: -2, 1: 0}, {(0, 2): 1, (1, 0): -3}, 0.5, "SPIN", dtype=dtype)
    assert_same_energies(bqm)
    bqm.fix_variable(2, -1)
    assert_same_energies(bqm)


def test_other_dimod_models_are_refused():
    constrained = dimod.ConstrainedQuadraticModel()
    others = (dimod.QuadraticModel(), dimod.DiscreteQuadraticModel(), dimod.CaseLabelDQM())
    for source in (*others, constrained, constrained.objective, dimod.BinaryPolynomial({}, "SPIN")):
        refused(source, f"{type(source).__name__} is not supported")


class MyGraph(nx.Graph):
    pass


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph, MyGraph])
def test_networkx_classes_and_views(kind):
    graph = kind()
    graph.add_weighted_edges_from([("b", "a", 0.5), ("a", "c", -1), ("c", "b", 2), ("c", "d", 3)])
    graph.nodes["a"]["field"] = 0.25
    for source in (graph, graph.subgraph("abc"), nx.restricted_view(graph, "b", [])):
        for states, value in assignments(certify.as_model(source)):
            spins = {node: 2 * state - 1 for node, state in states.items()}
            pairs = sum(j * spins[u] * spins[v] for u, v, j in source.edges(data="weight"))
            assert value == pytest.approx(np.exp(pairs + 0.25 * spins["a"]))


def test_networkx_refusals():
    refused(nx.PlanarEmbedding(), "PlanarEmbedding is not supported")
    graph = nx.Graph([(0, 1, {"weight": 1})])
    graph.nodes[0]["field"] = 1
    refused(graph, "fields of its own", field=0.0)
    graph.nodes[1]["field"] = None
    refused(graph, "each field must be one number")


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
