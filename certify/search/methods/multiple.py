"""Finds two fixed points, and proves that they exist and differ."""

from collections.abc import Callable, Iterator

import numpy as np

from certify.model.arrays import Floats
from certify.proof.certificate import Part
from certify.proof.kinds.existence import are_disjoint
from certify.search.task import OUT_OF_TIME, Attempt, Task
from certify.search.tools.existence_boxes import Box, Boxing, linearised_box, stable_box, wide_box
from certify.search.tools.hunt import Hunt
from certify.search.tools.workspace import folded

# Enough to find both ordered states of a ferromagnet, besides the disordered one.
_FIRST_STARTS = 3
_PATIENT_STARTS, _SMALL_SWEEP = 10, 3000


class Boxes:
    """Proved boxes around what a hunt has found in one component."""

    def __init__(self, task: Task) -> None:
        self.hunt = task.shared(Hunt)
        self.proved: list[Box] = []
        self._tried: set[tuple[Boxing, int]] = set()

    def part(self, task: Task) -> list[Part]:
        """A proof of what the task needs, if the finds so far allow one."""
        for boxing, number, messages in self._waiting(1 if task.several_known else 2):
            if self._witness(task) or task.deadline.passed():
                break
            if (boxing, number) not in self._tried:
                box = boxing(task.shared(folded), messages, task.deadline)
                if box is not None:
                    self.proved.append(box)
                    self._tried.add((linearised_box if boxing is stable_box else boxing, number))
                if box is not None or not task.deadline.passed():
                    self._tried.add((boxing, number))
        return self._witness(task)

    def _waiting(self, wanted: int) -> Iterator[tuple[Boxing, int, Floats]]:
        """Ways to get a box, cheapest first. Low free energies come first too: they tell most."""
        hunt, small = self.hunt, self.hunt.problem.sweep_work < _SMALL_SWEEP
        if len(hunt.points) >= wanted:
            points = sorted(enumerate(hunt.points), key=lambda point: hunt.free_energies[point[0]])
            yield from ((stable_box, *point) for point in points)
            # While BP still settles readily, a new start is cheaper than a factorisation.
            if hunt.tries >= _PATIENT_STARTS or 2 * len(hunt.restless) > hunt.tries or small:
                yield from ((linearised_box, *point) for point in points)
        if len(hunt.points) + len(hunt.restless) >= wanted:
            yield from ((wide_box, *state) for state in enumerate(hunt.restless))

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
                boxes.hunt.step(component.deadline)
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
