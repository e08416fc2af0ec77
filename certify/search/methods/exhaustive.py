"""Branch and prune: rules out every fixed point but one, or comes across a second."""

import math

import numpy as np

from certify.inference.propagation import node_beliefs
from certify.model.arrays import Floats, Indices, indices
from certify.proof.boxes.box_map import BoxMap
from certify.proof.certificate import Part
from certify.proof.kinds.exhaustive import (
    LEAF,
    MAX_UNKNOWNS,
    Equations,
    batches,
    halves,
    isolates,
    pruned,
    root_box,
)
from certify.proof.version1.spins import SpinEquations
from certify.search.methods.enclosure import progress
from certify.search.methods.multiple import Boxes
from certify.search.task import OUT_OF_TIME, Attempt, Task
from certify.search.tools.existence_boxes import messages_of, slots_of
from certify.search.tools.hunt import Hunt
from certify.search.tools.workspace import problem

_MAX_OPEN_NUMBERS = 40_000_000
_MAX_DEPTH = 2000
# Cutting off centre keeps symmetric fixed points away from the cuts.
_CUT = 0.487


class _Unsettled(Exception):
    """The message says why branching cannot settle a component."""


def exhaustive(task: Task, most_boxes: float = math.inf) -> Attempt:
    parts: list[Part] = []
    reason = OUT_OF_TIME
    for component in task.each_component():
        try:
            parts += _settle(component, most_boxes)
        except _Unsettled as failure:
            reason = str(failure)
        if parts and parts[-1].kind == "multiple":
            break
    return Attempt(parts, reason)


def _settle(task: Task, most_boxes: float) -> list[Part]:
    # The checker repeats the work, so the search gets half of the time.
    deadline = task.deadline.share(0.52)
    state = task.shared(progress)
    narrowing = state.narrowing
    hunt, boxes_found = task.shared(Hunt), task.shared(Boxes)
    bp, spins = narrowing.bp, hunt.spins is not None
    if (bp.wiring.variable_count if spins else len(bp.slot_state)) > MAX_UNKNOWNS:
        raise _Unsettled(f"the core has more than {MAX_UNKNOWNS} unknowns")
    while narrowing.moving.any() and narrowing.sweeps < 200 and not deadline.passed():
        narrowing.advance(deadline)
    equations, root = root_box(bp, narrowing.box, spins)
    if not np.isfinite(root).all():
        raise _Unsettled("zeros leave the box of all fixed points unbounded")
    while not hunt.points and hunt.tries < 10 and not deadline.passed():
        hunt.step(deadline)
    if not hunt.points:
        raise _Unsettled("no fixed point was found to start from")
    isolating = _isolating_box(equations, _unknowns(task, bp, hunt.points[0], spins))
    if isolating is None:
        while hunt.tries < 10 and not deadline.passed():
            hunt.step(deadline)
        if found := boxes_found.part(task):
            return found
        raise _Unsettled("the fixed point is too close to singular to be isolated")

    boxes = root[None]
    axes: list[Indices] = []
    cuts: list[Floats] = []
    work_done, next_look = 0, 200
    while len(boxes):
        if found := boxes_found.part(task):
            return found
        if boxes.size > _MAX_OPEN_NUMBERS or len(axes) > _MAX_DEPTH or work_done > most_boxes:
            raise _Unsettled(f"gave up with {len(boxes):,} boxes open at depth {len(axes)}")
        settled = np.empty(len(boxes), dtype=np.bool_)
        for batch in batches(equations, len(boxes)):
            if deadline.passed():
                raise _Unsettled(f"{OUT_OF_TIME} after {work_done:,} boxes")
            boxes[batch], settled[batch] = pruned(equations, boxes[batch], isolating)
        boxes, work_done = boxes[~settled], work_done + len(boxes) + 20
        axes.append(np.full(len(settled), LEAF))
        axes[-1][~settled] = widest = np.argmax(boxes[:, 1] - boxes[:, 0], axis=1)
        lower, upper = boxes[np.arange(len(boxes)), :, widest].T
        cuts.append(lower + _CUT * (upper - lower))
        if work_done > next_look and len(boxes):
            next_look = 2 * work_done
            for box in boxes[:: 1 + len(boxes) // 6]:
                hunt.polish(_messages(equations, bp, box.mean(axis=0)), deadline)
        boxes = halves(boxes, widest, cuts[-1])
    witness = {
        **narrowing.witness(np.ones(bp.wiring.variable_count, dtype=np.bool_)),
        "spins": indices([spins]),
        "lower": isolating[0],
        "upper": isolating[1],
        "axes": indices(np.concatenate(axes)),
        "cuts": np.concatenate(cuts),
    }
    return task.parts("exhaustive", np.ones(1, dtype=np.bool_), witness)


def _isolating_box(equations: Equations, point: Floats) -> Floats | None:
    for radius in 0.5 * 0.35 ** np.arange(26):
        # Passing on both sides leaves room for another machine's rounding.
        boxes = [
            np.stack([point - size, point + size]) for size in radius * np.array([1, 0.9, 0.95])
        ]
        if all(isolates(equations, box) for box in boxes):
            return boxes[-1]
    return None


def _unknowns(task: Task, bp: BoxMap, messages: Floats, spins: bool) -> Floats:
    if not spins:
        return slots_of(bp, messages)
    beliefs = node_beliefs(task.shared(problem), messages)
    return beliefs[1::2] - beliefs[::2]


def _messages(equations: Equations, bp: BoxMap, unknowns: Floats) -> Floats:
    if isinstance(equations, SpinEquations):
        return equations.messages(unknowns)
    return messages_of(bp, unknowns)
