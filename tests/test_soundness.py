"""Verdicts, boxes, bounds and sweep counts on seeded small models, against independent solvers."""

import math
from collections import Counter
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import certify
from certify.proof.boxes.enclosure import Enclosure
from certify.proof.certificate import Betas
from certify.proof.checker import Checker
from certify.proof.reduce.folding import fold
from tests.support import untimed
from tests.support.models import FAMILIES, logic_sample, random_sample
from tests.support.references.bp import Reference

pytestmark = pytest.mark.usefixtures("stopped_clock")

EACH_FAMILY = pytest.mark.parametrize("family", FAMILIES)
MODELS_A_FAMILY, LOGIC_MODELS = 400, 1000
# Every sample meets all the quick methods, and one of the slow ones in turn.
QUICK = ("convexity", "tatikonda-jordan", "heskes-simple", "spectral", "signed", "enclosure")
SLOW = ("heskes", "sharp", "multiple", "exhaustive", "auto")
# How many of its 80 samples each slow method must decide. `heskes` and `sharp` need weak, positive
# tables, and `multiple` needs several fixed points.
LEAST_DECIDED = {
    "spins": (12, 25, 14, 68, 68),
    "binary": (9, 19, 21, 65, 65),
    "mixed": (3, 17, 18, 58, 64),
    "zeros": (2, 4, 6, 35, 35),
    "extreme": (2, 7, 3, 62, 58),
}


@cache
def solved(family):
    """Each sample and its model, its reference solver and the fixed points that this finds."""
    references = [Reference(random_sample(family, seed)) for seed in range(MODELS_A_FAMILY)]
    return [(r.sample, r.sample.model, r, r.fixed_points()) for r in references]


def test_every_method_is_tried():
    assert sorted([*QUICK, *SLOW, "branching"]) == sorted(certify.METHODS)


@EACH_FAMILY
def test_the_box_holds_every_fixed_point(family):
    rng = np.random.default_rng(0)
    points_seen = boxes_closed = 0
    for seed, (sample, model, reference, points) in enumerate(solved(family)):
        core = Checker(model).core
        if not core.component_count:
            continue
        with np.errstate(all="ignore"):
            folded = fold(core, Betas.at(sample.temperature))
            frames = rng.integers(np.tile(folded.wiring.cardinalities, (1 + seed % 3, 1)))
            enclosure = Enclosure(folded, frames, logs=seed % 2 == 0)
            for _ in range(20):
                enclosure.sweep()
            lower, upper = enclosure.bp.log_bounds(enclosure.box)
        for point in points:
            slots = reference.slots(point, core, frames[0])
            assert np.all((lower - 1e-7 <= slots) & (slots <= upper + 1e-7)), seed
        points_seen += len(points)
        boxes_closed += np.all(upper - lower < 1e-3)
    assert points_seen > 0.7 * MODELS_A_FAMILY
    assert boxes_closed > 0.2 * MODELS_A_FAMILY


@pytest.mark.parametrize("family", ["mixed", "zeros", "extreme"])
@np.errstate(all="ignore")
def test_the_box_holds_the_iterates_of_bp_from_any_start(family):
    rng, followed = np.random.default_rng(1), 0
    for seed, (sample, model, reference, _) in enumerate(solved(family)[:60]):
        core = Checker(model).core
        if not core.component_count:
            continue
        folded = fold(core, Betas.at(sample.temperature))
        frames = rng.integers(np.tile(folded.wiring.cardinalities, (3, 1)))
        enclosure, messages = Enclosure(folded, frames, seed % 2 == 0), reference.starts(8, 100.0)
        # The pendant trees, which the box takes as settled, are at most three factors deep.
        for _ in range(3):
            messages = reference.sweep(messages)
        for _ in range(5):
            enclosure.sweep()
            messages = reference.sweep(messages)
            lower, upper = enclosure.bp.log_bounds(enclosure.box)
            slots = np.array([reference.slots(run, core, frames[0]) for run in messages])
            assert np.all((lower - 1e-7 <= slots) & (slots <= upper + 1e-7)), seed
        followed += 1
    assert followed > 40


