"""The checker for `enclosure`: BP contracts on a box that holds all its later iterates."""

import numpy as np

from certify.model.arrays import Floats, Mask
from certify.proof.boxes import BoxMap, box_map
from certify.proof.certificate import Betas, InvalidCertificate, Witness, field
from certify.proof.core import Core
from certify.proof.folding import fold

MAX_SWEEPS = 1_000_000


def replay(core: Core, betas: Betas, witness: Witness) -> tuple[BoxMap, Floats]:
    """The box that the witness's sweeps leave of all positive messages. BP maps it into itself."""
    (sweeps,) = field(witness, "sweeps", np.int32, 1)
    if not 0 <= sweeps <= MAX_SWEEPS:
        raise InvalidCertificate(f"an enclosure has at most {MAX_SWEEPS:,} sweeps, not {sweeps}")
    bp = box_map(fold(core, betas), witness)
    box = bp.everything()
    for _ in range(sweeps):
        bp.sweep(box, intersect=True)
    return bp, box


def check_enclosure(core: Core, betas: Betas, witness: Witness) -> Mask:
    slots = (core.wiring.cardinalities - 1)[core.edge_variable]
    weights = field(witness, "weights", np.float64, slots.sum())
    bp, box = replay(core, betas, witness)
    contracts = bp.gains(box).contracts(weights)
    return core.everywhere(np.logical_and.reduceat(contracts, np.cumsum(slots) - slots))
