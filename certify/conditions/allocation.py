"""Theorem 8.1 and its sharp form, as programs over the allocation matrix A."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from certify.conditions.contract import Attempt, Task, worst_first
from certify.conditions.programs import solve, summing
from certify.conditions.resources import Resources
from certify.conditions.roots import first_crossing
from certify.model.arrays import Floats, Mask, totals
from certify.proof.allocation import check_heskes, check_sharp
from certify.proof.core import Core
from certify.proof.strength import correlation, sigma

# Factors keep back this share of their resources, for the checker's rounding.
_RESERVE = 2e-13
# A program this small costs little more than a part of it.
_SMALL_PROGRAM = 400


def heskes(task: Task) -> Attempt:
    core = task.core
    linear = np.zeros(len(core.edges), dtype=np.bool_)

    def resources(beta: float) -> Resources:
        return Resources(core.edge_factor, sigma(core.omega, beta)[core.edge_table], linear)

    return _search(task, "heskes", resources)


def sharp(task: Task) -> Attempt:
    core = task.core

    def resources(beta: float) -> Resources:
        t = correlation(core.omega, beta)[core.edge_table]
        return Resources(core.edge_factor, t, core.edge_arity == 2)

    return _search(task, "sharp", resources)


def _search(task: Task, kind: str, resources_at: Callable[[float], Resources]) -> Attempt:
    """Starts from equal shares, and solves the program on a growing region around the shortages.

    It ends when no variable is short, or the prices show that no allocation can exist.
    """
    core = task.core
    resources = resources_at(task.betas.high)
    allocation = resources.filled(np.ones(len(core.edges)))
    region = _surplus(core, allocation) <= 0
    prices = np.zeros(core.wiring.variable_count)
    hopeless = np.zeros(core.component_count, dtype=np.bool_)
    hops, solved = 1, 0
    while True:
        short = (_surplus(core, allocation) <= 0)[core.edge_variable]
        open_ = ~core.everywhere(~short) & ~hopeless
        if not open_.any():
            break
        region = _grown(core, region, hops) & np.append(open_, False)[core.variable_component]
        free = _touching(core, region)
        if free.sum() > len(free) / 3 or len(free) <= _SMALL_PROGRAM:
            free = open_[core.edge_component]
        whole = free.sum() == open_[core.edge_component].sum()
        allocation[free], new_prices = _best_allocation(task, resources, allocation, free)
        prices = np.where(np.append(open_, False)[core.variable_component], new_prices, prices)
        hopeless |= _deficit(core, resources, prices) > 0
        if whole or free.sum() == solved:
            break
        hops, solved = 2 * hops, free.sum()

    margin = float(_surplus(core, allocation).min())
    allocation *= 1 - _RESERVE
    check = check_heskes if kind == "heskes" else check_sharp
    proved = check(core, task.betas, {"allocation": allocation})
    prices[np.append(proved, True)[core.variable_component]] = 0
    culprits = worst_first(core, prices - 1e-4 * prices.max())

    def deficit_at(beta: float) -> float:
        return float(_deficit(core, resources_at(beta), prices)[~proved].max())

    return Attempt(
        task.monotone_parts(kind, proved, allocation=allocation),
        f"no allocation compensates every variable: {len(culprits)} are short of resources",
        culprits,
        margin,
        lambda: first_crossing(deficit_at, task.betas.high) if len(culprits) else math.inf,
    )


def _best_allocation(
    task: Task, resources: Resources, allocation: Floats, free: Mask
) -> tuple[Floats, Floats]:
    """A on the free edges with the largest margin in each component, and the variables' prices."""
    import cvxpy as cp

    core, limits = task.core, resources.on(free)
    over_variable, variables = summing(core.edge_variable[free])
    over_factor, _ = summing(limits.factor)
    over_component, _ = summing(core.variable_component[variables])
    fixed = np.bincount(core.edge_variable, allocation * ~free)[variables]
    others = over_factor.T @ over_factor - sparse.eye_array(len(limits.factor))
    rows = sparse.eye_array(len(limits.factor)) + sparse.diags_array(limits.strength) @ others

    A = cp.Variable(len(limits.factor))
    margin = cp.Variable(over_component.shape[0])
    positivity = A >= 0
    compensation = (
        over_variable @ A + fixed >= core.degrees[variables] - 1 + over_component.T @ margin
    )
    conditions = [positivity, compensation]
    if not limits.conic.all():
        conditions.append(rows.tocsr()[~limits.conic] @ A <= 1)
    if limits.conic.any():
        first, second = np.flatnonzero(limits.conic).reshape(-1, 2).T
        conditions.append(_cone(A[first], A[second], limits.strength[first]))
    solve(cp.Problem(cp.Maximize(cp.sum(margin)), conditions), task)

    prices = np.zeros(core.wiring.variable_count)
    prices[variables] = np.maximum(np.asarray(compensation.dual_value), 0)
    return limits.filled(np.maximum(np.asarray(A.value), 1e-300)), prices


def _cone(first: Any, second: Any, t: Floats) -> Any:
    """(1 − A₁)(1 − A₂) ≥ t²A₁A₂ with A ≤ 1, in a form that stays well scaled as t nears 1.

    It says that the larger eigenvalue of [[A₁, t√(A₁A₂)], [t√(A₁A₂), A₂]] is at most 1.
    """
    import cvxpy as cp

    sides = [cp.multiply(np.sqrt(1 - t * t), first - second), cp.multiply(t, first + second)]
    return cp.SOC(2 - first - second, cp.vstack(sides), axis=0)


def _surplus(core: Core, allocation: Floats) -> Floats:
    """Σ_α A_αβ − (n_β − 1) at each variable."""
    return 1 - totals(1 - allocation, core.edge_variable, core.wiring.variable_count)


def _deficit(core: Core, resources: Resources, prices: Floats) -> Floats:
    """For each component, the price of what its variables need less the most that factors give.

    Where it is positive, no allocation exists.
    """
    priced = _touching(core, prices > 0)
    unsold = resources.on(priced).unsold(prices[core.edge_variable[priced]])
    count = core.component_count
    allowed = totals(prices, core.variable_component + 1, count + 1)[1:]
    return totals(unsold, core.edge_component[priced], count) - allowed


def _touching(core: Core, variables: Mask) -> Mask:
    """All loop edges of the factors that touch these variables."""
    factors = np.zeros(core.wiring.factor_count, dtype=np.bool_)
    factors[core.edge_factor[variables[core.edge_variable]]] = True
    return factors[core.edge_factor]


def _grown(core: Core, variables: Mask, hops: int) -> Mask:
    grown = variables.copy()
    for _ in range(hops):
        grown[core.edge_variable[_touching(core, grown)]] = True
    return grown
