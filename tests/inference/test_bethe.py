import numpy as np
import pytest
from scipy.special import entr

from certify.inference.bethe import (
    belief_free_energy,
    factor_beliefs,
    log_partition,
    message_free_energy,
)
from certify.inference.messages import cavities
from certify.inference.propagation import node_beliefs, propagate, random_messages
from certify.inference.simplified import Simplified
from tests.support.models import from_scopes, problem_of, random_loopy, random_tree
from tests.support.references.enumeration import brute_force, differences


def in_beliefs(problem, messages):
    return belief_free_energy(
        problem, node_beliefs(problem, messages), factor_beliefs(problem, messages)
    )


def both_ways(problem, messages):
    return np.r_[messages, cavities(problem, node_beliefs(problem, messages), messages)]


@pytest.mark.parametrize("seed", range(4))
def test_on_a_tree_the_minimum_is_minus_log_z(seed):
    model = random_tree(seed, zeros=0.2)
    folded = Simplified(model)
    energy = in_beliefs(folded.problem, propagate(folded.problem).messages)
    assert folded.log_constant - energy == pytest.approx(brute_force(model)[0], abs=1e-9)


def test_on_a_tree_it_is_the_gibbs_free_energy_of_any_markov_distribution():
    rng, scopes, sizes = (
        np.random.default_rng(0),
        [(0, 1, 2), (3, 1), (1, 4), (4,)],
        [2, 3, 2, 4, 2],
    )
    model, trial = (from_scopes(rng, scopes, sizes) for _ in range(2))
    (log_z, p), (_, q) = brute_force(model), brute_force(trial)
    gibbs = -np.sum(q * (np.log(p) + log_z)) - entr(q).sum()
    other = problem_of(trial)
    messages = propagate(other).messages
    beliefs = node_beliefs(other, messages), factor_beliefs(other, messages)
    folded = Simplified(model)
    energy = belief_free_energy(folded.problem, *beliefs) - folded.log_constant
    assert energy == pytest.approx(gibbs, abs=1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_the_two_forms_agree_at_fixed_points_where_the_message_form_is_stationary(seed):
    problem = problem_of(random_loopy(seed))

    def in_messages(both):
        return message_free_energy(problem, *np.split(both, 2))

    fixed = propagate(problem, step=0.8, tolerance=1e-12).messages
    assert in_messages(both_ways(problem, fixed)) == pytest.approx(
        in_beliefs(problem, fixed), abs=1e-10
    )
    assert log_partition(problem, fixed) == pytest.approx(-in_beliefs(problem, fixed), abs=1e-10)
    assert np.abs(differences(in_messages, both_ways(problem, fixed))).max() < 1e-8
    elsewhere = fixed + random_messages(problem, np.random.default_rng(seed), 0.1)
    assert np.abs(differences(in_messages, both_ways(problem, elsewhere))).max() > 1e-3
