"""The logarithms and strengths that the checker bounds, against exact and ball arithmetic."""

import itertools
from fractions import Fraction

import numpy as np
import pytest
from flint import arb

import certify
from certify.proof.reduce.prepared import Prepared
from certify.proof.reduce.strengths import correlation, sigma
from tests.support.references.balls import checker_conditions, magnitudes

_conditions = checker_conditions(2400)


@pytest.mark.parametrize("beta", [1e-150, 1 / 3, 7.0])
def test_sigma_and_the_correlation_are_rounded_up(beta):
    omega = np.minimum(magnitudes(6), 100)
    for w, s, t in zip(omega, sigma(omega, beta), correlation(omega, beta), strict=True):
        assert arb(s) > -(-arb(beta) * arb(w)).expm1()
        assert arb(t) > (arb(beta) * arb(w) / 4).tanh()


def test_the_logarithms_of_a_models_potentials_are_enclosed():
    potentials = np.append(magnitudes(9), 0)
    # The second variable keeps the state alive on which the zero lies.
    table = np.column_stack([potentials, np.ones(len(potentials))])
    sliced = Prepared(certify.FactorGraph.from_tables([((0, 1), table)])).sliced
    *bounds, zero = zip(potentials, sliced.lower[::2], sliced.upper[::2], strict=True)
    assert zero == (0, -np.inf, -np.inf)
    for potential, low, high in bounds:
        assert arb(low) <= arb(potential).log() <= arb(high)


def test_merged_logarithms_are_enclosed_when_they_cancel():
    rng = np.random.default_rng(7)
    large = rng.normal(size=(3, 3)) * 1e12
    tables = [large, rng.normal(size=(3, 3)), -large]
    model = certify.FactorGraph.from_tables([((0, 1), t) for t in tables], log=True)
    sliced = Prepared(model.merged("equal")).sliced
    for k, terms in enumerate(np.reshape(tables, (3, 9)).T):
        assert float(sliced.lower[k]) <= sum(map(Fraction, terms)) <= float(sliced.upper[k])


def at_least(bound, ball):
    # Terms that are exactly 0 have a small ball round them.
    return arb(bound) >= ball - arb(2) ** -2000


@pytest.mark.parametrize("log", [True, False])
@pytest.mark.parametrize("shape", [(2, 2), (3, 4), (2, 3, 2), (2, 2, 2, 2)])
def test_strengths_are_upper_bounds_when_large_unary_terms_cancel(shape, log):
    rng = np.random.default_rng(8)
    states = list(np.ndindex(shape))
    for _ in range(6):
        table = sum(np.ix_(*(40 * rng.normal(size=n) for n in shape))) + 1e-13 * rng.random(shape)
        table = table if log else np.exp(table)
        model = certify.FactorGraph.from_tables([(range(len(shape)), table)] * 2, log=log)
        core = Prepared(model).core
        psi = {x: arb(table[x]) if log else arb(table[x]).log() for x in states}
        ratios = core.cross_ratios[0].reshape(len(shape), len(shape))

        def swapped(x, y, k, psi=psi):
            return psi[(*x[:k], y[k], *x[k + 1 :])]

        for x, y in itertools.product(states, repeat=2):
            singles = sum(swapped(y, x, k) for k in range(len(shape)))
            assert at_least(core.omega[0], psi[x] + (len(shape) - 1) * psi[y] - singles)
            for i, j in itertools.permutations(range(len(shape)), 2):
                if x[j] != y[j]:
                    ratio = psi[x] + psi[y] - swapped(x, y, i) - swapped(y, x, i)
                    assert at_least(ratios[i, j], ratio)
