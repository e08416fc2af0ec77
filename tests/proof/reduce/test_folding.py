"""Folding pendant trees into the loops, against ball arithmetic."""

from itertools import product

import numpy as np
import pytest
from flint import arb

from certify.proof.checker import Checker
from certify.proof.reduce.folding import fold
from tests.support.models import Sample
from tests.support.references.balls import INTERVALS, checker_conditions

# The balls must resolve entries 1e±300 apart.
_conditions = checker_conditions(600)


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
