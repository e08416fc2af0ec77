"""The searches for large graphs of pair factors: on their box, and on the islands it leaves."""

import numpy as np
import pytest

import certify
from certify.search.methods import islands
from tests.support import untimed
from tests.support.models import random_sample
from tests.support.references.bp import Reference
from tests.support.saved import picture


@pytest.fixture
def everything_is_large(monkeypatch):
    monkeypatch.setattr("certify.search.scopes._HEAVY_SWEEP", 0)


def kinds(result):
    return {part.kind for part in result.certificate.parts}


def test_a_large_image_gets_the_kind_pairs_by_default():
    model = picture(24, 24, 0.6, labels=16)
    result = untimed.check(model)
    assert (result.verdict, result.converges, kinds(result)) == ("unique", True, {"pairs"})
    assert certify.verify(model, result.certificate) == "unique"


@pytest.mark.usefixtures("everything_is_large")
@pytest.mark.parametrize("model", [picture(5, 6, 1.2), picture(3, 24, 1.5, labels=6)])
def test_the_promised_sweeps_are_enough(model):
    result = untimed.check(model, "enclosure")
    assert kinds(result) == {"pairs"}
    swept = certify.infer(model, "bp", seed=0, max_sweeps=result.sweeps(1e-6), tolerance=1e-13)
    assert swept.errors(certify.infer(model, tolerance=1e-13)).max() <= 1e-6


def test_the_hunt_keeps_to_the_island_and_names_its_pixels(monkeypatch):
    """A blank patch in a chessboard can go either way."""
    field = 6.0 * (-1) ** np.indices((220, 220)).sum(axis=0)
    field[40:60, 100:120] = 0
    sizes, propagate = [], islands.propagate

    def recorded(problem, *arguments, **options):
        sizes.append(problem.wiring.variable_count)
        return propagate(problem, *arguments, **options)

    monkeypatch.setattr(islands, "propagate", recorded)
    model = certify.grid(220, J=0.6, h=field)
    result = untimed.check(model)
    assert certify.verify(model, result.certificate) == "multiple"
    assert 0 < max(sizes) < 1000
    doubted = [divmod(pixel, 220) for pixel, distance in result.disagreements if distance > 0.1]
    assert len(doubted) > 50
    assert all(field[pixel] == 0 for pixel in doubted)


@pytest.mark.usefixtures("everything_is_large")
@pytest.mark.parametrize("family", ["spins", "mixed", "extreme"])
def test_no_verdict_contradicts_the_fixed_points_found(family):
    by_pairs = 0
    for seed in range(150):
        sample = random_sample(family, seed)
        result = untimed.check_briefly(sample.model, "enclosure", sample.temperature)
        if result.verdict == "unique" and "pairs" in kinds(result):
            assert len(Reference(sample).fixed_points()) <= 1, seed
            by_pairs += 1
    assert by_pairs >= 5
