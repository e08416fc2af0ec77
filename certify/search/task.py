"""What every method is given, and what it gives back."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from certify.model.arrays import Indices, Mask, indices
from certify.proof.certificate import Betas, Part, Witness
from certify.proof.reduce.two_core import Core
from certify.search.budget import Deadline

Shared = TypeVar("Shared")

OUT_OF_TIME = "ran out of time"


@dataclass(frozen=True, eq=False)
class Task:
    """Components to decide, at every β in `betas`."""

    core: Core
    components: Indices  # their numbers in the whole model
    betas: Betas
    deadline: Deadline
    solver: str
    memory: dict[Any, Any]  # what searches found at nearby temperatures, to start from
    several_known: bool = False  # another component is multiple, so one fixed point here will do
    _work: dict[Any, Any] = field(default_factory=dict)

    def shared(self, make: Callable[["Task"], Shared]) -> Shared:
        """`make(self)`, computed once for all methods."""
        if make not in self._work:
            self._work[make] = make(self)
        made: Shared = self._work[make]
        return made

    def select(self, chosen: Mask) -> "Task":
        if chosen.all():
            return self
        key = chosen.tobytes()
        if key not in self._work:
            self._work[key] = (self.core.select(chosen), {})
        core, work = self._work[key]
        return replace(self, core=core, components=indices(self.components[chosen]), _work=work)

    def each_component(self) -> Iterator["Task"]:
        """One task a component, each with a fair share of the time that is then left."""
        for done, single in enumerate(self._singles()):
            if self.deadline.passed():
                return
            yield single.until(self.deadline.share(min(1, 2 / (len(self.components) - done))))

    def _singles(self) -> Iterator["Task"]:
        # Halving keeps the cost near linear when there are many components.
        count = len(self.components)
        if count == 1:
            yield self
        else:
            first_half = np.arange(count) < count // 2
            yield from self.select(first_half)._singles()
            yield from self.select(~first_half)._singles()

    def until(self, deadline: Deadline) -> "Task":
        return replace(self, deadline=deadline)

    def parts(
        self, kind: str, proved: Mask, witness: Witness, betas: Betas | None = None
    ) -> list[Part]:
        """A part about the proved components, if there are any."""
        components = indices(self.components[proved])
        return [Part(components, betas or self.betas, kind, witness)] if proved.any() else []

    def monotone_parts(self, kind: str, proved: Mask, **along_edges: Any) -> list[Part]:
        """Parts of a kind that also holds at every higher temperature."""
        kept = slice(None) if proved.all() else proved[self.core.edge_component]
        witness = {name: values[kept] for name, values in along_edges.items()}
        return self.parts(kind, proved, witness, Betas(0.0, self.betas.high))


@dataclass(frozen=True)
class Attempt:
    """Parts for the checker, and what stands in the way on the other components."""

    parts: list[Part] = field(default_factory=list)
    reason: str = ""
    culprits: Indices = field(default_factory=lambda: indices([]))  # the model's variable numbers
    margin: float | None = None
    # For a monotone method that failed: a β from which on it is bound to fail.
    limit: Callable[[], float] = lambda: math.inf


def worst_first(core: Core, blame: Any) -> Indices:
    """The model's numbers of the variables with positive blame, the most blamed first."""
    blamed = np.flatnonzero(blame > 0)
    return indices(core.variables[blamed[np.argsort(-blame[blamed], kind="stable")]])
