"""The bank of models: some with known answers, and seeded random ones.

"Factors" are a list of (scope, table), which the references read without the package's help.
"""

from dataclasses import dataclass, field
from itertools import combinations

import networkx as nx
import numpy as np
from scipy import sparse

import certify
from certify.inference.simplified import Simplified
from tests.support.references import conditions

K4 = np.ones((4, 4)) - np.eye(4)
K33 = np.kron([[0, 1], [1, 0]], np.ones((3, 3)))
SPINS = np.array([-1.0, 1.0])
# Two variables must agree: as potentials, and as logarithms.
EQUAL = [[1.0, 0.0], [0.0, 1.0]]
EQUALITY = np.array([[0, -np.inf], [-np.inf, 0]])

from_tables = certify.FactorGraph.from_tables


def from_logs(factors):
    return from_tables(factors, log=True)


def log_factors(model):
    """The factors of a model without zeros, as logarithms."""
    logs = np.array if model.logarithmic else np.log
    return [(model.scope(f), logs(model.table(f))) for f in range(model.factor_count)]


def problem_of(model, temperature=1.0):
    return Simplified(model, temperature).problem


# Graphs and tables.


def ring(length, first=0):
    return [(first + k, first + (k + 1) % length) for k in range(length)]


def clique(size, first=0):
    return list(combinations(range(first, first + size), 2))


def on_edges(adjacency, table, first=0):
    """One copy of `table` for each edge, with the nodes numbered from `first`."""
    pairs = np.argwhere(np.triu(adjacency)) + first
    return [(tuple(pair), table) for pair in pairs.tolist()]


def chain(length, table, first=0):
    return [((node, node + 1), table) for node in range(first, first + length)]


def coupling(J):
    return np.exp([[J, -J], [-J, J]])


def spin_model(pairs, J=1.0):
    pairs = list(pairs)
    couplings = np.broadcast_to(J, len(pairs))
    return [(pair, j * np.outer(SPINS, SPINS)) for pair, j in zip(pairs, couplings, strict=True)]


# Models with known answers.


def potts(B):
    """Three states, degree 3. Uniqueness ends at B = 1 + 2√2."""
    return from_tables(on_edges(K4, 1 + (B - 1) * np.eye(3)))


def hard_core_factors(activity, first=0):
    fields = [((first + node,), [1.0, activity]) for node in range(6)]
    return on_edges(K33, [[1.0, 1.0], [1.0, 0.0]], first) + fields


def hard_core(activity):
    """Bipartite, degree 3. Uniqueness ends at an activity of 4."""
    return from_tables(hard_core_factors(activity))


def ferromagnet(h):
    """Degree 4 and J = 1. The fixed point is unique above h = 1.059191."""
    return certify.torus(4, J=1.0, h=h)


def equality_loop(field):
    """Without a field it has a continuum of fixed points, and with one a limit with zeros."""
    return from_logs([*((pair, EQUALITY) for pair in ring(3)), ((0,), [0, field])])


def parallel_equalities(count=3):
    """Messages are squared in each sweep, so either state can win."""
    return from_tables([((0, 1), EQUAL)] * count)


def implication_loop(field):
    """Frozen in state 0, it attracts BP if the field is below 1, and repels it above."""
    return from_tables([*((pair, [[1, 0], [1, 1]]) for pair in ring(3)), ((0,), [1, field])])


