"""The guaranteed number of sweeps, against plain BP on the whole model."""

import numpy as np
import pytest

import certify
from tests.support import untimed
from tests.support.models import EQUAL, K4, Sample, chain, coupling, on_edges
from tests.support.references.bp import Reference, beliefs_after

pytestmark = pytest.mark.usefixtures("stopped_clock")


def test_a_chain_of_equalities_observed_at_one_end():
    sweeps = untimed.check(
        certify.FactorGraph.from_tables(chain(50, EQUAL)).observe({0: 1})
    ).sweeps()
    assert 51 <= sweeps <= 53
    factors, rng = [*chain(50, EQUAL), ((0,), [0, 1])], np.random.default_rng(0)
    assert beliefs_after(factors, 50, rng)[-1] < 1
    assert (beliefs_after(factors, sweeps, rng)[1::2] == 1).all()


@pytest.mark.parametrize("method", ["spectral", "heskes", "enclosure"])
def test_loops_settle_only_after_the_zeros_have_reached_them(method):
    factors = [
        *on_edges(K4, coupling(0.1)),
        ((3, 4), [[5, 1], [1, 3]]),
        *chain(30, EQUAL, first=4),
        ((34,), [1, 0]),
    ]
    model = certify.FactorGraph.from_tables(factors)
    sweeps = untimed.check(model, method).sweeps(1e-6)
    beliefs = beliefs_after(factors, sweeps, np.random.default_rng(0))
    assert np.abs(beliefs - certify.infer(model, tolerance=1e-13).probabilities).max() <= 1e-6


def test_the_count_holds_on_random_models_with_zeros():
    rng, counted = np.random.default_rng(0), 0
    while counted < 25:
        scopes = [(n, int(rng.integers(n))) for n in range(1, 9)] + [
            (0, 3, 5),
            (int(rng.integers(9)),),
        ]
        tables = [rng.uniform(1, 1.5, (2,) * len(scope)) for scope in scopes]
        factors = [
            (s, t * (rng.random(t.shape) > 0.3)) for s, t in zip(scopes, tables, strict=True)
        ]
        try:
            model = certify.FactorGraph.from_tables(factors)
            sweeps = untimed.check(model, "enclosure").sweeps(1e-6)
        except certify.ModelError:
            continue
        if sweeps is not None:
            counted += 1
            limit = certify.infer(model, tolerance=1e-13).probabilities
            assert np.abs(beliefs_after(factors, sweeps, rng) - limit).max() <= 1e-6


@pytest.mark.parametrize("method", ["auto", "enclosure"])
@pytest.mark.parametrize(
    "factors",
    [
        on_edges(K4[:3, :3], coupling(2.0)),
        on_edges(K4, coupling(0.54)),
        [
            *on_edges(K4, coupling(0.01)),
            *chain(12, coupling(4.0), first=3),
            ((15,), np.array([1.0, 3.0])),
        ],
        [*chain(15, coupling(4.0)), ((7,), np.array([1.0, 3.0]))],
    ],
    ids=["slow loop", "near critical", "long tail", "chain"],
)
def test_the_promised_sweeps_are_enough_and_not_far_too_many(factors, method):
    sample = Sample([2] * (1 + max(max(scope) for scope, _ in factors)), factors, log=False)
    promised = untimed.check(sample.model, method).sweeps(1e-6)
    reference = Reference(sample)
    limit = reference.beliefs(reference.fixed_points()[0])
    messages, needed = reference.starts(4, 100.0), 0
    while max(np.abs(reference.beliefs(run) - limit).max() for run in messages) > 1e-6:
        messages, needed = reference.sweep(messages), needed + 1
    assert needed <= promised <= 100 * needed
