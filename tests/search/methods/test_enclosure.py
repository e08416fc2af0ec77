"""The method `enclosure`."""

import numpy as np
import pytest

import certify
from tests.support import untimed
from tests.support.models import (
    EQUAL,
    K4,
    conditional_tables,
    equality_loop,
    ferromagnet,
    from_tables,
    hard_core,
    implication_loop,
    potts,
    ring,
)
from tests.support.references.bp import beliefs_after
from tests.support.saved import triples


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


@pytest.mark.parametrize("method", ["auto", "enclosure", "exhaustive", "branching"])
def test_a_loop_of_equalities_without_a_field_is_never_unique(method):
    assert untimed.check_briefly(equality_loop(0), method).verdict != "unique"


@pytest.mark.parametrize(
    "model",
    [
        *(equality_loop(field) for field in (0.6, -0.6, 1e-4, 200)),
        *(implication_loop(field) for field in (0.5, 2)),
        from_tables([*((pair, EQUAL) for pair in ring(300)), ((0,), [1, 2])]),
    ],
)
def test_a_loop_with_zeros_has_one_limit_whose_sweeps_depend_on_the_start(model):
    result = untimed.check(model)
    assert (result.verdict, result.method, result.converges) == ("unique", "enclosure", True)
    assert certify.verify(model, result.certificate) == "unique"
    assert result.sweeps() is None


@pytest.mark.parametrize(("seed", "squarings"), [(5, 0), (8, 0), (0, 1), (2, 1)])
def test_cones_decide_where_the_box_stalls_and_count_the_sweeps(seed, squarings):
    model = triples(seed, power=1)
    result = untimed.check(model, "enclosure")
    [part] = result.certificate.parts
    assert (part.kind, part.witness["squarings"][0]) == ("cones", squarings)
    factors = [(model.scope(f), model.table(f)) for f in range(model.factor_count)]
    limit = certify.infer(model, tolerance=1e-13).probabilities
    reached = beliefs_after(factors, result.sweeps(1e-6), np.random.default_rng(0))
    assert np.abs(reached - limit).max() <= 1e-6


@pytest.mark.parametrize("digits", [17, 6])
@pytest.mark.parametrize("evidence", [{}, {3: 0, 7: 1}], ids=["no evidence", "evidence"])
def test_large_barren_tables_are_set_aside(digits, evidence):
    factors = conditional_tables(40, parents=7, digits=digits)
    model = from_tables(factors).observe(evidence)
    result = untimed.check(model)
    assert (result.verdict, result.converges) == ("unique", True)
    assert sum(len(part.witness.get("barren", ())) for part in result.certificate.parts) >= 2
    assert certify.verify(model, result.certificate) == "unique"
    swept = certify.infer(model, "bp", seed=0, max_sweeps=result.sweeps(1e-6), tolerance=1e-13)
    limit = certify.infer(model, tolerance=1e-13)
    assert swept.errors(limit).max() <= 1e-6


def test_tables_are_not_barren_at_another_temperature():
    result = untimed.check_briefly(from_tables(conditional_tables(14, parents=5)), "enclosure", 6.0)
    assert result.verdict == "unique"
    assert not any(len(part.witness.get("barren", ())) for part in result.certificate.parts)
