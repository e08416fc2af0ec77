"""Models with masks, huge constants and extreme temperatures, and their answers in Arb."""

import itertools

import numpy as np
from flint import arb, ctx

import certify

TEMPERATURES = [1, 1, 1, 1e-150, 1e-40, 1e-16, 1e-7, 1e20, 1e150]
TREE = [(0, 1), (2, 1, 3), (4, 3), (0,), (3,), (3,), ()]
LOOPS = [(0, 1), (1, 2), (2, 0), (2, 3, 0), (4, 3), (1,), (4,), ()]


def extreme_model(seed, scopes):
    """A model and a temperature. Small whole numbers make ties, and the masks often conflict."""
    rng = np.random.default_rng(seed)
    sizes, log, masked = rng.integers(2, 4, 5), seed % 4 > 0, rng.choice([0, 0.15, 0.5])
    masks = [*-(10.0 ** rng.integers(20, 100, 2)), -1e100, -np.inf]
    factors = []
    for scope in [*scopes, (1, 0)] if seed % 5 == 0 else scopes:
        shape = tuple(sizes[list(scope)])
        table = np.array(rng.integers(1, 7, shape) if seed % 3 else rng.uniform(1, 4, shape), float)
        if not log:
            table *= 2.0 ** rng.choice([0, 0, 900, -900])
        elif rng.random() < 0.3:
            table += rng.choice([1e15, -1e16, 1e99, -1e99])
        hidden = np.array(rng.random(shape) < masked)
        hidden[(0,) * len(scope)] &= log
        values = rng.choice(masks, shape) if log else np.zeros(shape)
        values = np.array(values)
        values[(0,) * len(scope)] = masks[0]  # so that some joint state is possible
        factors.append((scope, np.where(hidden, values, table)))
    model = certify.FactorGraph.from_tables(factors, log=log)
    if seed % 5 == 0:
        model = model.merged("equal")
    if seed % 7 == 0:
        model = model.observe({int(rng.integers(5)): 0})
    return model, float(rng.choice(TEMPERATURES))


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
        total, joint = sum(weights.values()), np.zeros(model.cardinalities)
        for states, weight in weights.items():
            joint[states] = float(weight / total)
        return float(top + total.log()), joint
