"""The extreme rays of a cone, of which every vector in it is a non-negative sum."""

import numpy as np

from certify._jit import inlined, kernel
from certify.model.arrays import Floats, Indices
from certify.proof.cones.matrices import above, below

# A cone on 7 states has at most 924 rays, and 3,989 with the partial ones.
MAX_PARTIAL_RAYS, MAX_STATES = 8192, 12


@kernel
def extreme_rays(cone: Floats, blur: float) -> Floats:
    """Lower and upper bounds, of shape (2, states, rays), that hold a multiple of each extreme ray.

    On such a ray the tight constraints connect all states that are not 0. So it can be grown from
    the first of those, by giving one state after another the least or the greatest value that the
    states before it allow. Every order is tried. Rays that differ by less than the share `blur`
    go on as one, with bounds that hold both. The result is empty if there are too many.
    """
    states = len(cone)
    if states > MAX_STATES:
        return np.empty((2, states, 0))
    # Partial rays are listed by length. Each has a set of assigned states, held as bits.
    room = min(MAX_PARTIAL_RAYS, 5**states // 4)
    rays, assigned = np.empty((2, states, room)), np.empty(room, np.int64)
    # The rays with one set form a chain, from `latest` through `earlier`.
    latest, earlier = np.full(1 << states, -1), np.empty(room, np.int64)
    count = 0
    for first in range(states):
        # The states before `first` can be 0 only if none of them bounds it.
        if first == 0 or cone[first, :first].min() == np.inf:
            for state in range(states):
                rays[0, state, count] = rays[1, state, count] = state == first
            assigned[count], count = 1 << first, count + 1
    ray = 0
    while assigned[ray] != len(latest) - 1:
        for state in range(states):
            for greatest in range(0 if assigned[ray] >> state & 1 else 2):
                if count == room:
                    return np.empty((2, states, 0))
                if _grow(cone, rays, ray, assigned[ray], state, greatest == 1, count):
                    grown = assigned[count] = assigned[ray] | 1 << state
                    earlier[count] = latest[grown]
                    if not _merged(rays, count, earlier, blur):
                        latest[grown], count = count, count + 1
        ray += 1
    return rays[:, :, ray:count].copy()


@inlined
def _grow(
    cone: Floats, rays: Floats, ray: int, assigned: int, new: int, greatest: bool, out: int
) -> bool:
    """Copies a ray, with the least or greatest value for state `new`. Tells if that is finite."""
    low = high = np.inf if greatest else 0.0
    for old in range(len(cone)):
        if assigned >> old & 1 and not greatest:
            low = max(low, rays[0, old, ray] / cone[old, new])
            high = max(high, rays[1, old, ray] / cone[old, new])
        elif assigned >> old & 1 and cone[new, old] < np.inf:
            low = min(low, rays[0, old, ray] * cone[new, old])
            high = min(high, rays[1, old, ray] * cone[new, old])
    # Any scale will do. This one keeps the largest entry near 1.
    scale = 1 / max(high, 1.0)
    for state in range(len(cone)):
        rays[0, state, out] = below(
            (below(low, 1) if state == new else rays[0, state, ray]) * scale, 1
        )
        rays[1, state, out] = above(
            (above(high, 1) if state == new else rays[1, state, ray]) * scale, 1
        )
    return high < np.inf


@inlined
def _merged(rays: Floats, new: int, earlier: Indices, blur: float) -> bool:
    """Widens an earlier ray of the same chain to hold the new one too, if any is close to it."""
    states, other = rays.shape[1], earlier[new]
    while other >= 0:
        close = True
        for state in range(states):
            close &= abs(rays[1, state, other] - rays[1, state, new]) <= blur * rays[1, state, new]
        if close:
            for state in range(states):
                rays[0, state, other] = min(rays[0, state, other], rays[0, state, new])
                rays[1, state, other] = max(rays[1, state, other], rays[1, state, new])
            return True
        other = earlier[other]
    return False
