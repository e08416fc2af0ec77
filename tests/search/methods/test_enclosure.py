"""The method `enclosure`."""

import numpy as np
import pytest

import certify
from tests.support import untimed
from tests.support.models import EQUAL, K4, ferromagnet, from_tables, hard_core, on_edges, potts


@pytest.mark.parametrize(("build", "value"), [(potts, 3.8), (hard_core, 3.9), (ferromagnet, 1.07)])
def test_it_certifies_close_to_the_threshold_where_spectral_fails(build, value):
    model = build(value)
    result = untimed.check(model, "enclosure")
    assert (result.verdict, result.converges) == ("unique", True)
    assert certify.verify(model, result.certificate) == "unique"
    assert untimed.check(model, "spectral").verdict == "unknown"


@pytest.mark.parametrize(
    ("build", "value"),
    [
        *[(potts, B) for B in (3.8285, 3.9, 4.5)],
        *[(hard_core, activity) for activity in (4.001, 4.1, 50)],
        *[(ferromagnet, h) for h in (1.0591, 1.0, 0.0)],
    ],
)
def test_it_certifies_nothing_past_the_threshold(build, value):
    assert untimed.check(build(value), "enclosure").verdict == "unknown"
    assert untimed.check(build(value), "multiple").verdict == "multiple"


def test_evidence_can_make_the_fixed_point_unique():
    model = certify.torus(3, J=0.45)
    assert untimed.check(model).verdict == "multiple"
    assert untimed.check(model.observe({0: 1}), "enclosure").verdict == "unique"


@pytest.mark.parametrize("scale", [50, 400, 1e5])
def test_tables_may_span_more_than_a_float(scale):
    assert untimed.check(certify.ising(scale * K4, 1.1 * scale), "enclosure").verdict == "unique"
    assert untimed.check(certify.ising(scale * K4, 0.9 * scale), "enclosure").verdict == "unknown"


def test_unobserved_children_cancel_in_a_bayesian_network():
    rng = np.random.default_rng(0)
    priors = [((parent,), rng.dirichlet([2] * 3)) for parent in range(3)]
    children = [((0, 1, 2, 3 + k), rng.dirichlet([0.05] * 3, (3, 3, 3))) for k in range(3)]
    model = from_tables([*priors, *children, ((3, 4, 5, 6), rng.dirichlet([0.05] * 2, (3, 3, 3)))])
    result = untimed.check(model, "enclosure")
    assert result.verdict == "unique"
    for (parent,), prior in priors:
        np.testing.assert_allclose(result.belief_bounds[parent], [prior, prior], atol=1e-9)


@pytest.mark.parametrize("method", ["auto", "enclosure", "exhaustive"])
@pytest.mark.parametrize("field", [[1, 1], [1, 2]], ids=["a continuum", "no fixed point"])
def test_a_loop_of_equalities_is_never_unique(method, field):
    model = from_tables([*on_edges(K4[:3, :3], EQUAL), ((0,), field)])
    assert untimed.check_briefly(model, method).verdict != "unique"
