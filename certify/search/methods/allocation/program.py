"""The cvxpy program of Theorem 8.1 and of its sharp form."""

import threading
from typing import Any

import numpy as np
from scipy import sparse

from certify.model.arrays import Floats, Indices, Mask, totals
from certify.search.methods.allocation.resources import Resources
from certify.search.task import Task
from certify.search.tools.convex_programs import program, solve, summing

# Compiling a program this small takes longer than solving it, so the last one is kept.
_REUSED_EDGES = 200
_last: dict[tuple[bytes, ...], "_Program"] = {}
_last_lock = threading.Lock()


class _Program:
    """Maximises each component's smallest surplus. The numbers may be cvxpy parameters."""

    def __init__(
        self, limits: Resources, ends: Indices, served: Mask, component: Indices, numbers: list[Any]
    ) -> None:
        import cvxpy as cp

        strength, cosine, needed = self.numbers = numbers
        over_variable, touched = summing(ends)
        over_variable = over_variable[served[touched]]
        over_factor, over_component = summing(limits.factor)[0], summing(component)[0]
        others = sparse.csr_array(
            over_factor.T @ over_factor - sparse.eye_array(len(limits.factor))
        )
        linear, (first, second) = ~limits.conic, np.flatnonzero(limits.conic).reshape(-1, 2).T

        A = self.A = cp.Variable(len(limits.factor))
        margin = cp.Variable(over_component.shape[0])
        positivity = A >= 0
        self.compensation = over_variable @ A >= needed + over_component.T @ margin
        resources: list[Any] = []
        if linear.any():
            rows = np.flatnonzero(linear)
            resources.append(A[rows] + cp.multiply(strength[rows], others[rows] @ A) <= 1)
        if len(first):
            # (1 − A₁)(1 − A₂) ≥ t²A₁A₂ with A ≤ 1, in a form that stays well scaled as t nears 1.
            total, gap = A[first] + A[second], A[first] - A[second]
            sides = [cp.multiply(cosine[first], gap), cp.multiply(strength[first], total)]
            resources.append(cp.SOC(2 - total, cp.vstack(sides), axis=0))
        conditions = [positivity, *resources, self.compensation]
        self.problem = program(cp.Maximize(cp.sum(margin)), conditions)


def best_allocation(
    task: Task, resources: Resources, allocation: Floats, free: Mask, served: Mask
) -> tuple[Floats, Floats]:
    """A on the `free` edges that leaves the `served` variables the most, and their prices."""
    import cvxpy as cp

    core, limits = task.core, resources.on(free)
    ends = core.edge_variable[free]
    variables = np.unique(ends[served[ends]])
    component = core.variable_component[variables]
    fixed = totals(allocation * ~free, core.edge_variable)[variables]
    numbers = [
        limits.strength,
        np.sqrt(1 - limits.strength**2),
        core.degrees[variables] - 1 - fixed,
    ]
    if len(limits.factor) > _REUSED_EDGES:
        fresh = _Program(limits, ends, served, component, numbers)
        solve(fresh.problem, task)
        return _solution(fresh, limits, variables, core.wiring.variable_count)

    shape = (limits.factor, limits.conic, ends, variables, component)
    key = tuple(array.tobytes() for array in shape)
    with _last_lock:
        if key not in _last:
            parameters = [cp.Parameter(len(values)) for values in numbers]
            _last.clear()
            _last[key] = _Program(limits, ends, served, component, parameters)
        for parameter, values in zip(_last[key].numbers, numbers, strict=True):
            parameter.value = values
        solve(_last[key].problem, task)
        return _solution(_last[key], limits, variables, core.wiring.variable_count)


def _solution(
    solved: _Program, limits: Resources, variables: Indices, count: int
) -> tuple[Floats, Floats]:
    prices = np.zeros(count)
    prices[variables] = np.maximum(np.asarray(solved.compensation.dual_value), 0)
    return limits.filled(np.maximum(np.asarray(solved.A.value), 1e-300)), prices
