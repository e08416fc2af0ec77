"""The checkers for `fixed-point` and `multiple`: boxes that each hold a fixed point."""

from enum import IntEnum

import numpy as np

from certify.model.arrays import Floats, Mask
from certify.proof.boxes.box_map import BoxMap
from certify.proof.boxes.equations import MessageEquations
from certify.proof.certificate import Betas, InvalidCertificate, Witness, field
from certify.proof.kinds import Fact, proves
from certify.proof.numerics.interval import Ball, Interval
from certify.proof.numerics.krawczyk import holds_a_zero, holds_one_zero
from certify.proof.reduce.folding import Folded, fold
from certify.proof.reduce.two_core import Core
from certify.proof.version1.settings import MAX_KRAWCZYK_SIZE


class Argument(IntEnum):
    """Why a box holds a fixed point."""

    BROUWER = 0
    KRAWCZYK = 1
    SINGULAR_VALUE = 2
    TWO_STEPS = 3


def holds_fixed_point(equations: MessageEquations, box: Floats, argument: int) -> bool:
    if not (np.isfinite(box).all() and np.all(box[0] <= box[1])):
        return False
    if argument == Argument.BROUWER:
        lower, upper = equations.image(box)
        return bool(np.all((box[0] <= lower) & (upper <= box[1])))
    centre = Ball.around(*box).centre
    if argument == Argument.KRAWCZYK and equations.size <= MAX_KRAWCZYK_SIZE:
        return holds_one_zero(box, equations.value(centre), equations.slope(box))
    if argument == Argument.TWO_STEPS:
        return holds_one_zero(box, equations.value(centre), equations.slope(box), two_steps=True)
    if argument == Argument.SINGULAR_VALUE:
        return holds_a_zero(box, equations.value(centre), equations.slope(box))
    return False


def are_disjoint(first: BoxMap, first_box: Floats, second: BoxMap, second_box: Floats) -> bool:
    """Whether some log-ratio separates the boxes, once both are against the first's references."""
    entries = np.zeros((2, len(second.is_slot)))
    entries[:, second.is_slot] = second_box
    base = np.repeat(np.flatnonzero(~first.is_slot), np.diff(first.wiring.message_starts))
    rebased = Interval(*entries) - Interval(*entries)[base]
    return bool(Interval(*first_box).is_apart_from(rebased[first.is_slot]).any())


def read_box(folded: Folded, witness: Witness, name: str) -> tuple[BoxMap, Floats]:
    reference = field(witness, f"{name}.reference", np.int32, folded.wiring.variable_count)
    (logs,) = field(witness, f"{name}.logarithmic", np.int32, 1)
    bp = BoxMap(folded, reference, bool(logs))
    size = len(bp.slot_state)
    ends = [field(witness, f"{name}.{end}", np.float64, size) for end in ("lower", "upper")]
    return bp, np.stack(ends)


def _proved_box(folded: Folded, witness: Witness, name: str) -> tuple[BoxMap, Floats]:
    bp, box = read_box(folded, witness, name)
    (argument,) = field(witness, f"{name}.argument", np.int32, 1)
    if not holds_fixed_point(MessageEquations(bp), box, argument):
        raise InvalidCertificate(f"the {name} box is not shown to hold a fixed point")
    return bp, box


@proves("fixed-point", Fact.AT_LEAST_ONE)
def check_fixed_point(core: Core, betas: Betas, witness: Witness) -> Mask:
    _proved_box(fold(core, betas), witness, "first")
    return np.ones(core.component_count, dtype=np.bool_)


@proves("multiple", Fact.SEVERAL)
def check_multiple(core: Core, betas: Betas, witness: Witness) -> Mask:
    folded = fold(core, betas)
    first, second = (_proved_box(folded, witness, name) for name in ("first", "second"))
    return np.full(
        core.component_count, core.component_count == 1 and are_disjoint(*first, *second)
    )
