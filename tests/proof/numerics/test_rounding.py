"""Outward rounding, against exact and ball arithmetic."""

import operator
from fractions import Fraction

import numba
import numpy as np
import pytest
from flint import arb

from certify.proof.numerics import rounding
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
