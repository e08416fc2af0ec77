"""`converged` means close to a fixed point, however stiff the loops."""

import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit

import certify
from tests.support.models import spin_glass

ITERATIVE = ["auto", "bp", "double-loop"]
TRIANGLE = 1 - np.eye(3)


def loop_belief(J, h):
    """BP's belief on a uniform ring, from the leading eigenvector of its transfer matrix."""
    return (1 + np.sinh(h) / np.sqrt(np.sinh(h) ** 2 + np.exp(-4 * J))) / 2


def with_others(kind, h):
    """A stiff triangle on variables 0 to 2, and parts that converge quickly."""
    if kind == "alone":
        return certify.ising(12 * TRIANGLE, h)
    rest = certify.lattice(10) if kind == "beside" else certify.lattice(1, 100)
    J = sparse.block_diag([12 * TRIANGLE, 0.2 * rest], format="lil")
    if kind == "with a tail":
        J[0, 3] = J[3, 0] = 0.5
    return certify.ising(J.tocsr(), np.r_[[h] * 3, [0.3 * (kind == "beside")] * 100])


@pytest.mark.parametrize("kind", ["alone", "beside", "with a tail"])
def test_a_stiff_loop_reaches_its_fixed_point_or_says_so(kind):
    model = with_others(kind, 1e-10)
    assert loop_belief(12, 1e-10) == pytest.approx(0.968, abs=5e-4)
    for algorithm in ("auto", "double-loop"):
        beliefs = certify.infer(model, algorithm)
        assert beliefs.converged
        assert beliefs.marginals[0][1] == pytest.approx(loop_belief(12, 1e-10), abs=1e-5)
    assert certify.infer(model, "bp").status == "stalled"


@pytest.mark.parametrize("seed", range(5))
def test_without_a_field_every_seed_ends_at_one_half(seed):
    model = with_others("alone", 0)
    for algorithm in ("auto", "double-loop"):
        beliefs = certify.infer(model, algorithm, seed=seed)
        assert beliefs.converged
        assert beliefs.probabilities == pytest.approx([0.5] * 6, abs=5e-6)
    assert certify.infer(model, "bp", seed=seed, step=0.5).status == "stalled"


@pytest.mark.parametrize("algorithm", ITERATIVE)
def test_a_loop_too_stiff_for_float64_is_not_converged(algorithm):
    assert not certify.infer(certify.ising(30 * TRIANGLE, 1e-26), algorithm).converged
    assert not certify.infer(certify.ising(30 * TRIANGLE), algorithm, seed=0).converged


def test_a_field_that_counts_carries_a_very_stiff_loop_to_saturation():
    beliefs = certify.infer(certify.ising(100 * TRIANGLE, 1e-3))
    assert beliefs.converged
    assert beliefs.marginals[0][1] == 1


@pytest.mark.parametrize("algorithm", ITERATIVE)
def test_an_exact_fixed_point_stays_converged(algorithm):
    for model in (
        certify.ising(30 * TRIANGLE),
        certify.potts(50 * TRIANGLE, 3),
        with_others("beside", 0),
    ):
        beliefs = certify.infer(model, algorithm)
        assert beliefs.converged
        assert np.ptp(beliefs.marginals[0]) < 1e-12


def test_a_critical_model_is_stiff_without_strong_factors():
    model = certify.torus(4, J=np.arctanh(1 / 3), h=1e-10)
    assert certify.infer(model, "bp").status == "stalled"
    beliefs = certify.infer(model)
    assert beliefs.converged
    assert expit(1e-3) < beliefs.marginals[0][1] < expit(1e-2)


def test_an_ordinary_run_needs_no_further_sweep(monkeypatch):
    monkeypatch.delattr("certify.inference.closeness._unsettled")
    model = spin_glass(8, 0.5)
    first = certify.infer(model)
    assert first.converged
    assert certify.infer(model, start=first).converged
