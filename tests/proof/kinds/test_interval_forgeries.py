"""Damaged and forged proofs of the kinds that hold on one interval of temperatures.

Each starts from a certificate that the checker accepts.
"""

from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import pytest
from scipy.optimize import brentq

import certify
from certify.paper.boltzmann import machine
from certify.proof.certificate import Betas, Certificate, Part, Verdict
from certify.proof.fingerprint import fingerprint
from certify.proof.kinds.exhaustive import LEAF
from certify.proof.kinds.existence import Argument
from tests.support import untimed
from tests.support.forging import (
    MALFORMED,
    assert_rejected,
    by_hand,
    stretched,
    with_claim,
    with_last_part,
    with_witness,
)
from tests.support.models import (
    EQUAL,
    K4,
    coupling,
    from_tables,
    hard_core_factors,
    on_edges,
    potts,
    reentrant_spins,
)

KINDS = ("enclosure", "signed", "exhaustive", "multiple", "fixed-point")
EACH_KIND = pytest.mark.parametrize("kind", KINDS)
UNIQUE_KINDS = pytest.mark.parametrize("kind", KINDS[:3])
EACH_ARGUMENT = pytest.mark.parametrize("argument", Argument, ids=lambda argument: argument.name)


def twins(first, second):
    """Two complete graphs on four spins. Each is multiple above J = 0.5493."""
    return from_tables(on_edges(K4, coupling(first)) + on_edges(K4, coupling(second), first=4))


@cache
def honest(kind):
    """A model of two components, and a certificate whose last part is of this kind."""
    if kind in ("multiple", "fixed-point"):
        model = from_tables(on_edges(K4, coupling(1.0)) + hard_core_factors(3.0, first=4))
        certificate = untimed.check(model, "multiple").certificate
        parts = sorted(certificate.parts, key=lambda part: part.kind == kind)
        certificate = replace(certificate, parts=tuple(parts))
    else:
        model = twins(0.35, 0.38)
        certificate = untimed.check(model, kind).certificate
    assert certificate.parts[-1].kind == kind
    assert certify.verify(model, certificate) == certificate.claim.verdict
    return model, certificate


@EACH_KIND
def test_an_honest_certificate_survives_its_file(kind, tmp_path):
    model, certificate = honest(kind)
    certificate.save(tmp_path / "proof")
    assert certify.verify(model, Certificate.load(tmp_path / "proof")) == certificate.claim.verdict


@EACH_KIND
@pytest.mark.parametrize("damage", MALFORMED)
def test_damage_to_any_array(kind, damage):
    model, certificate = honest(kind)
    arrays = {name: array for name, array in certificate.parts[-1].witness.items() if len(array)}
    assert arrays
    for name, array in arrays.items():
        assert_rejected(model, with_witness(certificate, {name: MALFORMED[damage](array)}))


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        *product(["enclosure"], ["weights"], [0.0, -1.0, 5e-324, 1.7e308]),
        *product(["enclosure"], ["sweeps"], [-1, 2**31 - 1]),
        *product(["enclosure", "exhaustive"], ["reference"], [-1, 2]),
        *product(["signed"], ["shares"], [0.0, -0.3, 0.34, 1.7e308]),
        *product(["exhaustive"], ["lower", "upper"], [-1.7e308, 1.7e308]),
        *product(["multiple", "fixed-point"], ["first.argument", "first.reference"], [-1, 99]),
        *product(["multiple", "fixed-point"], ["first.lower"], [1.7e308]),
        *product(["multiple", "fixed-point"], ["first.upper"], [-1.7e308]),
    ],
)
def test_values_out_of_range(kind, name, value):
    model, certificate = honest(kind)
    array = np.full_like(certificate.parts[-1].witness[name], value)
    assert_rejected(model, with_witness(certificate, {name: array}))


@EACH_KIND
def test_a_missing_component(kind):
    model, certificate = honest(kind)
    assert_rejected(model, replace(certificate, parts=certificate.parts[:-1]))
    listed = certificate.parts[-1].components
    for components in (listed[:-1], listed + 2, listed.repeat(2)):
        assert_rejected(model, with_last_part(certificate, components=components))


@UNIQUE_KINDS
def test_a_proof_about_one_component_does_not_cover_a_second(kind):
    certificate = untimed.check(from_tables(on_edges(K4, coupling(0.35))), kind).certificate
    model = twins(0.35, 1.0)
    forged = with_claim(certificate, fingerprint=fingerprint(model))
    assert_rejected(model, forged, match="do not prove the verdict")


