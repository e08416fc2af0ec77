"""Seeded coupling matrices and models that the benchmarks share."""

import numpy as np
from scipy import sparse

import certify


def gaussian(adjacency: sparse.sparray, scale: float, seed: int = 0) -> sparse.csr_array:
    """Symmetric N(0, scale²) couplings on a graph."""
    upper = sparse.csr_array(sparse.triu(adjacency, k=1))
    upper.data = scale * np.random.default_rng(seed).standard_normal(upper.nnz)
    return sparse.csr_array(upper + upper.T)


def graph(first: np.ndarray, second: np.ndarray) -> sparse.csr_array:
    count = max(first.max(), second.max()) + 1
    half = sparse.csr_array((np.ones(len(first)), (first, second)), shape=(count, count))
    return half + half.T


def random_regular(count: int, degree: int) -> sparse.csr_array:
    """The configuration model, without its few self-loops and repeats."""
    ends = np.random.default_rng(1).permutation(np.repeat(np.arange(count), degree))
    return graph(ends[::2], ends[1::2])


def heavy_tailed(count: int) -> sparse.csr_array:
    weights = np.arange(1, count + 1) ** -0.6
    ends = np.random.default_rng(2).choice(count, (2, 2 * count), p=weights / weights.sum())
    return graph(*ends)


def random_tables(count: int, arity: int, states: int, scale: float) -> certify.FactorGraph:
    """A ring on which each variable is in `arity` dense factors, with random fields."""
    rng = np.random.default_rng(3)
    steps = np.arange(arity) if arity > 2 else np.array([0, 1])
    scopes = [(first + stride * steps) % count for first in range(count) for stride in (1, 3)]
    factors = [(scope.tolist(), scale * rng.standard_normal((states,) * arity)) for scope in scopes]
    factors += [((variable,), rng.standard_normal(states)) for variable in range(count)]
    return certify.FactorGraph.from_tables(factors, log=True)


def ensemble_member(size: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """J and h on a complete graph, with means and spreads that are themselves N(0, 1)."""
    mean, spread, field_mean, field_spread = rng.standard_normal(4)
    couplings = np.triu(mean + spread * rng.standard_normal((size, size)), 1)
    return couplings + couplings.T, field_mean + field_spread * rng.standard_normal(size)


def noisy_image(height: int, width: int, labels: int, smoothness: float) -> certify.FactorGraph:
    """Rectangles of constant label under noise of 1.5 labels, with truncated linear costs."""
    rng, states = np.random.default_rng(7), np.arange(labels)
    truth = np.full((height, width), labels // 2)
    for _ in range(4 + height * width // 800):
        (y, x), (tall, wide) = rng.integers(truth.shape), rng.integers(10, 50, 2)
        truth[y : y + tall, x : x + wide] = rng.integers(labels)
    seen = truth + 1.5 * rng.standard_normal(truth.shape)
    costs = np.minimum(np.abs(states - seen[..., None]), 4)
    return certify.image_model(costs, smoothness * np.minimum(np.abs(states - states[:, None]), 2))
