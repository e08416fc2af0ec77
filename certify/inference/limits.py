"""Limits of BP with zeros: which entries of the messages have died out, and the way there.

Solvers keep messages finite. An entry far below `Problem.drift_depth` stands for 0.
"""

import numpy as np

from certify.inference.bethe import factor_log_sums
from certify.inference.messages import message_sums, start_messages, summed_cavities
from certify.inference.outcome import Run, Status, Stop
from certify.inference.propagation import Schedule, drift_floor
from certify.inference.sweeper import Sweeper
from certify.inference.tempered_graph import Problem
from certify.model.arrays import Floats, Mask
from certify.model.support import slice_tables

# An entry this far below its message's largest is too small to move any other.
_FAINT = -30.0
# The sweeps between two looks for entries that have become faint.
_STRETCH = 32
# Zeros attract BP if their logarithms fall this much within about so many sweeps.
_SUNK, _SINKING_SWEEPS = 1e-5, 200


def vanished(problem: Problem, messages: Floats) -> Mask:
    return messages < -problem.drift_depth


def dead_states(problem: Problem, messages: Floats) -> Mask:
    """The states that some incoming message rules out."""
    return message_sums(problem, vanished(problem, messages).astype(np.float64)) > 0


def lost_variables(problem: Problem, messages: Floats) -> Mask:
    """The variables whose incoming messages have no state in common."""
    alive = ~dead_states(problem, messages)
    return np.asarray(~np.logical_or.reduceat(alive, problem.wiring.state_starts[:-1]))


def is_consistent(problem: Problem, messages: Floats) -> bool:
    """Whether each variable keeps a state, and each factor a joint state."""
    if lost_variables(problem, messages).any():
        return False
    weights = factor_log_sums(problem, summed_cavities(problem, messages))
    return bool(weights.min() > drift_floor(problem) / 2)


def is_fading(problem: Problem, messages: Floats) -> bool:
    """Whether some faint entries would stay 0 if they were."""
    return problem.has_zeros and bool(lasting_zeros(problem, messages < _FAINT).any())


def lasting_zeros(problem: Problem, entries: Mask) -> Mask:
    """The largest set of these entries that a sweep keeps at 0, once they are 0."""
    floor = drift_floor(problem)
    while entries.any():
        sweeper = Sweeper(problem, np.where(entries, floor, 0.0))
        sweeper.sweep(1)
        lasting = entries & (sweeper.messages() < floor / 2)
        if np.array_equal(lasting, entries):
            break
        entries = lasting
    return entries


def among_living(problem: Problem, messages: Floats) -> tuple[Problem, Floats]:
    """The problem and the messages without the dead states, which have no effect on the others."""
    wiring, alive = problem.wiring, ~dead_states(problem, messages)
    sliced, free, source = slice_tables(wiring, alive)
    kept = alive & free.repeat(wiring.cardinalities)
    coupling = sliced.arities > 1
    couples = coupling[wiring.edge_factor].repeat(np.diff(wiring.message_starts))
    # What is left of a factor with one uncertain variable is a field, and equals its message.
    fields = problem.fields + message_sums(problem, np.where(couples, 0, messages))
    living, entries = sliced.subgraph(np.ones(sliced.variable_count, dtype=np.bool_), coupling)
    smaller = Problem(living, problem.logs[source[entries]], fields[kept])
    return smaller, start_messages(smaller, messages[couples & kept[wiring.message_state]])


def zeros_attract(problem: Problem, messages: Floats, stop: Stop) -> bool:
    """Whether every vanished entry would sink further without the floor, while the others rest."""
    zeros, sinking = vanished(problem, messages), messages
    clearly_lower = messages[zeros] * (1 + 1e-12) - _SUNK
    # A fall has to travel along the zeros, and a slight one has to add up.
    for _ in range(_SINKING_SWEEPS + np.count_nonzero(zeros)):
        if np.all(sinking[zeros] < clearly_lower):
            return True
        if stop is not None and stop():
            break
        sweeper = Sweeper(
            problem, np.where(zeros, sinking, messages), floor=2 * drift_floor(problem)
        )
        sweeper.sweep(1)
        sinking = sweeper.messages()
    return False


def to_limit(
    problem: Problem,
    start: Floats,
    *,
    schedule: Schedule = "sequential",
    step: float = 0.7,
    max_sweeps: int = 1000,
    tolerance: float = 1e-9,
    stop: Stop = None,
) -> Run:
    """BP that takes faint entries to the floor at once, where they would stay 0.

    It has converged if the messages then rest, are consistent, and have zeros that attract. It has
    drifted if they rule each other out, or rest at other zeros.
    """
    floor, messages, history = drift_floor(problem), start_messages(problem, start), np.empty(0)
    status, faint = Status.OUT_OF_SWEEPS, np.zeros(len(messages), dtype=np.bool_)
    while len(history) < max_sweeps and status is Status.OUT_OF_SWEEPS:
        earlier, faint = faint, messages < _FAINT
        if not np.array_equal(earlier, faint):
            messages[lasting_zeros(problem, faint) & (messages > floor / 2)] = floor
        sweeper = Sweeper(
            problem, messages.copy(), sequential=schedule == "sequential", floor=floor
        )
        most = min(len(history) + _STRETCH, max_sweeps)
        while len(history) < most and status is Status.OUT_OF_SWEEPS:
            history = np.append(history, sweeper.sweep(most - len(history), step, tolerance))
            if stop is not None and stop():
                status = Status.STOPPED
            elif history[-1] <= tolerance and sweeper.residual() <= tolerance:
                status = Status.CONVERGED
        messages = sweeper.messages()
        if status is Status.CONVERGED:
            is_limit = is_consistent(problem, messages) and zeros_attract(problem, messages, stop)
            status = status if is_limit else Status.DRIFTED
        elif status is Status.OUT_OF_SWEEPS and lost_variables(problem, messages).any():
            status = Status.DRIFTED
    residual = Sweeper(problem, messages.copy(), floor=floor).residual()
    return Run(messages, residual, status, len(history), history)
