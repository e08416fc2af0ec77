"""ω and σ of equation (21)."""

import numpy as np
import pytest

import certify
from tests.support.models import EQUALITY, from_logs, random_factors, spin_model
from tests.support.references import conditions


@pytest.mark.parametrize("log", [True, False])
@pytest.mark.parametrize("seed", range(4))
def test_strengths_match_enumeration(seed, log):
    rng = np.random.default_rng(seed)
    factors = random_factors(rng, count=10, arities=(0, 1, 2, 3, 4))
    model = certify.FactorGraph.from_tables(
        [(scope, table if log else np.exp(table)) for scope, table in factors], log=log
    )
    expected = np.array([conditions.omega(table) for _, table in factors]) / 2.5
    omega, sigma = certify.strengths(model, temperature=2.5)
    assert omega == pytest.approx(expected, rel=1e-10)
    assert sigma == pytest.approx(1 - np.exp(-expected), rel=1e-10)


def test_a_spin_coupling_has_four_times_its_size_as_strength():
    omega = certify.strengths(from_logs(spin_model([(0, 1)] * 3, [0.3, -2, 1e-30]))).omega
    assert omega == pytest.approx([1.2, 8, 4e-30], rel=1e-12, abs=0)


def test_a_product_of_unary_terms_has_no_strength():
    first, second, third = np.ix_([0, 1.5], [2, -1, 0.25], [3, 0.5])
    omega = certify.strengths(from_logs([((0, 1, 2), first + second + third)])).omega
    assert 0 <= omega[0] < 1e-12


def test_a_zero_makes_the_strength_infinite():
    omega, sigma = certify.strengths(from_logs([((0, 1), EQUALITY)]))
    assert (omega[0], sigma[0]) == (np.inf, 1)


def test_strengths_are_those_of_the_tables_after_evidence():
    table = np.random.default_rng(0).normal(size=(2, 3, 2))
    table[0, 0, 0] = -np.inf
    model = from_logs([((0, 1, 2), table), ((0, 1), table[..., 1])]).observe({1: 2})
    assert certify.strengths(model).omega == pytest.approx([conditions.omega(table[:, 2]), 0])


def test_a_table_too_large_to_enumerate_gets_an_upper_bound():
    # Repeating states changes no strength, so the small table gives the true value.
    small = np.random.default_rng(1).normal(size=(2, 3, 2))
    large = small.repeat(13, axis=0).repeat(9, axis=1).repeat(13, axis=2)
    bound = certify.strengths(from_logs([((0, 1, 2), large)])).omega[0]
    assert conditions.omega(small) <= bound <= 4 * np.ptp(small)
