"""A bound on Σ p(y) n(y) / Σ q(y) n(y), where n is a product of vectors from cones."""

from typing import NamedTuple

import numpy as np

from certify._jit import inlined, kernel, unsigned
from certify.model.arrays import Floats, Indices
from certify.proof.cones.matrices import FLOOR, below
from certify.proof.numerics.rounding import EPSILON, HUGE, dot_up, up

# Dinkelbach's iteration needs a handful of passes. After this many, the ratio keeps its old bound.
_PASSES = 60


class Summed(NamedTuple):
    """The variables y that are summed out, the fastest axis first.

    The last is tried in every frame, and the others in one.
    """

    sizes: Indices
    ends: Floats  # by box, then lower or upper, then state: one box each, and the last one's frames


@kernel
def largest_ratio(p: Floats, q: Floats, summed: Summed, known: float, work: Floats) -> float:
    """The least λ for which Σ (p − λq) n ≤ 0 is shown in every column of p and q, or else `known`.

    Row 0 of `work` holds upper bounds on that sum, over more and more of the variables. Rows 1
    and 2 hold the sums of p and of q at the same n, whose ratio is the next λ to try.
    """
    sizes, ends = summed
    terms, last = len(p), len(sizes) - 1
    ratio, frame = FLOOR, last
    for column in range(p.shape[1]):
        slack = 16 * EPSILON * terms
        for _ in range(_PASSES):
            for y in range(terms):
                excess = p[y, column] - below(ratio * q[y, column], 1)
                work[0, y] = excess + abs(excess) * EPSILON
                work[1, y], work[2, y] = p[y, column], q[y, column]
            count = terms
            for axis in range(last):
                count //= sizes[axis]
                for y in range(count):
                    top, bottom = _totals(work, y * sizes[axis], sizes[axis], ends, axis)
                    work[0, y] = _excess(work, y * sizes[axis], sizes[axis], ends, axis)
                    work[1, y], work[2, y] = top, bottom
            # The frame that served last is the likeliest to serve again.
            tried = 0
            while tried < count and not _excess(work, 0, count, ends, frame) <= 0:
                tried, frame = tried + 1, frame + 1 if frame + 1 < len(ends) else last
            if tried < count:
                break
            proposal = np.inf
            for box in range(last, len(ends)):
                top, bottom = _totals(work, 0, count, ends, box)
                if top < proposal * bottom:
                    proposal, frame = top / bottom, box
            slack *= 2 if proposal <= ratio * (1 + slack) else 1
            ratio = max(proposal, ratio) * (1 + slack)
            if not ratio < known:
                return known
        else:
            return known
    return ratio


@inlined
def _excess(work: Floats, first: int, states: int, ends: Floats, box: int) -> float:
    """A positive term takes the upper end of its weight, and any other the lower end."""
    gain = loss = 0.0
    positive = False
    for state in range(states):
        term = work[0, unsigned(first + state)]
        gain += term * ends[unsigned(box), 1, state] if term > 0 else 0.0
        loss -= 0.0 if term > 0 else term * ends[unsigned(box), 0, state]
        positive |= term > 0
    loss = below(min(loss, HUGE), states)
    return float(up(dot_up(gain, states) - loss)) if positive else -loss


@inlined
def _totals(work: Floats, first: int, states: int, ends: Floats, box: int) -> tuple[float, float]:
    """Nothing rests on these. A weight without a bound only has to outweigh the others."""
    top = bottom = 0.0
    for state in range(states):
        at = unsigned(first + state)
        weight = min(ends[unsigned(box), unsigned(work[0, at] > 0), state], 1e100)
        top, bottom = top + work[1, at] * weight, bottom + work[2, at] * weight
    return top, bottom
