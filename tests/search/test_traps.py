"""Models on which a plausible shortcut would give a false certificate."""

import math

import networkx as nx
import numpy as np
import pytest

import certify
from tests.support import untimed
from tests.support.methods import SIX_METHODS, SOLVERS
from tests.support.models import (
    EQUALITY,
    SPINS,
    clique,
    equality_loop,
    from_logs,
    log_factors,
    reentrant_leaves,
    reentrant_spins,
    ring,
    spin_model,
)
from tests.support.references.bp import limit_of_bp


def assert_several_fixed_points(factors, temperature=1.0):
    """BP settles in two places, from starts that favour the first state and the last."""
    first, second = (
        limit_of_bp(factors, lambda n, k=k: 1e4 * np.eye(n)[k], temperature) for k in (0, -1)
    )
    assert np.abs(first - second).max() > 0.1


def assert_no_method_certifies(model, temperature=1.0):
    for method in SIX_METHODS:
        result = untimed.check(model, method, temperature)
        assert (result.verdict, result.converges, result.certificate) == ("unknown", False, None)
        assert result.reason


def test_a_repeated_edge_is_a_tree_only_when_merging_is_asked_for():
    factors = spin_model([(0, 1), (1, 0), (0, 1)])
    assert_several_fixed_points(factors)
    assert_no_method_certifies(from_logs(factors))
    assert untimed.check(from_logs(factors).merged("equal"), "convexity").verdict == "unique"


def test_nested_scopes_merge_only_in_the_nested_mode():
    factors = [*spin_model([(0, 1), (1, 2), (0, 2)]), ((0, 1, 2), np.zeros((2, 2, 2)))]
    factors[-1][1][0, 0, 0] = factors[-1][1][1, 1, 1] = 4
    assert_several_fixed_points(factors)
    assert_no_method_certifies(from_logs(factors).merged("equal"))
    assert untimed.check(from_logs(factors).merged("nested"), "convexity").verdict == "unique"


def test_a_loop_of_equalities_has_a_continuum_of_fixed_points():
    factors = [(pair, EQUALITY) for pair in ring(3)]
    assert_several_fixed_points(factors)
    assert_no_method_certifies(from_logs(factors))
    for method in SIX_METHODS:
        assert untimed.critical_temperature(from_logs(factors), method).unique_above == math.inf


def test_a_loop_of_equalities_with_a_field_is_beyond_the_monotone_methods():
    model = equality_loop(0.6)
    assert_no_method_certifies(model)


def test_a_loop_is_not_certified_for_its_one_positive_factor_if_that_is_pendant():
    factors = [*((pair, EQUALITY) for pair in ring(3)), *spin_model([(0, 3)])]
    assert_no_method_certifies(from_logs(factors))


def test_one_positive_factor_on_a_loop_of_equalities_makes_bp_converge():
    factors = [((0, 1), EQUALITY), ((1, 2), EQUALITY), *spin_model([(2, 0)]), ((0,), 0.3 * SPINS)]
    result = untimed.check(from_logs(factors))
    assert (result.verdict, result.converges) == ("unique", True)
    first, second = (limit_of_bp(factors, lambda n, k=k: k * SPINS) for k in (9, -9))
    assert first == pytest.approx(second, abs=1e-6)


def test_a_tiny_potential_is_not_taken_for_a_zero():
    # Were exp(−800) zero, variable 0 would be clamped, which leaves a single loop.
    factors = [*spin_model(clique(4), 2000.0), ((0,), np.array([0, -800.0]))]
    assert_several_fixed_points(factors)
    assert_no_method_certifies(from_logs(factors))


def test_a_low_temperature_invents_no_zero():
    tables = [(scope, np.exp(table)) for scope, table in spin_model(clique(4), 2.0)]
    model = certify.FactorGraph.from_tables([*tables, ((0,), [1, 0.4])])
    assert 0.4**1000 == 0
    assert_no_method_certifies(model, temperature=0.001)


