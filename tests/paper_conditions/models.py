"""Small models, as lists of (scope, table of logarithms)."""

import itertools
from importlib.util import find_spec

import networkx as nx
import numpy as np
import pytest

import certify
from tests.support.references import conditions as reference

SIX_METHODS = ("convexity", "heskes", "tatikonda-jordan", "heskes-simple", "sharp", "spectral")
WITH_THRESHOLD = SIX_METHODS[1:]
NO_ECOS = pytest.mark.skipif(find_spec("ecos") is None, reason="ECOS is not installed")
SOLVERS = ["clarabel", pytest.param("ecos", marks=NO_ECOS)]
SPINS = np.array([-1.0, 1.0])
EQUALITY = np.array([[0, -np.inf], [-np.inf, 0]])


def build(factors):
    return certify.FactorGraph.from_tables(factors, log=True)


def spin_model(pairs, J=1.0):
    pairs = list(pairs)
    couplings = np.broadcast_to(J, len(pairs))
    return [(pair, j * np.outer(SPINS, SPINS)) for pair, j in zip(pairs, couplings, strict=True)]


def ring(length, first=0):
    return [(first + k, first + (k + 1) % length) for k in range(length)]


def clique(size, first=0):
    return list(itertools.combinations(range(first, first + size), 2))


def random_factors(rng, variables=5, count=7, arities=(2,), states=(2, 3), zeros=0.0):
    sizes = rng.choice(states, variables)
    factors = []
    for _ in range(count):
        scope = tuple(rng.choice(variables, rng.choice(arities), replace=False).tolist())
        table = np.asarray(rng.normal(size=sizes[list(scope)]) * rng.lognormal(sigma=0.5))
        factors.append((scope, np.where(rng.random(table.shape) < zeros, -np.inf, table)))
    return factors


def random_loopy(seed, **options):
    """A connected model with at least two cycles."""
    rng = np.random.default_rng(seed)
    while True:
        factors = random_factors(rng, **options)
        if reference.most_cycles(factors) > 1 and nx.is_connected(reference.bipartite(factors)):
            return factors


def threshold(factors, method, **options):
    return certify.critical_temperature(build(factors), method, **options).unique_above
