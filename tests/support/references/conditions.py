"""The conditions written out slowly from their definitions, sharing no code with the package.

A model here is a list of (scope, table of logarithms).
"""

import itertools
import math

import networkx as nx
import numpy as np
from scipy.optimize import brentq, linprog


def omega(table):
    """Equation (21), by trying every pair of joint states."""
    if table.ndim < 2:
        return 0.0
    if np.isinf(table).any():
        return math.inf
    states = list(np.ndindex(table.shape))
    return max(
        table[x]
        + (table.ndim - 1) * table[y]
        - sum(table[(*y[:k], x[k], *y[k + 1 :])] for k in range(table.ndim))
        for x in states
        for y in states
    )


def cross_ratio(table, i, j):
    """4 atanh N(I, i, j) of Mooij and Kappen."""
    psi = np.moveaxis(table, (i, j), (0, 1)).reshape(table.shape[i], table.shape[j], -1).tolist()
    best = 0.0
    for row, other in itertools.permutations(psi, 2):
        for b, c in itertools.permutations(range(len(row)), 2):
            for g, h in itertools.product(range(len(row[0])), repeat=2):
                if row[b][g] + other[c][h] > -math.inf:
                    best = max(best, row[b][g] + other[c][h] - other[b][g] - row[c][h])
    return best


def supported(factors):
    """The states that arc consistency leaves, or None if it leaves a factor with nothing."""
    live = {v: list(range(n)) for scope, t in factors for v, n in zip(scope, t.shape, strict=True)}
    while True:
        before = dict(live)
        for scope, table in factors:
            rows = [x for x in itertools.product(*map(live.get, scope)) if table[x] > -math.inf]
            if not rows:
                return None
            live |= {v: sorted({x[k] for x in rows}) for k, v in enumerate(scope)}
        if live == before:
            return live


def simplified(factors):
    """The factors on their supported states, without decided variables or constant tables."""
    live = supported(factors)
    sliced = [
        (
            tuple(v for v in scope if len(live[v]) > 1),
            table[np.ix_(*map(live.get, scope))].squeeze(),
        )
        for scope, table in factors
    ]
    return [(scope, table) for scope, table in sliced if table.min() < table.max()]


def edges(factors):
    return [(f, v) for f, (scope, _) in enumerate(factors) for v in scope]


def bipartite(factors):
    return nx.Graph((("factor", f), ("variable", v)) for f, v in edges(factors))


def loop_edges(factors):
    core = nx.k_core(bipartite(factors), 2)
    return [(f, v) for f, v in edges(factors) if core.has_edge(("factor", f), ("variable", v))]


def most_cycles(factors):
    """The largest number of independent cycles in a connected component."""
    graph = bipartite(factors)
    parts = [graph.subgraph(nodes) for nodes in nx.connected_components(graph)]
    return max((part.number_of_edges() - len(part) + 1 for part in parts), default=0)


def excess_demand(factors, nodes):
    """What the nodes need, less the factors that touch them. Theorem 4.5 wants it at most 0."""
    touching = [(f, v) for f, v in edges(factors) if v in nodes]
    return len(touching) - len(nodes) - len({f for f, _ in touching})


def allocation_margin(pairs, sigma):
    """The largest surplus that (25) allows at every node at once."""
    f, v = np.array(pairs).T
    resources = np.where(np.eye(len(f)), 1, (f[:, None] == f) * np.asarray(sigma)[f])
    incidence = (np.unique(v)[:, None] == v).astype(float)
    rows = np.block(
        [[resources, np.zeros((len(f), 1))], [-incidence, np.ones((len(incidence), 1))]]
    )
    limits = np.concatenate([np.ones(len(f)), 1 - incidence.sum(axis=1)])
    options = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}
    bounds = [(0, None)] * len(f) + [(None, None)]
    return -linprog([0] * len(f) + [-1], rows, limits, bounds=bounds, options=options).fun


def _crossing(slack):
    """The temperature at which a slack that falls with 1/T reaches 0."""
    beta = 1.0
    while slack(beta) <= 0:
        beta /= 2
        if beta < 1e-30:
            return math.inf
    while slack(2 * beta) > 0:
        beta *= 2
        if beta > 1e30:
            return 0.0
    return 1 / brentq(slack, beta, 2 * beta, xtol=1e-300, rtol=1e-10)


def heskes_threshold(factors):
    """For a connected model with two cycles or more."""
    strengths, pairs = np.array([omega(table) for _, table in factors]), loop_edges(factors)
    return _crossing(lambda beta: allocation_margin(pairs, -np.expm1(-beta * strengths)))


def spectral_threshold(factors, ratio=cross_ratio):
    pairs = loop_edges(factors)
    ratios = np.zeros((len(pairs), len(pairs)))
    for row, (f, i) in enumerate(pairs):
        scope, table = factors[f]
        for j in set(scope) - {i}:
            feeding = [v == j and g != f for g, v in pairs]
            ratios[row, feeding] = ratio(table, scope.index(i), scope.index(j))
    # The allowance makes a radius of exactly 1, as on a loop of hard constraints, a failure.
    return _crossing(
        lambda beta: 1 - 1e-12 - np.abs(np.linalg.eigvals(np.tanh(beta * ratios / 4))).max()
    )


def _heaviest_node(factors, weight):
    pairs = loop_edges(factors)
    return max(sum(weight(factors[f][1]) for f, v in pairs if v == node) for _, node in pairs)


def tatikonda_jordan_threshold(factors):
    """Condition (26), or (27) where the table is 2 × 2."""
    return _heaviest_node(factors, lambda t: omega(t) / 4 if t.size == 4 else np.ptp(t) / 2)


def heskes_simple_threshold(factors):
    return _heaviest_node(factors, omega)
