"""The fixed points of a binary pairwise model, as zeros of equations in its node log-odds y.

F_i(y) = y_i − h_i − Σ_j log μ_{j→i}, where K = exp(2J), o = exp(y), and μ is the positive root of

    μ² + pμ − o_i = 0,    p = [(o_i o_j − 1)/K + K (o_i − o_j)] / (o_j + 1).

μ falls as o_i rises. It rises with o_j if K > 1, and falls if K < 1.
"""

import numpy as np

from certify._jit import in_parallel, inlined, kernel
from certify.model.arrays import Floats, Indices, indices
from certify.proof.numerics.krawczyk import Ball
from certify.proof.numerics.rounding import (
    EPSILON,
    down,
    exp_down,
    exp_up,
    log_down,
    log_up,
    lowered,
    raised,
    signed_sums_up,
    up,
)
from certify.proof.reduce.folding import Folded

# While every |y_i| stays below this, nothing here overflows or underflows.
_RANGE = 110.0
_PASSES, _PROBES = 8, 3


class SpinEquations:
    """Boxes have a row of lower and a row of upper bounds, after a leading batch axis."""

    def __init__(self, folded: Folded) -> None:
        wiring = folded.wiring
        self.size = wiring.variable_count
        edges = self._edges = wiring.variable_edges
        self._own, self._other = wiring.edge_variable[edges], wiring.edge_variable[edges ^ 1]
        self._starts = wiring.variable_starts
        # Each edge's table, with its own variable first: 00, 01, 10, 11.
        places = np.where(edges % 2, [[0], [2], [1], [3]], [[0], [1], [2], [3]])
        low, high = folded.tables[:, wiring.table_starts[wiring.table_of[edges // 2]] + places]

        def half_sum(plus: tuple[int, int], minus: tuple[int, int]) -> Floats:
            least = down(down(low[plus[0]] - high[minus[0]]) + down(low[plus[1]] - high[minus[1]]))
            most = up(up(high[plus[0]] - low[minus[0]]) + up(high[plus[1]] - low[minus[1]]))
            return np.stack([down(least / 2), up(most / 2)])

        coupling, tilt = half_sum((0, 3), (1, 2)), half_sum((2, 3), (0, 1))
        self._tilt = tilt[0]
        self._k = np.stack([exp_down(coupling[0]), exp_up(coupling[1])])
        zeros, ones = folded.fields[:, ::2], folded.fields[:, 1::2]
        lower = down(down(ones[0] - zeros[1]) - signed_sums_up(-tilt[0], self._own, self.size))
        upper = up(up(ones[1] - zeros[0]) + signed_sums_up(tilt[1], self._own, self.size))
        self._h = np.stack([lower, upper])
        pull = signed_sums_up(np.abs(coupling).max(axis=0), self._own, self.size)
        self.everything = np.stack([down(lower - pull) - 1, up(upper + pull) + 1])

    def narrowed(self, boxes: Floats) -> Floats:
        """Smaller boxes with the same zeros; an empty one has a lower bound above its upper."""
        boxes = boxes.copy()
        arrays = (self._starts, indices(self._other), self._k, self._h, boxes)
        in_parallel(_narrow, len(boxes), 200 * len(boxes) * len(self._own), *arrays)
        return boxes

    def messages(self, point: Floats) -> Floats:
        """Log-messages that agree with these log-odds on every edge. They serve searches only."""
        ratios = self._ratios(np.stack([point, point])[None], self._own, self._other, False)
        messages = np.zeros(2 * len(self._edges))
        messages[2 * self._edges + 1] = np.log(ratios[0, 0]) + self._tilt
        return messages

    def _ratios(self, boxes: Floats, own: Indices, other: Indices, flip: bool) -> Floats:
        """Bounds on μ along each edge; with `flip`, on the cavity o_own/μ."""
        odds = np.stack([exp_down(boxes[:, 0]), exp_up(boxes[:, 1])], axis=1)
        bounds = np.empty((2, len(boxes), len(own)))
        _bound_ratios(indices(own), indices(other), self._k, odds, bounds)
        if flip:
            # o/μ rises with o, so its ends go with the ends of o at which μ has its own.
            return np.stack([down(odds[:, 0, own] / bounds[1]), up(odds[:, 1, own] / bounds[0])])
        return bounds

    def _sums(self, terms: Floats) -> Ball:
        """The sum over each variable's edges of terms given by their bounds."""
        ball = Ball.around(*terms)
        centre, radius, size = (
            np.add.reduceat(values, self._starts[:-1], axis=1)
            for values in (ball.centre, ball.radius, np.abs(ball.centre))
        )
        slack = (len(self._own) + 2) * EPSILON
        return Ball(centre, raised(up(radius + up(size * slack)), slack))

    def linearised(self, boxes: Floats, centres: Floats) -> tuple[Ball, Ball]:
        """F at each centre, and a dense F' throughout each box."""
        own, other = self._own, self._other
        ratios = self._ratios(np.stack([centres, centres], axis=1), own, other, False)
        pull = self._sums(np.stack([log_down(ratios[0]), log_up(ratios[1])]))
        lower = down(down(centres - self._h[1]) - up(pull.centre + pull.radius))
        upper = up(up(centres - self._h[0]) - down(pull.centre - pull.radius))

        # With g_i, g_j the slopes of the edge's two updates, ∂F_i/∂y_i gains g_i g_j/(1 − g_i g_j)
        # and ∂F_i/∂y_j gains −g_j/(1 − g_i g_j).
        mine = self._slopes(self._ratios(boxes, own, other, True))
        theirs = self._slopes(self._ratios(boxes, other, own, True))
        both = np.stack([np.maximum(down(mine[0] * theirs[0]), 0), up(mine[1] * theirs[1])])
        gap = np.stack([up(1 - both[0]), np.maximum(down(1 - both[1]), 0)])
        diagonal = self._sums(np.stack([down(both[0] / gap[0]), up(both[1] / gap[1])]))
        least, most = down(theirs[0] / gap[0]), up(theirs[1] / gap[1])
        across = Ball.around(
            np.where(self._k[1] > 1, -most, least), np.where(self._k[0] < 1, most, -least)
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
        return Ball.around(lower, upper), Ball(centre, raised(radius, 2 * slack))

    def _slopes(self, cavity: Floats) -> Floats:
        """Bounds on |g| = (L − 1/L)/(L + 1/L + n + 1/n), which rises with L = max(K, 1/K)."""
        weakest = np.maximum(np.maximum(self._k[0], down(1 / self._k[1])), 1)
        strongest = np.maximum(self._k[1], up(1 / self._k[0]))
        ends = cavity + 1 / cavity
        nearest = np.where((cavity[0] <= 1) & (cavity[1] >= 1), 2, ends.min(axis=0))
        bottom = raised(weakest + 1 / weakest + ends.max(axis=0), 4 * EPSILON)
        least = np.maximum(down(down(weakest - up(1 / weakest)) / bottom), 0)
        bottom = lowered(strongest + 1 / strongest + nearest, 4 * EPSILON)
        return np.stack([least, up(up(strongest - down(1 / strongest)) / bottom)])


def spin_equations(folded: Folded) -> SpinEquations | None:
    """None unless the model is binary, pairwise, and positive within floating-point range."""
    if np.any(folded.wiring.arities != 2) or np.any(folded.wiring.cardinalities != 2):
        return None
    equations = SpinEquations(folded)
    return equations if np.all(np.abs(equations.everything) < _RANGE) else None


@inlined
def _root(own: float, other: float, k_low: float, k_high: float, side: float) -> float:
    """μ from above if `side` is 1 and from below if it is -1, for any K in its bounds."""
    joint, apart = own * other - 1, own - other
    first = joint / (k_high if side * joint > 0 else k_low)
    second = apart * (k_low if side * apart > 0 else k_high)
    error = 8 * EPSILON * ((own * other + 1) / k_low + abs(second))
    p = (first + second - side * error) / (other + 1)
    root = np.sqrt(p * p + 4 * own)
    return float((2 * own / (p + root) if p > 0 else (root - p) / 2) * (1 + side * 8 * EPSILON))


@inlined
def _ratio(own: float, low: float, high: float, k_low: float, k_high: float, side: float) -> float:
    """The same, for any o_j between `low` and `high`."""
    rising = _root(own, high if (side > 0) == (k_high > 1) else low, k_low, k_high, side)
    if k_low >= 1 or k_high <= 1:
        return rising
    falling = _root(own, low if side > 0 else high, k_low, k_high, side)
    return max(rising, falling) if side > 0 else min(rising, falling)


@kernel
def _bound_ratios(own: Indices, other: Indices, k: Floats, odds: Floats, bounds: Floats) -> None:
    for box in range(len(odds)):
        for edge in range(len(own)):
            low, high = odds[box, 0, other[edge]], odds[box, 1, other[edge]]
            for end in range(2):
                mine, side = odds[box, 1 - end, own[edge]], 2.0 * end - 1
                bounds[end, box, edge] = _ratio(mine, low, high, k[0, edge], k[1, edge], side)


@kernel
def _excess(
    y: float, h: float, side: float, first: int, last: int, other: Indices, k: Floats, odds: Floats
) -> float:
    """A lower bound on side · F_i at y_i = y. It rises at least as fast as side · y does."""
    own, product = exp_down(y) if side > 0 else exp_up(y), 1.0
    for edge in range(first, last):
        low, high = odds[0, other[edge]], odds[1, other[edge]]
        product *= _ratio(own, low, high, k[0, edge], k[1, edge], side) * (1 + side * 2 * EPSILON)
    return float(down(down(side * (y - h)) - raised(side * np.log(product), 32 * EPSILON)))


@kernel
def _narrow(
    start: int, stop: int, starts: Indices, other: Indices, k: Floats, h: Floats, boxes: Floats
) -> None:
    """Moves each end of each y_i inwards, to a point beyond which F_i has no zero."""
    size = boxes.shape[2]
    odds = np.empty((2, size))
    for number in range(start, stop):
        box = boxes[number]
        for i in range(size):
            odds[0, i], odds[1, i] = exp_down(box[0, i]), exp_up(box[1, i])
        idle = 0
        for turn in range(2 * size * _PASSES):
            i, end = turn // 2 % size, turn % 2
            side, first, last = 2.0 * end - 1, starts[i], starts[i + 1]
            outer, inner = box[end, i], box[1 - end, i]
            idle += 1
            beyond = _excess(outer, h[end, i], side, first, last, other, k, odds)
            if beyond > 0:
                within = _excess(inner, h[end, i], side, first, last, other, k, odds)
                if within > 0:
                    box[0, i], box[1, i] = np.inf, -np.inf
                    break
                for _ in range(_PROBES):
                    probe = outer + (inner - outer) * (0.9 * beyond / (beyond - within))
                    value = _excess(probe, h[end, i], side, first, last, other, k, odds)
                    if value > 0:
                        outer, beyond = probe, value
                    else:
                        inner, within = probe, value
                if abs(box[end, i] - outer) > 0.05 * (box[1, i] - box[0, i]):
                    idle = 0
                box[end, i], odds[end, i] = outer, exp_up(outer) if end else exp_down(outer)
            if idle >= 2 * size:
                break
