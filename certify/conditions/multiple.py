"""Finds two fixed points, and proves that they exist and differ."""

from collections.abc import Callable

import numpy as np

from certify.conditions.boxing import Box, tight_box, wide_box
from certify.conditions.candidates import Hunt
from certify.conditions.contract import OUT_OF_TIME, Attempt, Task
from certify.conditions.workspace import folded
from certify.proof.certificate import Part
from certify.proof.existence import are_disjoint

# Enough to find both ordered states of a ferromagnet, besides the disordered one.
_FIRST_STARTS = 3


class Boxes:
    """Proved boxes around what a hunt has found in one component."""

    def __init__(self, task: Task) -> None:
        self.hunt = task.shared(Hunt)
        self.proved: list[Box] = []
        self._points_seen: set[int] = set()
        self._restless_seen = 0

    def part(self, task: Task) -> list[Part]:
        """A proof of what the task needs, if the finds so far allow one."""
        hunt, enclosed, wanted = self.hunt, task.shared(folded), 1 if task.several_known else 2
        if len(hunt.points) + len(hunt.restless) < wanted:
            return []
        while not (found := self._witness(task)) and not task.deadline.passed():
            waiting = set(range(len(hunt.points))) - self._points_seen
            if len(hunt.points) >= wanted and waiting:
                # Low free energies go with stable fixed points: easier to prove, and more telling.
                best = min(waiting, key=hunt.free_energies.__getitem__)
                box = tight_box(enclosed, hunt.points[best], task.deadline)
                if box is not None or not task.deadline.passed():
                    self._points_seen.add(best)
            elif self._restless_seen < len(hunt.restless):
                box = wide_box(enclosed, hunt.restless[self._restless_seen], task.deadline)
                self._restless_seen += 1
            else:
                break
            self.proved += [box] if box else []
        return found

    def _witness(self, task: Task) -> list[Part]:
        if not self.proved:
            return []
        last, only = self.proved[-1], np.ones(1, dtype=np.bool_)
        if task.several_known:
            return task.parts("fixed-point", only, last.witness("first"))
        for box in self.proved[:-1]:
            if are_disjoint(box.bp, box.bounds, last.bp, last.bounds):
                return task.parts(
                    "multiple", only, {**box.witness("first"), **last.witness("second")}
                )
        return []


def multiple(starts: int) -> Callable[[Task], Attempt]:
    """A search that goes on until each component has had this many starts in all."""

    def search(task: Task) -> Attempt:
        parts: list[Part] = []
        hunts: list[Hunt] = []
        for component in task.each_component():
            boxes = component.shared(Boxes)
            while boxes.hunt.tries < _FIRST_STARTS and not component.deadline.passed():
                boxes.hunt.step(component.deadline.share(0.5))
            while not (found := boxes.part(component)) and boxes.hunt.tries < starts:
                if component.deadline.passed():
                    break
                boxes.hunt.step(component.deadline)
            parts += found
            hunts.append(boxes.hunt)
            if found and not task.several_known:
                return Attempt(parts, "a component with zeros is not known to have a fixed point")
        return Attempt(parts, _reason(hunts, starts))

    return search


def _reason(hunts: list[Hunt], starts: int) -> str:
    if not hunts:
        return OUT_OF_TIME
    hunt = max(hunts, key=lambda hunt: len(hunt.points))
    found = ("no fixed point", "one fixed point", "several candidates but no proof")
    reason = f"{hunt.tries} starts gave {found[min(len(hunt.points), 2)]}"
    if hunt.drifts > hunt.tries / 2:
        reason += ", and most drifted towards hard zeros"
    return reason if min(hunt.tries for hunt in hunts) >= starts else f"{OUT_OF_TIME} when {reason}"
