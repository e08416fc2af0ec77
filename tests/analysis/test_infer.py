from itertools import combinations

import numpy as np
import pytest

import certify
from tests.support.models import from_scopes, random_loopy, random_tree, spin_glass
from tests.support.references.enumeration import assert_exact


@pytest.mark.parametrize("options", [{}, {"zeros": 0.3}, {"scale": 3000}])
@pytest.mark.parametrize("seed", range(4))
def test_exact_inference_is_brute_force(seed, options):
    model = random_loopy(seed, variables=9, factors=10, **options).observe({seed: 0})
    assert_exact(certify.infer(model, "exact", temperature=1.3))
    assert_exact(certify.infer(random_tree(seed, **options), "exact"))


@pytest.mark.parametrize("scale", [1, 60, 3000])
def test_large_contractions_neither_overflow_nor_underflow(scale):
    scopes = [(i, j) for i in range(13) for j in range(i)]
    assert_exact(
        certify.infer(from_scopes(np.random.default_rng(0), scopes, [2] * 13, scale), "exact")
    )


def test_exact_inference_refuses():
    with pytest.raises(certify.ModelError, match="too costly"):
        certify.infer(certify.grid(40), "exact")
    # One clique of 24 is affordable, but not with two thousand factors to multiply into it.
    triples = from_scopes(np.random.default_rng(0), combinations(range(24), 3), [2] * 24)
    with pytest.raises(certify.ModelError, match="too costly"):
        certify.infer(triples, "exact")
    odd_cycle = [(pair, 1 - np.eye(2)) for pair in ((0, 1), (1, 2), (2, 0))]
    with pytest.raises(certify.ModelError, match="probability zero"):
        certify.infer(certify.FactorGraph.from_tables(odd_cycle), "exact")


def test_unique_does_not_mean_accurate():
    triangle = certify.ising(2 * (1 - np.eye(3)), h=0.05)
    beliefs, exact = certify.infer(triangle), certify.infer(triangle, "exact")
    assert beliefs.marginals[0][1] == pytest.approx(0.970, abs=5e-4)
    assert beliefs.errors(exact) == pytest.approx([0.970 - 0.574] * 3, abs=1e-3)


@pytest.mark.parametrize("algorithm", ["bp", "exact"])
def test_merged_guests_have_marginals_in_their_own_shape(algorithm):
    scopes = [(2, 0), (0, 1, 2), (2, 3), (3, 2), (1,), (2, 1, 0)]
    model = from_scopes(np.random.default_rng(0), scopes, [2, 3, 4, 2], zeros=0.1).merged("nested")
    for evidence in ({}, {1: 0}, {0: 0, 2: 0}, dict.fromkeys(range(4), 0)):
        assert_exact(certify.infer(model.observe(evidence), algorithm))


def test_marginals_go_by_name():
    model = certify.FactorGraph.from_tables([(("rain", "wet"), [[9, 1], [2, 8]])])
    beliefs = certify.infer(model.observe({"wet": 1}))
    assert list(beliefs.marginals) == ["rain", "wet"]
    assert "snow" not in beliefs.marginals
    assert beliefs.marginals["rain"] == pytest.approx([1 / 9, 8 / 9])
    np.testing.assert_allclose(beliefs.factor_marginals[-1], [[0, 1 / 9], [0, 8 / 9]])
    assert beliefs.log_z == pytest.approx(np.log(9))


@pytest.mark.parametrize("algorithm", ["auto", "bp", "double-loop", "exact"])
def test_models_without_couplings(algorithm):
    assert certify.infer(certify.FactorGraph.from_tables([]), algorithm).log_z == 0
    seed = None if algorithm == "exact" else 0
    assert_exact(certify.infer(certify.ising(np.zeros((2, 2)), [0, 0.4]), algorithm, seed=seed))


def test_auto_falls_back_on_the_double_loop():
    beliefs = certify.infer(spin_glass(10, 5))
    assert [status for _, status in beliefs.attempts] == ["cycled", "cycled", "converged"]
    assert beliefs.algorithm == "double-loop"
    assert beliefs.residual < 1e-9


def test_starts():
    model = spin_glass(4, 0.4)
    first, again, other = (certify.infer(model, "bp", seed=seed) for seed in (1, 1, 2))
    assert first.history[0] == again.history[0] != other.history[0]
    assert certify.infer(model, "bp", start=first).sweeps == 1
    assert certify.infer(model.observe({3: 1}), "bp", start=first).converged


def test_beliefs_about_another_graph_start_from_their_marginals():
    chain, star = (
        from_scopes(np.random.default_rng(0), scopes, [2] * 3)
        for scopes in ([(0, 1), (1, 2)], [(2, 0), (0, 1)])
    )
    earlier = certify.infer(chain)
    given, weighted = (
        certify.infer(star, "bp", start=start) for start in (earlier, dict(earlier.marginals))
    )
    np.testing.assert_array_equal(given.history, weighted.history)
    renamed = certify.FactorGraph.from_tables([("abc", np.ones(2))], states={"x": 2, "y": 2})
    with pytest.raises(certify.ModelError, match="different variables"):
        certify.infer(renamed, start=earlier)


@pytest.mark.parametrize(
    ("algorithm", "option"),
    [
        ("exact", {"schedule": "parallel"}),
        ("exact", {"step": 0.5}),
        ("exact", {"seed": 0}),
        ("exact", {"start": {}}),
        ("exact", {"max_sweeps": 10}),
        ("exact", {"tolerance": 1e-3}),
        ("double-loop", {"schedule": "sequential"}),
        ("double-loop", {"step": 0.5}),
    ],
    ids=str,
)
def test_an_option_that_would_be_ignored_is_refused(algorithm, option):
    with pytest.raises(
        certify.ModelError, match=f"{algorithm} has no use for {next(iter(option))}"
    ):
        certify.infer(certify.grid(2), algorithm, **option)


@pytest.mark.parametrize("temperature", [1, 1e-20])
@pytest.mark.parametrize("model", [certify.grid(1, 5), certify.grid(3)], ids=["tree", "loops"])
def test_the_time_limit_holds_for_exact_inference(model, temperature):
    with pytest.raises(certify.ModelError, match="time limit"):
        certify.infer(model, "exact", temperature=temperature, time_limit=1e-9)


def test_the_time_limit_stops_a_run():
    assert certify.infer(spin_glass(4, 1), time_limit=1e-9).status == "stopped"


@pytest.mark.parametrize(
    "option",
    [
        {"algorithm": "gibbs"},
        {"schedule": "random"},
        {"step": 0},
        {"step": 1.5},
        {"max_sweeps": 0},
        {"max_sweeps": 2.5},
        {"tolerance": float("nan")},
        {"temperature": -1},
        {"temperature": 1e-320},
        {"seed": -1},
        {"start": [1, 2]},
        {"start": {0: [0, 0]}},
        {"start": {0: [1, 1, 1]}},
        {"start": {0: [1, 1]}, "seed": 1},
    ],
    ids=str,
)
def test_a_bad_option_is_named(option):
    with pytest.raises(certify.ModelError, match=next(iter(option))):
        certify.infer(certify.grid(2), **option)
