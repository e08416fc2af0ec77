import numpy as np
import pytest
from scipy.optimize import linprog

import certify
from certify.inference.bethe import belief_free_energy, entry_logs, entry_starts, entry_states
from certify.inference.double_loop import double_loop, tightest_allocation
from certify.inference.outcome import Status
from certify.inference.ragged import normalised
from certify.paper.boltzmann import machine
from tests.support.models import equality_loop, problem_of, random_loopy, random_tree, spin_glass
from tests.support.references.enumeration import assert_exact, assert_locally_consistent

HARD = {
    "machine": machine(12),
    "single loop": machine(20, nodes=3),
    "glass": spin_glass(8, 4),
    "arity 3": random_loopy(0, variables=8, factors=25, scale=3),
    "zeros": random_loopy(1, factors=10, zeros=0.05),
}


@pytest.mark.parametrize("name", HARD)
@pytest.mark.parametrize("seed", range(3))
def test_converges_and_never_raises_the_free_energy(name, seed):
    beliefs = certify.infer(HARD[name], "double-loop", seed=seed)
    assert beliefs.converged
    assert np.diff(beliefs.free_energies).max(initial=0) < 1e-9
    assert beliefs.free_energies[-1] == pytest.approx(-beliefs.log_z)
    assert_locally_consistent(beliefs)


def test_it_converges_without_newton(monkeypatch):
    monkeypatch.setattr("certify.inference.double_loop._NEWTON_STEPS", 0)
    beliefs = certify.infer(machine(8), "double-loop", seed=0)
    assert beliefs.converged
    assert len(beliefs.free_energies) > 5
    assert np.diff(beliefs.free_energies).max() < 1e-10


def test_what_it_reports_on_the_way_is_equation_2_at_consistent_beliefs():
    problem = problem_of(HARD["arity 3"])
    run = double_loop(problem, max_sweeps=600)
    assert run.status is Status.OUT_OF_SWEEPS
    nodes, marks = run.descent.nodes, entry_states(problem.wiring)
    at_edges = nodes[problem.wiring.message_state]
    joint = entry_logs(problem) + marks @ (at_edges - run.messages)
    factors = normalised(joint, entry_starts(problem.wiring))
    np.testing.assert_allclose(marks.T @ np.exp(factors), np.exp(at_edges), atol=1e-5)
    energy = belief_free_energy(problem, nodes, factors)
    assert run.descent.free_energies[-1] == pytest.approx(energy, abs=1e-3)


def test_exact_on_a_tree():
    assert_exact(certify.infer(random_tree(0), "double-loop"), tolerance=1e-8)


def test_different_starts_reach_different_minima():
    model = certify.torus(4, h=0.05)
    down, up = (
        certify.infer(model, "double-loop", start=dict.fromkeys(range(16), w))
        for w in ([1, 0], [0, 1])
    )
    assert down.converged
    assert up.converged
    assert down.marginals[0][1] < 0.01 < 0.99 < up.marginals[0][1]


@pytest.mark.parametrize("seed", range(8))
def test_no_allocation_gives_more(seed):
    wiring = problem_of(random_loopy(seed, variables=12, factors=4 + seed)).wiring
    rows = np.r_[
        np.eye(wiring.factor_count)[:, wiring.edge_factor], np.eye(12)[:, wiring.edge_variable]
    ]
    limits = np.r_[np.ones(wiring.factor_count), np.maximum(wiring.degrees - 1, 0)]
    allocation = tightest_allocation(wiring)
    assert allocation.min() >= 0
    assert np.all(rows @ allocation <= limits + 1e-12)
    assert allocation.sum() == pytest.approx(
        -linprog(-np.ones(wiring.edge_count), rows, limits).fun
    )


def test_a_minimum_on_the_boundary_is_a_fixed_point_if_bp_stays_there():
    beliefs = certify.infer(equality_loop(1), "double-loop")
    assert beliefs.status is Status.CONVERGED
    np.testing.assert_allclose(beliefs.marginals[1], [0, 1], atol=1e-6)
    assert beliefs.log_z == pytest.approx(1, abs=1e-6)
