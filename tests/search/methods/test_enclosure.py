"""The method `enclosure`, and the bounds and sweep counts that come with it."""

from itertools import combinations

import numpy as np
import pytest

import certify
from tests.support.models import (
    EQUAL,
    K4,
    Sample,
    chain,
    coupling,
    ferromagnet,
    from_tables,
    hard_core,
    on_edges,
    potts,
)
from tests.support.references.bp import Reference


@pytest.mark.parametrize(("build", "value"), [(potts, 3.8), (hard_core, 3.9), (ferromagnet, 1.07)])
def test_it_certifies_close_to_the_threshold_where_spectral_fails(build, value):
    model = build(value)
    result = certify.check(model, "enclosure")
    assert (result.verdict, result.converges) == ("unique", True)
    assert certify.verify(model, result.certificate) == "unique"
    assert certify.check(model, "spectral").verdict == "unknown"


@pytest.mark.parametrize(
    ("build", "value"),
    [
        *[(potts, B) for B in (3.8285, 3.9, 4.5)],
        *[(hard_core, activity) for activity in (4.001, 4.1, 50)],
        *[(ferromagnet, h) for h in (1.0591, 1.0, 0.0)],
    ],
)
def test_it_certifies_nothing_past_the_threshold(build, value):
    assert certify.check(build(value), "enclosure").verdict == "unknown"
    assert certify.check(build(value), "multiple").verdict == "multiple"


def test_evidence_can_make_the_fixed_point_unique():
    model = certify.torus(3, J=0.45)
    assert certify.check(model).verdict == "multiple"
    assert certify.check(model.observe({0: 1}), "enclosure").verdict == "unique"


@pytest.mark.parametrize("scale", [50, 400, 1e5])
def test_tables_may_span_more_than_a_float(scale):
    assert certify.check(certify.ising(scale * K4, 1.1 * scale), "enclosure").verdict == "unique"
    assert certify.check(certify.ising(scale * K4, 0.9 * scale), "enclosure").verdict == "unknown"


def test_unobserved_children_cancel_in_a_bayesian_network():
    rng = np.random.default_rng(0)
    priors = [((parent,), rng.dirichlet([2] * 3)) for parent in range(3)]
    children = [((0, 1, 2, 3 + k), rng.dirichlet([0.05] * 3, (3, 3, 3))) for k in range(3)]
    model = from_tables([*priors, *children, ((3, 4, 5, 6), rng.dirichlet([0.05] * 2, (3, 3, 3)))])
    result = certify.check(model, "enclosure")
    assert result.verdict == "unique"
    for (parent,), prior in priors:
        np.testing.assert_allclose(result.belief_bounds[parent], [prior, prior], atol=1e-9)


@pytest.mark.parametrize("method", ["auto", "enclosure", "exhaustive"])
@pytest.mark.parametrize("field", [[1, 1], [1, 2]], ids=["a continuum", "no fixed point"])
def test_a_loop_of_equalities_is_never_unique(method, field):
    model = from_tables([*on_edges(K4[:3, :3], EQUAL), ((0,), field)])
    assert certify.check(model, method, time_limit=0.3).verdict != "unique"


def test_an_open_box_names_the_open_part_and_still_bounds_the_beliefs():
    weak = [*on_edges(K4, coupling(0.2)), ((0,), [1, 2])]
    result = certify.check(from_tables(weak + on_edges(K4, coupling(1.0), first=4)), "enclosure")
    assert result.verdict == "unknown"
    assert sorted(result.culprits) == [4, 5, 6, 7]
    assert np.ptp(result.belief_bounds[0], axis=0).max() < 1e-8

    # In a ferromagnet the bounds are the beliefs of the two magnetised fixed points.
    message = 1.0
    for _ in range(200):
        message = np.arctanh(np.tanh(1.0) * np.tanh(2 * message))
    most = (1 + np.tanh(3 * message)) / 2
    np.testing.assert_allclose(result.belief_bounds[4], [[1 - most] * 2, [most] * 2], atol=1e-9)


def test_belief_bounds_are_exact_on_a_tree_with_dead_and_observed_states():
    table = np.array([[1.0, 2.0], [0.0, 0.0], [3.0, 5.0]])
    model = from_tables([(("a", "b"), table), (("b", "c"), [[1, 2], [1, 7]])], states={"d": 4})
    bounds = certify.belief_bounds(model.observe({"c": 1}), temperature=2.0)
    joint = np.sqrt(table * [2, 7]) / np.sqrt(table * [2, 7]).sum()
    exact = {"a": joint.sum(axis=1), "b": joint.sum(axis=0), "c": [0, 1], "d": [0.25] * 4}
    for variable, beliefs in exact.items():
        np.testing.assert_allclose(bounds[variable], [beliefs, beliefs], rtol=1e-12)


def test_belief_bounds_close_wherever_the_enclosure_does():
    # With four states one box stalls here, and it takes several frames to close it.
    rng = np.random.default_rng(0)
    pairs = combinations(range(4), 2)
    factors = [(pair, 0.6 * rng.normal(size=(4, 4)) + 1.5 * np.eye(4)) for pair in pairs]
    result = certify.check(from_tables(factors, log=True), "enclosure")
    assert result.verdict == "unique"
    assert max(np.ptp(bounds, axis=0).max() for bounds in result.belief_bounds.values()) < 1e-6


@pytest.mark.parametrize("method", ["auto", "enclosure"])
@pytest.mark.parametrize(
    "factors",
    [
        on_edges(K4[:3, :3], coupling(2.0)),
        on_edges(K4, coupling(0.54)),
        [
            *on_edges(K4, coupling(0.01)),
            *chain(12, coupling(4.0), first=3),
            ((15,), np.array([1.0, 3.0])),
        ],
        [*chain(15, coupling(4.0)), ((7,), np.array([1.0, 3.0]))],
    ],
    ids=["slow loop", "near critical", "long tail", "chain"],
)
def test_the_promised_sweeps_are_enough_and_not_far_too_many(factors, method):
    sample = Sample([2] * (1 + max(max(scope) for scope, _ in factors)), factors, log=False)
    promised = certify.check(sample.model, method).sweeps(1e-6)
    reference = Reference(sample)
    limit = reference.beliefs(reference.fixed_points()[0])
    messages, needed = reference.starts(4, 100.0), 0
    while max(np.abs(reference.beliefs(run) - limit).max() for run in messages) > 1e-6:
        messages, needed = reference.sweep(messages), needed + 1
    assert needed <= promised <= 100 * needed
