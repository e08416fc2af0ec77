"""The steps on cones, against BP in ball arithmetic."""

import numpy as np
import pytest
from flint import arb
from scipy.optimize import linprog

from certify.proof.boxes.box_map import BoxMap
from certify.proof.certificate import Betas
from certify.proof.checker import Checker
from certify.proof.cones.cones import AT_VARIABLE, Cones, Steps
from certify.proof.cones.factor_step import bound_message
from certify.proof.cones.matrices import close
from certify.proof.cones.rays import extreme_rays
from certify.proof.reduce.folding import fold
from tests.support.models import Sample, logic_sample, loopy_factors, random_sample
from tests.support.references.balls import INTERVALS, ExactSweep, checker_conditions, some_beta
from tests.support.references.bp import Reference

conditions = checker_conditions(bits=600)
NEVER = np.zeros(1, dtype=np.bool_)


def hull(logs):
    """The least cone around some vectors, given by rows of logarithms, and a little more."""
    with np.errstate(over="ignore"):
        cone = np.exp(
            (logs[:, :, None] - logs[:, None, :]).max(axis=0) + 1e-12 * (1 + np.abs(logs).max())
        )
    np.fill_diagonal(cone, 1)
    return np.where(cone > 2.0**480, np.inf, np.maximum(cone, 2.0**-480))


def many_states(seed):
    factors = loopy_factors(
        seed, variables=4, count=4, arities=(2, 3, 4), states=(2, 3, 4, 5), zeros=0.1
    )
    sizes = {
        v: size for scope, table in factors for v, size in zip(scope, table.shape, strict=True)
    }
    return Sample([sizes.get(variable, 2) for variable in range(4)], factors)


def after_cavities(folded, reference, messages, blur):
    """Cones whose cavities are those of these messages, and whose messages are open again."""
    cones, count = Cones(BoxMap(folded, reference, logs=False), blur), len(reference)
    everything = cones.bounds.messages.copy()
    cones.bounds.messages[:] = np.concatenate([cone.ravel() for cone in messages])
    assert cones.narrow(
        Steps(np.arange(count, dtype=np.int32), np.full(count, AT_VARIABLE, np.int32))
    )
    cones.bounds.messages[:] = everything
    return cones


@pytest.mark.parametrize(
    "draw",
    [
        logic_sample,
        many_states,
        *(lambda seed, f=f: random_sample(f, seed) for f in ("mixed", "extreme")),
    ],
    ids=["logic", "many states", "mixed", "extreme"],
)
def test_a_step_holds_the_exact_message_for_all_cavities_in_the_cones(draw):
    rng, finite = np.random.default_rng(0), 0
    for seed in range(40):
        sample, betas = draw(seed), INTERVALS[seed % 4]
        if not sample.live_states() or not (core := Checker(sample.model).core).component_count:
            continue
        folded = fold(core, betas)
        wiring = folded.wiring
        sizes = wiring.cardinalities[wiring.edge_variable]
        points = [
            rng.normal(size=(3, d)) * rng.choice([1e-9, 0.1, 2, 400], p=[0.2, 0.3, 0.4, 0.1])
            for d in sizes
        ]
        reference = rng.integers(wiring.cardinalities).astype(np.int32)
        cones = after_cavities(folded, reference, map(hull, points), rng.choice([0, 0.01, 0.5]))
        sweep = ExactSweep(sample, core, np.zeros_like(reference), some_beta(betas, rng))
        for _ in range(3):
            chosen = [rows[rng.integers(3)] for rows in points]
            swept = iter(sweep([arb(x) - arb(row[0]) for row in chosen for x in row[1:]]))
            for edge, d in enumerate(sizes):
                exact = [arb(0), *(next(swept) for _ in range(d - 1))]
                enumerated = rng.integers(wiring.arities[wiring.edge_factor[edge]])
                cone = bound_message(cones.graph, cones.bounds, edge, enumerated, cones.blur, NEVER)
                assert close(cone)
                for a, b in np.argwhere(np.isfinite(cone) & ~np.eye(d, dtype=bool)):
                    assert exact[a] - exact[b] < arb(cone[a, b]).log(), seed
                    finite += 1
    assert finite > 1000


