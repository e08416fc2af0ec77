"""The checker for `exhaustive`: a tree of boxes that leaves room for one fixed point only."""

import numpy as np

from certify.model.arrays import Floats, Indices, Mask
from certify.proof.boxes.enclosure import replay
from certify.proof.certificate import Betas, InvalidCertificate, Witness, field
from certify.proof.kinds import Fact, proves
from certify.proof.reduce.folding import fold
from certify.proof.reduce.two_core import Core
from certify.proof.time_limit import poll
from certify.proof.version1.pruning import (
    Equations,
    batch_size,
    halves,
    is_empty,
    isolates,
    pruned,
    root_box,
)
from certify.proof.version1.settings import MAX_LEVELS

LEAF = -1


class _Tree:
    """Nodes are numbered level by level, so the k-th split has the children 2k + 1 and 2k + 2."""

    def __init__(self, witness: Witness, unknowns: int) -> None:
        axes = self.axes = field(witness, "axes", np.int32)
        self.splits_before = np.concatenate([[0], np.cumsum(axes != LEAF)])
        self.cuts = field(witness, "cuts", np.float64, self.splits_before[-1])
        if len(axes) != 2 * len(self.cuts) + 1 or np.any((axes < LEAF) | (axes >= unknowns)):
            raise InvalidCertificate("the splits do not form a complete tree")
        reached, levels = 1, 1
        while reached < len(axes) and levels < MAX_LEVELS:
            reached, levels = 2 * self.splits_before[reached] + 1, levels + 1
        if reached < len(axes):
            raise InvalidCertificate(
                f"the splits do not form one tree of at most {MAX_LEVELS} levels"
            )

    def children(self, nodes: Indices, boxes: Floats) -> tuple[Indices, Floats]:
        split = self.axes[nodes] != LEAF
        k = self.splits_before[nodes[split]]
        numbers = np.column_stack([2 * k + 1, 2 * k + 2]).ravel()
        return numbers, halves(boxes[split], self.axes[nodes[split]], self.cuts[k])


@proves("exhaustive", Fact.ONE)
def check_exhaustive(core: Core, betas: Betas, witness: Witness) -> Mask:
    (spins,) = field(witness, "spins", np.int32, 1)
    enclosure = replay(fold(core, betas), witness)
    equations, root = root_box(enclosure.bp, enclosure.box, bool(spins))
    if not np.isfinite(root).all():
        raise InvalidCertificate("the box of all fixed points is unbounded")
    ends = [field(witness, end, np.float64, equations.size) for end in ("lower", "upper")]
    isolating, tree = np.stack(ends), _Tree(witness, equations.size)
    if not isolates(equations, isolating):
        raise InvalidCertificate("the isolating box is not shown to hold exactly one fixed point")
    _require_settled_leaves(equations, tree, root, isolating)
    return np.ones(core.component_count, dtype=np.bool_)


def _require_settled_leaves(
    equations: Equations, tree: _Tree, root: Floats, isolating: Floats
) -> None:
    """Goes depth first, a batch at a time, so that no whole level is ever in memory."""
    size = batch_size(equations)
    waiting_nodes: Indices = np.zeros(1, dtype=np.int64)
    waiting_boxes = root[None].copy()
    while len(waiting_nodes):
        poll()
        nodes, boxes = waiting_nodes[-size:], waiting_boxes[-size:]
        live = np.flatnonzero(~is_empty(boxes))
        if len(live):
            boxes[live], settled = pruned(equations, boxes[live], isolating)
            if np.any((tree.axes[nodes[live]] == LEAF) & ~settled):
                raise InvalidCertificate("a leaf of the tree may hold another fixed point")
        nodes, boxes = tree.children(nodes, boxes)
        waiting_nodes = np.concatenate([waiting_nodes[:-size], nodes])
        waiting_boxes = np.concatenate([waiting_boxes[:-size], boxes])
