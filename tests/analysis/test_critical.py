"""Brackets around the critical temperature, against the true values."""

import numpy as np
import pytest

import certify
from certify.paper.grids import figure_3_grids
from tests.support import untimed
from tests.support.models import (
    K4,
    potts,
    random_sample,
    reentrant_leaves,
    reentrant_spins,
    sherrington_kirkpatrick,
)
from tests.support.references.bp import Reference


def proved_bracket(model, method="auto", **options):
    """A bracket whose certificates hold at its ends, and far above."""
    bracket = untimed.critical_temperature(model, method, **options)
    for temperature in (bracket.unique_above, 1e100):
        assert certify.verify(model, bracket.unique_certificate, temperature) == "unique"
    if bracket.multiple_at is not None:
        verdict = certify.verify(model, bracket.multiple_certificate, bracket.multiple_at)
        assert verdict == "multiple"
    return bracket


def ferromagnetic_threshold(model):
    """Where tanh(1/T) times the spectral radius of the non-backtracking matrix reaches 1."""
    edges = [model.scope(factor) for factor in range(model.factor_count)]
    arcs = edges + [edge[::-1] for edge in edges]
    follows = [[j == k and i != m for k, m in arcs] for i, j in arcs]
    return 1 / np.arctanh(1 / np.linalg.eigvals(np.array(follows, dtype=float)).real.max())


@pytest.mark.parametrize(
    ("name", "alpha"), [("torus", 0.666667), ("open", 0.788675), ("two loops", 0.879918)]
)
def test_the_papers_grids(name, alpha):
    model = figure_3_grids()[name]
    bracket, true = proved_bracket(model), ferromagnetic_threshold(model)
    assert bracket.multiple_at <= true <= bracket.unique_above < bracket.multiple_at * (1 + 1e-4)
    assert bracket.alpha() == pytest.approx(alpha, abs=2e-6)


def test_the_potts_model_with_its_first_order_transition():
    bracket, true = proved_bracket(potts(np.e), tolerance=8e-3), 1 / np.log(1 + 2 * np.sqrt(2))
    assert bracket.multiple_at <= true <= bracket.unique_above < bracket.multiple_at * 1.01


@pytest.mark.parametrize(
    ("build", "cold", "multiple"), [(reentrant_spins, 1.0, 2.17), (reentrant_leaves, 1.0, 2.0)]
)
def test_unique_above_lies_above_a_reentrant_phase(build, cold, multiple):
    model = build()
    assert untimed.check(model, temperature=cold).verdict == "unique"
    assert untimed.check(model, temperature=multiple).verdict == "multiple"
    bracket = proved_bracket(model, tolerance=0.05)
    assert multiple < bracket.unique_above < 1.2 * bracket.multiple_at
    assert bracket.multiple_at < bracket.unique_above


@pytest.mark.parametrize("method", ["enclosure", "signed", "exhaustive"])
def test_one_method_alone_does_not_step_over_a_reentrant_phase(method):
    bracket = proved_bracket(reentrant_spins(), method, tolerance=0.2)
    assert 2.18 < bracket.unique_above < 10


def test_signed_lowers_the_bracket_of_a_spin_glass():
    model = certify.ising(sherrington_kirkpatrick(50))
    assert proved_bracket(model, "signed", tolerance=0.01).unique_above < 2.2
    assert proved_bracket(model, "spectral").unique_above > 5


def test_signed_on_the_first_gset_graph(corpus):
    model = certify.read(corpus / "gset" / "G1.txt", format="maxcut")
    assert 13.17 < proved_bracket(model, "signed", tolerance=0.02).unique_above <= 13.3


def test_a_single_loop_is_unique_at_every_temperature():
    bracket = untimed.critical_temperature(certify.ising(K4[:3, :3]))
    assert (bracket.unique_above, bracket.multiple_at) == (0.0, None)


@pytest.mark.parametrize("family", ["spins", "binary", "mixed"])
def test_no_second_fixed_point_is_found_above_the_bracket(family):
    samples = (random_sample(family, seed) for seed in range(20))
    samples = [sample for sample in samples if len(Reference(sample).fixed_points()) > 1][:3]
    assert len(samples) == 3
    for sample in samples:
        bracket = proved_bracket(sample.model, "enclosure", tolerance=0.2)
        for factor in (1, 1.01, 1.1, 1.5, 3):
            sample.temperature = factor * bracket.unique_above
            assert len(Reference(sample).fixed_points(20)) == 1
