"""Section 9: Boltzmann machines that have one fixed point, on which BP need not converge."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from certify.builders.spins import ising
from certify.inference.messages import node_beliefs, random_messages
from certify.inference.outcome import Status
from certify.inference.propagation import propagate
from certify.inference.simplified import Simplified
from certify.model.arrays import Floats
from certify.model.graph import FactorGraph

WEIGHTS = np.array([[0, 1, -1, -1], [1, 0, 1, -1], [-1, 1, 0, -1], [-1, -1, -1, 0]])
STEPS = (0.02, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)


class Trace(NamedTuple):
    """One run of parallel BP from a seeded random start."""

    strength: float
    step: float
    marginals: Floats  # P(x_1 = 1) at the start and after each of the first sweeps
    status: Status  # of the whole run
    sweeps: int
    residuals: Floats  # at each sweep of the whole run


class Figure4(NamedTuple):
    steps: Floats
    strengths: Floats  # for each step, the ω at which BP stops converging
    convergent: Trace  # the lower left inset
    oscillating: Trace  # the upper right inset


def machine(strength: float, nodes: int = 4) -> FactorGraph:
    """The machine on the first `nodes` nodes, with w = strength · WEIGHTS and so J = w/4."""
    return ising(strength / 4 * WEIGHTS[:nodes, :nodes])


def transition(step: float) -> float:
    """The strength at which damped parallel BP stops converging, by bisection on long runs.

    Convergence slows down without bound there, so this is low by up to a tenth of a percent.
    """
    low, high = 1.0, 9.0
    while high - low > 1e-3:
        middle = (low + high) / 2
        problem = Simplified(machine(middle)).problem
        start = random_messages(problem, np.random.default_rng(0))
        run = propagate(problem, start, step=step, max_sweeps=int(40_000 / step), tolerance=1e-4)
        low, high = (middle, high) if run.converged else (low, middle)
    return low


def trace(
    strength: float, step: float, *, nodes: int = 4, shown: int = 200, max_sweeps: int = 10_000
) -> Trace:
    problem = Simplified(machine(strength, nodes)).problem
    path = [random_messages(problem, np.random.default_rng(0))]
    for _ in range(shown):
        path.append(propagate(problem, path[-1], step=step, max_sweeps=1).messages)
    marginals = np.exp([node_beliefs(problem, messages)[1] for messages in path])
    run = propagate(problem, path[0], step=step, max_sweeps=max_sweeps)
    return Trace(strength, step, marginals, run.status, run.sweeps, run.history)


def figure_4(steps: Sequence[float] = STEPS) -> Figure4:
    strengths = np.array([transition(step) for step in steps])
    return Figure4(np.array(steps), strengths, trace(4, 0.2), trace(6, 0.6))


def three_nodes(strength: float = 20) -> Trace:
    """Undamped BP on the single loop. What looks like a limit cycle decays, very slowly."""
    return trace(strength, 1.0, nodes=3, max_sweeps=2_000_000)
