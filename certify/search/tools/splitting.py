"""Choosing where to split the beliefs, by trying a few splits that look promising."""

from collections.abc import Iterator
from copy import copy
from typing import NamedTuple

import numpy as np

from certify.inference.messages import node_beliefs
from certify.model.arrays import Floats, Indices, totals
from certify.proof.cones.cones import cone_entries
from certify.proof.cones.matrices import Bounds
from certify.search.tools.cone_costs import planned
from certify.search.tools.cone_steps import Ending
from certify.search.tools.tightening import Tightening, narrowed

# What one step may cost, the least progress for which it is kept, and the rounds after a split.
_ALLOWANCE, _THRESHOLD, _ROUNDS = 5e4, 0.04, 30
# What it costs to set the steps going.
_CALL = 2e5
# The variables that are pinned to see how much they matter, and the splits tried on each piece.
_PROBED, _TRIED = 24, 3
# The importance of a probed variable that gains nothing. One that was not probed has a tenth.
_LEAST_IMPORTANCE = 0.02
# Log-ratios beyond this size count by their logarithm, since beliefs saturate.
_SCALE = 0.4


class Split(NamedTuple):
    """The first side has b(a) ≤ ratio · b(b)."""

    variable: int
    a: int
    b: int
    ratio: float


class Piece(NamedTuple):
    bounds: Bounds | None  # None if it holds no fixed point
    box: Floats  # on the slots' log-ratios
    taken: Indices  # the steps that narrowed it after its split

    @property
    def size(self) -> float:
        return 0.0 if self.bounds is None else float(np.minimum(np.ptp(self.box, axis=0), 10).sum())


class Splitter:
    """Splits pieces of the cones of a `Tightening`, which it leaves as they are."""

    def __init__(self, tightening: Tightening, messages: Floats) -> None:
        """`messages` are those of the fixed point."""
        self.cones, wiring = copy(tightening.cones), tightening.problem.wiring
        enumerated, costs = planned(wiring, _ALLOWANCE)
        self._agenda = tightening.agenda._replace(
            enumerated=enumerated, costs=costs, threshold=_THRESHOLD
        )
        self.root = Piece(self.cones.bounds, self.cones.log_bounds(), np.empty(0, np.int64))

        self.work = 0.0

        # These have one entry per entry of the beliefs' cones.
        graph = self.cones.graph
        self._variable, self._a, self._b = cone_entries(graph.variable_cones, wiring.cardinalities)
        states, first = wiring.cardinalities[self._variable], wiring.state_starts[self._variable]
        first_edge = wiring.variable_edges[wiring.variable_starts[self._variable]]
        self._on_first_edge = graph.edge_cones[first_edge] + self._a * states + self._b
        self._transposed = graph.variable_cones[self._variable] + self._b * states + self._a
        self._state_a, self._state_b = first + self._a, first + self._b
        beliefs = node_beliefs(tightening.problem, messages)
        self._at_fixed_point = beliefs[self._state_a] - beliefs[self._state_b]
        self._importance = self._probed(wiring.degrees, wiring.cardinalities)[self._variable]

    def best_split(self, piece: Piece) -> tuple[Split, tuple[Piece, Piece]]:
        """The split that leaves least, with its first side and its second."""
        assert piece.bounds is not None
        tried = []
        for split in self._promising(piece.bounds):
            first = self.cones.bounds = piece.bounds.copy()
            second = self.cones.split(*split)
            sides = self._narrowed(first, split.variable), self._narrowed(second, split.variable)
            if any(side.bounds is None for side in sides):
                return split, sides
            tried.append((split, sides))
        return min(tried, key=lambda each: sum(side.size**3 for side in each[1]))

    def _narrowed(self, bounds: Bounds, variable: int) -> Piece:
        old, self.cones.bounds = self._agenda, bounds
        agenda = old._replace(due=np.zeros_like(old.due), stale=np.zeros_like(old.stale))
        agenda.stale[variable] = True
        ending, taken, work = narrowed(self.cones, agenda, _ROUNDS * agenda.costs.sum())
        self.work += work + _CALL
        return Piece(None if ending == Ending.EMPTY else bounds, self.cones.log_bounds(), taken)

    def _log_ratios(self, bounds: Bounds) -> Floats:
        """Upper bounds on log b(a)/b(b)."""
        product = bounds.messages[self._on_first_edge] * bounds.cavities[self._on_first_edge]
        return np.asarray(np.log(np.minimum(bounds.beliefs, product)).clip(-300, 300))

    def _probed(self, degrees: Indices, states: Indices) -> Floats:
        """How much each variable matters: how far the cones close once its belief is known."""
        root = self.root
        assert root.bounds is not None
        high = self._log_ratios(root.bounds)
        widths = np.minimum(high + high[self._transposed], 3)
        openness = np.maximum.reduceat(widths, self.cones.graph.variable_cones[:-1])
        importance = np.full(len(degrees), _LEAST_IMPORTANCE / 10)
        for variable in np.argsort(-openness * (degrees - 1), kind="stable")[:_PROBED]:
            pinned, own = root.bounds.copy(), self._variable == variable
            pinned.beliefs[own] = np.exp(self._at_fixed_point + widths / 50)[own]
            closed = 1 - self._narrowed(pinned, variable).size / root.size
            importance[variable] = _LEAST_IMPORTANCE + (closed / (states[variable] - 1)) ** 2
        # Among equals, a hub comes first.
        return np.asarray(importance * (degrees - 1) ** 0.1)

    def _promising(self, bounds: Bounds) -> Iterator[Split]:
        """Wide ratios between likely states of variables that matter, halved.

        The side without the fixed point comes first.
        """
        log_ratios = self._log_ratios(bounds)
        high = np.arcsinh(log_ratios / _SCALE)
        low = -high[self._transposed]
        likeliest = 1 / totals(np.exp(-log_ratios), self._state_a)
        weight = np.sqrt(likeliest[self._state_a] * likeliest[self._state_b])
        promise = np.where(self._a < self._b, (high - low) * weight * self._importance, -1)
        order = np.argsort(-promise, kind="stable")
        best_of_each = np.sort(np.unique(self._variable[order], return_index=True)[1])
        for entry in order[best_of_each[:_TRIED]]:
            # Cutting off centre keeps symmetric fixed points away from the cuts.
            cut = _SCALE * np.sinh(0.513 * low[entry] + 0.487 * high[entry])
            variable, a, b = (int(each[entry]) for each in (self._variable, self._a, self._b))
            if self._at_fixed_point[entry] > cut:
                yield Split(variable, a, b, float(np.exp(cut)))
            else:
                yield Split(variable, b, a, float(np.exp(-cut)))