def test_underflow_does_not_make_a_model_impossible():
    model = from_logs([((0,), [0, -1e5]), ((0,), [-1e5, 0]), *spin_model(ring(3))])
    assert untimed.check(model, "convexity", temperature=0.01).verdict == "unique"


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("excess", [1e-9, 1e-12, 1e-14])
def test_a_solver_tolerance_does_not_carry_a_proof_past_the_transition(excess, solver):
    # Three paths of two edges: their inner and outer variables need unequal shares.
    pairs = [(end, middle) for end in (0, 1) for middle in (2, 3, 4)]
    critical = math.atanh(math.sqrt(0.5))
    below, above = (from_logs(spin_model(pairs, critical * k)) for k in (1 - 1e-7, 1 + excess))
    assert untimed.check(below, "sharp", solver=solver).verdict == "unique"
    assert untimed.check(above, "sharp", solver=solver).verdict == "unknown"


def test_a_stable_uniform_fixed_point_is_not_uniqueness():
    # The uniform fixed point of this Potts model is stable up to a weight of 4.
    factors = [(pair, math.log(3.9) * np.eye(3)) for pair in clique(4)]
    assert_several_fixed_points(factors)
    assert_no_method_certifies(from_logs(factors))


def test_uniqueness_at_one_temperature_is_not_claimed_above_it():
    model = reentrant_spins()
    assert_several_fixed_points(log_factors(model), temperature=1.5)
    cold = untimed.check(model, temperature=1.0)
    assert cold.verdict == "unique"
    with pytest.raises(certify.InvalidCertificate):
        certify.verify(model, cold.certificate, temperature=1.5)
    assert 2.17 < untimed.critical_temperature(model, tolerance=0.2).unique_above < math.inf


def test_a_pendant_variable_is_not_summed_out_before_the_temperature_is_applied():
    factors = log_factors(reentrant_leaves())
    assert_several_fixed_points(factors, temperature=2.0)
    assert_no_method_certifies(from_logs(factors), temperature=2.0)
    for method in SIX_METHODS:
        assert untimed.critical_temperature(from_logs(factors), method).unique_above > 2
    # At T = 1 the leaves cancel, but that proof must not reach T = 2.
    cancelled = untimed.check(from_logs(factors), temperature=1.0)
    assert cancelled.verdict == "unique"
    with pytest.raises(certify.InvalidCertificate):
        certify.verify(from_logs(factors), cancelled.certificate, temperature=2.0)


def test_a_correlation_that_rounds_to_one_certifies_nothing():
    assert np.tanh(20.0) == 1
    assert_no_method_certifies(from_logs(spin_model(clique(4), 20.0)))


def test_one_strong_component_among_weak_ones_prevents_a_verdict():
    weak = [pair for k in range(1, 6) for pair in clique(4, first=4 * k)]
    factors = spin_model(weak[:12], 0.01) + spin_model(clique(4)) + spin_model(weak[12:], 0.01)
    assert_no_method_certifies(from_logs(factors))


def test_evidence_can_switch_a_coupling_on_in_one_user_of_a_shared_table():
    gated = np.multiply.outer([0.0, 1.0], np.outer(SPINS, SPINS))
    model = from_logs([((gate, 0, 1), gated) for gate in (2, 3, 4)])
    assert untimed.check(model.observe({2: 0, 3: 1, 4: 1}), "convexity").verdict == "unique"
    assert_no_method_certifies(model.observe({2: 1, 3: 1, 4: 1}))


def test_a_forest_with_zeros_is_unique_for_every_method():
    tree = nx.random_labeled_tree(12, seed=0)
    model = from_logs([(pair, EQUALITY) for pair in tree.edges])
    for method in certify.METHODS:
        result = untimed.check(model, method)
        assert (result.verdict, result.converges) == ("unique", True)
