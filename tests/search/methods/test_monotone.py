"""Each method's critical temperature, against slow references and closed forms."""

import math

import numpy as np
import pytest
from flint import arb, arb_mat, ctx
from scipy.optimize import brentq

import certify
from tests.support import untimed
from tests.support.methods import SIX_METHODS, SOLVERS, WITH_THRESHOLD
from tests.support.models import clique, from_logs, loopy_factors, random_factors, ring, spin_model
from tests.support.references import conditions
from tests.support.references.bp import limit_of_bp

REFERENCES = {
    "heskes": conditions.heskes_threshold,
    "tatikonda-jordan": conditions.tatikonda_jordan_threshold,
    "heskes-simple": conditions.heskes_simple_threshold,
    "sharp": conditions.spectral_threshold,  # on pairwise models
    "spectral": conditions.spectral_threshold,
}
# On the 3 × 3 torus with J = 1, so that ω = 4/T.
TORUS = {
    "heskes": 4 / math.log(3 / 2),
    "tatikonda-jordan": 4.0,
    "heskes-simple": 16.0,
    "sharp": 1 / math.atanh(1 / 3),
    "spectral": 1 / math.atanh(1 / 3),
}


def threshold(factors, method, **options):
    return untimed.critical_temperature(from_logs(factors), method, **options).unique_above


def assert_threshold(model, method, expected, **options):
    """The value is on the safe side, is close, and has a certificate of its own."""
    bracket = untimed.critical_temperature(model, method, **options)
    assert -1e-8 < bracket.unique_above / expected - 1 < 1e-6
    (certificate,) = bracket.certificates
    for temperature in (bracket.unique_above, 1e6 * bracket.unique_above):
        assert certify.verify(model, certificate, temperature) == "unique"


def theta(paths, length):
    """Paths of equal length between variables 0 and 1."""
    walks = [[0, *range(2 + k * length, 1 + (k + 1) * length), 1] for k in range(paths)]
    return [(walk[k], walk[k + 1]) for walk in walks for k in range(length)]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("method", WITH_THRESHOLD)
def test_pairwise_thresholds(method, seed):
    factors = loopy_factors(seed, variables=6, count=9, arities=(1, 2, 2, 2))
    assert_threshold(from_logs(factors), method, REFERENCES[method](factors))


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("seed", range(3))
def test_heskes_threshold_with_larger_factors(seed, solver):
    factors = loopy_factors(seed, variables=7, count=6, arities=(2, 3, 4))
    assert_threshold(
        from_logs(factors), "heskes", conditions.heskes_threshold(factors), solver=solver
    )


@pytest.mark.parametrize("seed", range(4))
def test_spectral_threshold_with_larger_factors(seed):
    factors = loopy_factors(seed, variables=7, count=6, arities=(2, 3, 4))
    assert_threshold(from_logs(factors), "spectral", conditions.spectral_threshold(factors))


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("seed", range(2))
def test_sharp_lies_between_heskes_and_the_contraction_that_proves_it(seed, solver):
    factors = loopy_factors(seed, variables=7, count=6, arities=(2, 3))
    contraction = conditions.spectral_threshold(
        factors, lambda table, i, j: conditions.omega(table)
    )
    found = threshold(factors, "sharp", solver=solver)
    assert contraction <= found < conditions.heskes_threshold(factors)


def test_spectral_threshold_with_zeros():
    compared = 0
    for seed in range(40):
        factors = loopy_factors(seed, variables=6, count=7, zeros=0.08)
        if conditions.supported(factors) is None:
            continue
        left = conditions.simplified(factors)
        if conditions.most_cycles(left) > 1:
            expected = conditions.spectral_threshold(left)
            assert threshold(factors, "spectral") == pytest.approx(expected, rel=1e-6)
            compared += math.isfinite(expected) and any(np.isinf(t).any() for _, t in left)
        if compared == 3:
            break
    assert compared == 3


