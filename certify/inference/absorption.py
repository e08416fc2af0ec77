"""Whether rounding has swallowed terms that the beliefs depend on.

Tables, fields and messages are logarithms whose largest entries are 0. So a sum of them errs only
in proportion to its own size, and a belief is accurate if its largest sum is near 0. How far that
lies below 0 is the belief's *depth*. It is great only where large terms oppose each other.
"""

import numpy as np

from certify.inference.bethe import entry_logs, entry_starts, entry_states, log_partition
from certify.inference.messages import message_sums, summed_cavities
from certify.inference.ragged import maxima, shifted
from certify.inference.tempered_graph import Problem
from certify.model.arrays import Floats, Indices, Mask

# Rounding at this depth moves a logarithm by about 1e-8.
TOLERABLE_DEPTH = 1e8
# A state is out of the running this far behind the best, plus this share of the depth.
_BEHIND, _SHARE = 40.0, 1e-12


def are_decided(logs: Floats, starts: Indices, depths: Floats | float) -> Mask:
    """For each belief, whether one state leads by more than rounding at its depth could undo."""
    margins = np.broadcast_to(_BEHIND + _SHARE * depths, len(starts) - 1)
    running = shifted(logs, starts) > -margins.repeat(np.diff(starts))
    return np.asarray(np.add.reduceat(running, starts[:-1], dtype=np.int64) == 1)


def has_cancelled(log_z: float, depth: float) -> bool:
    """Whether log Z is what little remained of a large constant after `depth` was taken off."""
    return depth > TOLERABLE_DEPTH * (1 + abs(log_z))


def is_absorbed(problem: Problem, messages: Floats, log_constant: float) -> bool:
    """Whether log Z has cancelled, or some belief is too deep to trust and not decided."""
    wiring, depth = problem.wiring, -log_partition(problem, messages)
    if has_cancelled(log_constant - depth, depth):
        return True
    nodes = problem.fields + message_sums(problem, messages)
    factors = entry_logs(problem) + entry_states(wiring) @ summed_cavities(problem, messages)
    for logs, starts in ((nodes, wiring.state_starts), (factors, entry_starts(wiring))):
        depths = -maxima(logs, starts)
        deep = ~(depths <= TOLERABLE_DEPTH)  # NaN is not trusted either
        if deep.any() and not are_decided(logs, starts, depths)[deep].all():
            return True
    return False