def conditional_tables(count, parents, seed=0, digits=17):
    """A Bayesian network of four-state variables, in which two have that many parents."""
    rng, factors = np.random.default_rng(seed), []
    for child in range(count):
        wanted = parents if child in (count // 2, count - 5) else rng.integers(1, 4)
        scope = [*rng.choice(child, min(wanted, child), replace=False).tolist(), child]
        factors.append((scope, rng.dirichlet([0.5] * 4, (4,) * (len(scope) - 1)).round(digits)))
    return factors


def reentrant_spins():
    """Multiple only for about 1.09 ≤ T ≤ 2.18."""
    J = [[0, 1, 1, 2], [1, 0, 3, 3], [1, 3, 0, 3], [2, 3, 3, 0]]
    return certify.ising(J, [4, -1, -1, -1])


def reentrant_leaves():
    """Three factors that sum to constants over their leaves at T = 1, but not at T = 2."""
    table = np.full((2, 2, 16), 1 / 16)
    table[0, 1] = table[1, 0] = [1 - 15e-6] + [1e-6] * 15
    return from_tables([((0, 1, leaf), table) for leaf in (2, 3, 4)])


# Seeded random models.


def sherrington_kirkpatrick(size, seed=0):
    upper = np.triu(np.random.default_rng(seed).normal(size=(size, size)), 1)
    return (upper + upper.T) / np.sqrt(size)


def ensemble(size, rng):
    """A complete graph whose couplings and fields have random means and spreads."""
    mean, spread, field_mean, field_spread = rng.normal(size=4)
    upper = np.triu(mean + spread * rng.normal(size=(size, size)), 1)
    return certify.ising(upper + upper.T, field_mean + field_spread * rng.normal(size=size))


def spin_glass(side, scale, seed=0):
    rng = np.random.default_rng(seed)
    couplings = sparse.triu(certify.lattice(side), format="csr")
    couplings.data = rng.normal(0, scale, couplings.nnz)
    return certify.ising(couplings + couplings.T, rng.normal(0, 0.3, side**2))


def from_scopes(rng, scopes, sizes, scale=1.0, zeros=0.0):
    """Random log-tables. The all-zero joint state is always possible."""
    factors = []
    for scope in scopes:
        table = np.array(rng.normal(0, scale, [sizes[v] for v in scope]))
        table[rng.random(table.shape) < zeros] = -np.inf
        table[(0,) * len(scope)] = rng.normal(0, scale)
        factors.append((scope, table))
    states = {variable: int(size) for variable, size in enumerate(sizes)}
    return from_tables(factors, log=True, states=states)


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


def random_factors(rng, variables=5, count=7, arities=(2,), states=(2, 3), zeros=0.0):
    sizes = rng.choice(states, variables)
    factors = []
    for _ in range(count):
        scope = tuple(rng.choice(variables, rng.choice(arities), replace=False).tolist())
        table = np.asarray(rng.normal(size=sizes[list(scope)]) * rng.lognormal(sigma=0.5))
        factors.append((scope, np.where(rng.random(table.shape) < zeros, -np.inf, table)))
    return factors


def loopy_factors(seed, **options):
    """A connected model with at least two cycles."""
    rng = np.random.default_rng(seed)
    while True:
        factors = random_factors(rng, **options)
        if conditions.most_cycles(factors) > 1 and nx.is_connected(conditions.bipartite(factors)):
            return factors


def awkward_model(seed, log):
    """Unsorted, repeated and empty scopes, a shared table, zeros, extreme numbers and evidence."""
    random = np.random.default_rng(seed)
    sizes = random.integers(1, 4, random.integers(1, 6))
    scopes = [random.permutation(len(sizes))[: random.integers(4)] for _ in range(5)]
    factors = []
    for scope in [*scopes, random.permutation(len(sizes))]:
        shape = sizes[scope]
        table = random.random(shape) * 10.0 ** random.integers(-320, 99, shape)
        zeros = random.random(shape) < 0.3
        table = np.where(zeros, -np.inf, -table) if log else np.where(zeros, 0, table)
        factors.append((scope.tolist(), table))
    model = from_tables([*factors, factors[0]], log=log)
    return model.observe(
        {v: random.integers(n) for v, n in enumerate(sizes) if random.random() < 0.2}
    )


_TEMPERATURES = [1, 1, 1, 1e-150, 1e-40, 1e-16, 1e-7, 1e20, 1e150]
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
    model = from_tables(factors, log=log)
    if seed % 5 == 0:
        model = model.merged("equal")
    if seed % 7 == 0:
        model = model.observe({int(rng.integers(5)): 0})
    return model, float(rng.choice(_TEMPERATURES))


# Samples, which the tests of soundness solve independently.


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
        model = from_tables(self.factors, log=self.log, states=states)
        return model.observe(self.evidence)

    def supports(self):
        return [table > (-np.inf if self.log else 0) for _, table in self.factors]

    def live_states(self):
        """What evidence and arc consistency leave of each variable, or None if that is nothing."""
        seen = [
            np.arange(size) == self.evidence.get(v, np.arange(size))
            for v, size in enumerate(self.sizes)
        ]
        masks = [((variable,), states) for variable, states in enumerate(seen)]
        masks += zip((scope for scope, _ in self.factors), self.supports(), strict=True)
        live = conditions.supported([(scope, np.where(mask, 0, -np.inf)) for scope, mask in masks])
        return live and [np.array(states) for states in live.values()]


FAMILIES = ("spins", "binary", "mixed", "zeros", "extreme")


def random_sample(family, seed):
    """A few variables on loops, often with parallel edges, shared tables, leaves and evidence."""
    rng = np.random.default_rng([FAMILIES.index(family), seed])
    while True:
        sample = _draw(family, rng)
        if sample.live_states():
            return sample


def logic_sample(seed):
    """Equalities, implications, parities and gates under fields, so that BP often ends at zeros."""
    rng = np.random.default_rng([len(FAMILIES), seed])
    while True:
        count = int(rng.integers(2, 6))
        sizes, factors = rng.choice([2, 2, 2, 3], count).tolist(), []
        for _ in range(count + rng.integers(3)):
            scope = tuple(rng.permutation(count)[: rng.choice([2, 2, 3])].tolist())
            first, *others = np.indices([sizes[variable] for variable in scope])
            allowed = [
                first == others[0],
                first <= np.max(others, axis=0),
                first == np.max(others, axis=0),
                (first + sum(others)) % 2 == 0,
                rng.random(first.shape) < 0.7,
                first >= 0,
            ][rng.integers(6)]
            weights = rng.lognormal(0, rng.choice([0, 0.5, 1.5]), first.shape)
            factors.append((scope, allowed * weights))
        factors += [((v,), rng.lognormal(0, 1, sizes[v])) for v in range(count)]
        sample = Sample(sizes, factors, log=False)
        if sample.live_states():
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
