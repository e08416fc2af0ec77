"""Proved bounds on every variable's belief, over all fixed points."""

from collections.abc import Hashable, Iterator, Mapping
from typing import Any

import numpy as np

from certify.conditions.deadline import Deadline
from certify.conditions.narrowing import Narrowing
from certify.conditions.workspace import midpoint, reference_states
from certify.formats import as_model
from certify.inference.beliefs import Marginals
from certify.model.arrays import Floats, frozen, positions
from certify.model.errors import positive_number
from certify.model.graph import FactorGraph
from certify.proof.certificate import Betas
from certify.proof.core import Core
from certify.proof.folding import fold
from certify.proof.slicing import slice_model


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

    >>> import certify
    >>> lower, upper = certify.belief_bounds(certify.torus(3, J=0.4))[0]
    >>> lower.round(3), upper.round(3)
    (array([0.153, 0.153]), array([0.847, 0.847]))
    """
    deadline = Deadline.after(positive_number("the time limit", time_limit, finite=False))
    betas, model = Betas.at(temperature), as_model(model)
    sliced = slice_model(model)
    bounds = np.tile(sliced.alive.astype(np.float64), (2, 1))
    if len(sliced.variables):
        folded = fold(Core.of(sliced), betas, keep_trees=True)
        narrowing = Narrowing(folded, reference_states(midpoint(folded), deadline))
        while not deadline.passed():
            before = narrowing.box.copy()
            narrowing.advance(deadline)
            if np.allclose(before, narrowing.box, rtol=1e-11, atol=1e-14):
                break
        states = positions(model.wiring.state_starts, sliced.variables)
        bounds[:, states[sliced.alive[states]]] = narrowing.bp.belief_bounds(narrowing.box)
    return BeliefBounds(model, *bounds)
