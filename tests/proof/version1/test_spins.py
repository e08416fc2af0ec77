"""The equations for the beliefs of spins, against ball arithmetic."""

from itertools import product

import numpy as np
import pytest

from certify.proof.checker import Checker
from certify.proof.reduce.folding import fold
from certify.proof.version1.spins import spin_equations
from tests.support.models import Sample
from tests.support.references.balls import (
    INTERVALS,
    QUOTIENT_ERROR,
    checker_conditions,
    corners_and_inside,
    derivative,
    escapes,
    some_beta,
    spin_defects,
)

# The balls must resolve entries 1e±300 apart.
_conditions = checker_conditions(600)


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
