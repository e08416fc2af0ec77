import numpy as np
import pytest
from scipy import sparse

import certify
from certify.inference.linearisation import Linearisation
from certify.inference.newton import dominant_direction, jacobian, newton
from certify.inference.outcome import Status
from certify.inference.propagation import node_beliefs, propagate, random_messages
from certify.paper.boltzmann import machine
from tests.support.models import equality_loop, problem_of, random_loopy, spin_glass
from tests.support.references.enumeration import differences


@pytest.mark.parametrize("options", [{}, {"zeros": 0.2}, {"scale": 400}])
def test_the_jacobian_matches_differences(options):
    problem = problem_of(random_loopy(3, **options))
    messages = random_messages(problem, np.random.default_rng(0))
    sweep = Linearisation(problem)
    expected = differences(lambda x: sweep.defect(x)[0] + x, sweep.ratios(messages))
    np.testing.assert_allclose(jacobian(problem, messages).toarray(), expected, atol=1e-6)


@pytest.mark.parametrize(
    "route", [{"_DENSE": 10**6}, {}, {"_CHEAP_ELIMINATION": 0, "_DEAR_ELIMINATION": 0}]
)
def test_each_linear_solver_inverts_the_derivative(route, monkeypatch):
    for name, value in route.items():
        monkeypatch.setattr(f"certify.inference.linearisation.{name}", value)
    problem, rng = problem_of(random_loopy(0, variables=30, factors=50)), np.random.default_rng(0)
    sweep = Linearisation(problem, rng.uniform(0.3, 1, 30))
    point, target = rng.standard_normal((2, sweep.size))
    step = sweep.solve(sweep.gains(point), target)
    slope = (sweep.defect(point + 1e-6 * step)[0] - sweep.defect(point - 1e-6 * step)[0]) / 2e-6
    assert np.linalg.norm(slope + target) < 2e-4 * np.linalg.norm(target)


@pytest.mark.parametrize(
    "model", [machine(12), spin_glass(10, 1.5), certify.torus(4, J=0.5, h=0.01)]
)
def test_reaches_fixed_points_that_repel_bp(model):
    problem = problem_of(model)
    run = newton(problem, random_messages(problem, np.random.default_rng(0), 0.01), tolerance=1e-13)
    assert run.converged
    assert propagate(problem, run.messages, max_sweeps=1).history[0] < 2e-13
    assert abs(dominant_direction(problem, run.messages, by="modulus")[0]) > 1


@pytest.mark.parametrize("side", [3, 12])
def test_the_unstable_direction_leads_to_both_phases_just_past_the_threshold(side):
    t = 1.00001 / 3
    problem = problem_of(certify.torus(side, J=np.arctanh(t)))
    value, direction = dominant_direction(problem, newton(problem).messages)
    assert value == pytest.approx(3 * t, abs=1e-7)
    runs = [newton(problem, sign * 0.1 * direction, tolerance=1e-14) for sign in (1, -1)]
    up, down = (np.exp(node_beliefs(problem, run.messages))[1] - 0.5 for run in runs)
    assert all(run.converged for run in runs)
    assert abs(up) > 1e-3
    assert up == pytest.approx(-down, rel=1e-4)


def test_a_hub_causes_no_fill():
    rim = np.arange(1, 20_001)
    ends = np.r_[0 * rim, rim], np.r_[rim, np.roll(rim, 1)]
    J = sparse.coo_array(
        (np.r_[np.full(20_000, 1e-3), np.full(20_000, 0.4)], ends), shape=(20_001,) * 2
    )
    assert newton(problem_of(certify.ising(J + J.T, 0.1))).converged


def test_failure_is_reported():
    assert not newton(problem_of(equality_loop(1))).converged
    assert newton(problem_of(spin_glass(3, 1)), stop=lambda: True).status is Status.STOPPED
    assert newton(problem_of(spin_glass(3, 1)), max_steps=1).status is Status.OUT_OF_SWEEPS
