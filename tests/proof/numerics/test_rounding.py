"""Every bound that the checker computes, against exact and ball arithmetic."""

import itertools
import math
import operator
from fractions import Fraction

import numba
import numpy as np
import pytest
from flint import arb
from scipy import sparse

import certify
from certify.proof.boxes.gains import Gains
from certify.proof.certificate import Betas
from certify.proof.numerics import rounding
from certify.proof.reduce.prepared import Prepared
from certify.proof.reduce.strengths import correlation, sigma
from tests.support.references.balls import checker_conditions, magnitudes

_conditions = checker_conditions(2400)


def signed(seed):
    values = magnitudes(seed)
    return np.concatenate([values, -values])


def as_is(function, values):
    return function(values)


def compiled(function, values):
    """Kernels call the C library, whose results may differ from numpy's."""
    scalar = numba.njit(lambda x: function(x))
    return np.array([scalar(x) for x in values])


@pytest.mark.parametrize("operation", [operator.add, operator.sub, operator.mul, operator.truediv])
def test_one_operation_is_enclosed_through_overflow_and_underflow(operation):
    first, second = signed(0), np.random.default_rng(0).permutation(signed(1))
    first, second = np.tile(first, 2), np.concatenate([second, first])
    rounded = operation(first, second)
    lower, upper = rounding.down(rounded).tolist(), rounding.up(rounded).tolist()
    for a, b, low, high in zip(first, second, lower, upper, strict=True):
        assert low <= operation(Fraction(a), Fraction(b)) <= high


@pytest.mark.parametrize(
    ("name", "run"),
    [("exp", as_is), ("log", as_is), ("tanh", as_is), ("exp", compiled), ("log", compiled)],
)
def test_library_functions_are_enclosed(name, run):
    values = magnitudes(2) if name == "log" else np.clip(signed(2), -800, 800)
    lower, upper = (run(getattr(rounding, f"{name}_{way}"), values) for way in ("down", "up"))
    for x, low, high in zip(values, lower, upper, strict=True):
        assert arb(low) <= getattr(arb(x), name)() <= arb(high)
    moderate = np.abs(upper) < 1e300
    assert lower[moderate] == pytest.approx(upper[moderate], rel=1e-13, abs=1e-300)


@pytest.mark.parametrize("name", ["exp", "log", "log1p", "tanh"])
def test_the_padding_leaves_room_to_spare(name):
    values = magnitudes(3)
    values = values[(values > 1e-300) & (values < 700) & (values != 1)]
    for x, computed in zip(values, getattr(np, name)(values), strict=True):
        assert abs(arb(computed) / getattr(arb(x), name)() - 1) < rounding.LIBRARY_ERROR / 3


@pytest.mark.parametrize(
    "name", ["up", "down", "exp_up", "exp_down", "log_up", "log_down", "tanh_up", "tanh_down"]
)
def test_nan_stays_nan(name):
    assert np.isnan(getattr(rounding, name)(np.array([np.nan]))).all()


def test_sums_are_bounded_where_every_addition_loses_its_term():
    values = np.array([1.0] + [2.0**-53] * 10_000)
    groups = np.zeros(len(values), dtype=np.int32)
    assert float(rounding.sums_up(values, groups, 1)[0]) >= sum(map(Fraction, values))
    cancelling = np.append(values[:-1], -1.0)
    assert float(rounding.signed_sums_up(cancelling, groups, 1)[0]) >= sum(
        map(Fraction, cancelling)
    )


def test_sums_by_group_are_bounded():
    rng = np.random.default_rng(4)
    values, groups = rng.normal(size=600) * rng.lognormal(0, 9, 600), rng.integers(50, size=600)
    for function, terms in ((rounding.sums_up, np.abs(values)), (rounding.signed_sums_up, values)):
        for group, bound in enumerate(function(terms, groups, 51).tolist()):
            assert bound >= sum(map(Fraction, terms[groups == group]))


def test_the_spread_at_a_hub_keeps_small_terms_beside_a_large_one():
    v = np.array([1e-20] * 50 + [1.0] + [2.0**-53] * 50)
    gains = Gains(sparse.eye_array(len(v), format="csr") / 3, np.zeros(len(v), dtype=np.int32))
    total = sum(map(Fraction, v))
    for own, bound in zip(v, gains.spread(v).tolist(), strict=True):
        exact = Fraction(1 / 3) * (total - Fraction(own))
        assert exact <= bound <= exact * (1 + 1e-12)


def test_the_interval_of_a_temperature_holds_its_exact_reciprocal():
    for temperature in [1.0, 0.25, *(10 ** np.random.default_rng(5).uniform(-149, 149, 200))]:
        low, high = Betas.at(temperature)
        assert low <= 1 / Fraction(temperature) <= high <= math.nextafter(low, math.inf)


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
