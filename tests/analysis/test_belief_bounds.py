"""Bounds on the beliefs of all fixed points."""

from itertools import combinations

import numpy as np
import pytest

import certify
from tests.support import untimed
from tests.support.models import K4, coupling, from_tables, on_edges

pytestmark = pytest.mark.usefixtures("stopped_clock")


def test_an_open_box_names_the_open_part_and_still_bounds_the_beliefs():
    weak = [*on_edges(K4, coupling(0.2)), ((0,), [1, 2])]
    result = untimed.check(from_tables(weak + on_edges(K4, coupling(1.0), first=4)), "enclosure")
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
    result = untimed.check(from_tables(factors, log=True), "enclosure")
    assert result.verdict == "unique"
    assert max(np.ptp(bounds, axis=0).max() for bounds in result.belief_bounds.values()) < 1e-6