@pytest.mark.parametrize("method", WITH_THRESHOLD)
def test_the_hottest_component_sets_the_threshold(method):
    parts = [loopy_factors(seed) for seed in range(10, 14)]
    # The components' variables are interleaved, and one more component is a tree.
    factors = [
        (tuple(5 * v + k for v in scope), table)
        for k, part in enumerate([*parts, spin_model([(0, 1), (1, 2)], 50)])
        for scope, table in part
    ]
    assert_threshold(from_logs(factors), method, max(map(REFERENCES[method], parts)))


@pytest.mark.parametrize(("paths", "length"), [(3, 200), (300, 2)], ids=["long cycles", "hubs"])
@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("method", ["sharp", "spectral"])
def test_theta_graphs(method, solver, paths, length):
    expected = 1 / math.atanh((paths - 1) ** (-1 / length))
    assert_threshold(from_logs(spin_model(theta(paths, length))), method, expected, solver=solver)


@pytest.mark.parametrize("scale", [1e-100, 1e90])
@pytest.mark.parametrize("method", WITH_THRESHOLD)
def test_thresholds_scale_with_the_couplings(method, scale):
    assert_threshold(certify.torus(3, J=scale), method, scale * TORUS[method])


@pytest.mark.parametrize("weak", [1e-4, 1e-8])
@pytest.mark.parametrize("method", ["sharp", "spectral"])
def test_a_strong_loop_with_a_weak_chord(method, weak):
    # Parallel edges are critical where Σ t/(1 + t) = 1, and t/(1 + t) = (1 − e^(−2βJ))/2.
    beta = brentq(lambda b: -math.expm1(-2 * b * weak) - 2 * math.exp(-2 * b), 0.1, 50)
    assert_threshold(from_logs(spin_model([(0, 1)] * 3, [1, 1, weak])), method, 1 / beta)


@pytest.mark.parametrize("solver", SOLVERS)
def test_couplings_that_span_many_orders_of_magnitude(solver):
    pairs, couplings = [(0, 1), (0, 1), (1, 2), (2, 3), (2, 3)], [15, 7, 0.001, 0.1, 0.1]

    def determinant(beta):
        """Of the matrix H, in ball arithmetic, since its entries cancel in floating point."""
        H = arb_mat(np.eye(4).tolist())
        for (i, j), coupling in zip(pairs, couplings, strict=True):
            t = (arb(beta) * coupling).tanh()
            for a, b in ((i, j), (j, i)):
                H[a, a] += t * t / (1 - t * t)
                H[a, b] -= t / (1 - t * t)
        return float(H.det())

    with ctx.workprec(300):
        expected = 1 / brentq(determinant, 1, 1.5)
    model = from_logs(spin_model(pairs, couplings))
    assert_threshold(model, "spectral", expected)
    # The cone program's margin is below its solver's accuracy here. It errs on the safe side.
    found = untimed.critical_temperature(model, "sharp", solver=solver).unique_above
    assert expected < found < expected * 1.001


@pytest.mark.parametrize("method", ["convexity", "heskes", "sharp", "spectral"])
def test_a_single_loop_is_unique_at_every_temperature(method):
    model = from_logs(spin_model([*ring(5), (0, 5), (5, 6)], 1000.0))
    bracket = untimed.critical_temperature(model, method)
    assert bracket.unique_above == 0
    assert certify.verify(model, bracket.unique_certificate, 1e-100) == "unique"


def test_spectral_holds_at_every_temperature_on_a_loop_with_one_hard_factor():
    # The spectral radius is a geometric mean of gains, of which only one is 1.
    factors = [((0, 1), np.array([[0, 0], [0, -np.inf]])), *spin_model([(1, 2), (2, 0)])]
    assert threshold(factors, "spectral") == 0


def test_convexity_proves_nothing_at_any_temperature_with_two_cycles():
    bracket = untimed.critical_temperature(from_logs(spin_model(clique(4))), "convexity")
    assert (bracket.unique_above, bracket.certificates) == (math.inf, ())


