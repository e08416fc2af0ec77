"""Sums over all joint states, and derivatives by differences."""

import itertools

import numpy as np
from flint import arb, ctx
from scipy.special import logsumexp


def joint(model):
    """The product of all tables, with one axis a variable and zeros against the evidence."""
    operands = [np.ones(model.cardinalities), list(range(model.variable_count))]
    for f in range(model.factor_count):
        table = np.exp(model.table(f)) if model.logarithmic else model.table(f)
        operands += [table, model.wiring.scope(f).tolist()]
    for variable, state in model.observations:
        operands += [np.eye(model.cardinalities[variable])[state], [variable]]
    return np.einsum(*operands, operands[1])


def brute_force(model, temperature=1.0):
    """log Z and the joint distribution of a model of logarithms."""
    states = np.array(list(itertools.product(*map(range, model.cardinalities))))
    logs = np.zeros(len(states))
    for factor in range(model.factor_count):
        logs += model.table(factor)[tuple(states[:, model.wiring.scope(factor)].T)] / temperature
    for variable, state in model.observations:
        logs[states[:, variable] != state] = -np.inf
    return logsumexp(logs), np.exp(logs - logsumexp(logs)).reshape(model.cardinalities)


def arb_joint(model, temperature):
    """log Z and the joint distribution, summed over all joint states with 1,200 bits."""
    with ctx.workprec(1200):
        logs = {}
        for states in itertools.product(*map(range, model.cardinalities)):
            entries = [
                float(model.table(f)[tuple(states[v] for v in model.wiring.scope(f))])
                for f in range(model.factor_count)
            ]
            seen = all(states[variable] == state for variable, state in model.observations)
            if seen and (-np.inf if model.logarithmic else 0) not in entries:
                terms = [arb(x) if model.logarithmic else arb(x).log() for x in entries]
                logs[states] = (sum(terms, arb(0)) / temperature).mid()
        top = max(logs.values())
        weights = {states: (log - top).exp() for states, log in logs.items() if log - top > -900}
        total, probabilities = sum(weights.values()), np.zeros(model.cardinalities)
        for states, weight in weights.items():
            probabilities[states] = float(weight / total)
        return float(top + total.log()), probabilities


def assert_exact(beliefs, tolerance=1e-9, reference=brute_force):
    model = beliefs.model
    log_z, probabilities = reference(model, beliefs.temperature)
    axes = list(range(model.variable_count))
    assert beliefs.converged
    np.testing.assert_allclose(beliefs.log_z, log_z, rtol=1e-12, atol=tolerance)
    for variable in axes:
        expected = np.einsum(probabilities, axes, [variable])
        np.testing.assert_allclose(beliefs.marginals[variable], expected, atol=tolerance)
    for factor, marginal in enumerate(beliefs.factor_marginals):
        expected = np.einsum(probabilities, axes, model.wiring.scope(factor).tolist())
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
