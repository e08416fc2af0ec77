"""The fixed points of a binary pairwise model, as zeros of equations in its node log-odds y.

F_i(y) = y_i − h_i − Σ_j log μ_{j→i}, where K = exp(2J), o = exp(y), and μ is the positive root of

    μ² + pμ − o_i = 0,    p = [(o_i o_j − 1)/K + K (o_i − o_j)] / (o_j + 1).

μ falls as o_i rises. It rises with o_j if K > 1, and falls if K < 1.
"""

import numpy as np

from certify.model.arrays import Floats, Indices, indices
from certify.proof.numerics.interval import Ball, Interval
from certify.proof.numerics.rounding import EPSILON, down, lowered, raised, signed_sums_up, up
from certify.proof.reduce.folding import Folded
from certify.proof.time_limit import interruptibly
from certify.proof.version1.spin_kernels import Spins, bound_ratios, narrow

# While every |y_i| stays below this, nothing here overflows or underflows.
_RANGE = 110.0


class SpinEquations:
    """Boxes have a row of lower and a row of upper bounds, after a leading batch axis.

    Edges come variable by variable, as in `wiring.variable_edges`.
    """

    def __init__(self, folded: Folded) -> None:
        wiring = folded.wiring
        self.size = wiring.variable_count
        edges = self.edges = wiring.variable_edges
        self._own = indices(wiring.edge_variable[edges])
        self._other = indices(wiring.edge_variable[edges ^ 1])
        # Each edge's table, with its own variable first.
        places = np.where(edges % 2, [[0], [2], [1], [3]], [[0], [1], [2], [3]])
        firsts = wiring.table_starts[wiring.table_of[edges // 2]]
        p00, p01, p10, p11 = (Interval(*folded.tables[:, firsts + place]) for place in places)

        coupling = ((p00 - p01) + (p11 - p10)) / 2
        # What an edge's table adds to the log-odds of its own variable, as a field would.
        self.tilt = ((p10 - p00) + (p11 - p01)) / 2
        fields = Interval(*folded.fields)
        self._k = coupling.exp()
        self._h = (fields[1::2] - fields[::2]) + self.tilt.sums(self._own, self.size)
        self._spins = Spins(wiring.variable_starts, self._other, self._k.rows, self._h.rows)
        pull = signed_sums_up(coupling.magnitude, self._own, self.size)
        self.everything = (self._h + Interval(-pull, pull)).rows + np.array([[-1], [1]])

    def narrowed(self, boxes: Floats) -> Floats:
        """Smaller boxes with the same zeros; an empty one has a lower bound above its upper."""
        boxes = boxes.copy()
        interruptibly(narrow, len(boxes), 200 * len(boxes) * len(self._own), self._spins, boxes)
        return boxes

    def ratios_at(self, points: Floats) -> Interval:
        """μ along each edge, for each row of log-odds."""
        return self._ratios(Interval.exactly(points).exp(), self._own, self._other)

    def _ratios(self, odds: Interval, own: Indices, other: Indices) -> Interval:
        bounds = np.empty((2, len(odds.low), len(own)))
        bound_ratios(own, other, self._spins.k, np.stack([odds.low, odds.high], axis=1), bounds)
        return Interval(*bounds)

    def _cavities(self, odds: Interval, own: Indices, other: Indices) -> Interval:
        return odds[:, own] / self._ratios(odds, own, other)

    def _sums(self, terms: Interval) -> Ball:
        """The sum over each variable's edges."""
        ball = terms.ball
        centre, radius, size = (
            np.add.reduceat(values, self._spins.starts[:-1], axis=1)
            for values in (ball.centre, ball.radius, np.abs(ball.centre))
        )
        slack = (len(self._own) + 2) * EPSILON
        return Ball(centre, raised(up(radius + up(size * slack)), slack))

    def linearised(self, boxes: Floats, centres: Floats) -> tuple[Ball, Ball]:
        """F at each centre, and a dense F' throughout each box."""
        own, other = self._own, self._other
        value = (centres - self._h) - self._sums(self.ratios_at(centres).log()).interval

        # With g_i, g_j the slopes of the edge's two updates, ∂F_i/∂y_i gains g_i g_j/(1 − g_i g_j)
        # and ∂F_i/∂y_j gains −g_j/(1 − g_i g_j). Both slopes have the sign of J.
        odds = Interval(boxes[:, 0], boxes[:, 1]).exp()
        mine = self._slopes(self._cavities(odds, own, other))
        theirs = self._slopes(self._cavities(odds, other, own))
        both = (mine * theirs).non_negative()
        gap = (1 - both).non_negative()
        diagonal = self._sums(both / gap)
        least, most = (theirs / gap).rows
        across = Ball.around(
            np.where(self._k.high > 1, -most, least), np.where(self._k.low < 1, most, -least)
        )
        shape = (len(boxes), self.size, self.size)
        centre, radius = np.zeros(shape), np.zeros(shape)
        slack = (len(own) + 2) * EPSILON
        for edge, (i, j) in enumerate(zip(own, other, strict=True)):
            centre[:, i, j] += across.centre[:, edge]
            radius[:, i, j] += across.radius[:, edge] + slack * np.abs(across.centre[:, edge])
        nodes = np.arange(self.size)
        centre[:, nodes, nodes] = 1 + diagonal.centre
        radius[:, nodes, nodes] = diagonal.radius + EPSILON * centre[:, nodes, nodes]
        return value.ball, Ball(centre, raised(radius, 2 * slack))

    def _slopes(self, cavity: Interval) -> Interval:
        """|g| = (L − 1/L)/(L + 1/L + n + 1/n), which rises with L = max(K, 1/K)."""
        inverse = Interval.exactly(1.0) / self._k
        weakest = np.maximum(np.maximum(self._k.low, inverse.low), 1)
        strongest = np.maximum(self._k.high, inverse.high)
        ends = cavity.rows + 1 / cavity.rows
        nearest = np.where((cavity.low <= 1) & (cavity.high >= 1), 2, ends.min(axis=0))
        bottom = raised(weakest + 1 / weakest + ends.max(axis=0), 4 * EPSILON)
        least = np.maximum(down(down(weakest - up(1 / weakest)) / bottom), 0)
        bottom = lowered(strongest + 1 / strongest + nearest, 4 * EPSILON)
        return Interval(least, up(up(strongest - down(1 / strongest)) / bottom))


def spin_equations(folded: Folded) -> SpinEquations | None:
    """None unless the model is binary, pairwise, and positive within floating-point range."""
    if np.any(folded.wiring.arities != 2) or np.any(folded.wiring.cardinalities != 2):
        return None
    equations = SpinEquations(folded)
    return equations if np.all(np.abs(equations.everything) < _RANGE) else None