@EACH_FAMILY
def test_no_method_contradicts_another_or_the_fixed_points_found(family):
    tally, decided = Counter(), Counter()
    for seed, (sample, model, _, points) in enumerate(solved(family)):
        slow = SLOW[seed % len(SLOW)]
        methods = (*QUICK, *["branching"] * (seed % 4 == 0), slow)
        results = [untimed.check_briefly(model, m, sample.temperature) for m in methods]
        verdicts = {str(result.verdict) for result in results}
        assert not {"unique", "multiple"} <= verdicts, seed
        assert len(points) < 2 or "unique" not in verdicts, seed
        assert not any("rejected" in step.reason for r in results for step in r.steps), seed
        tally.update([*verdicts, f"{min(len(points), 2)} found"])
        # A model without loops is decided before any search.
        if results[-1].certificate and results[-1].certificate.parts:
            decided[slow] += 1
    assert tally["unique"] > 0.45 * MODELS_A_FAMILY
    assert tally["2 found"] >= 12
    for method, least in zip(SLOW, LEAST_DECIDED[family], strict=True):
        assert decided[method] >= least, method


@pytest.mark.parametrize("first", range(0, LOGIC_MODELS, 250))
def test_with_zeros_no_verdict_contradicts_another_or_the_limits_of_plain_bp(first):
    tally = Counter()
    for seed in range(first, first + 250):
        reference = Reference(logic_sample(seed))
        model, methods = (
            reference.sample.model,
            ("enclosure", "multiple", ("branching", "exhaustive")[seed % 2]),
        )
        results = [untimed.check_briefly(model, method) for method in methods]
        verdicts = {str(result.verdict) for result in results}
        assert not {"unique", "multiple"} <= verdicts, seed
        assert not any("rejected" in step.reason for r in results for step in r.steps), seed
        limits = reference.limits()
        if "unique" in verdicts:
            beliefs = [reference.beliefs(run) for run in (*limits, *reference.fixed_points())]
            assert all(np.abs(other - beliefs[0]).max() < 1e-3 for other in beliefs), seed
            tally["unique with zeros"] += any(run.min() < -25 for run in limits)
        for point in results[1].fixed_points:
            tally["multiple with zeros"] += bool(point.dead_states)
    assert tally["unique with zeros"] >= 15
    assert tally["multiple with zeros"] >= 15


@pytest.mark.parametrize("family", ["spins", "binary", "mixed"])
def test_no_second_fixed_point_is_found_where_heskes_only_just_holds(family):
    # Most samples are too cold for this method, so these are warmed up to its threshold.
    reached = 0
    for sample, model, _, _ in [case for case in solved(family) if len(case[3]) > 1][:8]:
        threshold = untimed.critical_temperature(model, "heskes", tolerance=0.01).unique_above
        if threshold < math.inf:
            assert len(Reference(replace(sample, temperature=threshold)).fixed_points()) == 1
            reached += 1
    assert reached == 8


@EACH_FAMILY
def test_models_with_two_fixed_points_are_proved_multiple(family):
    cases = [case for case in solved(family) if len(case[3]) > 1][:12]
    recognised = 0
    for sample, model, reference, _ in cases:
        result = untimed.check(model, "multiple", sample.temperature)
        assert result.verdict == "multiple"
        assert not result.converges
        assert certify.verify(model, result.certificate, sample.temperature) == "multiple"
        known = np.array([reference.beliefs(point) for point in reference.fixed_points(40)])
        gaps = [np.abs(known - point.probabilities).max(axis=1) for point in result.fixed_points]
        recognised += all(gap.min() < 1e-6 for gap in gaps)
    # The reference may miss a fixed point, but not often.
    assert recognised >= 10


@EACH_FAMILY
def test_belief_bounds_hold_at_every_fixed_point(family):
    pinned = 0
    for seed, (sample, model, reference, points) in enumerate(solved(family)[:100]):
        if not points:
            continue
        bounds = certify.belief_bounds(model, sample.temperature, time_limit=math.inf)
        lower, upper = np.concatenate(list(bounds.values()), axis=1)
        for beliefs in map(reference.beliefs, points):
            # The slack is relative, so that it does not excuse a rare state.
            assert np.all((lower * (1 - 1e-7) <= beliefs) & (beliefs <= upper * (1 + 1e-7))), seed
        pinned += np.all(upper - lower < 1e-8)
    assert pinned > 35


@EACH_FAMILY
def test_the_promised_sweeps_reach_the_tolerance_from_far_away(family):
    followed = 0
    for seed, (sample, model, reference, points) in enumerate(solved(family)[:120]):
        method, tolerance = ("spectral", "enclosure")[seed % 2], (1e-2, 1e-4, 1e-7)[seed % 3]
        sweeps = untimed.check(model, method, sample.temperature).sweeps(tolerance)
        if sweeps is None or sweeps > 1000 or not points:
            continue
        messages = reference.starts(6, 1e4)
        for _ in range(sweeps):
            messages = reference.sweep(messages)
        for run in messages:
            assert np.abs(reference.beliefs(run) - reference.beliefs(points[0])).max() <= tolerance
        followed += 1
    assert followed > 30
