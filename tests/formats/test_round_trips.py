"""Asymmetric models through other libraries' writers: each reads back right, or is refused."""

import warnings
from itertools import product

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import mmwrite

import certify
from tests.support.references.enumeration import joint
from tests.support.samples import couplings

with warnings.catch_warnings(action="ignore"):
    import pyagrum as gum
    from pgmpy import models, readwrite
    from pgmpy.factors.discrete import DiscreteFactor, TabularCPD
    from pyagrum import markov_random_field

# Scopes end in the child. The parents are in no order, and the network has loops.
SCOPES = ["a", "ab", "bac", "cabd"]
SIZES = pytest.mark.parametrize("sizes", [(2, 2, 2, 2), (3, 3, 3, 3), (3, 2, 4, 2)], ids=str)


def random_tables(sizes, conditional):
    """A table for each scope, and their product with the axes a, b, c, d."""
    random, tables = np.random.default_rng(0), []
    for scope in SCOPES:
        table = random.uniform(0.1, 1, [sizes["abcd".index(name)] for name in scope])
        tables.append(table / table.sum(axis=-1, keepdims=True) if conditional else table)
    return tables, np.einsum(",".join(SCOPES) + "->abcd", *tables)


def assert_distribution(path, expected, numbering="abcd", tolerance=1e-4):
    """`numbering` gives the variables in the order of a file that has no names."""
    model = certify.read(path)
    order = list(model.names or numbering)
    found = joint(model).transpose([order.index(name) for name in "abcd"])
    np.testing.assert_allclose(found, expected, rtol=tolerance)


def pgmpy_numbering(sizes):
    return [name for _, name in sorted(zip(map(str, sizes), "abcd", strict=True))]


@SIZES
@pytest.mark.parametrize(
    ("writer", "ending", "digits"),
    [
        *product(["UAIWriter"], ["uai"], [None, 4, 2]),
        *product(["BIFWriter"], ["bif"], [None, 4, 2]),
        ("XMLBIFWriter", "xmlbif", None),
        ("NETWriter", "net", None),
    ],
)
def test_pgmpy_bayesian_networks(tmp_path, sizes, writer, ending, digits):
    tables, expected = random_tables(sizes, conditional=True)
    network = models.DiscreteBayesianNetwork([(p, s[-1]) for s in SCOPES for p in s[:-1]])
    for (*parents, child), table in zip(SCOPES, tables, strict=True):
        *heights, width = table.shape
        columns = table.reshape(-1, width).T
        network.add_cpds(TabularCPD(child, width, columns, parents, heights))
    options = {"round_values": digits} if digits else {}
    if digits:
        expected = np.einsum(",".join(SCOPES) + "->abcd", *(t.round(digits) for t in tables))
    path = tmp_path / f"model.{ending}"
    getattr(readwrite, writer)(network, **options).write(str(path))
    assert_distribution(path, expected, pgmpy_numbering(sizes))


@SIZES
def test_pgmpy_markov_networks(tmp_path, sizes):
    tables, expected = random_tables(sizes, conditional=False)
    network = models.DiscreteMarkovNetwork(list(nx.complete_graph("abcd").edges))
    for scope, table in zip(SCOPES, tables, strict=True):
        network.add_factors(DiscreteFactor(list(scope), table.shape, table))
    readwrite.UAIWriter(network).write(str(tmp_path / "model.uai"))
    assert_distribution(tmp_path / "model.uai", expected, pgmpy_numbering(sizes))


def fill(tensor, scope, table):
    """By assignment, so that the test assumes no order of axes."""
    for states, value in np.ndenumerate(table):
        tensor[dict(zip(scope, states, strict=True))] = float(value)


@SIZES
@pytest.mark.parametrize("ending", ["uai", "bif", "bifxml", "net"])
def test_pyagrum_bayesian_networks(tmp_path, sizes, ending):
    tables, expected = random_tables(sizes, conditional=True)
    network = gum.BayesNet("sample")
    for name, size in zip("abcd", sizes, strict=True):
        network.add(name, size)
    for scope, table in zip(SCOPES, tables, strict=True):
        for parent in scope[:-1]:
            network.addArc(parent, scope[-1])
        fill(network.cpt(scope[-1]), scope, table)
    gum.saveBN(network, str(tmp_path / f"model.{ending}"))
    assert_distribution(tmp_path / f"model.{ending}", expected)


@SIZES
def test_pyagrum_markov_random_fields(tmp_path, sizes):
    tables, expected = random_tables(sizes, conditional=False)
    field = markov_random_field.MarkovRandomField()
    for name, size in zip("abcd", sizes, strict=True):
        field.add(name, size)
    for scope, table in zip(SCOPES, tables, strict=True):
        fill(field.addFactor(list(scope)), scope, table)
    markov_random_field.saveMRF(field, str(tmp_path / "model.uai"))
    assert_distribution(tmp_path / "model.uai", expected)


EDGES = [(0, 2, 0.5), (0, 3, -1.25), (1, 2, 2.0), (1, 3, 0.75), (2, 3, -3.0), (3, 4, 1.0)]
NODES = pytest.mark.parametrize("nodes", [range(5), range(1, 6), "pqrst"], ids=str)


