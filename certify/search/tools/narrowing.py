"""Shrinking the box that holds all fixed points, until it closes or stalls."""

import numpy as np

from certify.model.arrays import Floats, Indices, Mask, indices, totals
from certify.proof.kinds.enclosure import MAX_SWEEPS, Enclosure
from certify.proof.reduce.folding import Folded
from certify.search.budget import Deadline

# Plain floats span about 1,400 nats.
_PLAIN_RANGE = 600.0
_STALL = 2e-5
# The cost of a sweep grows with the square of this.
MOST_FRAMES = 4


class Narrowing(Enclosure):
    """The box after `sweeps` sweeps, in bursts that grow with the work already done."""

    def __init__(self, folded: Folded, frames: Indices, logs: bool | None = None) -> None:
        wiring = folded.wiring
        spans = _spans(folded.tables[0], wiring.table_starts)[wiring.table_of]
        fields = _spans(folded.fields[0], wiring.state_starts)
        loads = fields + totals(spans[wiring.edge_factor], wiring.edge_variable, len(fields))
        self.may_overflow = (
            totals(loads[wiring.edge_variable], wiring.edge_factor).max(initial=0) > _PLAIN_RANGE
        )
        if logs is None:
            logs = bool(max(spans.max(initial=0), fields.max(initial=0)) > _PLAIN_RANGE)
        super().__init__(folded, frames, logs)
        self.bounds = self.bp.log_bounds(self.box)
        self.moving: Mask = np.ones(self.bounds.shape[1], dtype=np.bool_)

    def advance(self, deadline: Deadline) -> None:
        for _ in range(min(2 + self.sweeps // 3, MAX_SWEEPS - self.sweeps)):
            self.sweep()
            if deadline.passed():
                break
        before, self.bounds = self.bounds, self.bp.log_bounds(self.box)
        # Far out, where a bound is as good as zero or infinite, only relative change counts.
        old, new = (np.arcsinh(np.clip(bounds, -1e300, 1e300)) for bounds in (before, self.bounds))
        self.moving = (
            np.abs(new - old).sum(axis=0) > _STALL * np.minimum(new[1] - new[0], 1) + 1e-12
        )

    def witness(self, variables: Mask) -> dict[str, Indices]:
        """What the checker needs to arrive at this box."""
        return {
            "reference": indices(self.frames[:, variables].ravel()),
            "sweeps": indices([self.sweeps]),
            "logarithmic": indices([self.bp.logs]),
        }

    def stronger(self, ranking: Indices) -> "Narrowing | None":
        """A fresh start with more range, or with more of these frames, where either may help."""
        bp, used = self.bp, len(self.frames)
        finite = np.where(np.isfinite(self.bounds), np.abs(self.bounds), 0).max(axis=0)
        crowded = totals(finite, bp.slot_state).max(initial=0) > _PLAIN_RANGE / 3
        if crowded and self.may_overflow and not bp.logs:
            return Narrowing(bp.folded, self.frames, True)
        if bp.all_binary or used >= min(len(ranking), bp.wiring.cardinalities.max()):
            return None
        return Narrowing(bp.folded, ranking[: 2 * used], bp.logs)


def _spans(lower: Floats, offsets: Indices) -> Floats:
    """How far each run's finite logarithms reach below 0."""
    spans: Floats = -np.minimum.reduceat(np.where(lower > -np.inf, lower, 0), offsets[:-1])
    return spans
