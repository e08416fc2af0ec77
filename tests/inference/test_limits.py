"""Limits with zeros, in floating point."""

import numpy as np
import pytest

import certify
from certify.inference.limits import lasting_zeros, to_limit
from certify.inference.outcome import Status
from tests.support.models import (
    EQUAL,
    EQUALITY,
    equality_loop,
    from_logs,
    from_tables,
    implication_loop,
    logic_sample,
    on_edges,
    problem_of,
    ring,
)
from tests.support.references.bp import Reference


@pytest.mark.parametrize("options", [{}, {"schedule": "sequential"}, {"step": 0.5}, {"seed": 1}])
def test_plain_bp_converges_to_a_limit_and_names_the_states_that_died(options):
    states = dict.fromkeys("abc", ("off", "on"))
    factors = [(pair, EQUAL) for pair in ("ab", "bc", "ca")] + [("a", [1, 2])]
    beliefs = certify.infer(
        from_tables([(tuple(s), t) for s, t in factors], states=states), **options
    )
    assert (beliefs.algorithm, len(beliefs.attempts), beliefs.converged) == ("bp", 1, True)
    assert beliefs.dead_states == dict.fromkeys("abc", ("off",))
    assert beliefs.probabilities.tolist() == [0, 1] * 3
    assert beliefs.log_z == pytest.approx(np.log(2))


def test_a_perfect_decode_has_converged():
    rng, even = np.random.default_rng(0), np.indices((2,) * 6).sum(axis=0) % 2 == 0
    checks = [bits.tolist() for _ in range(3) for bits in rng.permutation(240).reshape(-1, 6)]
    channel = [((bit,), [1, 19] if bit % 40 == 0 else [19, 1]) for bit in range(240)]
    beliefs = certify.infer(from_tables([(bits, 1.0 * even) for bits in checks] + channel))
    assert beliefs.attempts == (("parallel bp", Status.CONVERGED),)
    assert beliefs.dead_states == dict.fromkeys(range(240), (1,))
    assert beliefs.log_z == pytest.approx(234 * np.log(19))


def test_states_that_the_tables_or_the_evidence_rule_out_did_not_die():
    model = from_tables(on_edges(np.ones((3, 3)) - np.eye(3), EQUAL)).observe({0: 1})
    assert certify.infer(model).dead_states == {}
    assert certify.infer(equality_loop(1), "exact").dead_states == {}


def test_zeros_that_repel_are_no_limit():
    problem = problem_of(implication_loop(1.2))
    frozen = np.tile([0, -50.0], 6)
    assert lasting_zeros(problem, frozen < 0).sum() == 3
    assert not to_limit(problem, frozen).converged
    assert to_limit(problem_of(implication_loop(0.8)), frozen).converged


@pytest.mark.parametrize("field", [0, 1e-10, 1e-7, 1e-4])
@pytest.mark.parametrize("beside", [0, -1e5])
def test_zeros_that_are_neutral_or_hardly_repel_are_no_limit(field, beside):
    loop = [(pair, EQUALITY) for pair in ring(3)]
    model = from_logs([*loop, ((0,), [0, field]), ((3, 4), [[0, 0], [1, beside]])])
    start = {variable: [1, 1e-200] for variable in range(3)}
    beliefs = certify.infer(model, "bp", start=start, tolerance=1e-6)
    assert (beliefs.converged, beliefs.dead_states) == (False, {})


def test_messages_that_rule_each_other_out_are_no_limit():
    beliefs = certify.infer(implication_loop(1), "bp", max_sweeps=5000)
    assert (beliefs.converged, beliefs.dead_states) == (False, {})


def test_a_continuum_beside_a_limit_is_still_stalled():
    loops = [(pair, EQUAL) for pair in (*ring(3), *ring(3, first=3))]
    model = from_tables([*loops, ((0,), [1, 2])])
    assert (
        certify.infer(model, "bp", start={3: [1, 2], 4: [1, 2], 5: [1, 2]}, step=0.5).status
        is Status.STALLED
    )


def test_max_sweeps_holds():
    beliefs = certify.infer(equality_loop(0.6), "bp", max_sweeps=200)
    assert (beliefs.converged, beliefs.sweeps) == (False, 200)


def test_the_limit_is_the_one_that_textbook_bp_reaches():
    with_zeros = 0
    for seed in range(200):
        sample = logic_sample(seed)
        beliefs = certify.infer(sample.model, "bp")
        if beliefs.dead_states and len(np.concatenate(sample.live_states())) == sum(sample.sizes):
            reference = Reference(sample)
            # Unary factors are fields from the start in the package, so they send at once.
            start = reference.sweep(np.zeros((1, reference.size)))
            for (factor, _), places in reference.places.items():
                start[0, places] *= len(sample.factors[factor][0]) == 1
            [reached] = reference.run(start, beliefs.sweeps + 200)
            np.testing.assert_allclose(beliefs.probabilities, reference.beliefs(reached), atol=1e-6)
            with_zeros += 1
    assert with_zeros >= 40
