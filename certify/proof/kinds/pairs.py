"""The checker for `pairs`: BP contracts on a box that local updates have narrowed."""

import numpy as np

from certify.model.arrays import Indices, Mask, starts
from certify.proof.certificate import Betas, InvalidCertificate, Witness, field
from certify.proof.cones.cones import replay, sweeps_to_enter
from certify.proof.kinds import Fact, proves
from certify.proof.pairs.pair_box import PairBox
from certify.proof.reduce.folding import Folded, fold
from certify.proof.reduce.two_core import Core

ISLAND = "island."


@proves("pairs", Fact.ONE_THAT_ATTRACTS)
def check_pairs(core: Core, betas: Betas, witness: Witness) -> Mask:
    box = replayed(fold(core, betas), witness)
    slots = starts((core.wiring.cardinalities - 1)[core.edge_variable])
    contracts = box.contracts(field(witness, "weights", np.float64, slots[-1]))
    return core.everywhere(np.logical_and.reduceat(contracts, slots[:-1]))


def replayed(folded: Folded, witness: Witness) -> PairBox:
    """Repeats the rounds that a search has made. A round without senders is that of the island."""
    box = PairBox(folded, field(witness, "reference", np.int32, folded.wiring.variable_count))
    senders, sizes = field(witness, "senders", np.int32), field(witness, "rounds", np.int32)
    if sizes.min(initial=0) < 0 or sizes.sum(dtype=np.int64) != len(senders):
        raise InvalidCertificate("the rounds' sizes must add up to the number of senders")
    if np.count_nonzero(sizes == 0) > 1:
        raise InvalidCertificate("only one round may be without senders")
    for size, end in zip(sizes, np.cumsum(sizes), strict=True):
        if size:
            box.narrow(senders[end - size : end])
        else:
            _narrow_island(box, field(witness, f"{ISLAND}variables", np.int32), witness)
    return box


def _narrow_island(box: PairBox, listed: Indices, witness: Witness) -> None:
    """Narrows cones on some variables alone, and then the box to those."""
    variables = np.isin(np.arange(box.wiring.variable_count), listed)
    if not len(listed) or not np.array_equal(np.flatnonzero(variables), listed):
        raise InvalidCertificate("the island must list variables of the graph, rising")
    own = {name.removeprefix(ISLAND): witness[name] for name in witness if name.startswith(ISLAND)}
    own["reference"] = box.pairs.reference[variables]
    island, entries = box.island(variables)
    cones = replay(island, own)
    box.take_in(entries, cones.log_bounds())
    box.sweeps += sweeps_to_enter(cones, own)