@EACH_KIND
def test_a_claim_wider_than_its_parts(kind):
    model, certificate = honest(kind)
    for betas in (Betas(1.0, np.nextafter(1, 2)), Betas(np.nextafter(1, 0), 1.0)):
        assert_rejected(model, with_claim(certificate, betas=betas))
    assert_rejected(model, certificate, temperature=1.001)


@EACH_KIND
@pytest.mark.parametrize("betas", [Betas(0.5, 1.5), Betas(0.0, 1e300), Betas(0.0, np.inf)], ids=str)
def test_parts_widened_across_a_transition(kind, betas):
    model, certificate = honest(kind)
    assert_rejected(model, stretched(certificate, betas))


@pytest.mark.parametrize("kind", ["enclosure", "exhaustive"])
def test_uniqueness_at_both_ends_does_not_bridge_a_multiple_phase(kind):
    model = reentrant_spins()
    hot, cold = (untimed.check(model, kind, temperature).certificate for temperature in (4, 0.5))
    across = Betas(0.25, 2.0)
    assert_rejected(model, with_claim(replace(hot, parts=hot.parts + cold.parts), betas=across))
    for certificate in (hot, cold):
        assert_rejected(model, stretched(certificate, across))


@UNIQUE_KINDS
def test_a_weak_models_witness_under_a_strong_models_fingerprint(kind):
    _, certificate = honest(kind)
    for strong in (twins(0.35, 0.5494), twins(0.35, 3.0), twins(0.35, -3.0)):
        assert_rejected(strong, with_claim(certificate, fingerprint=fingerprint(strong)))


@pytest.mark.parametrize("sweeps", [0, 1, 3000])
@pytest.mark.parametrize("logarithmic", [0, 1])
def test_a_stable_fixed_point_does_not_make_an_enclosure(sweeps, logarithmic):
    # At B = 3.9 the uniform fixed point still attracts, but it is not alone.
    strong = potts(3.9)
    certificate = untimed.check(potts(3.8), "enclosure").certificate
    forged = with_claim(certificate, fingerprint=fingerprint(strong))
    arrays = {"sweeps": np.int32([sweeps]), "logarithmic": np.int32([logarithmic])}
    assert_rejected(strong, with_witness(forged, arrays), match="enclosure proof fails")


def test_more_frames_do_not_help_a_false_claim_and_their_number_is_limited():
    weak, strong = potts(3.0), potts(3.9)
    certificate = untimed.check(weak, "enclosure").certificate

    def with_frames(count):
        frames = np.arange(count, dtype=np.int32).repeat(4) % 3
        return with_witness(certificate, {"reference": frames, "sweeps": np.int32([300])})

    assert certify.verify(weak, with_frames(3)) == "unique"
    forged = with_claim(with_frames(3), fingerprint=fingerprint(strong))
    assert_rejected(strong, forged, match="enclosure proof fails")
    assert_rejected(weak, with_frames(9), match="reference states")


@pytest.mark.parametrize("kind", ["multiple", "fixed-point"])
def test_boxes_from_another_model(kind):
    J, activity = (0.5, 3.0) if kind == "multiple" else (1.0, 2.9)
    other = from_tables(on_edges(K4, coupling(J)) + hard_core_factors(activity, first=4))
    forged = with_claim(honest(kind)[1], fingerprint=fingerprint(other))
    assert_rejected(other, forged, match="not shown to hold a fixed point")


@EACH_KIND
def test_another_verdict(kind):
    model, certificate = honest(kind)
    for verdict in set(Verdict) - {certificate.claim.verdict}:
        assert_rejected(model, with_claim(certificate, verdict=verdict, converges=False))


@pytest.mark.parametrize("kind", KINDS[1:])
def test_convergence_is_claimed_without_a_contraction(kind):
    model, certificate = honest(kind)
    assert_rejected(model, with_claim(certificate, converges=True), match="converges")


# Certificates made by hand, for the ferromagnet on four spins with J = 1.

FERROMAGNET = certify.ising(K4)
# At a fixed point every message has the log-ratio 0 or ±MAGNETISED.
MAGNETISED = 2 * brentq(lambda u: np.arctanh(np.tanh(1) * np.tanh(2 * u)) - u, 0.1, 1, xtol=1e-15)


