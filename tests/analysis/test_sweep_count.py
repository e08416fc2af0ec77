"""The guaranteed number of sweeps, against plain BP on the whole model."""

import numpy as np
import pytest

import certify
from tests.support.models import EQUAL, K4, coupling, on_edges


def plain_bp(factors, sweeps, rng):
    """Beliefs after undamped parallel sweeps from a random positive start."""
    edges = [(f, v) for f, (scope, _) in enumerate(factors) for v in scope]
    sizes = {v: n for scope, table in factors for v, n in zip(scope, np.shape(table), strict=True)}
    messages = {(f, v): np.exp(3 * rng.normal(size=sizes[v])) for f, v in edges}

    def product(variable, skipped=None):
        incoming = [messages[f, v] for f, v in edges if v == variable and f != skipped]
        total = np.prod([np.ones(sizes[variable]), *incoming], axis=0)
        return total / total.sum()

    def update(factor, variable):
        scope, table = factors[factor]
        others = [term for v in scope if v != variable for term in (product(v, factor), [v])]
        return np.einsum(np.array(table, dtype=float), list(scope), *others, [variable])

    for _ in range(sweeps):
        messages = {edge: update(*edge) for edge in edges}
    return np.concatenate([product(variable) for variable in sorted(sizes)])


def chain(length, first=0):
    return [((first + n, first + n + 1), EQUAL) for n in range(length)]


def test_a_chain_of_equalities_observed_at_one_end():
    sweeps = certify.check(certify.FactorGraph.from_tables(chain(50)).observe({0: 1})).sweeps()
    assert 51 <= sweeps <= 53
    factors, rng = [*chain(50), ((0,), [0, 1])], np.random.default_rng(0)
    assert plain_bp(factors, 50, rng)[-1] < 1
    assert (plain_bp(factors, sweeps, rng)[1::2] == 1).all()


@pytest.mark.parametrize("method", ["spectral", "heskes", "enclosure"])
def test_loops_settle_only_after_the_zeros_have_reached_them(method):
    factors = [
        *on_edges(K4, coupling(0.1)),
        ((3, 4), [[5, 1], [1, 3]]),
        *chain(30, first=4),
        ((34,), [1, 0]),
    ]
    model = certify.FactorGraph.from_tables(factors)
    sweeps = certify.check(model, method).sweeps(1e-6)
    beliefs = plain_bp(factors, sweeps, np.random.default_rng(0))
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
            sweeps = certify.check(model, "enclosure").sweeps(1e-6)
        except certify.ModelError:
            continue
        if sweeps is not None:
            counted += 1
            limit = certify.infer(model, tolerance=1e-13).probabilities
            assert np.abs(plain_bp(factors, sweeps, rng) - limit).max() <= 1e-6
