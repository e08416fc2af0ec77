"""Seeded models, and brute force to hold the solvers against."""

import itertools

import numpy as np
from scipy import sparse
from scipy.special import logsumexp

import certify
from certify.inference.simplified import Simplified


def problem_of(model, temperature=1.0):
    return Simplified(model, temperature).problem


def from_scopes(rng, scopes, sizes, scale=1.0, zeros=0.0):
    """Random log-tables. The all-zero joint state is always possible."""
    factors = []
    for scope in scopes:
        table = np.array(rng.normal(0, scale, [sizes[v] for v in scope]))
        table[rng.random(table.shape) < zeros] = -np.inf
        table[(0,) * len(scope)] = rng.normal(0, scale)
        factors.append((scope, table))
    states = {variable: int(size) for variable, size in enumerate(sizes)}
    return certify.FactorGraph.from_tables(factors, log=True, states=states)


def random_tree(seed, **options):
    """Arities 0 to 4, a variable with one state and a variable in no factor."""
    rng = np.random.default_rng(seed)
    scopes, count = [(), (0,)], 1
    for arity in rng.permutation([2, 2, 3, 4]):
        scope = [rng.integers(count), *range(count, count + arity - 1)]
        scopes.append(tuple(rng.permutation(scope).tolist()))
        count += arity - 1
    sizes = rng.permutation([1, 2, 2, 2, 2, 3, 3, 4, 2])
    return from_scopes(rng, [*scopes, (3,), (3,)], sizes, **options)


def random_loopy(seed, variables=6, factors=8, **options):
    """Arities 1 to 3, and two or three states."""
    rng = np.random.default_rng(seed)
    arities = [*rng.choice([2, 2, 3], factors), 1, 1]
    scopes = [tuple(rng.choice(variables, arity, replace=False).tolist()) for arity in arities]
    return from_scopes(rng, scopes, rng.integers(2, 4, variables), **options)


def spin_glass(side, scale, seed=0):
    rng = np.random.default_rng(seed)
    couplings = sparse.triu(certify.lattice(side), format="csr")
    couplings.data = rng.normal(0, scale, couplings.nnz)
    return certify.ising(couplings + couplings.T, rng.normal(0, 0.3, side**2))


def equality_loop(field):
    equal = [[0, -np.inf], [-np.inf, 0]]
    factors = [((0, 1), equal), ((1, 2), equal), ((2, 0), equal), ((0,), [0, field])]
    return certify.FactorGraph.from_tables(factors, log=True)


def brute_force(model, temperature=1.0):
    """log Z and the joint distribution of a model of logarithms."""
    states = np.array(list(itertools.product(*map(range, model.cardinalities))))
    logs = np.zeros(len(states))
    for factor in range(model.factor_count):
        logs += model.table(factor)[tuple(states[:, model.wiring.scope(factor)].T)] / temperature
    for variable, state in model.observations:
        logs[states[:, variable] != state] = -np.inf
    return logsumexp(logs), np.exp(logs - logsumexp(logs)).reshape(model.cardinalities)


def assert_exact(beliefs, tolerance=1e-9, reference=brute_force):
    model = beliefs.model
    log_z, joint = reference(model, beliefs.temperature)
    axes = list(range(model.variable_count))
    assert beliefs.converged
    np.testing.assert_allclose(beliefs.log_z, log_z, rtol=1e-12, atol=tolerance)
    for variable in axes:
        expected = np.einsum(joint, axes, [variable])
        np.testing.assert_allclose(beliefs.marginals[variable], expected, atol=tolerance)
    for factor, marginal in enumerate(beliefs.factor_marginals):
        expected = np.einsum(joint, axes, model.wiring.scope(factor).tolist())
        np.testing.assert_allclose(marginal, expected, atol=tolerance, strict=True)


def assert_locally_consistent(beliefs, tolerance=1e-8):
    for factor, marginal in enumerate(beliefs.factor_marginals):
        for axis, variable in enumerate(beliefs.model.scope(factor)):
            summed = np.einsum(marginal, range(marginal.ndim), [axis])
            np.testing.assert_allclose(summed, beliefs.marginals[variable], atol=tolerance)


def differences(function, point, step=1e-5):
    """Central differences, with one column for each coordinate."""
    moves = step * np.eye(len(point))
    return np.array([function(point + d) - function(point - d) for d in moves]).T / (2 * step)