def box(name, ratio, argument, reference=0, radius=1e-6, spins=4, slots=12):
    """Around log m(1)/m(0) = ratio on every edge, written against this reference state."""
    centre = np.full(slots, -ratio if reference else ratio, dtype=float)
    return {
        f"{name}.reference": np.full(spins, reference, dtype=np.int32),
        f"{name}.logarithmic": np.int32([0]),
        f"{name}.lower": centre - radius,
        f"{name}.upper": centre + radius,
        f"{name}.argument": np.int32([argument]),
    }


def claimed(model, verdict, *proofs):
    """A verdict at T = 1, from triples of components, kind and witness."""
    betas = Betas(1.0, 1.0)
    parts = (Part(np.int32(components), betas, *proof) for components, *proof in proofs)
    return by_hand(model, *parts, betas=betas, verdict=verdict, converges=False)


def two_boxes(first, second):
    return claimed(FERROMAGNET, "multiple", ([0], "multiple", first | second))


@EACH_ARGUMENT
@pytest.mark.parametrize("references", list(product([0, 1], repeat=2)), ids=str)
def test_two_fixed_points_count_and_the_same_one_twice_does_not(argument, references):
    first = box("first", MAGNETISED, argument, references[0])
    other = box("second", -MAGNETISED, argument, references[1])
    assert certify.verify(FERROMAGNET, two_boxes(first, other)) == "multiple"
    for radius in (1e-6, 1e-9):
        same = box("second", MAGNETISED, argument, references[1], radius)
        assert_rejected(FERROMAGNET, two_boxes(first, same), match="multiple proof fails")


@EACH_ARGUMENT
@pytest.mark.parametrize("offset", [1.01e-6, -1.01e-6, 0.5])
def test_a_box_beside_a_fixed_point(argument, offset):
    first = box("first", MAGNETISED, Argument.BROUWER, radius=1e-10)
    beside = box("second", MAGNETISED + offset, argument)
    assert_rejected(FERROMAGNET, two_boxes(first, beside), match="second box")


@EACH_ARGUMENT
@pytest.mark.parametrize("ratio", [0.0, 0.7])
def test_an_empty_box_holds_no_fixed_point(argument, ratio):
    first = box("first", MAGNETISED, Argument.BROUWER)
    for radius in (-1e-6, -0.3, -3.0):
        assert_rejected(FERROMAGNET, two_boxes(first, box("second", ratio, argument, 0, radius)))


def test_an_unstable_fixed_point_needs_more_than_brouwer():
    first = box("first", MAGNETISED, Argument.BROUWER)
    for argument in (Argument.KRAWCZYK, Argument.SINGULAR_VALUE):
        certificate = two_boxes(first, box("second", 0.0, argument))
        assert certify.verify(FERROMAGNET, certificate) == "multiple"
    assert_rejected(FERROMAGNET, two_boxes(first, box("second", 0.0, Argument.BROUWER)))


def test_two_fixed_point_parts_prove_neither_verdict():
    witnesses = [box("first", ratio, Argument.BROUWER) for ratio in (MAGNETISED, -MAGNETISED)]
    for verdict in ("unique", "multiple"):
        parts = [([0], "fixed-point", witness) for witness in witnesses]
        forged = claimed(FERROMAGNET, verdict, *parts)
        assert_rejected(FERROMAGNET, forged, match="do not prove the verdict")


@EACH_ARGUMENT
@pytest.mark.parametrize(
    ("ratio", "radius"), [(0.0, 1e-6), (0.0, 800.0), (1e3, 50.0), (1e20, 1e19), (0.0, 1.7e308)]
)
@pytest.mark.parametrize("logarithmic", [0, 1])
def test_a_drift_towards_hard_zeros_is_no_fixed_point(argument, ratio, radius, logarithmic):
    drifting = [*on_edges(K4[:3, :3], EQUAL, first=4), ((4,), [1, 2])]
    model = from_tables(on_edges(K4, coupling(1.0)) + drifting)
    several = box("first", MAGNETISED, argument) | box("second", -MAGNETISED, argument)
    one = box("first", ratio, argument, radius=radius, spins=3, slots=6)
    one["first.logarithmic"] = np.int32([logarithmic])
    parts = ([0], "multiple", several), ([1], "fixed-point", one)
    assert_rejected(model, claimed(model, "multiple", parts[0]), match="do not prove the verdict")
    assert_rejected(model, claimed(model, "multiple", *parts), match="first box")


