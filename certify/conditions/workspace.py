"""Work that several methods share, through `Task.shared`."""

import numpy as np

from certify.conditions.contract import Task
from certify.conditions.deadline import Deadline
from certify.inference.outcome import Run
from certify.inference.problem import Problem
from certify.inference.propagation import node_beliefs, propagate
from certify.model.arrays import Floats, Indices, indices, owners
from certify.proof.folding import Folded, fold


def folded(task: Task) -> Folded:
    return fold(task.core, task.betas)


def problem(task: Task) -> Problem:
    return midpoint(task.shared(folded))


def midpoint(enclosed: Folded) -> Problem:
    return Problem(enclosed.wiring, enclosed.tables.mean(axis=0), enclosed.fields.mean(axis=0))


def first_run(task: Task) -> Run:
    return _short_run(task.shared(problem), task.deadline)


def reference_states(model: Problem, deadline: Deadline) -> Indices:
    return likeliest_states(model, _short_run(model, deadline).messages)


def _short_run(model: Problem, deadline: Deadline) -> Run:
    """Lightly damped BP from uniform messages."""
    stop = deadline.share(0.2).passed
    return propagate(model, step=0.7, max_sweeps=200, tolerance=1e-4, stop=stop)


def likeliest_states(model: Problem, messages: Floats) -> Indices:
    beliefs, state_starts = node_beliefs(model, messages), model.wiring.state_starts
    variable = owners(state_starts)
    best = np.maximum.reduceat(beliefs, state_starts[:-1])[variable]
    states = np.arange(len(beliefs)) - state_starts[variable]
    first = np.minimum.reduceat(np.where(beliefs == best, states, len(beliefs)), state_starts[:-1])
    return indices(first % model.wiring.cardinalities)
