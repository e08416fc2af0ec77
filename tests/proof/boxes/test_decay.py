"""Rates of slots that fall, against BP in ball arithmetic."""

import numpy as np
import pytest
from flint import arb

from certify.proof.boxes.box_map import BoxMap
from certify.proof.boxes.decay import Decay
from certify.proof.checker import Checker
from certify.proof.reduce.folding import fold
from tests.support.models import logic_sample
from tests.support.references.balls import (
    INTERVALS,
    ExactSweep,
    checker_conditions,
    corners_and_inside,
    escapes,
    some_beta,
)

conditions = checker_conditions(bits=600)


@pytest.mark.parametrize("vanishes", [True, False], ids=["vanishing", "capped"])
def test_a_rate_bounds_the_exact_sweep_at_every_scale(vanishes):
    rng, finite = np.random.default_rng(0), 0
    for seed in range(150):
        sample, betas = logic_sample(seed), INTERVALS[seed % 4]
        core = Checker(sample.model).core
        if not core.component_count:
            continue
        folded = fold(core, betas)
        bp = BoxMap(folded, rng.integers(folded.wiring.cardinalities) * (seed % 2), logs=True)
        size = len(bp.slot_state)
        slots = np.flatnonzero(rng.random(size) < 0.7)
        bounds = np.sort(rng.normal(size=(2, size)), axis=0)
        bounds[0, slots] = -np.inf
        bounds[1, slots[rng.random(len(slots)) < 0.4]] = np.inf
        decay = Decay(slots, rng.normal(size=len(slots)), vanishes)
        rates = decay.rates(bp, bounds)
        sweep = ExactSweep(sample, core, bp.reference, some_beta(betas, rng))
        for scale in (-40, -1, 0, 30) if vanishes else (0, 1, 30):
            box = bounds.copy()
            box[1, slots] = np.minimum(box[1, slots], np.nextafter(decay.weights + scale, -np.inf))
            box[0, slots] = box[1, slots] - 50
            for point in [box[1].tolist(), *corners_and_inside(box, rng, corners=1)]:
                swept = sweep(point)
                own = [swept[slot] - arb(scale) for slot in slots]
                assert not escapes(own, [-np.inf] * len(slots), rates), seed
        finite += np.isfinite(rates).sum()
    assert finite > 150
