"""Theorem 8.2 with Corollary 8.3, and Corollary 8.4: closed forms that need no search."""

import numpy as np

from certify.model.arrays import Floats
from certify.proof.kinds.strength_sums import (
    below_limit,
    heskes_simple_loads,
    tatikonda_jordan_loads,
)
from certify.search.task import Attempt, Task, worst_first


def tatikonda_jordan(task: Task) -> Attempt:
    return _attempt(task, "tatikonda-jordan", tatikonda_jordan_loads(task.core))


def heskes_simple(task: Task) -> Attempt:
    return _attempt(task, "heskes-simple", heskes_simple_loads(task.core))


def _attempt(task: Task, kind: str, loads: Floats) -> Attempt:
    core, heaviest = task.core, float(loads.max())
    excess = np.zeros(core.wiring.variable_count)
    excess[core.edge_variable] = task.betas.high * loads - 1
    return Attempt(
        task.monotone_parts(kind, below_limit(core, task.betas, loads)),
        f"the strengths at one variable add up to {task.betas.high * heaviest:.4g} times the limit",
        worst_first(core, excess),
        margin=1 - task.betas.high * heaviest,
        limit=lambda: 1 / heaviest,
    )
