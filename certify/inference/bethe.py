"""The Bethe free energy, in terms of beliefs and of messages."""

import numpy as np
from scipy import sparse

from certify._jit import in_parallel
from certify.inference import sweep_kernels
from certify.inference.messages import cavities, message_sums, node_beliefs
from certify.inference.ragged import log_sums, normalised
from certify.inference.tempered_graph import Problem
from certify.model.arrays import Floats, Indices, owners, positions, starts
from certify.model.wiring import Wiring


def entry_starts(wiring: Wiring) -> Indices:
    """Offsets into an array with one entry for each joint state of each factor."""
    return starts(np.diff(wiring.table_starts)[wiring.table_of])


def entry_states(wiring: Wiring) -> sparse.csr_array:
    """A 0/1 matrix that marks, for each joint state of each factor, its message entries.

    Its transpose sums factor beliefs down to their marginals.
    """
    offsets = entry_starts(wiring)
    factor = owners(offsets)
    rows = starts(wiring.arities[factor])
    columns = np.empty(rows[-1], dtype=np.int32)
    entries = np.arange(len(factor))
    rest = entries - offsets[factor]
    for back in range(1, wiring.arities.max(initial=0) + 1):
        reaching = wiring.arities[factor[entries]] >= back
        entries, rest = entries[reaching], rest[reaching]
        edge = wiring.scope_starts[factor[entries] + 1] - back
        rest, state = np.divmod(rest, wiring.cardinalities[wiring.edge_variable[edge]])
        columns[rows[entries + 1] - back] = wiring.message_starts[edge] + state
    shape = len(factor), wiring.message_starts[-1]
    return sparse.csr_array((np.ones(len(columns)), columns, rows), shape=shape)


def entry_logs(problem: Problem) -> Floats:
    """ψ, laid out by `entry_starts`."""
    return problem.logs[positions(problem.wiring.table_starts, problem.wiring.table_of)]


def factor_beliefs(problem: Problem, messages: Floats) -> Floats:
    """Normalised log-beliefs, laid out by `entry_starts`: equation (5)."""
    incoming = cavities(problem, node_beliefs(problem, messages), messages)
    joint = entry_logs(problem) + entry_states(problem.wiring) @ incoming
    return normalised(joint, entry_starts(problem.wiring))


def belief_free_energy(problem: Problem, nodes: Floats, factors: Floats) -> float:
    """F = Σ_α Σ Q_α (log Q_α − ψ_α) − Σ_β Σ Q_β ((n_β − 1) log Q_β + field): equation (2).

    The beliefs are logarithms, as from `node_beliefs` and `factor_beliefs`; 0 log 0 = 0.
    """
    wiring = problem.wiring
    live = factors > -np.inf
    energy = np.exp(factors[live]) @ (factors[live] - entry_logs(problem)[live])
    live = nodes > -np.inf
    surplus = np.repeat(wiring.degrees - 1, wiring.cardinalities)[live]
    return float(energy - np.exp(nodes[live]) @ (surplus * nodes[live] + problem.fields[live]))


def message_free_energy(problem: Problem, to_nodes: Floats, to_factors: Floats) -> float:
    """F = −Σ_β log Z_β − Σ_α log Z_α + Σ_{αβ} log Z_αβ, for log-messages both ways.

    Z_β and Z_α normalise the beliefs, and Z_αβ the product of an edge's two messages.
    It is stationary exactly at BP's fixed points, and equals the belief form there.
    """
    wiring = problem.wiring
    nodes = log_sums(problem.fields + message_sums(problem, to_nodes), wiring.state_starts)
    edges = log_sums(to_nodes + to_factors, wiring.message_starts)
    return float(edges.sum() - nodes.sum() - factor_log_sums(problem, to_factors).sum())


def lagrangian(problem: Problem, nodes: Floats, messages: Floats) -> float:
    """Equation (4) at its minimum over the factor beliefs, for normalised node log-beliefs.

    It equals F where the factor beliefs are consistent with `nodes`, and misses it only to
    second order nearby.
    """
    surprise = nodes - problem.fields - message_sums(problem, messages)
    factors = factor_log_sums(problem, cavities(problem, nodes, messages))
    return float((np.exp(nodes) * surprise).sum() - factors.sum())


def log_partition(problem: Problem, messages: Floats) -> float:
    """The Bethe estimate of log Z: minus the free energy, at a fixed point."""
    return -lagrangian(problem, node_beliefs(problem, messages), messages)


def factor_log_sums(problem: Problem, to_factors: Floats) -> Floats:
    """log Z_α of each factor."""
    sums = np.empty(problem.wiring.factor_count)
    incoming, factors = np.require(to_factors, np.float64, ["C", "W"]), problem.factor_arrays
    in_parallel(
        sweep_kernels.factor_log_sums, len(sums), problem.sweep_work, sums, incoming, factors
    )
    return sums
