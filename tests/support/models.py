"""Models with known answers, and seeded random ones."""

from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

import certify

K4 = np.ones((4, 4)) - np.eye(4)
K33 = np.kron([[0, 1], [1, 0]], np.ones((3, 3)))
EQUAL = [[1.0, 0.0], [0.0, 1.0]]


def on_edges(adjacency, table, first=0):
    """One copy of `table` for each edge, with the nodes numbered from `first`."""
    pairs = np.argwhere(np.triu(adjacency)) + first
    return [(tuple(pair), table) for pair in pairs.tolist()]


def coupling(J):
    return np.exp([[J, -J], [-J, J]])


def potts(B):
    """Three states, degree 3. Uniqueness ends at B = 1 + 2√2."""
    return certify.FactorGraph.from_tables(on_edges(K4, 1 + (B - 1) * np.eye(3)))


def hard_core_factors(activity, first=0):
    fields = [((first + node,), [1.0, activity]) for node in range(6)]
    return on_edges(K33, [[1.0, 1.0], [1.0, 0.0]], first) + fields


def hard_core(activity):
    """Bipartite, degree 3. Uniqueness ends at an activity of 4."""
    return certify.FactorGraph.from_tables(hard_core_factors(activity))


def ferromagnet(h):
    """Degree 4 and J = 1. The fixed point is unique above h = 1.059191."""
    return certify.torus(4, J=1.0, h=h)


def sherrington_kirkpatrick(size, seed=0):
    upper = np.triu(np.random.default_rng(seed).normal(size=(size, size)), 1)
    return (upper + upper.T) / np.sqrt(size)


def ensemble(size, rng):
    """A complete graph whose couplings and fields have random means and spreads."""
    mean, spread, field_mean, field_spread = rng.normal(size=4)
    upper = np.triu(mean + spread * rng.normal(size=(size, size)), 1)
    return certify.ising(upper + upper.T, field_mean + field_spread * rng.normal(size=size))


def reentrant_spins():
    """Multiple only for about 1.09 ≤ T ≤ 2.18."""
    J = [[0, 1, 1, 2], [1, 0, 3, 3], [1, 3, 0, 3], [2, 3, 3, 0]]
    return certify.ising(J, [4, -1, -1, -1])


def reentrant_leaves():
    """Three factors that sum to constants over their leaves at T = 1, but not at T = 2."""
    table = np.full((2, 2, 16), 1 / 16)
    table[0, 1] = table[1, 0] = [1 - 15e-6] + [1e-6] * 15
    return certify.FactorGraph.from_tables([((0, 1, leaf), table) for leaf in (2, 3, 4)])


@dataclass
class Sample:
    """A model as plain lists, for the references to read."""

    sizes: list
    factors: list  # pairs of scope and table
    log: bool = True
    evidence: dict = field(default_factory=dict)
    temperature: float = 1.0

    @property
    def model(self):
        states = dict(enumerate(self.sizes))
        model = certify.FactorGraph.from_tables(self.factors, log=self.log, states=states)
        return model.observe(self.evidence)

    def supports(self):
        return [table > (-np.inf if self.log else 0) for _, table in self.factors]

    def live_states(self):
        """What evidence and arc consistency leave of each variable."""
        live = [np.ones(size, dtype=bool) for size in self.sizes]
        for variable, state in self.evidence.items():
            live[variable] = np.arange(self.sizes[variable]) == state
        before = None
        while before != (before := sum(map(np.count_nonzero, live))):
            for (scope, _), support in zip(self.factors, self.supports(), strict=True):
                cells = np.argwhere(support)
                for axis, variable in enumerate(scope):
                    cells = cells[live[variable][cells[:, axis]]]
                for axis, variable in enumerate(scope):
                    live[variable] = np.bincount(cells[:, axis], None, self.sizes[variable]) > 0
        return [np.flatnonzero(states) for states in live]


FAMILIES = ("spins", "binary", "mixed", "zeros", "extreme")


def random_sample(family, seed):
    """A few variables on loops, often with parallel edges, shared tables, leaves and evidence."""
    rng = np.random.default_rng([FAMILIES.index(family), seed])
    while True:
        sample = _draw(family, rng)
        if all(len(states) for states in sample.live_states()):
            return sample


def _draw(family, rng):
    count = int(rng.integers(2, 5))
    binary = family in ("spins", "binary") or rng.random() < 0.35
    sizes = (np.full(count + 2, 2) if binary else rng.integers(2, 4, count + 2)).tolist()
    widest = 2 if family == "spins" else min(3, count)
    scopes = [*combinations(range(count), 2)][: rng.integers(2, 7)]
    while len(scopes) < count + 1 or rng.random() < 0.3:
        scopes.append(rng.permutation(count)[: rng.integers(2, widest + 1)].tolist())
    if rng.random() < 0.4:
        scopes.append((count, int(rng.integers(count))))
    if rng.random() < 0.3:
        scopes.append((count + 1, count) if family == "spins" else (1, count + 1, 0))
    scopes += [(variable,) for variable in range(count + 2) if rng.random() < 0.4]

    noise, agreement = rng.choice([0.1, 0.4, 1.2]), rng.choice([0.0, 0.8, 1.6, 3.0, -2.5])
    tables, factors = {}, []
    for scope in scopes:
        shape = tuple(sizes[variable] for variable in scope)
        if shape not in tables or rng.random() < 0.7:
            table = noise * rng.normal(size=shape)
            table += agreement * (np.ptp(np.indices(shape), axis=0) == 0)
            if family == "extreme" and rng.random() < 0.5:
                table += rng.choice([20, 200, 650]) * rng.uniform(-1, 1, shape).round(1)
            if family == "zeros" or (family == "extreme" and rng.random() < 0.2):
                table[rng.random(shape) < 0.15] = -np.inf
            tables[shape] = table
        factors.append((tuple(scope), tables[shape]))
    log = bool(rng.random() < 0.5)
    if not log:
        factors = [(scope, np.exp(table)) for scope, table in factors]
    evidence = {int(rng.integers(count + 2)): 1} if rng.random() < 0.15 else {}
    return Sample(sizes, factors, log, evidence, float(rng.choice([1, 1, 0.6, 1.7])))
