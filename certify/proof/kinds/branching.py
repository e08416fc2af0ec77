"""The checker for `branching`: splits of the beliefs that leave room for one fixed point only."""

from enum import IntEnum

import numpy as np

from certify.model.arrays import Floats, Indices, Mask
from certify.proof.boxes.equations import MessageEquations
from certify.proof.certificate import Betas, InvalidCertificate, Witness, field
from certify.proof.cones.cones import Cones, Steps, replay
from certify.proof.cones.matrices import FLOOR, Bounds
from certify.proof.kinds import Fact, proves
from certify.proof.kinds.existence import Argument, holds_fixed_point
from certify.proof.reduce.folding import fold
from certify.proof.reduce.two_core import Core

# Each split whose second side is still to come keeps a copy of the cones, within this many entries.
MAX_WAITING_ENTRIES = 200_000_000


class Leaf(IntEnum):
    """Why a node needs no split. Other nodes have the number of the variable that they split."""

    EMPTY = -1
    CONTRACTS = -2
    ISOLATED = -3


@proves("branching", Fact.ONE)
def check_branching(core: Core, betas: Betas, witness: Witness) -> Mask:
    cones = replay(fold(core, betas), witness)
    # Limits with zeros lie at infinity, where a split would lose them.
    if not np.isfinite(cones.log_bounds()).all():
        raise InvalidCertificate("the cones of all fixed points are unbounded")
    steps, nodes = Steps.read(witness, "tree", cones.graph), field(witness, "nodes", np.int32)
    ends = _step_ends(witness, nodes, len(steps.places))
    splits = iter(_splits(witness, nodes, cones.graph.cardinalities))
    leaves = _Leaves(witness, nodes, MessageEquations(cones.bp))

    # The nodes come depth first. None stands for cones that hold no fixed point.
    waiting: list[Bounds | None] = [cones.bounds]
    for number, node in enumerate(nodes):
        if not 0 < len(waiting) <= most_waiting(cones):
            raise InvalidCertificate("the nodes do not form one tree that fits in memory")
        bounds = waiting.pop()
        if bounds is not None:
            cones.bounds = bounds
        possible = bounds is not None and cones.narrow(steps.between(*ends[number : number + 2]))
        if node >= 0:
            split = next(splits)
            waiting += [cones.split(*split), bounds] if possible else [None, None]
        elif not leaves.settles(Leaf(node), cones.log_bounds() if possible else None):
            raise InvalidCertificate("a leaf of the tree may hold another fixed point")
    if waiting:
        raise InvalidCertificate("the nodes do not form a complete tree")
    return np.ones(core.component_count, dtype=np.bool_)


def most_waiting(cones: Cones) -> int:
    return MAX_WAITING_ENTRIES // sum(map(len, cones.bounds))


def _step_ends(witness: Witness, nodes: Indices, count: int) -> Indices:
    counts = field(witness, "counts", np.int32, len(nodes))
    if counts.min(initial=0) < 0 or counts.sum(dtype=np.int64) != count:
        raise InvalidCertificate("the nodes' counts must add up to the number of steps")
    return np.concatenate([[0], np.cumsum(counts)])


def _splits(witness: Witness, nodes: Indices, sizes: Indices) -> list[tuple[int, int, int, float]]:
    if np.any((nodes < min(Leaf)) | (nodes >= len(sizes))):
        raise InvalidCertificate("a node is neither a leaf nor the split of a variable")
    variables = nodes[nodes >= 0]
    a, b = field(witness, "states", np.int32, 2 * len(variables)).reshape(-1, 2).T
    ratios = field(witness, "ratios", np.float64, len(variables))
    exist = (np.minimum(a, b) >= 0) & (np.maximum(a, b) < sizes[variables]) & (a != b)
    if not np.all(exist & (ratios >= FLOOR) & (ratios <= 1 / FLOOR)):
        raise InvalidCertificate("a split needs two states of its variable, and a positive ratio")
    return list(zip(variables.tolist(), a.tolist(), b.tolist(), ratios.tolist(), strict=True))


class _Leaves:
    """The arguments at the leaves, in their order."""

    def __init__(self, witness: Witness, nodes: Indices, equations: MessageEquations) -> None:
        self._equations, size = equations, equations.size
        contracting = int(np.count_nonzero(nodes == Leaf.CONTRACTS))
        weights = field(witness, "weights", np.float64, contracting * size)
        self._weights = iter(weights.reshape(-1, size))
        if Leaf.ISOLATED in nodes:
            if contracting:
                raise InvalidCertificate("the leaves may contract or be isolated, but not both")
            box = np.stack([field(witness, end, np.float64, size) for end in ("lower", "upper")])
            if not holds_fixed_point(equations, box, Argument.KRAWCZYK):
                raise InvalidCertificate("the isolating box is not shown to hold one fixed point")
            self._isolating = box

    def settles(self, leaf: Leaf, box: Floats | None) -> bool:
        """None stands for a box that holds no fixed point."""
        weights = next(self._weights) if leaf == Leaf.CONTRACTS else None
        if box is None:
            return True
        if weights is not None:
            return bool(self._equations.gains(box).contracts(weights).all())
        return leaf == Leaf.ISOLATED and lies_within(box, self._isolating)


def lies_within(box: Floats, outer: Floats) -> bool:
    return bool(np.all((outer[0] <= box[0]) & (box[1] <= outer[1])))
