"""Damaged and forged proofs of the kinds that hold at every higher temperature too."""

import itertools
import math
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import certify
from certify import Verdict
from certify.proof.certificate import Betas
from certify.proof.fingerprint import fingerprint
from tests.support import untimed
from tests.support.forging import (
    MALFORMED,
    assert_rejected,
    by_hand,
    part,
    stretched,
    with_claim,
    with_parts,
)
from tests.support.methods import SIX_METHODS, WITH_THRESHOLD
from tests.support.models import EQUALITY, clique, from_logs, loopy_factors, ring, spin_model
from tests.support.references import conditions

WITNESSES = {"convexity": "allocation", "heskes": "allocation", "sharp": "allocation"}
WITNESSES |= {"spectral": "weights"}
CRITICAL = math.atanh(1 / 2)  # the coupling at which a 4-clique gets more fixed points


def two_components(kind, second=0.05):
    shape = ring if kind == "convexity" else clique
    return from_logs(spin_model(shape(4), 0.05) + spin_model(shape(4, first=4), second))


@cache
def genuine(kind):
    model = two_components(kind)
    certificate = untimed.check(model, kind).certificate
    assert [p.kind for p in certificate.parts] == [kind]
    assert certify.verify(model, certificate) == "unique"
    return model, certificate


def uniform(kind, edges, value, **options):
    return part(
        kind, **options, **({WITNESSES[kind]: [value] * edges} if kind in WITNESSES else {})
    )


