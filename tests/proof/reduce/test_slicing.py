"""Merging, evidence and arc consistency, against doing them by hand."""

import numpy as np
import pytest

import certify
from certify.proof.reduce.prepared import Prepared
from tests.support.models import EQUALITY, clique, from_logs, random_factors, ring
from tests.support.references import conditions


def assert_sliced_to(model, expected):
    """The sliced model's tables with a variable left in them enclose the expected ones."""
    sliced = Prepared(model).sliced
    wiring = sliced.wiring
    left = [f for f in range(wiring.factor_count) if not sliced.constant[wiring.table_of[f]]]
    for factor, (scope, table) in zip(left, expected, strict=True):
        assert tuple(model.variables[v] for v in sliced.variables[wiring.scope(factor)]) == scope
        for bound in (sliced.lower, sliced.upper):
            assert bound[wiring.table_slice(factor)] == pytest.approx(table.ravel(), abs=1e-12)


def merged_by_hand(factors, nested):
    scopes = [set(scope) for scope, _ in factors]
    outermost = [f for f, s in enumerate(scopes) if not (nested and any(s < t for t in scopes))]
    tables = {}
    for f, (scope, table) in enumerate(factors):
        fits = [
            g for g in outermost if (scopes[f] <= scopes[g] if nested else scopes[f] == scopes[g])
        ]
        host = fits[0] if len(scope) > 1 else f
        into, shape = factors[host][0], factors[host][1].shape
        spread = [table[tuple(x[into.index(v)] for v in scope)] for x in np.ndindex(shape)]
        tables[host] = tables.get(host, 0) + np.reshape(spread, shape)
    return [(factors[host][0], tables[host]) for host in sorted(tables)]


def test_slicing_matches_arc_consistency_by_hand():
    outcomes = set()
    for seed in range(80):
        rng = np.random.default_rng(seed)
        factors = random_factors(rng, count=6, arities=(1, 2, 3), states=(1, 2, 3, 3), zeros=0.25)
        model = from_logs(factors)
        variable, size = model.variables[0], model.cardinalities[0]
        if seed % 2:
            model = model.observe({variable: size - 1})
            factors.append(((variable,), np.where(np.arange(size) == size - 1, 0, -np.inf)))
        possible = conditions.supported(factors) is not None
        outcomes.add(possible)
        if possible:
            assert_sliced_to(model, conditions.simplified(factors))
        else:
            with pytest.raises(certify.ModelError, match="probability zero: factor"):
                _ = Prepared(model).sliced
    assert outcomes == {True, False}


def test_a_clamp_spreads_along_a_chain_against_the_order_of_its_factors():
    model = from_logs([*(((k, k + 1), EQUALITY) for k in range(50)), ((50,), [-np.inf, 0])])
    assert Prepared(model).restriction.alive.tolist() == [False, True] * 51


def test_users_of_a_shared_table_are_sliced_apart():
    table = np.random.default_rng(0).normal(size=(3, 3))
    model = from_logs([(pair, table) for pair in [(0, 1), (1, 2), (2, 3), (3, 4)]])
    expected = [((0,), table[:, 2]), ((2,), table[2]), ((2, 3), table), ((3, 4), table)]
    assert_sliced_to(model.observe({1: 2}), expected)


def test_a_constant_factor_of_zero_is_refused():
    with pytest.raises(certify.ModelError, match="probability zero: factor 1"):
        certify.check(certify.FactorGraph.from_tables([((0,), [1, 1]), ((), 0.0)]))


@pytest.mark.parametrize("log", [True, False])
@pytest.mark.parametrize("merge", ["equal", "nested"])
def test_merging_matches_a_merge_by_hand(merge, log):
    for seed in range(15):
        rng = np.random.default_rng(seed)
        factors = random_factors(rng, 4, 9, arities=(1, 2, 2, 3, 3), states=(3, 4), zeros=0.02)
        supplied = [(scope, table if log else np.exp(table)) for scope, table in factors]
        model = certify.FactorGraph.from_tables(supplied, log=log).merged(merge)
        assert_sliced_to(model, conditions.simplified(merged_by_hand(factors, merge == "nested")))


@pytest.mark.parametrize("merge", ["none", "equal", "nested"])
def test_a_constant_table_closes_no_loop_in_any_merge_mode(merge):
    factors = [(pair, [[2, 1], [1, 2]]) for pair in [*ring(3), (0, 3)]]
    model = certify.FactorGraph.from_tables([*factors, ((1, 3), np.full((2, 2), 0.5))])
    assert certify.check(model.merged(merge), "convexity").verdict == "unique"


def test_a_table_one_bit_from_constant_is_kept():
    # The two potentials have the same logarithm in floating point.
    table = [[1e300, 1e300], [1e300, np.nextafter(1e300, np.inf)]]
    model = certify.FactorGraph.from_tables([(pair, table) for pair in clique(4)])
    for merge in ("none", "equal"):
        assert certify.check(model.merged(merge), "convexity").verdict == "unknown"