def named_edges(nodes):
    return [(nodes[u], nodes[v], weight) for u, v, weight in EDGES]


def assert_edges(path, edges, weighted):
    found = couplings(certify.read(path, coupling=1))
    expected = {frozenset((u, v)): weight if weighted else 1 for u, v, weight in edges}
    assert {frozenset(pair): J for pair, J in found.items()} == expected


@NODES
@pytest.mark.parametrize("delimiter", [" ", ",", "\t", ";"])
@pytest.mark.parametrize("extra", [{}, {"kind": "a, b"}, {"since": 1999, "tags": {"x": (1, 2)}}])
@pytest.mark.parametrize("data", [True, False, ["weight"]], ids=str)
def test_networkx_edge_lists(tmp_path, nodes, delimiter, extra, data):
    graph = nx.Graph()
    graph.add_weighted_edges_from(named_edges(nodes), **extra)
    nx.write_edgelist(graph, tmp_path / "g.edgelist", delimiter=delimiter, data=data)
    assert_edges(tmp_path / "g.edgelist", named_edges(nodes), weighted=bool(data))


@NODES
@pytest.mark.parametrize("sep", [",", "\t", ";"])
@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("weighted", [True, False])
@pytest.mark.parametrize(
    "titles", [("source", "target", "weight"), ("i", "j", "J"), ("u", "v", "w"), (0, 1, 2), None]
)
def test_pandas_tables(tmp_path, nodes, sep, index, weighted, titles):
    frame = pd.DataFrame(named_edges(nodes), columns=titles).iloc[:, : 2 + weighted]
    path = tmp_path / "edges.csv"
    frame.to_csv(path, sep=sep, index=index, header=titles is not None)
    if titles == (0, 1, 2) or (titles is None and index):
        with pytest.raises(certify.ModelError, match=r"line \d"):
            certify.read(path, coupling=1)
    else:
        assert_edges(path, named_edges(nodes), weighted)


def test_pandas_with_spaces(tmp_path):
    frame, path = pd.DataFrame(EDGES, columns=["source", "target", "weight"]), tmp_path / "g.txt"
    frame.to_csv(path, sep=" ", index=False)
    assert_edges(path, EDGES, weighted=True)
    frame.to_csv(path, sep=" ")
    with pytest.raises(certify.ModelError, match="one too many"):
        certify.read(path)


@pytest.mark.parametrize("options", [{}, {"sep": ";", "decimal": ","}, {"quoting": 1}], ids=str)
def test_pandas_columns_in_any_order(tmp_path, options):
    frame = pd.DataFrame(EDGES, columns=["i", "j", "J"])
    for order in ("Jij", "jJi", "iJj", "Jji"):
        frame[list(order)].to_csv(tmp_path / "edges.csv", **options)
        assert_edges(tmp_path / "edges.csv", EDGES, weighted=True)


def coupling_matrix(size):
    upper = np.triu(np.arange(size * size).reshape(size, size) - 3, 1)
    return upper + upper.T


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int8])
@pytest.mark.parametrize("layout", ["dense", "csr", "csc", "coo", "bsr", "dia"])
def test_matrices_of_numpy_and_scipy(tmp_path, dtype, layout):
    matrix = coupling_matrix(4).astype(dtype)
    if layout == "dense":
        np.save(tmp_path / "J.npy", np.asfortranarray(matrix))
        np.savez(tmp_path / "J.npz", couplings=matrix)
    else:
        matrix = sparse.coo_array(matrix).asformat(layout)
        sparse.save_npz(tmp_path / "J.npz", matrix)
    for symmetry in ("AUTO", "general", "symmetric"):
        mmwrite(tmp_path / f"{symmetry}.mtx", matrix, symmetry=symmetry)
    expected = couplings(certify.ising(coupling_matrix(4)))
    for path in tmp_path.iterdir():
        assert couplings(certify.read(path)) == expected, path.name


@pytest.mark.parametrize("size", [2, 3, 4, 25])
@pytest.mark.parametrize("scale", [1, 1.0, 0.3])
def test_matrices_as_text_are_refused(tmp_path, size, scale):
    matrix = coupling_matrix(size) * scale
    np.savetxt(tmp_path / "default.txt", matrix)
    np.savetxt(tmp_path / "short.csv", matrix, fmt="%g", delimiter=",", header="couplings")
    for index, header in product([True, False], repeat=2):
        pd.DataFrame(matrix).to_csv(tmp_path / f"{index}{header}.csv", index=index, header=header)
    for path in tmp_path.iterdir():
        with pytest.raises(certify.ModelError, match=r"line \d"):
            certify.read(path, coupling=1)


@pytest.mark.parametrize("options", [{}, {"fmt": "%g", "delimiter": ",", "header": "i,j,J"}])
def test_edges_from_savetxt(tmp_path, options):
    np.savetxt(tmp_path / "edges.txt", EDGES, **options)
    assert_edges(tmp_path / "edges.txt", EDGES, weighted=True)
