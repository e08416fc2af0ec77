"""Powers of a Jacobian, against products in ball arithmetic."""

import numpy as np
import pytest
from flint import arb_mat

from certify.proof.boxes import powers
from certify.proof.numerics.interval import Ball
from tests.support.references.balls import checker_conditions, escapes

conditions = checker_conditions(bits=400)


@pytest.mark.parametrize("radius", [0, 1e-12, 0.1])
@pytest.mark.parametrize("scale", [1e-170, 1, 1e30])
def test_squaring_twice_holds_every_product_of_four(radius, scale):
    rng = np.random.default_rng(0)
    matrices = Ball(scale * rng.normal(size=(6, 6)), np.full((6, 6), scale * radius))
    lower, upper = powers.squared(powers.squared(matrices)).interval.rows
    for _ in range(10):
        shifts = rng.choice([-1, 1], (4, 6, 6)) * matrices.radius
        a, b, c, d = (arb_mat(matrices.centre.tolist()) + arb_mat(s.tolist()) for s in shifts)
        assert not escapes((a * b * c * d).entries(), lower.ravel(), upper.ravel(), slack=0)
