"""Masks, huge constants and extreme temperatures."""

import numpy as np
import pytest
from scipy.special import expit

import certify
from certify.inference.propagation import propagate
from certify.inference.tempered_graph import Problem
from tests.support.models import LOOPS, TREE, extreme_model, from_logs, problem_of, spin_glass
from tests.support.references.enumeration import arb_joint, assert_exact, assert_locally_consistent

ALGORITHMS = ["auto", "bp", "double-loop", "exact"]
TRIANGLE = [(0, 1), (1, 2), (2, 0)]


@pytest.mark.parametrize("seed", range(60))
def test_trees_and_elimination_agree_with_arb(seed):
    for scopes, algorithms in ((TREE, ["auto", "bp", "exact"]), (LOOPS, ["exact"])):
        model, temperature = extreme_model(seed, scopes)
        for algorithm in algorithms:
            beliefs = certify.infer(model, algorithm, temperature=temperature)
            assert_exact(beliefs, reference=arb_joint)


@pytest.mark.parametrize("algorithm", ["bp", "double-loop"])
@pytest.mark.parametrize("seed", range(30))
def test_loopy_beliefs_are_finite_and_consistent_if_converged(seed, algorithm):
    model, temperature = extreme_model(seed, LOOPS)
    beliefs = certify.infer(model, algorithm, temperature=temperature, max_sweeps=1000)
    assert np.isfinite(beliefs.log_z)
    for marginal in (*beliefs.marginals.values(), *beliefs.factor_marginals):
        assert marginal.sum() == pytest.approx(1)
    if beliefs.converged:
        assert_locally_consistent(beliefs, 1e-7)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("mask", [-1e20, -1e100])
def test_a_masked_row(algorithm, mask):
    beliefs = certify.infer(from_logs([((0, 1), [[1, 0], [mask, mask]])]), algorithm)
    assert beliefs.converged
    assert beliefs.probabilities == pytest.approx([1, 0, expit(1), expit(-1)])
    assert beliefs.log_z == pytest.approx(np.log(1 + np.e))


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_masks_on_loops_act_as_zeros(algorithm):
    def model(mask):
        tables = np.random.default_rng(0).normal(size=(4, 3, 3))
        tables[0, 0], tables[2, 1, 2], tables[3, :, 0] = mask, mask, mask
        return from_logs(zip([*TRIANGLE, (0, 2)], tables, strict=True))

    masked, zeros = (certify.infer(model(mask), algorithm) for mask in (-1e60, -np.inf))
    assert masked.converged
    assert masked.errors(zeros).max() < 1e-8
    assert masked.log_z == pytest.approx(zeros.log_z)


@pytest.mark.parametrize("schedule", ["parallel", "sequential"])
def test_a_huge_message_absorbs_no_other(schedule):
    wiring = problem_of(certify.ising([[0, 1], [1, 0]])).wiring
    problem = Problem(wiring, np.array([0, -1e30, -1e30, 0]), np.array([0, -1, 0, -1e20]))
    messages = propagate(problem, schedule=schedule).messages
    assert messages == pytest.approx([0, -1e20, 0, -1])


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("temperature", [1e-16, 1e-20, 1e-150])
def test_a_cold_ferromagnet_ties(algorithm, temperature):
    beliefs = certify.infer(certify.ising(1 - np.eye(3)), algorithm, temperature=temperature)
    assert beliefs.converged
    assert beliefs.probabilities == pytest.approx([0.5] * 6)
    np.testing.assert_allclose(beliefs.factor_marginals[0], np.eye(2) / 2)
    assert beliefs.log_z == pytest.approx(3 / temperature)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_products_of_potentials_tie_when_cold(algorithm):
    model = certify.FactorGraph.from_tables([((0,), [2, 1]), ((0, 1), [[3, 1], [1, 6]])])
    assert_exact(certify.infer(model, algorithm, temperature=1e-100), reference=arb_joint)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("constant", [-1e16, 1e100])
def test_a_constant_changes_only_log_z(algorithm, constant):
    factors = [(pair, np.eye(2)) for pair in TRIANGLE] + [((0,), [0, 0.5])]
    plain = certify.infer(from_logs(factors), algorithm)
    raised = certify.infer(from_logs([*factors, ((0,), [constant] * 2)]), algorithm)
    assert raised.converged
    assert raised.errors(plain).max() < 1e-12
    assert raised.log_z == pytest.approx(constant)
    level = from_logs([((0,), [constant] * 2), *factors, ((1, 2), np.full((2, 2), -constant))])
    assert certify.infer(level, algorithm).log_z == pytest.approx(plain.log_z)


def test_masks_that_conflict_on_a_loop_are_exact_or_not_converged():
    pairs = [(pair, np.eye(2)) for pair in TRIANGLE[1:]]
    model = from_logs([((0, 1), [[-1e20, -1e20], [1, 0]]), ((0,), [0, -1e20]), *pairs])
    assert_exact(certify.infer(model, "exact"), reference=arb_joint)
    for algorithm in ("auto", "bp", "double-loop"):
        assert not certify.infer(model, algorithm, max_sweeps=2000).converged


def test_a_log_z_that_cancels_is_exact_or_not_converged():
    pairs = [(pair, [[0.3, 0], [0, 1e20]]) for pair in TRIANGLE]
    model = from_logs([*pairs, *(((variable,), [0, -1e40]) for variable in range(3))])
    assert certify.infer(model, "exact").log_z == pytest.approx(0.9)
    assert certify.infer(model).status == "stalled"


def test_elimination_too_large_for_wide_logarithms_is_decided_or_refused(monkeypatch):
    glass = spin_glass(3, 1)
    wide = certify.infer(glass, "exact", temperature=1e-20)
    monkeypatch.setattr("certify.inference.exact.MAX_WIDE_ENTRIES", 0)
    assert not certify.infer(glass, "exact", temperature=1e-20).errors(wide).any()
    with pytest.raises(certify.ModelError, match="large terms conflict"):
        certify.infer(certify.ising(np.eye(3) - 1), "exact", temperature=1e-20)


@pytest.mark.parametrize("temperature", [9e-151, 2e150])
def test_temperatures_are_refused_as_check_refuses_them(temperature):
    for function in (certify.check, certify.infer):
        with pytest.raises(certify.ModelError, match=r"must lie in \[1e-150, 1e150\]"):
            function(certify.grid(2), temperature=temperature)


@pytest.mark.parametrize(
    "pendant", [[[1, 0], [-1e20, -1e20]], [[1, -1e100], [0, 1]], [[-1e16, -1e16], [-1e16, -1e16]]]
)
def test_the_fixed_points_of_a_verdict_are_finite(pendant):
    pairs = [((i, j), 3 * np.eye(2)) for i in range(4) for j in range(i)]
    result = certify.check(from_logs([*pairs, ((4, 0), pendant)]))
    assert result.verdict == "multiple"
    for point in result.fixed_points:
        assert np.isfinite(point.free_energy)
        assert point.probabilities.sum() == pytest.approx(5)
