"""The narrowing that `exhaustive` rests on loses no fixed point."""

from itertools import count, islice

import numpy as np
import pytest

import certify
from certify.proof.boxes.box_map import BoxMap
from certify.proof.certificate import Betas
from certify.proof.checker import Checker
from certify.proof.reduce.folding import fold
from certify.proof.version1.pruning import isolates, pruned, root_box
from tests.support.models import K4, random_sample
from tests.support.references.bp import Reference


def rooted(model, betas, spins):
    folded = fold(Checker(model).core, betas)
    bp = BoxMap(folded, np.arange(folded.wiring.variable_count) % 2, logs=False)
    box = bp.everything()
    for _ in range(2):
        bp.sweep(box, intersect=True)
    return bp, *root_box(bp, box, spins)


def with_several_fixed_points(family, spins):
    """The equations of each such sample, their root box and the zeros that the reference finds."""
    for seed in count():
        sample = random_sample(family, seed)
        reference, core = Reference(sample), Checker(sample.model).core
        if len(points := reference.fixed_points()) < 2:
            continue
        beta, width = 1 / sample.temperature, 0.02 * (seed % 2)
        betas = Betas(beta * (1 - width), beta * (1 + width))
        bp, equations, root = rooted(sample.model, betas, spins)
        if spins:
            on_loops = core.variables[bp.folded.variables]
            logs = np.log([reference.beliefs(point).reshape(-1, 2)[on_loops] for point in points])
            zeros = logs[..., 1] - logs[..., 0]
        else:
            zeros = np.array([reference.slots(point, core, bp.reference) for point in points])
        yield equations, root, zeros


FORMS = pytest.mark.parametrize(
    ("family", "spins"), [("spins", True), ("binary", False), ("mixed", False), ("zeros", False)]
)


@FORMS
@np.errstate(all="ignore")
def test_pruning_loses_no_fixed_point(family, spins):
    rng, shrunk = np.random.default_rng(0), 0
    for equations, root, zeros in islice(with_several_fixed_points(family, spins), 20):
        assert np.all((root[0] - 1e-8 <= zeros) & (zeros <= root[1] + 1e-8))
        zeros = zeros.repeat(12, axis=0)
        # Many of the boxes have their zero next to a face.
        radii = rng.choice([1e-3, 0.1, 5], (len(zeros), 1)) * rng.random((2, *zeros.shape)) ** 3
        boxes = np.stack([zeros - radii[0] - 1e-7, zeros + radii[1] + 1e-7], axis=1)
        smaller, settled = pruned(equations, boxes, isolating=np.full_like(root, 1e9))
        assert not settled.any()
        assert np.all((smaller[:, 0] - 1e-8 <= zeros) & (zeros <= smaller[:, 1] + 1e-8))
        shrunk += np.ptp(smaller, axis=1).sum() < 0.9 * np.ptp(boxes, axis=1).sum()
    assert shrunk >= 15


@FORMS
@np.errstate(all="ignore")
def test_an_isolating_box_holds_neither_two_fixed_points_nor_none(family, spins):
    isolated = 0
    for equations, _, zeros in islice(with_several_fixed_points(family, spins), 20):
        around = zeros[0] + [[-1e-4], [1e-4]]
        isolated += isolates(equations, around)
        assert not isolates(equations, np.sort(zeros[:2], axis=0) + np.array([[-0.01], [0.01]]))
        assert not isolates(equations, around + 1.1e-4)
    assert isolated >= 5


@np.errstate(all="ignore")
def test_an_empty_box_isolates_nothing():
    equations = rooted(certify.ising(K4), Betas(1.0, 1.0), spins=True)[1]
    rng = np.random.default_rng(0)
    for radius in np.repeat([0.01, 0.3, 3.0], 20):
        centre = rng.normal(size=4)
        assert not isolates(equations, np.stack([centre + radius, centre - radius]))