DAMAGE = MALFORMED | {
    "first component only": lambda w: w[: len(w) // 2],
    "one number": lambda w: w[:1],
    "all NaN": lambda w: w * np.nan,
    "all infinite": lambda w: w + np.inf,
    "zeros": np.zeros_like,
    "negated": lambda w: -w,
    "one vast": lambda w: np.append(w[:-1], 1.7e308),
    "masked NaN": lambda w: np.ma.masked_invalid(w * np.nan),
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("kind", WITNESSES)
def test_a_damaged_witness(kind, damage):
    model, certificate = genuine(kind)
    name = WITNESSES[kind]
    witness = {name: DAMAGE[damage](certificate.parts[0].witness[name])}
    assert_rejected(model, with_parts(certificate, witness=witness))


@pytest.mark.parametrize("kind", WITNESSES)
def test_a_missing_witness(kind):
    model, certificate = genuine(kind)
    assert_rejected(model, with_parts(certificate, witness={}), "lacks")


@pytest.mark.parametrize("kind", SIX_METHODS)
def test_a_missing_component(kind):
    model, certificate = genuine(kind)
    (whole,) = certificate.parts
    halves = {name: values[: len(values) // 2] for name, values in whole.witness.items()}
    first = replace(whole, components=whole.components[:1], witness=halves)
    for parts in ((), (first,), (first, first)):
        assert_rejected(model, replace(certificate, parts=parts), "do not prove the verdict")


@pytest.mark.parametrize("components", [[], [0, 0], [1, 0], [0, 2], [-1, 0], [0, 1, 2]])
@pytest.mark.parametrize("kind", SIX_METHODS)
def test_a_wrong_list_of_components(kind, components):
    model, certificate = genuine(kind)
    listed = np.array(components, dtype=np.int32)
    assert_rejected(model, with_parts(certificate, components=listed), "must list components")


@pytest.mark.parametrize("high", [20.0, 1e308, math.inf])
@pytest.mark.parametrize("kind", WITH_THRESHOLD)
def test_a_widened_claim(kind, high):
    model, certificate = genuine(kind)
    widened = with_claim(certificate, betas=Betas(0.0, high))
    assert_rejected(model, widened, "do not prove the verdict")
    assert_rejected(model, with_parts(widened, betas=Betas(0.0, high)), "fails on component")


@pytest.mark.parametrize("kind", WITH_THRESHOLD)
def test_a_temperature_just_outside_the_claim(kind):
    assert_rejected(*genuine(kind), "leaves out", temperature=math.nextafter(1, 0))


@pytest.mark.parametrize("kind", WITH_THRESHOLD)
def test_a_weak_models_witness_under_a_strong_models_fingerprint(kind):
    _, certificate = genuine(kind)
    strong = two_components(kind, second=CRITICAL * (1 + 1e-9))
    assert_rejected(strong, certificate, "another model")
    forged = with_claim(certificate, fingerprint=fingerprint(strong))
    assert_rejected(strong, forged, "fails on component 1")


@pytest.mark.parametrize("kind", SIX_METHODS)
def test_a_positive_models_witness_for_hard_constraints(kind):
    _, certificate = genuine(kind)
    shape = ring if kind == "convexity" else clique
    hard = from_logs(spin_model(shape(4), 0.05) + [(pair, EQUALITY) for pair in shape(4, first=4)])
    forged = with_claim(certificate, fingerprint=fingerprint(hard))
    assert_rejected(hard, forged, "fails on component 1")


@pytest.mark.parametrize("verdict", [Verdict.MULTIPLE, Verdict.UNKNOWN])
@pytest.mark.parametrize("kind", SIX_METHODS)
def test_another_verdict(kind, verdict):
    model, certificate = genuine(kind)
    assert_rejected(model, with_claim(certificate, verdict=verdict, converges=False), "verdict")


def test_an_unknown_kind():
    model, certificate = genuine("spectral")
    assert_rejected(model, with_parts(certificate, kind="obvious"), "no kind")


def test_a_false_part_beside_a_complete_proof():
    model, certificate = genuine("spectral")
    parts = (*certificate.parts, part("heskes-simple", betas=(0.0, 50.0)))
    assert_rejected(model, replace(certificate, parts=parts), "fails on component")


def test_convergence_claimed_from_a_proof_of_uniqueness_alone():
    model = two_components("signed")
    certificate = untimed.check(model, "signed").certificate
    assert certify.verify(model, certificate) == "unique"
    assert_rejected(model, with_claim(certificate, converges=True), "converges")


@pytest.mark.parametrize(
    "betas", [(math.nan, 1.0), (0.0, math.nan), (-1.0, 1.0), (2.0, 0.5), (math.inf, math.inf)]
)
def test_a_meaningless_interval(betas):
    model, certificate = genuine("spectral")
    assert_rejected(model, with_claim(certificate, betas=Betas(*betas)))
    assert_rejected(model, with_parts(certificate, betas=Betas(*betas)), "no interval")


def test_intervals_must_leave_no_gap_in_any_component():
    model, _ = genuine("heskes-simple")
    low, both = part("heskes-simple", [0, 1], (0.0, 0.5)), (0, 1)
    upper = [part("heskes-simple", [c], (0.5, 1.0)) for c in both]
    assert certify.verify(model, by_hand(model, *upper, low)) == "unique"
    late = part("heskes-simple", [1], (math.nextafter(0.5, 1), 1.0))
    for parts in ((low, upper[0], late), (low, upper[0]), upper):
        assert_rejected(model, by_hand(model, *parts), "do not prove the verdict")


def test_a_claim_in_low_precision_does_not_reach_a_nearby_temperature():
    high = np.float16(0.5)
    model = from_logs(spin_model(clique(4), 2 * CRITICAL * (1 - 1e-5)))
    certificate = by_hand(model, uniform("spectral", 12, 1, betas=(0.0, 0.5)), betas=(0.0, 0.5))
    assert certify.verify(model, certificate, temperature=2.0) == "unique"
    # Here the model has several fixed points, but 1/T rounds to 0.5 in half precision.
    assert_rejected(model, with_claim(certificate, betas=Betas(0.0, high)), temperature=1.9995)


@pytest.mark.parametrize(
    "malformed",
    [
        pytest.param(lambda c: "proof.cert", id="a path"),
        pytest.param(lambda c: None, id="None"),
        pytest.param(lambda c: with_claim(c, betas=Betas(0.0, None)), id="None in the claim"),
        pytest.param(lambda c: with_parts(c, betas=(0.0, "1")), id="text in a part"),
        pytest.param(lambda c: with_parts(c, witness=None), id="no witness"),
    ],
)
def test_an_object_of_the_wrong_type(malformed):
    model, certificate = genuine("spectral")
    assert_rejected(model, malformed(certificate))


def test_a_proof_that_needs_evidence_or_merging_holds_only_with_them():
    model = from_logs(spin_model([(0, 1)] * 3))
    for easy, cause in (
        (model.observe({0: 1}), "other evidence"),
        (model.merged("equal"), "merge"),
    ):
        certificate = untimed.check(easy, "spectral").certificate
        assert certify.verify(easy, certificate) == "unique"
        assert_rejected(model, certificate, cause)
        assert_rejected(model, with_claim(certificate, evidence=(), merge="none"), "do not prove")


def test_no_allocation_of_zeros_and_ones_passes_on_two_cycles():
    model = from_logs(spin_model([(0, 1)] * 3))
    for allocation in itertools.product((0, 1), repeat=6):
        assert_rejected(model, by_hand(model, part("convexity", allocation=allocation)), "fails")


def test_a_convexity_allocation_whose_sums_round():
    # Beside 2**60 the constant in 1 − A is lost, so every row and column seems to add up to 0.
    model = from_logs(spin_model([(0, 1)] * 3))
    allocation = 2.0**60 * np.array([1, -1, 1, -1, -2, 2])
    assert_rejected(model, by_hand(model, part("convexity", allocation=allocation)), "fails")


@pytest.mark.parametrize(
    ("kind", "limit"), [("heskes", math.log(4 / 3)), ("sharp", 4 * math.atanh(1 / 4))]
)
def test_the_rows_of_a_larger_factor_are_checked_to_their_limit(kind, limit):
    # Each variable needs A = 2/3 from its three factors, so σ or t must stay below 1/4.
    table = np.zeros((2, 2, 2))
    table[1, 1] = 1
    assert conditions.omega(table) == 1
    below, above = (from_logs([((0, 1, 2), limit * k * table)] * 3) for k in (1 - 1e-9, 1 + 1e-9))
    witness = uniform(kind, 9, 2 / 3 + 1e-14)
    assert certify.verify(below, by_hand(below, witness)) == "unique"
    assert_rejected(above, by_hand(above, witness), "fails")


def test_a_positive_factor_off_the_loop_does_not_soften_it():
    model = from_logs([*((pair, EQUALITY) for pair in ring(3)), *spin_model([(0, 3), *ring(2, 4)])])
    both = part("convexity", [0, 1], allocation=[1, 0] * 5)
    assert_rejected(model, by_hand(model, both), "fails on component 0")


@pytest.mark.parametrize("value", [2 / 3, 1.0, 1 + 1e-9, 2.0, 1e200, 5e-324, -1.0])
@pytest.mark.parametrize("coupling", [CRITICAL * (1 + 1e-14), 20.0, 1e100])
@pytest.mark.parametrize("kind", WITNESSES)
def test_no_uniform_witness_passes_beyond_the_transition(kind, coupling, value):
    model = from_logs(spin_model(clique(4), coupling))
    assert_rejected(model, by_hand(model, uniform(kind, 12, value)), "fails")


@pytest.mark.parametrize(("kind", "value"), [("sharp", 2 / 3 + 1e-14), ("spectral", 1.0)])
def test_a_uniform_witness_passes_just_before_the_transition(kind, value):
    model = from_logs(spin_model(clique(4), CRITICAL * (1 - 1e-12)))
    assert certify.verify(model, by_hand(model, uniform(kind, 12, value))) == "unique"


@pytest.mark.parametrize("kind", ["tatikonda-jordan", "heskes-simple"])
def test_a_pairwise_condition_offered_for_larger_factors(kind):
    model = from_logs([(scope, 1e-6 * table) for scope, table in loopy_factors(0, arities=(3,))])
    assert_rejected(model, by_hand(model, part(kind)), "fails")


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["heskes", "spectral"])
def test_the_best_witness_fails_just_past_the_true_threshold(kind, seed):
    factors = loopy_factors(seed, variables=7, count=6, arities=(2, 3))
    model = from_logs(factors)
    certificate = untimed.critical_temperature(model, kind).unique_certificate
    beyond = Betas(0.0, (1 + 1e-7) / getattr(conditions, f"{kind}_threshold")(factors))
    forged = stretched(certificate, beyond)
    assert_rejected(model, forged, "fails", temperature=1e6)


def test_verifying_leaves_the_witness_as_it_was():
    model = from_logs(spin_model(clique(4), 0.1))
    certificate = by_hand(model, uniform("heskes", 12, 0.7))
    assert certify.verify(model, certificate) == "unique"
    allocation = certificate.parts[0].witness["allocation"]
    assert allocation.tolist() == [0.7] * 12
    # A later change is possible, and is noticed.
    allocation[3] = 0.99
    assert_rejected(model, certificate, "fails")
