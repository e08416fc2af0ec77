"""The method `signed`, and its proof of positive definiteness."""

from itertools import product

import numpy as np
import pytest
from scipy import sparse

import certify
from certify.proof.certificate import Betas
from certify.proof.checker import Checker
from certify.proof.kinds.signed import shifted_matrix
from certify.proof.numerics.definite import exceeds
from tests.support.models import K4, coupling, on_edges, potts, sherrington_kirkpatrick


def assert_signed(model, temperature):
    result = certify.check(model, "signed", temperature)
    assert (result.verdict, result.converges, result.sweeps()) == ("unique", False, None)
    assert certify.verify(model, result.certificate, temperature) == "unique"


def test_a_dense_spin_glass_far_beyond_spectral():
    model = certify.ising(sherrington_kirkpatrick(400))
    assert_signed(model, 2.1)
    assert certify.check(model, "spectral", 10.0).verdict == "unknown"
    assert certify.check(model, "signed", 1.8).verdict == "unknown"


def test_the_first_gset_graph(corpus):
    model = certify.read(corpus / "gset" / "G1.txt", format="maxcut")
    assert_signed(model, 13.2)
    assert certify.check(model, "signed", 13.1).verdict == "unknown"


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
    assert certify.check(model, "signed", 0.999 * threshold).verdict == "unknown"
    assert certify.check(model, "spectral", 1.001 * threshold).verdict == "unknown"


@pytest.mark.parametrize("side", [4, 60], ids=["dense", "sparse"])
def test_it_stops_where_the_matrix_turns_singular(side):
    model, threshold = certify.torus(side), 2 / np.arctanh(0.5)
    assert_signed(model, threshold * (1 + 1e-8))
    assert certify.check(model, "signed", threshold * (1 - 1e-8)).verdict == "unknown"


def test_parallel_edges_add_up_with_their_signs():
    def repeated(*couplings):
        return certify.FactorGraph.from_tables([((0, 1), coupling(J)) for J in couplings])

    assert_signed(repeated(*[0.1, -0.1] * 10), 1.0)
    assert certify.check(repeated(*[0.1] * 20), "signed").verdict == "unknown"
    assert certify.check(repeated(*[0.1] * 20)).verdict == "multiple"


def test_couplings_that_cancel_in_the_matrix_still_need_their_shares():
    factors = [((0, 1), coupling(J)) for J in [2.0] * 4 + [-2.0] * 4]
    assert certify.check(certify.FactorGraph.from_tables(factors), "signed").verdict == "unknown"


@pytest.mark.parametrize(
    "model",
    [potts(1.1), certify.FactorGraph.from_tables(on_edges(K4, [[1, 1], [1, 0]]))],
    ids=["three states", "zeros"],
)
def test_it_declines_other_models(model):
    result = certify.check(model, "signed")
    assert result.verdict == "unknown"
    assert "binary variables and pair factors without zeros" in result.reason


def test_auto_uses_it():
    result = certify.check(certify.ising(sherrington_kirkpatrick(60)), temperature=2.2)
    assert (result.verdict, result.method, result.converges) == ("unique", "signed", False)


@pytest.mark.parametrize("betas", [Betas(0.0, 0.3), Betas(0.2, 0.9), Betas(0.5, 0.55)], ids=str)
def test_the_chord_of_the_shifted_matrices_stays_below_the_true_matrix(betas):
    for seed, share in product(range(10), np.linspace(0, 1, 7)):
        J = 2 * sherrington_kirkpatrick(3 + seed % 3, seed)
        core = Checker(certify.ising(J)).core
        first, last = (shifted_matrix(core, betas, beta).toarray() for beta in betas)
        true = np.eye(len(J)) - np.tanh(2 * J * np.interp(share, [0, 1], betas)) / 2
        assert np.linalg.eigvalsh(true - (1 - share) * first - share * last).min() >= 0


@pytest.mark.parametrize("size", [5, 200, 3000])
def test_exceeds_brackets_a_known_least_eigenvalue(size):
    path = sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(size, size)).tocsr()
    least = 4 * np.sin(np.pi / (2 * size + 2)) ** 2
    assert exceeds(path, least - 1e-10)
    assert not exceeds(path, least * (1 + 1e-14))


def test_exceeds_refuses_singular_matrices_that_factorise_by_rounding():
    rng, factorised = np.random.default_rng(0), 0
    for _ in range(100):
        root = rng.integers(-99, 99, (6, 5)).astype(float)
        matrix = root @ root.T
        try:
            np.linalg.cholesky(matrix)
        except np.linalg.LinAlgError:
            continue
        factorised += 1
        assert not exceeds(sparse.csr_array(matrix), 0.0)
    assert factorised > 10


@pytest.mark.parametrize(
    "matrix",
    [[[1, 9], [0, 1]], [[1, np.nan], [np.nan, 1]], [[np.inf, 0], [0, 1]]],
    ids=["only the lower triangle is definite", "NaN", "infinite"],
)
def test_exceeds_does_not_trust_the_factorisation(matrix):
    assert not exceeds(sparse.csr_array(np.array(matrix, dtype=float)), 0.0)
