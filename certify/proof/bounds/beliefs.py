"""Bounds on BP's beliefs that hold at every fixed point."""

import numpy as np

from certify.model.arrays import Floats, positions
from certify.model.sealing import lazy, lent
from certify.proof.boxes.enclosure import replay
from certify.proof.certificate import Betas, Witness
from certify.proof.numerics.rounding import require_ieee_arithmetic
from certify.proof.reduce.folding import Folded, fold
from certify.proof.reduce.prepared import Prepared


class BeliefChecker:
    """The record of the tightest bounds so far, for each state of the model."""

    def __init__(self, prepared: Prepared, betas: Betas) -> None:
        require_ieee_arithmetic()
        self._prepared, self._betas = prepared, betas
        left = prepared.restriction
        # A state is certain or impossible, unless its variable has several live ones.
        states = positions(prepared.model.wiring.state_starts, left.variables)
        self._open_states = states[left.alive[states]]
        self._bounds = np.tile(left.alive.astype(np.float64), (2, 1))
        self._bounds[0, self._open_states] = 0

    @lazy
    def _folded(self) -> Folded:
        return fold(self._prepared.core, self._betas, keep_trees=True)

    def graph(self) -> Folded:
        """A copy of what witnesses are about. It keeps the trees, whose beliefs are wanted too."""
        return lent(self._folded)

    @property
    def bounds(self) -> Floats:
        """A row of lower and a row of upper bounds."""
        return self._bounds.copy()

    def tighten(self, witness: Witness) -> None:
        """Uses the box that these sweeps lead to. It holds every fixed point, closed or not."""
        enclosure = replay(self._folded, witness)
        low, high = enclosure.bp.belief_bounds(enclosure.box)
        lower, upper = self._bounds[:, self._open_states]
        self._bounds[:, self._open_states] = np.fmax(lower, low), np.fmin(upper, high)
