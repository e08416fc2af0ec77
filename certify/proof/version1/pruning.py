"""The steps of `exhaustive`, which its search and its checker both take on each box."""

from typing import Protocol

import numpy as np
from scipy import sparse

from certify.model.arrays import Floats, Indices, Mask
from certify.proof.boxes.box_map import BoxMap
from certify.proof.boxes.equations import MessageEquations
from certify.proof.certificate import InvalidCertificate
from certify.proof.numerics.interval import Ball
from certify.proof.numerics.krawczyk import holds_one_zero, krawczyk
from certify.proof.version1.settings import KRAWCZYK_UNKNOWNS, MAX_UNKNOWNS
from certify.proof.version1.spins import SpinEquations, spin_equations

_BATCH_ENTRIES = 300_000


class Equations(Protocol):
    """Equations whose zeros match BP's fixed points one to one."""

    size: int

    def narrowed(self, boxes: Floats) -> Floats: ...
    def linearised(self, boxes: Floats, centres: Floats) -> tuple[Ball, Ball]: ...


def root_box(bp: BoxMap, box: Floats, spins: bool) -> tuple[Equations, Floats]:
    """The equations, and a box that holds all their zeros, from a box of all fixed points."""
    wiring = bp.wiring
    if (wiring.variable_count if spins else len(bp.slot_state)) > MAX_UNKNOWNS:
        raise InvalidCertificate(f"branching is limited to {MAX_UNKNOWNS} unknowns")
    if not spins:
        return MessageEquations(bp), bp.log_bounds(box)
    equations = spin_equations(bp.folded)
    if equations is None:
        raise InvalidCertificate("the equations in log-odds do not apply to this component")
    ratios = bp.belief_ratios(box)
    log_odds = np.where(bp.reference == 0, ratios[:, 1::2], -ratios[::-1, ::2])
    return equations, _common(equations.everything, log_odds)


def isolates(equations: Equations, box: Floats) -> bool:
    """Whether the box holds exactly one zero."""
    if isinstance(equations, SpinEquations) and not _inside(box, equations.everything):
        return False
    value, slope = equations.linearised(box[None], Ball.around(*box).centre[None])
    matrices = Ball(*(sparse.csr_array(part[0]) for part in slope))
    return holds_one_zero(box, Ball(value.centre[0], value.radius[0]), matrices)


def batch_size(equations: Equations) -> int:
    """How many boxes to prune at once. It changes no result."""
    return max(1, _BATCH_ENTRIES // (equations.size * min(equations.size, KRAWCZYK_UNKNOWNS)))


def pruned(equations: Equations, boxes: Floats, isolating: Floats) -> tuple[Floats, Mask]:
    """Smaller boxes with the same zeros, and which of them can hold none but the isolated one."""
    boxes = _common(boxes, equations.narrowed(boxes))
    open_ = ~_is_settled(boxes, isolating) & np.isfinite(boxes).all(axis=(1, 2))
    if open_.any() and equations.size <= KRAWCZYK_UNKNOWNS:
        centre, radius = Ball.around(boxes[open_, 0], boxes[open_, 1])
        value, slope = equations.linearised(boxes[open_], centre)
        identity = np.eye(equations.size)
        try:
            inverse = np.linalg.inv(slope.centre)
        except np.linalg.LinAlgError:
            inverse = np.linalg.pinv(np.nan_to_num(slope.centre, posinf=0, neginf=0))
        columns = (centre[..., None], radius[..., None], Ball(*(part[..., None] for part in value)))
        bounds = np.stack(krawczyk(inverse, identity, *columns, slope), axis=1)
        boxes[open_] = _common(boxes[open_], bounds[..., 0])
    return boxes, _is_settled(boxes, isolating)


def halves(boxes: Floats, axes: Indices, cuts: Floats) -> Floats:
    """The part of each box below its cut and the part above, side by side."""
    parts, rows = np.repeat(boxes, 2, axis=0), 2 * np.arange(len(boxes))
    cuts = np.clip(cuts, parts[rows, 0, axes], parts[rows, 1, axes])
    parts[rows, 1, axes] = parts[rows + 1, 0, axes] = cuts
    return parts


def _common(boxes: Floats, others: Floats) -> Floats:
    """The intersections. A bound that is NaN tells nothing."""
    lower = np.fmax(boxes[..., 0, :], others[..., 0, :])
    return np.stack([lower, np.fmin(boxes[..., 1, :], others[..., 1, :])], axis=-2)


def is_empty(boxes: Floats) -> Mask:
    return np.asarray(np.any(boxes[..., 0, :] > boxes[..., 1, :], axis=-1))


def _inside(boxes: Floats, outer: Floats) -> Mask:
    return np.asarray(
        np.all((outer[0] <= boxes[..., 0, :]) & (boxes[..., 1, :] <= outer[1]), axis=-1)
    )


def _is_settled(boxes: Floats, isolating: Floats) -> Mask:
    return is_empty(boxes) | _inside(boxes, isolating)
