"""BP on boxes of messages, and its derivatives, against ball arithmetic."""

from itertools import count, islice, product

import numpy as np
import pytest
from flint import arb

from certify.proof.boxes.box_map import BoxMap
from certify.proof.boxes.equations import MessageEquations
from certify.proof.certificate import Betas
from certify.proof.checker import Checker
from certify.proof.reduce.folding import fold
from tests.support.models import FAMILIES, Sample, random_sample
from tests.support.references.balls import (
    ARITHMETICS,
    INTERVALS,
    QUOTIENT_ERROR,
    ExactSweep,
    checker_conditions,
    corners_and_inside,
    derivative,
    escapes,
    some_beta,
)

# The balls must resolve entries 1e±300 apart.
_conditions = checker_conditions(600)


def cores(family, how_many):
    samples = (random_sample(family, seed) for seed in count())
    pairs = ((sample, Checker(sample.model).core) for sample in samples)
    return islice(((sample, core) for sample, core in pairs if core.component_count), how_many)


def equations_of(core, betas, logs, rng):
    folded = fold(core, betas)
    reference = rng.integers(folded.wiring.cardinalities).astype(np.int32)
    return MessageEquations(BoxMap(folded, reference, logs))


def random_box(size, rng, unbounded=0.0):
    centre = rng.choice([0.5, 4, 400]) * rng.normal(size=size)
    radius = rng.choice([0, 1e-9, 0.3, 5]) * rng.random(size)
    radii = np.where(rng.random((2, size)) < unbounded, np.inf, radius)
    return np.stack([centre - radii[0], centre + radii[1]])


@ARITHMETICS
@pytest.mark.parametrize("family", FAMILIES)
def test_a_sweep_holds_the_exact_image_of_its_box(family, logs):
    rng = np.random.default_rng(1)
    for number, (sample, core) in enumerate(cores(family, 24)):
        betas = INTERVALS[number % len(INTERVALS)]
        equations = equations_of(core, betas, logs, rng)
        exact = ExactSweep(sample, core, equations.bp.reference, some_beta(betas, rng))
        for unbounded in (0, 0, 0.3):
            box = random_box(equations.size, rng, unbounded)
            image = equations.image(box)
            for point in corners_and_inside(box, rng):
                assert not escapes(exact(point), *image), number


@pytest.mark.parametrize(
    ("family", "logs"), [*product(FAMILIES[:-1], [False, True]), ("extreme", True)]
)
def test_a_sweep_of_one_point_loses_only_rounding(family, logs):
    rng = np.random.default_rng(2)
    for number, (sample, core) in enumerate(cores(family, 20)):
        equations = equations_of(core, Betas(1.0, 1.0), logs, rng)
        point = rng.normal(size=equations.size)
        exact = ExactSweep(sample, core, equations.bp.reference, arb(1))(point.tolist())
        lower, upper = equations.image(np.stack([point, point]))
        assert not escapes(exact, lower, upper), number
        assert (upper - lower).max() < 1e-8, number


@ARITHMETICS
@pytest.mark.parametrize("shape", [(2, 2), (2, 2, 2), (3, 2), (3, 3)], ids=str)
def test_binary_and_pair_factors_attain_their_bounds_at_corners(shape, logs):
    rng = np.random.default_rng(3)
    scope = tuple(range(len(shape)))
    sample = Sample(list(shape), [(scope, 2 * rng.normal(size=shape)) for _ in range(2)])
    core = Checker(sample.model).core
    equations = equations_of(core, Betas(1.0, 1.0), logs, rng)
    exact = ExactSweep(sample, core, equations.bp.reference, arb(1))
    box = np.sort(2 * rng.normal(size=(2, equations.size)), axis=0)
    images = np.array([exact(corner) for corner in product(*box.T.tolist())], dtype=float)
    attained = [images.min(axis=0), images.max(axis=0)]
    np.testing.assert_allclose(equations.image(box), attained, rtol=0, atol=1e-10)


@ARITHMETICS
@pytest.mark.parametrize("family", FAMILIES)
def test_derivative_bounds_hold_the_exact_jacobian(family, logs):
    rng = np.random.default_rng(4)
    for number, (sample, core) in enumerate(cores(family, 16)):
        betas = INTERVALS[number % len(INTERVALS)]
        equations = equations_of(core, betas, logs, rng)
        bp, size = equations.bp, equations.size
        exact = ExactSweep(sample, core, bp.reference, some_beta(betas, rng))
        box = random_box(size, rng, unbounded=0.2 * (number % 3 == 0))
        centre, radius = (matrix.toarray() for matrix in equations.slope(box))
        gains = bp.gains(bp.box(box))
        for point in corners_and_inside(box, rng, corners=2):
            axis = rng.integers(size)
            unit, column = np.eye(size)[axis], derivative(exact, point, axis)
            # The equations are x − sweep(x), and the gains bound the sweep alone.
            errors = [unit[i] - column[i] - centre[i, axis] for i in range(size)]
            assert not escapes(errors, -radius[:, axis], radius[:, axis], QUOTIENT_ERROR), number
            gain = gains.spread(unit)
            assert not escapes(column, -gain, gain, QUOTIENT_ERROR), number
