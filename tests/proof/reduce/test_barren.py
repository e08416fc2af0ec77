"""The bounds on barren factors, against BP in ball arithmetic."""

import numpy as np
import pytest

from certify.model.arrays import indices
from certify.proof.boxes.box_map import BoxMap
from certify.proof.certificate import Betas, InvalidCertificate
from certify.proof.checker import Checker
from certify.proof.reduce.barren import NO_CHILD, Barren
from certify.proof.reduce.folding import fold
from tests.support.models import Sample
from tests.support.references.balls import ExactSweep, checker_conditions, derivative

conditions = checker_conditions(bits=400)

# Variables 0 and 1 are in the rest, 2 and 3 are barren children, and 4 is a pendant one.
SCOPES = [(0, 1), (1, 0), (0, 2, 1), (3, 2, 0), (3, 1, 4)]
CHILDREN = {2: 1, 3: 0, 4: 2}
FACTORS, AXES = [4, 3, 2], [NO_CHILD, 0, 1]


def network(seed, error):
    rng = np.random.default_rng(seed)
    tables = [rng.lognormal(size=(3,) * len(scope)) for scope in SCOPES]
    for factor, axis in CHILDREN.items():
        tables[factor] /= tables[factor].sum(axis, keepdims=True)
        tables[factor] *= 1 + error * rng.uniform(-1, 1, tables[factor].shape)
    sample = Sample([3] * 5, list(zip(SCOPES, tables, strict=True)), log=False)
    core = Checker(sample.model).core
    return sample, core, fold(core, Betas(1, 1))


@pytest.mark.parametrize("error", [0, 1e-4, 0.5])
@pytest.mark.parametrize("seed", range(3))
def test_spreads_and_gains_hold_for_the_exact_sweep(seed, error):
    sample, core, folded = network(seed, error)
    barren, rng = Barren(folded, indices(FACTORS), indices(AXES)), np.random.default_rng(seed)
    assert barren.spreads.max() < 10 * error + 1e-12
    zero = np.zeros(4, dtype=np.int32)
    sweep = ExactSweep(sample, core, zero, beta=1)
    point = (3 * rng.normal(size=24)).tolist()
    for _ in range(barren.depth):
        point = sweep(point)

    # The loop edges in the order of the gains: those of the rest, and then the barren ones.
    edges = [0, 1, 2, 3, 10, 11, 7, 8, 9, 4, 5, 6]
    in_rest = folded.wiring.edge_variable[edges] < 2

    def sizes(changes):
        """Each slot's size or, for an edge with one slot, the size in Hilbert's metric."""
        pairs = np.array(changes, dtype=float).reshape(-1, 2)[edges]
        parts = [
            np.abs(pair) if rest else [np.ptp([0, *pair])]
            for pair, rest in zip(pairs, in_rest, strict=True)
        ]
        return np.concatenate(parts)

    assert np.all(sizes(point)[8:] <= barren.first_errors() / 2)
    bp = BoxMap(barren.rest, zero, logs=False)
    own = np.array(point[:8], dtype=float)
    gains = barren.joined(bp.gains(bp.box(np.stack([own - 1e-12, own + 1e-12]))), zero)
    for slot in range(24):
        moved = sizes(np.eye(24)[slot])
        assert np.all(sizes(derivative(sweep, point, slot)) <= gains.spread(moved) + 1e-25)


@pytest.mark.parametrize(
    ("factors", "axes", "match"),
    [
        ([3, 4, 2], [0, NO_CHILD, 1], "after all others"),
        ([4, 2], [NO_CHILD, 1], "after all others"),
        ([4, 4], [NO_CHILD, NO_CHILD], "come once"),
        ([4, 3, 2], [NO_CHILD, 0, 0], "after all others"),
        ([5], [0], "does not exist"),
        ([-1], [0], "does not exist"),
        ([4], [2], "does not exist"),
        ([4], [-2], "does not exist"),
    ],
)
def test_the_order_must_be_from_the_bottom_up(factors, axes, match):
    with pytest.raises(InvalidCertificate, match=match):
        Barren(network(0, 0)[2], indices(factors), indices(axes))
