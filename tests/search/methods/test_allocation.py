"""The programs over the allocation matrix: their answers, explanations and failures."""

import itertools

import numpy as np
import pytest

import certify
from tests.support import untimed
from tests.support.methods import SOLVERS
from tests.support.models import clique, from_logs, loopy_factors, random_factors, ring, spin_model
from tests.support.references import conditions


def rows_and_surplus(factors, allocation):
    """Each factor's row of A on its scope, and each variable's slack in the compensation."""
    matrix = allocation.toarray()
    member = np.zeros(matrix.shape, dtype=bool)
    member[tuple(np.array(conditions.edges(factors)).T)] = True
    assert (matrix >= 0).all()
    assert not matrix[~member].any()
    rows = [matrix[f, list(scope)] for f, (scope, _) in enumerate(factors)]
    return rows, matrix.sum(axis=0) - (member.sum(axis=0) - 1)


def numbered(factors, variables):
    """The model in which variable v has column v, even if some are in no factor."""
    sizes = {v: n for scope, t in factors for v, n in zip(scope, t.shape, strict=True)}
    states = {v: sizes.get(v, 2) for v in range(variables)}
    return certify.FactorGraph.from_tables(factors, log=True, states=states)


@pytest.mark.parametrize("solver", SOLVERS)
def test_convexity_agrees_with_the_cycle_count_and_with_theorem_4_5(solver):
    seen = set()
    for seed in range(60):
        rng = np.random.default_rng(seed)
        factors = random_factors(rng, variables=7, count=4 + seed % 4, arities=(1, 2, 2, 3))
        result = untimed.check(numbered(factors, 7), "convexity", solver=solver)
        cycles = conditions.most_cycles(factors)
        nodes = {v for _, v in conditions.edges(factors)}
        subsets = [b for k in range(len(nodes)) for b in itertools.combinations(nodes, k + 1)]
        violated = any(conditions.excess_demand(factors, b) > 0 for b in subsets)
        assert (result.verdict == "unique") == (cycles <= 1) == (not violated)
        if violated:
            assert conditions.excess_demand(factors, result.culprits) > 0
            assert "Theorem 4.5" in result.reason
        else:
            rows, surplus = rows_and_surplus(factors, result.allocation)
            assert max(map(sum, rows)) <= 1
            assert surplus.min() >= 0
        seen.add(min(cycles, 2))
    assert seen == {0, 1, 2}


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("length", [2, 3, 1000])
def test_convexity_is_exact_on_a_single_loop(length, solver):
    factors = spin_model(ring(length), 500.0)
    result = untimed.check(from_logs(factors), "convexity", solver=solver)
    assert (result.verdict, result.converges) == ("unique", True)
    assert (result.allocation.sum(axis=0) == 1).all()
    assert (result.allocation.sum(axis=1) == 1).all()


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("seed", range(3))
def test_the_heskes_allocation_meets_theorem_8_1_on_the_whole_graph(seed, solver):
    factors = loopy_factors(seed, variables=7, count=8, arities=(1, 2, 3))
    temperature = 1.001 * conditions.heskes_threshold(factors)
    # A strong pendant path, a strong single loop apart, and a constant factor across it.
    factors += spin_model([(7, 8), (8, 9), *ring(4, first=9)], 100.0)
    factors.append(((9, 11), np.ones((2, 2))))
    result = untimed.check(numbered(factors, 13), "heskes", temperature, solver=solver)
    rows, surplus = rows_and_surplus(factors, result.allocation)
    for row, (_, table) in zip(rows, factors, strict=True):
        sigma = -np.expm1(-conditions.omega(table) / temperature)
        assert (1 - sigma) * row.max() + sigma * row.sum() <= 1
    assert surplus.min() >= 0


@pytest.mark.parametrize("solver", SOLVERS)
def test_the_sharp_allocation_keeps_each_block_positive_semidefinite(solver):
    factors = loopy_factors(5, variables=7, count=9)
    bracket = untimed.critical_temperature(numbered(factors, 7), "sharp", solver=solver)
    rows, surplus = rows_and_surplus(factors, bracket.allocation)
    for (first, second), (_, table) in zip(rows, factors, strict=True):
        t = np.tanh(conditions.omega(table) / bracket.unique_above / 4)
        assert max(first, second) <= 1
        assert (1 - first) * (1 - second) >= t * t * first * second
    assert surplus.min() >= 0


def test_an_observed_variable_gets_no_allocation():
    model = from_logs(spin_model(clique(4))).observe({1: 0})
    allocation = untimed.check(model, "convexity").allocation
    assert allocation.shape == (6, 4)
    assert allocation.sum(axis=0).tolist() == [2, 0, 2, 2]


@pytest.mark.parametrize("solver", SOLVERS)
def test_heskes_names_the_variables_that_are_short_of_resources(solver):
    strong = spin_model(itertools.combinations("abcd", 2))
    weak = spin_model([("d", 0), *clique(4)], 0.001)
    result = untimed.check(from_logs(weak + strong), "heskes", solver=solver)
    assert (result.verdict, result.certificate, result.allocation) == ("unknown", None, None)
    assert set(result.culprits) == set("abcd")
