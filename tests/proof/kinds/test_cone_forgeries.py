"""Forged witnesses of `cones`, `branching` and `pairs`, and of limits with zeros."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest

import certify
from certify.proof.certificate import Betas, Part
from certify.proof.fingerprint import fingerprint
from certify.proof.kinds.branching import Leaf
from certify.search.task import Attempt
from tests.support import untimed
from tests.support.forging import (
    MALFORMED,
    assert_rejected,
    by_hand,
    stretched,
    with_claim,
    with_witness,
)
from tests.support.models import (
    EQUAL,
    K4,
    equality_loop,
    from_tables,
    implication_loop,
    parallel_equalities,
    potts,
)
from tests.support.saved import CASES, saved


def arrays_of(certificate):
    return certificate.parts[-1].witness


def moved_to(model, certificate):
    return with_claim(certificate, fingerprint=fingerprint(model))


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("damage", MALFORMED)
def test_no_array_may_be_malformed(name, damage):
    model, certificate = saved(name)
    for key, array in arrays_of(certificate).items():
        if len(array):
            assert_rejected(model, with_witness(certificate, {key: MALFORMED[damage](array)}))


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("value", [-(2**31), -4, 2**31 - 1])
def test_no_index_may_be_out_of_range(name, value):
    model, certificate = saved(name)
    for key, array in arrays_of(certificate).items():
        if len(array) and array.dtype == np.int32 and not key.endswith("logarithmic"):
            forged = np.append(array[:-1], np.int32(value))
            assert_rejected(model, with_witness(certificate, {key: forged}))


@pytest.mark.parametrize(
    "name", ["cones", "cones-squared", "cones-barren", "branching-contracting", "pairs"]
)
@pytest.mark.parametrize(
    "change", [np.negative, np.zeros_like, lambda v: v * (1e9 ** np.eye(len(v))[0])]
)
def test_the_weights_must_contract(name, change):
    model, certificate = saved(name)
    weights = change(arrays_of(certificate)["weights"])
    assert_rejected(model, with_witness(certificate, {"weights": weights}), match="fails|a leaf")


@pytest.mark.parametrize("name", ["cones", "cones-squared"])
def test_the_steps_are_needed(name):
    model, certificate = saved(name)
    early = {key: arrays_of(certificate)[key][:20] for key in ("steps.places", "steps.enumerated")}
    assert_rejected(model, with_witness(certificate, early), match="cones proof fails")


def test_the_squarings_are_needed():
    model, certificate = saved("cones-squared")
    assert_rejected(model, with_witness(certificate, {"squarings": np.int32([0])}), match="fails")


@pytest.mark.parametrize(
    "name", ["cones", "branching-contracting", "branching-isolated", "pairs", "pairs-island"]
)
def test_a_proof_does_not_stretch_to_lower_temperatures(name):
    model, certificate = saved(name)
    assert_rejected(model, stretched(certificate, Betas(1.0, 4.0)))


def test_the_rounds_of_pairs_are_needed():
    model, certificate = saved("pairs")
    none = {"rounds": np.int32([]), "senders": np.int32([])}
    assert_rejected(model, with_witness(certificate, none), match="pairs proof fails")


def test_the_island_is_needed_and_comes_once():
    model, certificate = saved("pairs-island")
    rounds = arrays_of(certificate)["rounds"]
    assert_rejected(model, with_witness(certificate, {"rounds": rounds[rounds > 0]}), match="fails")
    twice = np.append(rounds, np.int32(0))
    assert_rejected(model, with_witness(certificate, {"rounds": twice}), match="only one round")


def test_branching_does_not_prove_convergence():
    model, certificate = saved("branching-contracting")
    assert_rejected(model, with_claim(certificate, converges=True), match="converges")


def test_cones_do_not_cross_the_threshold_of_a_potts_model():
    with patch("certify.search.methods.enclosure.boxes._narrow", return_value=Attempt()):
        certificate = untimed.check(potts(3.8), "enclosure").certificate
    assert certificate.parts[0].kind == "cones"
    assert_rejected(potts(3.83), moved_to(potts(3.83), certificate), match="cones proof fails")


@pytest.mark.parametrize("field", [0, -0.6, -1e-15])
def test_slots_vanish_only_if_the_field_drives_them(field):
    model = equality_loop(field)
    assert_rejected(model, moved_to(model, saved("cones-vanishing")[1]), match="not shown to fall")


@pytest.mark.parametrize("field", [1, 0.5])
def test_slots_are_capped_only_if_they_come_back(field):
    model = implication_loop(field)
    assert_rejected(model, moved_to(model, saved("cones-capped")[1]), match="not shown to fall")


def test_a_cap_is_no_proof_that_slots_vanish():
    model, certificate = saved("cones-capped")
    frames = [key for key in arrays_of(certificate) if key.endswith(".reference")]
    assert frames
    for key in frames:
        witness = {name: array for name, array in arrays_of(certificate).items() if name != key}
        forged = replace(certificate, parts=(replace(certificate.parts[0], witness=witness),))
        assert_rejected(model, forged, match="not shown to fall")


@pytest.mark.parametrize("temperature", [0.5, 0.1])
def test_tables_that_are_not_barren_get_useless_bounds(temperature):
    model, certificate = saved("cones-barren")
    cold = stretched(certificate, Betas.at(temperature))
    assert_rejected(model, cold, match="cones proof fails", temperature=temperature)


def test_rows_that_nearly_sum_to_one_may_still_close_a_loop():
    """Each of many children tilts its parents a little, and together they make a ferromagnet."""
    tilted = np.exp(0.01 * np.array([[1, -1], [-1, 1]]))[..., None] * [0.5, 0.5]

    def claim(children):
        model = from_tables([((0, 1, 2 + child), tilted) for child in range(children)])
        witness = {
            **arrays_of(saved("cones-barren")[1]),
            "barren": np.arange(children, dtype=np.int32),
            "children": np.full(children, -1, dtype=np.int32),
            "reference": np.int32([0, 0]),
            "steps.places": np.int32([]),
            "steps.enumerated": np.int32([]),
            "weights": np.ones(2 * children),
        }
        return model, by_hand(
            model, Part(np.int32([0]), Betas(1, 1), "cones", witness), betas=(1, 1)
        )

    assert certify.verify(*claim(100)) == "unique"
    assert untimed.check(claim(102)[0]).verdict == "multiple"
    assert_rejected(*claim(102), match="cones proof fails")


@pytest.mark.parametrize("name", ["branching-contracting", "branching-isolated"])
def test_the_leaf_with_the_fixed_point_is_not_empty(name):
    model, certificate = saved(name)
    nodes = arrays_of(certificate)["nodes"]
    forged = {"nodes": np.maximum(nodes, Leaf.EMPTY, dtype=np.int32), "weights": np.empty(0)}
    assert_rejected(model, with_witness(certificate, forged), match="a leaf")


def test_the_two_arguments_may_not_be_mixed():
    model, certificate = saved("branching-contracting")
    nodes = arrays_of(certificate)["nodes"].copy()
    nodes[np.argmax(nodes == Leaf.EMPTY)] = Leaf.ISOLATED
    assert_rejected(model, with_witness(certificate, {"nodes": nodes}), match="not both")


@pytest.mark.parametrize(
    ("shift", "scale", "match"), [(3, 1, "isolating"), (0, 1e3, "isolating"), (0, 1e-3, "a leaf")]
)
def test_the_isolating_box_must_hold_one_fixed_point_and_the_leaves(shift, scale, match):
    model, certificate = saved("branching-isolated")
    lower, upper = (arrays_of(certificate)[end] for end in ("lower", "upper"))
    centre, radius = (lower + upper) / 2 + shift, scale * (upper - lower) / 2
    forged = {"lower": centre - radius, "upper": centre + radius}
    assert_rejected(model, with_witness(certificate, forged), match=match)


def tree(model, nodes, states=(), ratios=(), slots=12, variables=4, weights=()):
    """A part of the kind `branching` with a few sweeps of steps at the root, and none below."""
    places = np.int32([*range(slots), *range(variables)] * 3)
    witness = {
        "reference": np.zeros(variables, dtype=np.int32),
        "blur": np.array([0.0]),
        "pauses": np.int32([]),
        "steps.places": places,
        "steps.enumerated": np.int32(([1] * slots + [-1] * variables) * 3),
        "tree.places": np.int32([]),
        "tree.enumerated": np.int32([]),
        "nodes": np.int32(nodes),
        "counts": np.zeros(len(nodes), dtype=np.int32),
        "states": np.int32(states),
        "ratios": np.array(ratios, dtype=float),
        "weights": np.array(weights, dtype=float),
    }
    part = Part(np.int32([0]), Betas(1, 1), "branching", witness)
    return by_hand(model, part, betas=(1, 1), converges=False)


def test_both_sides_of_every_split_must_be_settled():
    model, one = certify.ising(0.1 * K4), np.ones(12)
    assert (
        certify.verify(model, tree(model, [0, -2, -2], [0, 1], [1], weights=[*one, *one]))
        == "unique"
    )
    assert_rejected(model, tree(model, [0, -2], [0, 1], [1], weights=one), match="complete tree")
    assert_rejected(model, tree(model, [-2, -2], weights=[*one, *one]), match="one tree")
    assert_rejected(model, tree(model, []), match="complete tree")
    assert_rejected(model, tree(model, [0, -2, -1], [0, 1], [1], weights=one), match="a leaf")


@pytest.mark.parametrize(
    ("states", "ratio"), [([0, 0], 0.5), ([0, 1], 0), ([0, 1], -1), ([0, 2], 1)]
)
def test_a_split_needs_two_states_and_a_positive_ratio(states, ratio):
    model = certify.ising(K4)
    assert_rejected(model, tree(model, [0, -1, -1], states, [ratio]), match="a split needs")


def test_the_root_must_be_bounded():
    model = parallel_equalities()
    assert_rejected(model, tree(model, [-1], slots=6, variables=2), match="unbounded")


def frozen(name, state, weights):
    """All messages of a binary model are certain of one state."""
    arrays = {
        "reference": np.int32(state),
        "logarithmic": np.int32([1]),
        "lower": np.empty(0),
        "upper": np.empty(0),
        "argument": np.int32([0]),
        "zeros.slots": np.arange(len(weights), dtype=np.int32),
        "zeros.weights": np.array(weights, dtype=float),
    }
    return {f"{name}.{key}": array for key, array in arrays.items()}


def several(model, first, second):
    part = Part(np.int32([0]), Betas(1, 1), "multiple", first | second)
    return by_hand(model, part, betas=(1, 1), verdict="multiple", converges=False)


def test_two_frozen_points_must_differ_and_attract():
    model, faint = parallel_equalities(), [-1.0] * 6
    first = frozen("first", [0, 0], faint)
    assert (
        certify.verify(model, several(model, first, frozen("second", [1, 1], faint))) == "multiple"
    )
    assert_rejected(model, several(model, first, frozen("second", [0, 0], faint)), match="fails")
    # These messages contradict the tables, and these weights lie beyond the unstable fixed point.
    for second in (frozen("second", [0, 1], faint), frozen("second", [1, 1], [0.0] * 6)):
        assert_rejected(model, several(model, first, second), match="reached from positive")


@pytest.mark.parametrize("field", [0.6, 0, 1e-15])
def test_a_frozen_point_that_repels_or_is_neutral_is_rejected(field):
    model, rng = equality_loop(field), np.random.default_rng(0)
    for weights in [np.full(6, -50.0), *(rng.normal(size=(30, 6)) - 50)]:
        forged = several(
            model, frozen("first", [0] * 3, weights), frozen("second", [1] * 3, weights)
        )
        assert_rejected(model, forged, match="first box is not shown to be reached")


def test_a_slot_that_a_sweep_revives_does_not_vanish():
    model = from_tables([((0, 1), EQUAL)] * 2 + [((0, 1), [[1, 1e-300], [1e-300, 1]])])
    forged = several(
        model, frozen("first", [0, 0], [-9.0] * 6), frozen("second", [1, 1], [-9.0] * 6)
    )
    assert_rejected(model, forged, match="reached from positive")


def test_the_same_limit_twice_is_one():
    model, certificate = saved("multiple-zeros")
    first = {
        k.replace("first", "second"): a for k, a in arrays_of(certificate).items() if "first" in k
    }
    assert "second.zeros.slots" in first
    assert_rejected(model, with_witness(certificate, first), match="multiple proof fails")
