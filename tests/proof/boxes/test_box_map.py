"""The checker's interval computations, against python-flint."""

from fractions import Fraction
from itertools import count, islice, product

import numpy as np
import pytest
from flint import arb

from certify.proof.boxes.box_map import BoxMap
from certify.proof.boxes.equations import MessageEquations
from certify.proof.certificate import Betas
from certify.proof.checker import Checker
from certify.proof.numerics import non_negative as arithmetic
from certify.proof.reduce.folding import fold
from certify.proof.version1.spins import spin_equations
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
    spin_defects,
)

# The balls must resolve entries 1e±300 apart.
_conditions = checker_conditions(600)
LARGEST = np.finfo(float).max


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


@pytest.mark.parametrize(
    ("name", "operation"),
    [("times", Fraction.__mul__), ("plus", Fraction.__add__), ("over", Fraction.__truediv__)],
)
def test_plain_operations_round_outwards_past_overflow_and_underflow(name, operation):
    edges = [5e-324, 3e-320, 2.0**-1022, 1e-160, 0.1, 1 / 3, 1.0, 1 + 2.0**-52, 1e160, LARGEST]
    numbers = np.concatenate([edges, np.exp(np.random.default_rng(0).uniform(-740, 709, 30))])
    for x, y in product(numbers, repeat=2):
        low, high = (getattr(arithmetic, f"{name}_{way}")(x, y, False) for way in ("down", "up"))
        assert 0 <= float(low) <= operation(Fraction(x), Fraction(y)) <= float(high), (x, y)


def test_sums_of_logarithms_round_outwards():
    rng = np.random.default_rng(0)
    gaps = [0.0, 1e-300, 1e-9, 36.0, 44.9, 45.1, 100.0, *rng.uniform(0, 50, 100).tolist()]
    for x, gap in product([0.0, -1e-17, -np.log(2), 0.3, -700.0, 1e4], gaps):
        y = x - gap
        exact = arb(x) + (arb(y) - arb(x)).exp().log1p()
        low, high = arithmetic.plus_down(x, y, True), arithmetic.plus_up(y, x, True)
        assert not escapes([exact], [low], [high]), (x, y)
        assert high - low < 1e-13 * (1 + abs(x))


@ARITHMETICS
def test_zero_times_infinity_is_zero_and_undefined_ratios_are_unbounded(logs):
    zero, infinity = np.float64(-np.inf if logs else 0), np.float64(np.inf)
    for x, y in ((zero, infinity), (infinity, zero)):
        assert arithmetic.times_down(x, y, logs) == arithmetic.times_up(x, y, logs) == zero
    for x in (zero, infinity):
        assert arithmetic.over_down(x, x, logs) == zero
        assert arithmetic.over_up(x, x, logs) == infinity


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


@pytest.mark.parametrize("betas", INTERVALS, ids=str)
def test_folding_encloses_the_sums_over_pendant_trees(betas):
    rng = np.random.default_rng(5)
    # Two factors on (0, 1) share a table, and only one of them has a chain behind its leaf.
    shared, chain, end = (40 * rng.normal(size=shape) for shape in ((2, 3, 2), (3, 2), (2,)))
    twig = 40 * rng.normal(size=(2, 2))
    shared[0, 1, 1] = -np.inf
    factors = [((0, 2, 1), shared), ((0, 3, 1), shared), ((3, 4), chain), ((4,), end)]
    sample = Sample([2, 2, 3, 3, 2, 2], [*factors, ((5, 0), twig)])
    folded = fold(Checker(sample.model).core, betas)
    assert folded.variables.tolist() == [0, 1]

    def assert_encloses_up_to_a_constant(bounds, sums):
        most = [arb(bounds[1, k]) - total.log() for k, total in enumerate(sums)]
        least = [arb(bounds[0, k]) - total.log() for k, total in enumerate(sums)]
        assert all(low <= high for low, high in product(least, most))
        assert np.ptp(bounds, axis=0).max() < 1e-11 + 1000 * (betas.high - betas.low)

    for beta in (betas.low, sum(betas) / 2, betas.high):
        power = np.vectorize(lambda x, beta=beta: (arb(beta) * x).exp() if x > -np.inf else arb(0))
        leaves = [np.full(3, arb(1)), power(chain) @ power(end)]
        for table, leaf in zip(folded.wiring.table_of, leaves, strict=True):
            sums = (power(shared).swapaxes(1, 2) @ leaf).ravel()
            assert_encloses_up_to_a_constant(folded.tables[:, 4 * table : 4 * table + 4], sums)
        assert_encloses_up_to_a_constant(folded.fields[:, :2], power(twig).sum(axis=0))


def random_spins(rng):
    """Three spins with lopsided tables, parallel edges, and an edge that barely couples."""
    scopes = [(0, 1), (2, 1), (0, 2), (1, 0), (2, 0), (0,), (2,)]
    scale = rng.choice([0.2, 1.0, 3.0])
    factors = [(scope, scale * rng.normal(size=(2,) * len(scope))) for scope in scopes]
    return Sample([2] * 3, [*factors, ((1, 2), np.array([[0.0, 1.0], [2.0, 3.0]]))])


@pytest.mark.parametrize("betas", INTERVALS, ids=str)
def test_spin_equations_enclose_the_free_energys_gradient_and_its_slope(betas):
    rng = np.random.default_rng(6)
    for number in range(25):
        sample = random_spins(rng)
        equations = spin_equations(fold(Checker(sample.model).core, betas))
        beta = some_beta(betas, rng)
        centre = rng.choice([0.1, 3, 30]) * rng.uniform(-1, 1, 3)
        box = centre + rng.choice([0, 1e-6, 0.2, 4]) * np.array([[-1], [1]]) * rng.random(3)
        value, slope = equations.linearised(box[None], centre[None])

        def defects(point, sample=sample, beta=beta):
            return spin_defects(sample, beta, point)

        errors = np.subtract(defects(centre.tolist()), value.centre[0].tolist())
        assert not escapes(errors, -value.radius[0], value.radius[0]), number
        assert value.radius.max() < 1e-6 + 200 * (betas.high - betas.low), number
        for point, axis in product(corners_and_inside(box, rng, corners=2), range(3)):
            middle, radius = slope.centre[0, :, axis], slope.radius[0, :, axis]
            errors = np.subtract(derivative(defects, point, axis), middle.tolist())
            assert not escapes(errors, -radius, radius, QUOTIENT_ERROR), number
