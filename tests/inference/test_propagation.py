import numpy as np
import pytest
from scipy import sparse
from scipy.special import logsumexp

import certify
from certify.inference.messages import start_messages
from certify.inference.outcome import Status
from certify.inference.propagation import messages_towards, node_beliefs, propagate, random_messages
from certify.inference.sweeper import Sweeper
from certify.paper.boltzmann import machine
from tests.support.models import (
    equality_loop,
    from_scopes,
    problem_of,
    random_loopy,
    random_tree,
    spin_glass,
)
from tests.support.references.enumeration import assert_exact, assert_locally_consistent


def textbook_sweep(problem, messages, step):
    """Equations (5) to (9), one factor at a time."""
    wiring = problem.wiring
    old = np.split(messages, wiring.message_starts[1:-1])
    fields = np.split(problem.fields, wiring.state_starts[1:-1])
    new = []
    for factor in range(wiring.factor_count):
        scope, first = wiring.scope(factor), wiring.scope_starts[factor]
        for axis in range(len(scope)):
            joint = problem.logs[wiring.table_slice(factor)].reshape(wiring.cardinalities[scope])
            others = tuple(k for k in range(len(scope)) if k != axis)
            for k in others:
                edges = np.flatnonzero(wiring.edge_variable == scope[k])
                cavity = fields[scope[k]] + sum(old[e] for e in edges if e != first + k)
                joint = joint + np.expand_dims(cavity, tuple(set(range(len(scope))) - {k}))
            new.append(step * logsumexp(joint, others) + (1 - step) * old[first + axis])
    return start_messages(problem, np.concatenate(new))


@pytest.mark.parametrize("step", [1, 0.5, 0.3])
@pytest.mark.parametrize(
    "model",
    [
        spin_glass(3, 1),
        spin_glass(3, 500),
        random_loopy(0),
        random_loopy(1, zeros=0.2),
        random_loopy(2, scale=1000),
    ],
    ids=["odds", "cold pairs", "linear", "zeros", "underflow"],
)
def test_every_fast_path_is_the_textbook_update(model, step):
    problem = problem_of(model)
    start = random_messages(problem, np.random.default_rng(0))
    run = propagate(problem, start, step=step, max_sweeps=1)
    expected = textbook_sweep(problem, start, step)
    np.testing.assert_allclose(start_messages(problem, run.messages), expected, atol=1e-10)


def test_the_residual_is_that_of_an_undamped_sweep_from_the_result():
    problem = problem_of(random_loopy(0))
    run = propagate(problem, step=1e-12, max_sweeps=5, schedule="sequential")
    change = np.split(
        textbook_sweep(problem, run.messages, 1) - run.messages, problem.wiring.message_starts[1:-1]
    )
    assert run.residual == pytest.approx(max(map(np.ptp, change)))
    assert run.status is Status.OUT_OF_SWEEPS


@pytest.mark.parametrize("schedule", ["parallel", "sequential"])
@pytest.mark.parametrize(
    "options", [{}, {"zeros": 0.3}, {"scale": 1e4}, {"scale": 300, "zeros": 0.2}]
)
def test_exact_on_trees(schedule, options):
    for seed in range(5):
        model = random_tree(seed, **options).observe({seed: 0})
        assert_exact(certify.infer(model, "bp", schedule=schedule, seed=seed, temperature=0.7))


def test_evidence_crosses_the_23_node_chain():
    chain = certify.grid(1, 23, J=1.5).observe({0: 1})
    marginals = certify.infer(chain, "bp").probabilities[1::2]
    np.testing.assert_allclose(marginals, (1 + np.tanh(1.5) ** np.arange(23)) / 2, atol=1e-12)


def test_sequential_needs_two_sweeps_on_a_shuffled_forest():
    order = np.random.default_rng(0).permutation(3000)
    links = np.delete(np.arange(2999), [700, 2000])
    J = sparse.coo_array(
        (np.full(len(links), 8.0), (order[links], order[links + 1])), shape=(3000, 3000)
    )
    problem = problem_of(certify.ising(J + J.T, h=0.01))
    assert propagate(problem, schedule="sequential", max_sweeps=2).converged
    assert propagate(problem, max_sweeps=100).status is Status.OUT_OF_SWEEPS


def test_hundreds_of_states():
    model = from_scopes(
        np.random.default_rng(0), [(0, 1), (2, 1)], [3, 300, 200], scale=50, zeros=0.5
    )
    assert_exact(certify.infer(model, "bp"))


