"""Arithmetic on non-negative numbers and on their logarithms, against exact arithmetic."""

from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from flint import arb

from certify.proof.numerics import non_negative as arithmetic
from tests.support.references.balls import ARITHMETICS, checker_conditions, escapes

# The balls must resolve entries 1e±300 apart.
_conditions = checker_conditions(600)
LARGEST = np.finfo(float).max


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