def test_alpha_is_undefined_where_a_coupling_is_infinite():
    hard_core = from_logs([(pair, [[0, 0], [0, -np.inf]]) for pair in clique(4)])
    assert untimed.critical_temperature(hard_core, "spectral").alpha() is None


@pytest.mark.parametrize("method", WITH_THRESHOLD)
def test_a_method_stops_within_a_billionth_of_its_threshold(method):
    model = certify.torus(3)
    assert untimed.check(model, method, TORUS[method] * (1 + 1e-9)).verdict == "unique"
    assert untimed.check(model, method, TORUS[method] * (1 - 1e-9)).verdict == "unknown"


@pytest.mark.parametrize("degree", [3, 4])
@pytest.mark.parametrize("method", [*SIX_METHODS, "enclosure", "signed", "exhaustive"])
def test_no_method_certifies_a_ferromagnet_just_past_its_transition(method, degree):
    model = from_logs(spin_model(clique(degree + 1), math.atanh(1 / (degree - 1)) * (1 + 1e-9)))
    assert untimed.check_briefly(model, method).verdict != "unique"


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("method", WITH_THRESHOLD)
def test_relabelling_changes_no_threshold(method, seed):
    pairwise = method in ("tatikonda-jordan", "heskes-simple")
    factors = loopy_factors(seed, arities=(2,) if pairwise else (2, 3))
    rng = np.random.default_rng(seed)
    names = rng.permutation(5).tolist()
    states = {v: rng.permutation(live) for v, live in conditions.supported(factors).items()}
    relabelled = []
    for number in rng.permutation(len(factors)):
        scope, table = factors[number]
        axes = rng.permutation(len(scope))
        shuffled = table[np.ix_(*(states[v] for v in scope))].transpose(axes)
        relabelled.append((tuple(names[scope[k]] for k in axes), shuffled))
    assert threshold(relabelled, method) == pytest.approx(threshold(factors, method), rel=1e-6)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("method", WITH_THRESHOLD)
def test_moving_unary_terms_changes_no_threshold(method, seed):
    # Theorem 8.2 depends on such terms, except in its binary form, Corollary 8.3.
    options = {"tatikonda-jordan": {"states": (2,)}, "heskes": {"arities": (2, 3)}}
    factors = loopy_factors(seed, **options.get(method, {}))
    rng = np.random.default_rng(seed)
    moved = []
    for scope, table in factors:
        terms = [3 * rng.normal(size=size) for size in table.shape]
        moved.append((scope, table + sum(np.ix_(*terms))))
        moved.extend(((v,), -term) for v, term in zip(scope, terms, strict=True))
    assert threshold(moved, method) == pytest.approx(threshold(factors, method), rel=1e-6)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("size", [0, 1], ids=["constant", "product of unary terms"])
@pytest.mark.parametrize("seed", range(2))
def test_a_fake_interaction_leaves_the_heskes_threshold(seed, size, solver):
    factors = loopy_factors(seed)
    rng = np.random.default_rng(seed)
    live = conditions.supported(factors)
    scope = tuple(live)[:3]
    fake = (scope, size * sum(np.ix_(*(rng.normal(size=len(live[v])) for v in scope))))
    found = threshold([*factors, fake], "heskes", solver=solver)
    assert found == pytest.approx(threshold(factors, "heskes"), rel=1e-6)


@pytest.mark.parametrize("seed", range(4))
def test_bp_forgets_its_start_wherever_convergence_is_claimed(seed):
    rng = np.random.default_rng(seed)
    factors = random_factors(rng, variables=4, count=6, arities=(2, 3))
    result = untimed.check(from_logs(factors), "spectral", 1.001 * threshold(factors, "spectral"))
    assert result.converges
    first, second = (
        limit_of_bp(factors, lambda n: 20 * rng.normal(size=n), result.temperature)
        for _ in range(2)
    )
    assert first == pytest.approx(second, abs=1e-6)