def test_a_star_with_many_leaves():
    leaves = 100_000
    J = sparse.coo_array(
        (np.ones(leaves), (np.zeros(leaves, int), 1 + np.arange(leaves))), shape=(leaves + 1,) * 2
    )
    beliefs = certify.infer(
        certify.ising(J + J.T, np.r_[0.3, np.resize([0.5, -0.5], leaves)]), "bp"
    )
    assert beliefs.converged
    assert beliefs.marginals[0][1] == pytest.approx((1 + np.tanh(0.3)) / 2, abs=1e-7)
    expected = np.log(2 * np.cosh(0.3)) + leaves / 2 * np.log(4 * np.cosh(1.5) * np.cosh(0.5))
    assert beliefs.log_z == pytest.approx(expected, rel=1e-11)


@pytest.mark.parametrize(
    "model", [spin_glass(330, 1), certify.potts(certify.lattice(90), 8, np.arange(8) / 9)]
)
def test_threads_give_what_one_thread_gives(model, monkeypatch):
    problem = problem_of(model)
    threaded = propagate(problem, max_sweeps=3)
    monkeypatch.setattr("certify.inference.sweeper._THREADED_WORK", np.inf)
    alone = propagate(problem, max_sweeps=3)
    np.testing.assert_array_equal(threaded.messages, alone.messages)
    np.testing.assert_array_equal(threaded.history, alone.history)


@pytest.mark.parametrize("schedule", ["parallel", "sequential"])
@pytest.mark.parametrize("seed", range(4))
def test_fixed_points_are_locally_consistent(seed, schedule):
    beliefs = certify.infer(random_loopy(seed), "bp", schedule=schedule, step=0.8)
    assert beliefs.converged
    assert_locally_consistent(beliefs)


@pytest.mark.parametrize(
    ("model", "options", "status"),
    [
        (machine(3), {}, Status.CONVERGED),
        (machine(6), {"step": 0.6}, Status.CYCLED),
        (spin_glass(8, 3), {}, Status.CYCLED),
        (machine(20, nodes=3), {}, Status.OUT_OF_SWEEPS),
        (machine(3), {"max_sweeps": 5}, Status.OUT_OF_SWEEPS),
        (equality_loop(0.2), {}, Status.DRIFTED),
        (equality_loop(5), {"schedule": "sequential"}, Status.DRIFTED),
        (equality_loop(5), {"max_sweeps": 10**9}, Status.DRIFTED),
        (machine(3), {"stop": lambda: True}, Status.STOPPED),
    ],
)
def test_a_run_says_how_it_ended(model, options, status):
    problem = problem_of(model)
    run = propagate(problem, random_messages(problem, np.random.default_rng(0)), **options)
    assert run.status is status
    assert len(run.history) == run.sweeps
    assert np.isfinite(run.messages).all()


def test_a_periodic_orbit_ends_the_run_early():
    problem = problem_of(certify.torus(3, J=-2, h=0.1))
    run = propagate(problem, max_sweeps=10**9)
    assert run.status is Status.CYCLED
    assert run.sweeps < 500


@pytest.mark.parametrize("seed", range(10))
def test_never_nan(seed):
    model = random_loopy(seed, factors=12, scale=10.0 ** (seed - 2), zeros=0.25)
    for algorithm in ("bp", "double-loop"):
        beliefs = certify.infer(model, algorithm, seed=seed, max_sweeps=600)
        assert np.isfinite([beliefs.log_z, beliefs.residual]).all()
        assert beliefs.probabilities.sum() == pytest.approx(model.variable_count)
        assert sum(table.sum() for table in beliefs.factor_marginals) == pytest.approx(
            model.factor_count
        )


def test_a_guessed_configuration_picks_its_phase():
    problem = problem_of(certify.torus(3))
    for state in (0, 1):
        guess = np.tile(np.where(np.arange(2) == state, 0, -np.inf), 9)
        run = propagate(problem, messages_towards(problem, guess))
        assert np.exp(node_beliefs(problem, run.messages))[state::2].min() > 0.99


def test_a_start_too_wide_for_odds_is_swept_in_logarithms():
    problem = problem_of(spin_glass(3, 0.2))
    start = random_messages(problem, np.random.default_rng(0), scale=1e3)
    sweeper = Sweeper(problem, start_messages(problem, start))
    sweeper.sweep(1)
    np.testing.assert_allclose(sweeper.messages(), textbook_sweep(problem, start, 1), atol=1e-10)
