"""The checker for `enclosure`: BP contracts on a box that holds all its later iterates."""

import numpy as np

from certify.model.arrays import Indices, Mask
from certify.proof.boxes.box_map import BoxMap
from certify.proof.certificate import Betas, InvalidCertificate, Witness, field
from certify.proof.reduce.folding import Folded, fold
from certify.proof.reduce.two_core import Core

MAX_SWEEPS = 1_000_000
MAX_FRAMES = 8


class Enclosure:
    """A set that holds every iterate from sweep `sweeps` on, and that BP maps into itself.

    It is the intersection of one box for each *frame*, a choice of reference states. With many
    states one box is loose, and every frame then tightens the others. `box` is the first one.
    """

    def __init__(self, folded: Folded, frames: Indices, logs: bool) -> None:
        self.frames, self.sweeps = frames, 0
        self._maps = [BoxMap(folded, reference, logs) for reference in frames]
        self._boxes = [bp.everything() for bp in self._maps]
        self.bp, self.box = self._maps[0], self._boxes[0]

    def sweep(self) -> None:
        for bp, box in zip(self._maps, self._boxes, strict=True):
            bp.bound_cavities(box)
        for bp, box in zip(self._maps, self._boxes, strict=True):
            for source in self._maps:
                bp.bound_messages(box, source)
        self.sweeps += 1


def replay(core: Core, betas: Betas, witness: Witness) -> Enclosure:
    folded = fold(core, betas)
    reference = field(witness, "reference", np.int32)
    (sweeps,), (logs,) = (field(witness, name, np.int32, 1) for name in ("sweeps", "logarithmic"))
    frames, rest = divmod(len(reference), folded.wiring.variable_count)
    if rest or not 1 <= frames <= MAX_FRAMES:
        raise InvalidCertificate(f"each variable needs 1 to {MAX_FRAMES} reference states")
    if not 0 <= sweeps <= MAX_SWEEPS:
        raise InvalidCertificate(f"an enclosure has at most {MAX_SWEEPS:,} sweeps, not {sweeps}")
    enclosure = Enclosure(folded, reference.reshape(frames, -1), bool(logs))
    for _ in range(sweeps):
        enclosure.sweep()
    return enclosure


def check_enclosure(core: Core, betas: Betas, witness: Witness) -> Mask:
    slots = (core.wiring.cardinalities - 1)[core.edge_variable]
    weights = field(witness, "weights", np.float64, slots.sum())
    enclosure = replay(core, betas, witness)
    contracts = enclosure.bp.gains(enclosure.box).contracts(weights)
    return core.everywhere(np.logical_and.reduceat(contracts, np.cumsum(slots) - slots))
