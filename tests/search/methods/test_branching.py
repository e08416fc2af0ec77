"""The method `branching`."""

import numpy as np
import pytest

import certify
from certify.proof.kinds.branching import Leaf
from tests.support import untimed
from tests.support.models import (
    K4,
    chain,
    coupling,
    equality_loop,
    from_tables,
    on_edges,
    potts,
    random_sample,
)


def leaves(result):
    nodes = np.concatenate([part.witness["nodes"] for part in result.certificate.parts])
    return set(nodes[nodes < 0].tolist())


def test_it_decides_models_of_any_arity_that_enclosure_leaves_open():
    arguments, decided = set(), 0
    for seed in range(150):
        sample = random_sample("mixed", seed)
        model, temperature = sample.model, sample.temperature
        if untimed.check_briefly(model, "enclosure", temperature).verdict == "unknown":
            result = untimed.check(model, "branching", temperature, work={"branching": 150})
            if result.verdict == "unique":
                assert not result.converges
                assert certify.verify(model, result.certificate, temperature) == "unique"
                arguments, decided = arguments | leaves(result), decided + 1
    assert decided >= 10
    assert arguments == set(Leaf)


def test_it_takes_thousands_of_variables_if_few_are_in_the_way():
    frustrated = on_edges(K4, coupling(-0.7))
    ladder = [*chain(1500, coupling(0.1), first=3), *chain(1499, coupling(0.1), first=1504)]
    rungs = [((node, node + 1500), coupling(0.1)) for node in range(4, 1504, 3)]
    model = from_tables(
        [*frustrated, ((0,), [1, 1.2]), *ladder, *rungs, ((2, 1504), coupling(0.1))]
    )
    assert untimed.check_briefly(model, "enclosure").verdict == "unknown"
    assert "more than 2000" in untimed.check(model, "exhaustive").reason
    result = untimed.check(model, "branching")
    assert certify.verify(model, result.certificate) == "unique"


@pytest.mark.parametrize("model", [potts(3.9), certify.torus(3, J=0.4), certify.grid(3, J=0.7)])
def test_it_proves_nothing_where_there_are_several(model):
    assert untimed.check(model, "branching", work={"branching": 200}).verdict == "unknown"


def test_limits_with_zeros_are_beyond_it():
    assert "unbounded" in untimed.check(equality_loop(0.6), "branching").reason


def test_it_gives_up_by_itself_on_a_tree_that_is_far_too_large():
    model = certify.ising(-0.25 * (1 - np.eye(30)), 0.1)
    result = untimed.check(model, "branching")
    assert "far too many" in result.reason
