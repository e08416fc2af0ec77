"""The checker for `cones`: BP contracts on cones that all its runs enter."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from certify.model.arrays import Mask
from certify.proof.boxes import powers
from certify.proof.boxes.equations import MessageEquations
from certify.proof.boxes.gains import Gains
from certify.proof.certificate import Betas, InvalidCertificate, Witness, field
from certify.proof.cones.cones import Cones, replay
from certify.proof.kinds import Fact, proves
from certify.proof.numerics.interval import Ball
from certify.proof.reduce.barren import Barren
from certify.proof.reduce.folding import Folded, fold
from certify.proof.reduce.two_core import Core


@proves("cones", Fact.ONE_THAT_ATTRACTS)
def check_cones(core: Core, betas: Betas, witness: Witness) -> Mask:
    gains = witnessed_gains(*replayed(fold(core, betas), witness), witness)
    weights = field(witness, "weights", np.float64, gains.factors.shape[0])
    return np.full(core.component_count, gains.contracts(weights).all())


def replayed(folded: Folded, witness: Witness) -> tuple[Barren, Cones]:
    factors = field(witness, "barren", np.int32)
    barren = Barren(folded, factors, field(witness, "children", np.int32, len(factors)))
    return barren, replay(barren.rest, witness)


def witnessed_gains(barren: Barren, cones: Cones, witness: Witness) -> Gains:
    (squarings,) = field(witness, "squarings", np.int32, 1)
    if not 0 <= squarings <= powers.MAX_SQUARINGS:
        raise InvalidCertificate(
            f"there are 0 to {powers.MAX_SQUARINGS} squarings, not {squarings}"
        )
    return next(islice(contraction_gains(barren, cones), int(squarings), None))


def contraction_gains(barren: Barren, cones: Cones) -> Iterator[Gains]:
    """Bounds on the Jacobian of one sweep, of two, of four and so on, with vanishing slots at 0."""
    equations = MessageEquations(cones.bp, cones.vanished)
    box = cones.log_bounds()[:, equations.unknowns]
    if len(cones.vanished) and (len(barren.factors) or not np.isfinite(box).all()):
        raise InvalidCertificate(
            "beside vanishing slots, all others must be bounded and not barren"
        )
    yield barren.joined(equations.gains(box), cones.bp.reference)
    if len(barren.factors) or not 0 < equations.size <= powers.MAX_SIZE:
        raise InvalidCertificate(f"squaring needs 1 to {powers.MAX_SIZE:,} slots, and none barren")
    matrices = Ball(*(part.toarray() for part in equations.jacobian(box)))
    for _ in range(powers.MAX_SQUARINGS):
        matrices = powers.squared(matrices)
        yield powers.magnitudes(matrices)
