"""The box that holds all later iterates of BP, and how a witness arrives at it."""

import numpy as np

from certify.model.arrays import Indices
from certify.proof.boxes.box_map import BoxMap
from certify.proof.certificate import InvalidCertificate, Witness, field
from certify.proof.reduce.folding import Folded
from certify.proof.version1.settings import MAX_FRAMES, MAX_SWEEPS


class Enclosure:
    """A set that holds every iterate from sweep `sweeps` on, and that BP maps into itself.

    It is the intersection of one box for each *frame*, a choice of reference states. With many
    states one box is loose, and every frame then tightens the others. `box` is the first one.
    """

    def __init__(self, folded: Folded, frames: Indices, logs: bool) -> None:
        self.frames, self.sweeps = frames, 0
        maps = [BoxMap(folded, reference, logs) for reference in frames]
        self._frames = [(bp, bp.everything()) for bp in maps]
        self.bp, self.box = self._frames[0]

    def sweep(self) -> None:
        # Counted first: a replay then gets at least as far as a sweep that was interrupted.
        self.sweeps += 1
        for bp, box in self._frames:
            bp.bound_cavities(box)
        for bp, box in self._frames:
            for source, _ in self._frames:
                bp.bound_messages(box, source)


def replay(folded: Folded, witness: Witness) -> Enclosure:
    """Repeats the sweeps that a search has made."""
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
