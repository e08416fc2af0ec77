"""The box for pair factors, against BP in ball arithmetic."""

import numpy as np
import pytest

from certify.model.arrays import indices
from certify.proof.boxes.box_map import BoxMap
from certify.proof.certificate import Betas, InvalidCertificate
from certify.proof.checker import Checker
from certify.proof.pairs.pair_box import PairBox
from certify.proof.reduce.folding import fold
from tests.support.models import Sample, hard_core, potts, ring
from tests.support.references.balls import (
    INTERVALS,
    ExactSweep,
    checker_conditions,
    corners_and_inside,
    derivative,
    escapes,
    some_beta,
)

conditions = checker_conditions(bits=600)


def boxed(seed, betas):
    """Unequal numbers of states, tables that are shared or have ties, a leaf, and a narrow box."""
    rng = np.random.default_rng(seed)
    sizes, scale, tables, factors = rng.integers(2, 6, 5).tolist(), [0.3, 2][seed % 2], {}, []
    for scope in [*ring(4), (2, 0), (1, 0), (4, 1), (0,), (2,), (4,)]:
        shape = tuple(sizes[variable] for variable in scope)
        fresh = scale * rng.normal(size=shape).round(seed % 3 * 8)
        factors.append((scope, tables.setdefault(shape, fresh + 0.01 * np.eye(1, shape[-1])[0])))
    sample = Sample(sizes, factors)
    core = Checker(sample.model).core
    folded = fold(core, betas)
    box = PairBox(folded, indices(rng.integers(folded.wiring.cardinalities)))
    for variable in rng.integers(4, size=seed % 4 * 6):
        box.narrow(indices([variable]))
    return rng, box, ExactSweep(sample, core, box.pairs.reference, some_beta(betas, rng))


def inner_logs(box):
    lower, upper = np.log(box.bounds[:, box.is_slot])
    inset = np.minimum(1e-14 * (1 + np.abs(lower)), (upper - lower) / 3)
    return np.stack([lower + inset, upper - inset])


@pytest.mark.parametrize("seed", range(24))
def test_the_exact_sweep_stays_within_the_image_and_the_box(seed):
    rng, box, sweep = boxed(seed, INTERVALS[seed // 6])
    image = np.tile([[0.0], [np.inf]], len(box.is_slot))
    box.send(indices(range(4)), image)
    for point in corners_and_inside(inner_logs(box), rng, corners=6):
        ratios = [value.exp() for value in sweep(point)]
        assert not escapes(ratios, *image[:, box.is_slot])
        assert not escapes(ratios, *box.bounds[:, box.is_slot])


@pytest.mark.parametrize("seed", range(6))
def test_the_image_is_as_tight_as_that_of_the_general_kernel(seed):
    _, box, _ = boxed(seed, Betas(1, 1))
    image, general = np.tile([[0.0], [np.inf]], len(box.is_slot)), box.bounds.copy()
    box.send(indices(range(4)), image)
    BoxMap(box.folded, box.pairs.reference, logs=False).sweep(general, intersect=False)
    np.testing.assert_allclose(image[:, box.is_slot], general[:, box.is_slot], rtol=1e-11)


@pytest.mark.parametrize("seed", range(12))
def test_the_gains_bound_the_exact_jacobian(seed):
    rng, box, sweep = boxed(seed, INTERVALS[seed // 3])
    for point in corners_and_inside(inner_logs(box), rng, corners=1):
        for slot in rng.permutation(len(point))[:8]:
            bounds = box.spread(np.eye(len(point))[slot])
            assert not escapes(derivative(sweep, point, slot), -bounds, bounds, slack=1e-25)


@pytest.mark.parametrize("seed", range(8))
def test_an_island_sends_what_it_sends_within_the_whole_graph(seed):
    rng, box, sweep = boxed(seed, Betas(1, 1))
    variables = np.arange(4) != seed % 4
    island, entries = box.island(variables)
    bp = BoxMap(island, box.pairs.reference[variables], logs=True)
    for point in corners_and_inside(inner_logs(box), rng):
        own = entries[box.is_slot]
        image = bp.box(np.stack([np.array(point)[own]] * 2))
        bp.sweep(image, intersect=False)
        assert not escapes(np.array(sweep(point))[own], *bp.log_bounds(image))


@pytest.mark.parametrize("senders", [[0, 1], [2, 0], [0, 0], [-1], [4]])
def test_a_round_has_no_two_neighbours(senders):
    with pytest.raises(InvalidCertificate, match="no two neighbours"):
        boxed(0, Betas(1, 1))[1].narrow(indices(senders))


@pytest.mark.parametrize("model", [hard_core(2.0), potts(1e30)], ids=["zeros", "wide range"])
def test_numbers_that_could_underflow_are_refused(model):
    folded = fold(Checker(model).core, Betas(1, 1))
    with pytest.raises(InvalidCertificate, match="positive pair factors"):
        PairBox(folded, np.zeros(folded.wiring.variable_count, dtype=np.int32))
