"""Narrowing the cones around all fixed points, with dearer steps where the cheap ones stall."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from certify.inference.limits import lasting_zeros
from certify.inference.tempered_graph import Problem
from certify.model.arrays import Floats, Indices, Mask, indices, positions
from certify.proof.boxes.box_map import BoxMap
from certify.proof.boxes.decay import Decay
from certify.proof.certificate import Witness
from certify.proof.cones.cones import Cones, Steps
from certify.proof.reduce.barren import Barren
from certify.proof.time_limit import Deadline, haltable
from certify.search.tools.cone_costs import planned
from certify.search.tools.cone_steps import Agenda, Ending, take_rounds
from certify.search.tools.references import midpoint
from certify.search.tools.weights import decay_weights

# What one step may cost, and the least progress for which it is kept, from cheap to dear.
_EFFORTS = ((0, 0.05), (5e4, 0.05), (3e5, 0.03), (2e6, 0.02), (2e6, 0.004))
_BLUR = 0.01
# The work between two looks at the clock.
_BURST = 5e7


class Tightening:
    """The search's own cones for one component, and the steps that have led to them."""

    def __init__(self, barren: Barren, reference: Indices) -> None:
        self.barren, self.problem = barren, midpoint(barren.rest)
        self.cones = Cones(BoxMap(barren.rest, reference, logs=False), _BLUR)
        wiring = self.problem.wiring
        due, stale = (
            np.ones(count, np.bool_) for count in (wiring.edge_count, wiring.variable_count)
        )
        allowance, threshold = _EFFORTS[0]
        plan = planned(wiring, allowance)
        self.agenda = Agenda(_breadth_first(self.problem), *plan, due, stale, threshold, _BLUR)
        self._effort, self._taken = 0, list[Indices]()
        self._pauses, self._falls = list[int](), dict[str, NDArray[Any]]()
        self._tried_width = np.inf  # of the cones on which slots last failed to fall
        self.rounds, self.resting = (
            0.0,
            False,
        )  # a round counts by the share of its steps that were due
        self.tested = False  # whether a search has tried for a contraction on the cones as they are

    def advance(self) -> None:
        """Takes some rounds of steps, more of them as the work grows."""
        whole_round = self.agenda.costs.sum() + 1
        most = min((1 + self.rounds / 4) * whole_round, _BURST)
        ending, taken, work = narrowed(self.cones, self.agenda, most)
        self._taken.append(taken)
        self.rounds, self.resting = self.rounds + work / whole_round, ending != Ending.MOVING
        self.tested &= not len(taken)

    def strengthen(self) -> bool:
        """Goes on to dearer steps or smaller gains, if there are any. Tells whether it did."""
        if self._effort + 1 == len(_EFFORTS):
            return False
        self._effort += 1
        old, (allowance, threshold) = self.agenda, _EFFORTS[self._effort]
        enumerated, costs = planned(self.problem.wiring, allowance)
        old.due[(enumerated != old.enumerated) | (threshold < old.threshold)] = True
        self.agenda = old._replace(enumerated=enumerated, costs=costs, threshold=threshold)
        self.resting = False
        return True

    def let_fall(self, deadline: Deadline) -> bool:
        """Tries to show that slots without a bound get one, or vanish. Tells whether some did."""
        bp, wiring = self.cones.bp, self.problem.wiring
        lower, upper = self.cones.log_bounds()
        sinking = np.zeros(len(bp.is_slot), dtype=np.bool_)
        sinking[bp.is_slot] = lower == -np.inf
        sinking[np.flatnonzero(bp.is_slot)[self.cones.vanished]] = False
        if not self.problem.has_zeros or not (sinking.any() or upper.max(initial=0) == np.inf):
            return False
        # A try is dear, and cannot turn out much better on much the same cones.
        width = np.minimum(upper - lower, 10).sum()
        if width > 0.8 * self._tried_width:
            return False
        self._tried_width = width
        # A cap on m(r)/m(a), in a frame that refers to a, keeps the slot of a from 0.
        turned, slots = bp.reference.copy(), sinking[bp.is_slot]
        turned[bp.slot_variable[slots]] = (bp.slot_state - wiring.state_starts[bp.slot_variable])[
            slots
        ]
        return (
            self._vanish(sinking, deadline)
            or self._cap(bp.reference, deadline)
            or (bool(sinking.any()) and self._cap(turned, deadline))
        )

    def _vanish(self, entries: Mask, deadline: Deadline) -> bool:
        bp = self.cones.bp
        # Those that are known to vanish may take others with them.
        known = np.zeros_like(entries)
        known[np.flatnonzero(bp.is_slot)[self.cones.vanished]] = True
        slots = np.flatnonzero(lasting_zeros(self.problem, entries | known)[bp.is_slot])
        decay = decay_weights(bp, self.cones.log_bounds(), indices(slots), deadline)
        is_new = len(np.setdiff1d(decay.slots, self.cones.vanished)) > 0
        return is_new and not len(self.barren.factors) and self._pause(decay, bp, {})

    def _cap(self, reference: Indices, deadline: Deadline) -> bool:
        frame = BoxMap(self.barren.rest, reference, logs=True)
        bounds = self.cones.log_bounds(frame)
        slots = indices(np.flatnonzero(bounds[1] == np.inf))
        decay = decay_weights(frame, bounds, slots, deadline, vanishes=False)
        return len(decay.slots) > 0 and self._pause(decay, frame, {"reference": frame.reference})

    def _pause(self, decay: Decay, frame: BoxMap, more: Witness) -> bool:
        if not self.cones.let_fall(decay, frame):
            return False
        name = f"pause{len(self._pauses)}"
        self._falls |= {**decay.witness(name), **{f"{name}.{key}": more[key] for key in more}}
        self._pauses.append(sum(map(len, self._taken)) // 2)
        self.agenda.stale[frame.slot_variable[decay.slots]] = True
        self.resting = self.tested = False
        self._tried_width = np.inf
        return True

    def widths(self) -> Floats:
        """Of the slots that do not vanish, in logarithms."""
        return np.delete(np.ptp(self.cones.log_bounds(), axis=0), self.cones.vanished)

    def witness(self) -> Witness:
        """What the checker needs to arrive at these cones."""
        return {
            "reference": self.cones.bp.reference,
            "blur": np.array([_BLUR]),
            "pauses": indices(self._pauses),
            **as_steps(self._taken).witness("steps"),
            **self._falls,
        }


def narrowed(cones: Cones, agenda: Agenda, most_work: float) -> tuple[Ending, Indices, float]:
    longest = most_work + 2 * agenda.costs.sum()
    return haltable(
        lambda halt: take_rounds(cones.graph, cones.bounds, agenda, float(most_work), halt),
        longest / 20,
    )


def as_steps(taken: list[Indices]) -> Steps:
    """From what calls of `narrowed` have taken, one after another."""
    return Steps(*map(indices, np.concatenate([np.empty(0), *taken]).reshape(-1, 2).T))


def _breadth_first(problem: Problem) -> Indices:
    """The variables that have a factor."""
    wiring = problem.wiring
    variables = wiring.edge_variable[positions(wiring.scope_starts, problem.breadth_first)]
    return indices(variables[np.sort(np.unique(variables, return_index=True)[1])])
