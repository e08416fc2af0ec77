"""Narrows a box around all fixed points until BP contracts on it."""

from dataclasses import dataclass

import numpy as np

from certify.model.arrays import Mask
from certify.proof.certificate import Part
from certify.search.task import OUT_OF_TIME, Attempt, Task, worst_first
from certify.search.tools.narrowing import MOST_FRAMES, Narrowing
from certify.search.tools.weights import contraction_weights
from certify.search.tools.workspace import first_run, folded, likeliest_states, problem


@dataclass
class Progress:
    narrowing: Narrowing
    stalled: bool = False


def progress(task: Task) -> Progress:
    reference = likeliest_states(task.shared(problem), task.shared(first_run).messages)
    return Progress(Narrowing(task.shared(folded), reference))


def enclosure(task: Task, frames: int = MOST_FRAMES) -> Attempt:
    """Goes on from where an earlier call stopped. The checker will need as long as the sweeps."""
    core, state = task.core, task.shared(progress)
    deadline = task.deadline.share(0.55)
    component = core.variable_component[state.narrowing.bp.folded.variables]
    slot_component = component[state.narrowing.bp.slot_variable]
    proved = np.zeros(core.component_count, dtype=np.bool_)
    parts: list[Part] = []
    margin, tested_width = None, np.inf
    while not (proved.all() or deadline.passed()):
        if state.stalled:
            ranking = likeliest_states(
                task.shared(problem), task.shared(first_run).messages, frames
            )
            if (stronger := state.narrowing.stronger(ranking)) is None:
                break
            state.narrowing, state.stalled, tested_width = stronger, False, np.inf
        narrowing = state.narrowing
        narrowing.advance(deadline)
        state.stalled = not (narrowing.moving & ~proved[slot_component]).any()
        width = np.minimum(narrowing.bounds[1] - narrowing.bounds[0], 10).sum()
        # A test costs several sweeps, and cannot turn out much better on much the same box.
        if state.stalled or width < 0.8 * tested_width or narrowing.sweeps > 200:
            tested_width, gains = width, narrowing.bp.gains(narrowing.box)
            closed = state.stalled and width < 1e-3 * len(slot_component)
            terms = 400 if closed else 10 + 2 * narrowing.sweeps
            weights, holds = contraction_weights(gains, slot_component, deadline, terms, closed)
            new = holds & ~proved
            if new.any():
                slots = new[slot_component]
                witness = {**narrowing.witness(new[component]), "weights": weights[slots]}
                parts += task.parts("enclosure", new, witness)
                margin = float(1 - np.max((gains.spread(weights) / weights)[slots]))
                proved |= new
    return Attempt(parts, margin=margin) if proved.all() else _still_open(task, parts, proved)


def _still_open(task: Task, parts: list[Part], proved: Mask) -> Attempt:
    core, state = task.core, task.shared(progress)
    bp = state.narrowing.bp
    low, high = bp.belief_bounds(state.narrowing.box)
    blame = np.zeros(core.wiring.variable_count)
    blame[bp.folded.variables] = np.maximum.reduceat(high - low, bp.wiring.state_starts[:-1]) - 1e-6
    culprits = worst_first(core, blame * core.spread(~proved))
    count = f"{len(culprits)} of {bp.wiring.variable_count} variables on loops open"
    if not state.stalled:
        reason = f"{OUT_OF_TIME} after {state.narrowing.sweeps} sweeps, with {count}"
    elif len(culprits):
        reason = f"the box stalled after {state.narrowing.sweeps} sweeps, with {count}"
    else:
        reason = "the beliefs are pinned down, but messages may drift towards hard zeros"
    return Attempt(parts, reason, culprits)
