"""The method `signed`."""

import numpy as np
import pytest
from scipy import sparse

import certify
from tests.support import untimed
from tests.support.models import K4, coupling, on_edges, potts, sherrington_kirkpatrick


def assert_signed(model, temperature):
    result = untimed.check(model, "signed", temperature)
    assert (result.verdict, result.converges, result.sweeps()) == ("unique", False, None)
    assert certify.verify(model, result.certificate, temperature) == "unique"


def test_a_dense_spin_glass_far_beyond_spectral():
    model = certify.ising(sherrington_kirkpatrick(400))
    assert_signed(model, 2.1)
    assert untimed.check(model, "spectral", 10.0).verdict == "unknown"
    assert untimed.check(model, "signed", 1.8).verdict == "unknown"


def test_the_first_gset_graph(corpus):
    model = certify.read(corpus / "gset" / "G1.txt", format="maxcut")
    assert_signed(model, 13.2)
    assert untimed.check(model, "signed", 13.1).verdict == "unknown"


def test_a_large_sparse_antiferromagnet_beyond_spectral():
    # On the triangular lattice the adjacency matrix has eigenvalues from −3 to 6.
    side = 60
    shift, same = np.roll(np.eye(side), 1, axis=0), np.eye(side)
    forward = sum(
        sparse.kron(*map(sparse.coo_array, pair))
        for pair in ((shift, same), (same, shift), (shift, shift))
    )
    model = certify.ising(-(forward + forward.T), h=0.1)
    # Six edges lend 2q² each, so q stays below 1/√12, which is less than 1/3.
    threshold = 2 / np.arctanh(2 / np.sqrt(12))
    assert_signed(model, 1.001 * threshold)
    assert untimed.check(model, "signed", 0.999 * threshold).verdict == "unknown"
    assert untimed.check(model, "spectral", 1.001 * threshold).verdict == "unknown"


@pytest.mark.parametrize("side", [4, 60], ids=["dense", "sparse"])
def test_it_stops_where_the_matrix_turns_singular(side):
    model, threshold = certify.torus(side), 2 / np.arctanh(0.5)
    assert_signed(model, threshold * (1 + 1e-8))
    assert untimed.check(model, "signed", threshold * (1 - 1e-8)).verdict == "unknown"


def test_parallel_edges_add_up_with_their_signs():
    def repeated(*couplings):
        return certify.FactorGraph.from_tables([((0, 1), coupling(J)) for J in couplings])

    assert_signed(repeated(*[0.1, -0.1] * 10), 1.0)
    assert untimed.check(repeated(*[0.1] * 20), "signed").verdict == "unknown"
    assert untimed.check(repeated(*[0.1] * 20)).verdict == "multiple"


def test_couplings_that_cancel_in_the_matrix_still_need_their_shares():
    factors = [((0, 1), coupling(J)) for J in [2.0] * 4 + [-2.0] * 4]
    assert untimed.check(certify.FactorGraph.from_tables(factors), "signed").verdict == "unknown"


@pytest.mark.parametrize(
    "model",
    [potts(1.1), certify.FactorGraph.from_tables(on_edges(K4, [[1, 1], [1, 0]]))],
    ids=["three states", "zeros"],
)
def test_it_declines_other_models(model):
    result = untimed.check(model, "signed")
    assert result.verdict == "unknown"
    assert "binary variables and pair factors without zeros" in result.reason


def test_auto_uses_it():
    result = untimed.check(certify.ising(sherrington_kirkpatrick(60)), temperature=2.2)
    assert (result.verdict, result.method, result.converges) == ("unique", "signed", False)
