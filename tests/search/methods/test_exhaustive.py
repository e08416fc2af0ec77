"""The method `exhaustive`."""

from collections import Counter

import numpy as np
import pytest

import certify
from certify.paper.boltzmann import machine
from tests.support import untimed
from tests.support.models import K4, ensemble, on_edges


@pytest.mark.parametrize("strength", [6, 10, 20])
def test_the_four_node_machine_has_one_fixed_point_where_bp_never_converges(strength):
    model = machine(strength)
    result = untimed.check(model)
    assert (result.verdict, result.method, result.converges) == ("unique", "exhaustive", False)
    assert certify.verify(model, result.certificate) == "unique"


@pytest.mark.parametrize(
    ("size", "models", "boxes", "decided"), [(4, 200, 60_000, 198), (8, 20, 2000, 18)]
)
def test_auto_decides_most_of_the_random_ensemble(size, models, boxes, decided):
    rng, work = np.random.default_rng(size), {"exhaustive": boxes, "branching": 20}
    results = (untimed.check(ensemble(size, rng), work=work) for _ in range(models))
    verdicts = Counter(str(result.verdict) for result in results)
    assert verdicts["unique"] + verdicts["multiple"] >= decided
    assert min(verdicts["unique"], verdicts["multiple"]) >= models // 25 + 1


def test_general_factors_where_the_box_stalls():
    model = certify.FactorGraph.from_tables(on_edges(K4, 1 - 0.85 * np.eye(3)))
    assert untimed.check(model, "enclosure").verdict == "unknown"
    result = untimed.check(model, "exhaustive")
    assert (result.verdict, result.converges) == ("unique", False)
    assert certify.verify(model, result.certificate) == "unique"


@pytest.mark.parametrize("J", [0.56, 1.0, 8.0])
def test_it_comes_across_a_second_fixed_point(J):
    assert untimed.check(certify.ising(J * K4), "exhaustive").verdict == "multiple"
