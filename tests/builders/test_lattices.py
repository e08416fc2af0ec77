"""Grids and tori."""

import networkx as nx
import numpy as np
import pytest

import certify


@pytest.mark.parametrize("periodic", [False, True])
@pytest.mark.parametrize("shape", [(1, 1), (1, 4), (2, 2), (2, 5), (4, 3)])
def test_lattices_are_numbered_row_by_row(shape, periodic):
    graph = nx.grid_2d_graph(*shape, periodic=periodic)
    expected = nx.to_numpy_array(graph, nodelist=sorted(graph))
    assert np.array_equal(certify.lattice(*shape, periodic=periodic).toarray(), expected)


def test_uniform_couplings_share_one_table():
    grid, torus = certify.grid(4, 5, J=0.5), certify.torus(4, 5, J=0.5)
    assert (grid.factor_count, torus.factor_count) == (31, 40)
    assert grid.entries.tolist() == torus.entries.tolist() == [0.5, -0.5, -0.5, 0.5]
