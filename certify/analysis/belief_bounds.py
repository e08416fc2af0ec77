"""Proved bounds on every variable's belief, over all fixed points."""

from collections.abc import Hashable, Iterator, Mapping
from typing import Any

import numpy as np

from certify.formats import as_model
from certify.inference.beliefs import Marginals
from certify.model.arrays import Floats, frozen, positions
from certify.model.errors import positive_number
from certify.model.graph import FactorGraph
from certify.proof.certificate import Betas
from certify.proof.numerics.rounding import require_ieee_arithmetic
from certify.proof.reduce.folding import Folded, fold
from certify.proof.reduce.slicing import slice_model
from certify.proof.reduce.two_core import Core
from certify.search.budget import Deadline
from certify.search.tools.narrowing import MOST_FRAMES, Narrowing
from certify.search.tools.workspace import midpoint, reference_states


class BeliefBounds(Mapping[Hashable, tuple[Floats, Floats]]):
    """For each variable, by name, a lower and an upper bound on the belief in each state."""

    def __init__(self, model: FactorGraph, lower: Floats, upper: Floats) -> None:
        self.lower, self.upper = Marginals(model, frozen(lower)), Marginals(model, frozen(upper))

    def __getitem__(self, variable: Hashable) -> tuple[Floats, Floats]:
        return self.lower[variable], self.upper[variable]

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self.lower)

    def __len__(self) -> int:
        return len(self.lower)

    def __repr__(self) -> str:
        return f"BeliefBounds(lower={self.lower!r}, upper={self.upper!r})"


@np.errstate(all="ignore")
def belief_bounds(model: Any, temperature: float = 1.0, time_limit: float = 5.0) -> BeliefBounds:
    """Bounds that the beliefs of every fixed point obey. More time can only tighten them.

    They are about BP's beliefs. The true marginals may lie outside them.

    >>> import certify
    >>> lower, upper = certify.belief_bounds(certify.torus(3, J=0.4))[0]
    >>> lower.round(3), upper.round(3)
    (array([0.132, 0.132]), array([0.868, 0.868]))
    """
    deadline = Deadline.after(positive_number("the time limit", time_limit, finite=False))
    betas, model = Betas.at(temperature), as_model(model)
    require_ieee_arithmetic()
    sliced = slice_model(model)
    bounds = np.tile(sliced.alive.astype(np.float64), (2, 1))
    if len(sliced.variables):
        folded = fold(Core.of(sliced), betas, keep_trees=True)
        states = positions(model.wiring.state_starts, sliced.variables)
        bounds[:, states[sliced.alive[states]]] = _tightest(folded, deadline)
    return BeliefBounds(model, *bounds)


def _tightest(folded: Folded, deadline: Deadline) -> Floats:
    ranking = reference_states(midpoint(folded), deadline, MOST_FRAMES)
    narrowing: Narrowing | None = Narrowing(folded, ranking[:1])
    lower, upper = np.zeros(folded.fields.shape[1]), np.ones(folded.fields.shape[1])
    while narrowing is not None and np.max(upper - lower) > 1e-6:
        while narrowing.moving.any() and not deadline.passed():
            narrowing.advance(deadline)
        low, high = narrowing.bp.belief_bounds(narrowing.box)
        lower, upper = np.maximum(lower, low), np.minimum(upper, high)
        narrowing = None if deadline.passed() else narrowing.stronger(ranking)
    return np.stack([lower, upper])
