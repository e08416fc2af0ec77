"""The phrase that tells the user how the input was read."""

import numpy as np

from certify.model.graph import FactorGraph


def with_origin(fresh: FactorGraph, origin: str) -> FactorGraph:
    """Labels a model that nobody else holds yet. A copy would be validated all over again."""
    object.__setattr__(fresh, "origin", origin)
    return fresh


def ising_origin(
    model: FactorGraph,
    *,
    scale: float,
    weighted: bool,
    field: float | None,
    loops: int,
    repeats: int,
) -> str:
    """J is `scale`, times the weight if there is one. No `field` means one per node."""
    nodes = _counted(model.variable_count, "node")
    edges = _counted(int(np.count_nonzero(model.wiring.arities == 2)), "edge")
    J = _shortest(scale)
    if weighted:
        J = "the weight" if scale == 1 else f"{J} × the weight"
    h = "h as given" if field is None else f"h = {_shortest(field)}"
    phrase = f"an Ising model on {nodes} and {edges}, with J = {J} and {h}"
    if loops:
        phrase += f"; {_counted(loops, 'self-loop')} (the diagonal) left out"
    if repeats:
        phrase += f"; {_counted(repeats, 'repeated edge')} left out"
    return phrase


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _shortest(number: float) -> str:
    return repr(float(number)).removesuffix(".0")