def test_enumerating_all_inputs_loses_nothing_on_a_narrow_cone():
    rng = np.random.default_rng(0)
    table = rng.lognormal(size=(3, 3, 3))
    folded = fold(
        Checker(Sample([3] * 3, [((0, 1, 2), table)] * 2, log=False).model).core, Betas(1, 1)
    )
    width = 1e-6
    narrow = np.exp(width * (1 - np.eye(3)))
    cones = after_cavities(folded, np.zeros(3, dtype=np.int32), [narrow] * 6, blur=0)
    exact, summed = (bound_message(cones.graph, cones.bounds, 0, k, 0.0, NEVER) for k in (2, 0))
    # At first order, each input moves a log-ratio by its total variation times the width.
    given = table / table.sum(axis=(1, 2), keepdims=True)
    variation = sum(np.abs((given[0] - given[1]).sum(axis=axis)).sum() / 2 for axis in (0, 1))
    assert np.log(exact[0, 1] * exact[1, 0]) == pytest.approx(2 * width * variation, rel=1e-4)
    assert np.log(summed[0, 1] * summed[1, 0]) > 1.2 * 2 * width * variation


@pytest.mark.parametrize("seed", range(40))
def test_the_rays_span_the_cone(seed):
    rng, states = np.random.default_rng(seed), 2 + seed % 5
    cone = hull(rng.normal(size=(4, states)))
    cone[(rng.random(cone.shape) < seed % 3 * 0.3) & ~np.eye(states, dtype=bool)] = np.inf
    rays = extreme_rays(cone, 1e-12)[1]
    a, b = np.nonzero(np.isfinite(cone))
    rows = np.eye(states)[a] - cone[a, b, None] * np.eye(states)[b]
    for objective in rng.normal(size=(10, states)):
        best = linprog(-objective, rows, np.zeros(len(rows)), np.ones((1, states)), [1])
        assert (objective @ rays / rays.sum(axis=0)).max() >= -best.fun - 1e-7


def test_a_cone_with_too_many_rays_has_none_listed():
    cone = hull(np.random.default_rng(0).normal(size=(200, 10)))
    assert extreme_rays(cone, 1e-12).shape == (2, 10, 0)


def test_no_ray_of_a_closed_cone_is_cut_to_zero_by_underflow():
    cone = np.where(np.abs(np.subtract.outer(range(4), range(4))) == 1, 2.0**400, np.inf)
    np.fill_diagonal(cone, 1)
    assert close(cone)
    assert cone[np.isfinite(cone)].max() <= 2.0**480
    # One ray falls by 2⁴⁰⁰ from each state to the next.
    lower, upper = extreme_rays(cone, 1e-12)
    assert np.any((lower[0] > 0.9) & (upper[1:].max(axis=0) < 1e-100) & (upper.min(axis=0) > 0))


def test_closing_finds_a_cone_empty_only_if_it_is():
    assert close(np.array([[1, 2, np.inf], [np.inf, 1, 2], [0.25, np.inf, 1]]))
    assert not close(np.array([[1, 2, np.inf], [np.inf, 1, 2], [0.2499, np.inf, 1]]))


@pytest.mark.parametrize("family", ["binary", "mixed"])
def test_splits_lose_no_fixed_point(family):
    rng, kept = np.random.default_rng(0), 0
    for seed in range(60):
        sample = random_sample(family, seed)
        core, solver = Checker(sample.model).core, Reference(sample)
        if not core.component_count:
            continue
        folded = fold(core, Betas.at(sample.temperature))
        wiring, zero = folded.wiring, np.zeros(folded.wiring.variable_count, dtype=np.int32)
        places = np.int32([*range(wiring.edge_count), *range(wiring.variable_count)] * 4)
        kinds = [*wiring.arities[wiring.edge_factor] - 1, *[AT_VARIABLE] * wiring.variable_count]
        for point in solver.fixed_points():
            cones = Cones(BoxMap(folded, zero, logs=False), 0.01)
            beliefs = np.split(solver.beliefs(point), np.cumsum(sample.sizes)[:-1])
            for variable in rng.integers(wiring.variable_count, size=6):
                a, b = rng.permutation(wiring.cardinalities[variable])[:2]
                belief = beliefs[core.variables[folded.variables[variable]]]
                cut = belief[a] / belief[b] * rng.choice([0.999, 1.001])
                other = cones.split(variable, a, b, cut)
                if belief[a] > cut * belief[b]:
                    cones.bounds = other
                assert cones.narrow(Steps(places, np.int32(kinds * 4))), seed
            lower, upper = cones.log_bounds()
            slots = solver.slots(point, core, zero)
            assert np.all((lower - 1e-7 <= slots) & (slots <= upper + 1e-7)), seed
            kept += 1
    assert kept > 50
