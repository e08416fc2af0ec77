"""The least eigenvalue of the dual's Hessian, as `certify.hessian` reports it."""

import math

import numpy as np
import pytest
from scipy import sparse

import certify
from certify.inference.curvature import least_curvature
from certify.inference.dual import Dual
from certify.proof.reduce.prepared import Prepared
from tests.support.models import random_loopy

pytestmark = pytest.mark.usefixtures("stopped_clock")


def uniform_allocation(model, share):
    wiring = model.wiring
    return sparse.csr_array(
        (np.full(wiring.edge_count, share), (wiring.edge_factor, wiring.edge_variable))
    )


def test_the_torus_crosses_at_two_thirds():
    torus = certify.torus(3)
    crossing = certify.hessian(torus, uniform_allocation(torus, 0.75)).crossing
    assert 1 / (1 + math.exp(-2 / crossing)) == pytest.approx(2 / 3, abs=1e-6)


def test_the_sparse_eigensolver_finds_the_closed_form():
    torus = certify.torus(15, J=0.4)
    found = certify.hessian(torus, uniform_allocation(torus, 1), samples=1)
    assert found.eigenvalue == pytest.approx(0.75 - 2.25 * math.tanh(0.4), abs=1e-6)


@pytest.mark.parametrize("method", ["heskes", "sharp"])
@pytest.mark.parametrize("seed", range(6))
def test_no_certified_allocation_has_a_negative_eigenvalue(seed, method):
    model = random_loopy(seed)
    bracket = certify.critical_temperature(model, method)
    assert certify.hessian(model, bracket.allocation, temperature=bracket.unique_above).convex
    assert not certify.hessian(
        model, bracket.allocation, temperature=bracket.unique_above / 100
    ).convex


def test_optimising_finds_what_sampling_misses():
    # The third state is inert, and hides the coupling unless it is tilted away.
    table = np.array([[1, -1, 0], [-1, 1, 0], [0, 0, 0]]) * 0.6
    model = certify.FactorGraph.from_tables(
        [((i, j), table) for i in range(4) for j in range(i)], log=True
    )
    dual = Dual.of(Prepared(model).sliced, 1.0, np.full(12, 2 / 3))
    worst = least_curvature(dual, samples=2)
    assert worst.sampled > 0
    assert worst.eigenvalue == pytest.approx(2 / 3 - 4 / 3 * math.tanh(0.6), abs=1e-5)
    scale = np.diag(np.sqrt(worst.nodes))
    assert (
        np.linalg.eigvalsh(scale @ dual.hessian(worst.nodes, worst.multipliers) @ scale)[0] < -1e-3
    )


def test_the_default_allocation():
    torus = certify.torus(3)
    warm, cold = (certify.hessian(torus, method="heskes", temperature=t) for t in (12, 2))
    assert (warm.source, warm.certified_at, warm.convex) == ("heskes", 12, True)
    assert (cold.certified_at, cold.convex) == (pytest.approx(9.8652, abs=1e-3), False)
    np.testing.assert_allclose(warm.allocation.sum(axis=0), 3)
    hard_core = [((i, j), [[1, 1], [1, 0]]) for i in range(4) for j in range(i)]
    hard = certify.hessian(certify.FactorGraph.from_tables(hard_core))
    assert (hard.source, hard.certified_at) == ("even", None)


def test_a_single_loop_never_crosses():
    assert certify.hessian(certify.grid(2, J=3, h=0.2), samples=1).crossing == 0


@pytest.mark.parametrize(
    ("share", "complaint"), [(0.7, "needs"), (-1, "negative"), (math.nan, "NaN")]
)
def test_a_bad_allocation_is_refused(share, complaint):
    torus = certify.torus(3)
    with pytest.raises(certify.ModelError, match=complaint):
        certify.hessian(torus, uniform_allocation(torus, share))
    with pytest.raises(certify.ModelError, match="shape"):
        certify.hessian(torus, np.ones((9, 18)))
