"""Work that several methods share, through `Task.shared`."""

import numpy as np

from certify.inference.outcome import Run
from certify.inference.propagation import node_beliefs, propagate
from certify.inference.tempered_graph import Problem
from certify.model.arrays import Floats, Indices, indices, owners
from certify.proof.reduce.folding import Folded, fold
from certify.search.budget import Deadline
from certify.search.task import Task


def folded(task: Task) -> Folded:
    return fold(task.core, task.betas)


def problem(task: Task) -> Problem:
    return midpoint(task.shared(folded))


def midpoint(enclosed: Folded) -> Problem:
    return Problem(enclosed.wiring, enclosed.tables.mean(axis=0), enclosed.fields.mean(axis=0))


def first_run(task: Task) -> Run:
    return _short_run(task.shared(problem), task.deadline)


def reference_states(model: Problem, deadline: Deadline, count: int = 1) -> Indices:
    return likeliest_states(model, _short_run(model, deadline).messages, count)


def _short_run(model: Problem, deadline: Deadline) -> Run:
    """Lightly damped BP from uniform messages."""
    stop = deadline.share(0.2).passed
    return propagate(model, step=0.7, max_sweeps=200, tolerance=1e-4, stop=stop)


def likeliest_states(model: Problem, messages: Floats, count: int = 1) -> Indices:
    """A row of each variable's likeliest state, then a row of the runners-up, and so on."""
    wiring, beliefs = model.wiring, node_beliefs(model, messages)
    firsts, variable = wiring.state_starts[:-1], owners(wiring.state_starts)
    states = np.arange(len(beliefs)) - firsts[variable]
    rows = []
    for _ in range(count):
        best = beliefs == np.maximum.reduceat(beliefs, firsts)[variable]
        rows.append(
            np.minimum.reduceat(np.where(best, states, len(beliefs)), firsts) % wiring.cardinalities
        )
        beliefs[firsts + rows[-1]] = -np.inf
    return indices(rows)