def tree(axes, cuts, centre, radius, spins):
    size = 4 if spins else 12
    witness = {
        "reference": np.zeros(4, dtype=np.int32),
        "logarithmic": np.int32([0]),
        "sweeps": np.int32([5]),
        "spins": np.int32([spins]),
        "lower": np.full(size, centre - radius),
        "upper": np.full(size, centre + radius),
        "axes": np.int32(axes),
        "cuts": np.array(cuts, dtype=float),
    }
    return claimed(FERROMAGNET, "unique", ([0], "exhaustive", witness))


@pytest.mark.parametrize("spins", [0, 1], ids=["messages", "spins"])
@pytest.mark.parametrize("cut", [-1.7e308, -1.0, 0.0, 1.0, 1.7e308])
def test_no_cut_hides_the_other_fixed_points(cut, spins):
    centre = MAGNETISED * (3 if spins else 1)
    forged = tree([0, LEAF, LEAF], [cut], centre, 1e-3, spins)
    assert_rejected(FERROMAGNET, forged, match="may hold another fixed point")


@pytest.mark.parametrize("spins", [0, 1], ids=["messages", "spins"])
@pytest.mark.parametrize("radius", [6.5, 1e3, 1e308])
def test_an_isolating_box_around_all_three_fixed_points(radius, spins):
    assert_rejected(FERROMAGNET, tree([LEAF], [], 0.0, radius, spins), match="isolating box")


@cache
def branching():
    model = machine(6)
    certificate = untimed.check(model, "exhaustive").certificate
    witness = certificate.parts[0].witness
    assert len(witness["cuts"]) > 3
    return model, certificate, witness["axes"], witness["cuts"]


def test_a_tree_with_a_branch_missing():
    model, certificate, axes, cuts = branching()
    # The last split has two leaves. Dropping it leaves a tree that is well formed, but too short.
    pruned = axes[:-2].copy()
    pruned[np.flatnonzero(axes != LEAF)[-1]] = LEAF
    for short_axes, short_cuts, complaint in (
        (pruned, cuts[:-1], "may hold another fixed point"),
        (np.int32([LEAF]), cuts[:0], "may hold another fixed point"),
        (axes[:-1], cuts, "complete tree"),
        (axes[:-2], cuts, "complete tree"),
        (axes[:0], cuts[:0], "complete tree"),
    ):
        forged = with_witness(certificate, {"axes": short_axes, "cuts": short_cuts})
        assert_rejected(model, forged, match=complaint)


def test_a_tree_with_a_loose_branch_or_an_axis_that_does_not_exist():
    model, certificate, axes, cuts = branching()
    loose = {"axes": np.append(axes, np.int32([0, LEAF])), "cuts": np.append(cuts, 0.0)}
    assert_rejected(model, with_witness(certificate, loose))
    for axis in (-2, 4):
        forged = with_witness(certificate, {"axes": np.append(np.int32(axis), axes[1:])})
        assert_rejected(model, forged, match="complete tree")


@pytest.mark.parametrize("kind", ["signed", "exhaustive"])
def test_proofs_for_positive_spins_are_refused_on_hard_zeros(kind):
    certificate = untimed.check(from_tables(on_edges(K4, coupling(0.1))), kind).certificate
    model = from_tables(on_edges(K4, EQUAL))
    assert_rejected(model, with_claim(certificate, fingerprint=fingerprint(model)))


def test_signed_must_hold_at_both_ends_of_its_interval():
    # These shares suffice throughout, but uniqueness ends at 1/T = 0.3466.
    model = certify.torus(4)
    certificate = claimed(model, "unique", ([0], "signed", {"shares": np.full(64, 0.24)}))
    assert certify.verify(model, stretched(certificate, Betas(0.2, 0.25)), 4.5) == "unique"
    assert_rejected(model, stretched(certificate, Betas(0.2, 0.36)), "signed proof fails", 4.5)


def test_a_multiple_part_is_about_one_component():
    model = twins(1.0, 1.0)
    first, second = (
        box(name, ratio, Argument.BROUWER, spins=8, slots=24)
        for name, ratio in (("first", MAGNETISED), ("second", -MAGNETISED))
    )
    forged = claimed(model, "multiple", ([0, 1], "multiple", first | second))
    assert_rejected(model, forged, match="multiple proof fails")
