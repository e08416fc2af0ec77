"""The interval type, against exact rationals and ball arithmetic."""

import operator
from fractions import Fraction

import numpy as np
import pytest
from flint import arb, ctx

from certify.proof.numerics.interval import Interval

COUNT = 400


def random_intervals(rng, signs, reach=150):
    ends = rng.choice(signs, (2, COUNT)) * 10.0 ** rng.uniform(-reach, reach, (2, COUNT))
    ends[1, ::3] = ends[0, ::3]
    return Interval(*np.sort(ends, axis=0))


def holds(low, exact, high):
    return (low == -np.inf or Fraction(low) <= exact) and (
        high == np.inf or exact <= Fraction(high)
    )


@pytest.mark.parametrize("reach", [1, 300])
@pytest.mark.parametrize("signs", [(1,), (0, 1), (-1, 0, 1)])
@pytest.mark.parametrize("operation", [operator.add, operator.sub, operator.mul, operator.truediv])
@np.errstate(all="ignore")
def test_arithmetic_holds_every_corner(operation, signs, reach):
    rng = np.random.default_rng(0)
    first, second = random_intervals(rng, signs, reach), random_intervals(rng, signs, reach)
    result = operation(first, second)
    told = np.flatnonzero(~np.isnan(result.rows).any(axis=0))
    assert len(told) > COUNT / 10
    for n in told:
        assert operation is not operator.truediv or second.low[n] >= 0
        for a in first[n].rows:
            for b in second[n].rows:
                if b or operation is not operator.truediv:
                    assert holds(result.low[n], operation(Fraction(a), Fraction(b)), result.high[n])


def test_results_are_tight():
    x = Interval(np.array([1.0, -3.0]), np.array([2.0, -1.0]))
    np.testing.assert_allclose(((1 - x) * x / 4).rows, [[-0.5, -3], [0, -0.5]], atol=1e-14)


@pytest.mark.parametrize("name", ["exp", "log", "tanh"])
def test_functions_hold_both_ends(name):
    given = random_intervals(np.random.default_rng(1), (1,) if name == "log" else (-1, 1), 2)
    result = getattr(given, name)()
    with ctx.workprec(600):
        for n in range(COUNT):
            assert arb(result.low[n]) <= getattr(arb(given.low[n]), name)()
            assert arb(result.high[n]) >= getattr(arb(given.high[n]), name)()


def test_sums_hold_under_cancellation():
    rng = np.random.default_rng(2)
    terms, groups = random_intervals(rng, (-1, 1), 8), rng.integers(7, size=COUNT)
    sums = terms.sums(groups, 8)
    for group in range(8):
        for ends in terms[groups == group].rows:
            assert holds(sums.low[group], sum(map(Fraction, ends)), sums.high[group])
