"""Sum-product belief propagation, and what became of a run that did not converge."""

from typing import Literal

import numpy as np

from certify.inference.messages import messages_towards as messages_towards
from certify.inference.messages import node_beliefs as node_beliefs
from certify.inference.messages import random_messages as random_messages
from certify.inference.messages import start_messages
from certify.inference.outcome import Run, Status, Stop
from certify.inference.sweeper import Sweeper
from certify.inference.tempered_graph import Problem
from certify.model.arrays import Floats

Schedule = Literal["parallel", "sequential"]

# Runs are inspected at multiples of this, so that short periods show as exact returns.
_PERIODS = 24
# Drifting messages are held at this multiple of `Problem.drift_depth`, and so stay finite.
_FLOOR = 16


def propagate(
    problem: Problem,
    start: Floats | None = None,
    *,
    schedule: Schedule = "parallel",
    step: float = 1.0,
    max_sweeps: int = 1000,
    tolerance: float = 1e-9,
    stop: Stop = None,
) -> Run:
    """Iterates m ← m + step · (new(m) − m) on the log-messages: equation (9).

    The sequential schedule updates one factor at a time, in breadth-first order, inwards and
    outwards by turns. Undamped, it is exact on a forest after two sweeps.
    """
    messages = start_messages(problem, start)
    sequential = schedule == "sequential"
    sweeper = Sweeper(problem, messages, sequential=sequential, floor=drift_floor(problem))
    history = [np.empty(0)]
    sweeps, earlier, earlier_sweeps = 0, None, 0

    def ended(status: Status, residual: float | None = None) -> Run:
        residual = sweeper.residual() if residual is None else residual
        messages = sweeper.messages()
        if residual <= tolerance:
            status = Status.DRIFTED if has_drifted(problem, messages) else Status.CONVERGED
        return Run(messages, residual, status, sweeps, np.concatenate(history))

    for inspection in _inspections(max_sweeps):
        while sweeps < inspection:
            if stop is not None and stop():
                return ended(Status.STOPPED)
            history.append(sweeper.sweep(inspection - sweeps, step, tolerance))
            sweeps += len(history[-1])
            if history[-1][-1] <= tolerance and (residual := sweeper.residual()) <= tolerance:
                return ended(Status.CONVERGED, residual)
        residuals = np.concatenate(history)[earlier_sweeps:]
        # Copying a large model's messages is dear, and tells nothing while it is converging.
        if 4 * sweeps < max_sweeps and not problem.has_zeros and _is_decaying(residuals):
            earlier, earlier_sweeps = None, sweeps
            continue
        messages = sweeper.messages()
        if earlier is not None:
            if np.abs(messages - earlier).max() <= 1e-9 * step * residuals[-1]:
                return ended(Status.CYCLED)
            if has_drifted(problem, messages) and _beliefs_agree(
                problem, earlier, messages, tolerance
            ):
                return ended(Status.DRIFTED)
            if sweeps == max_sweeps:
                return ended(_diagnosis(problem, earlier, messages, residuals, step))
        earlier, earlier_sweeps = messages, sweeps
    return ended(Status.OUT_OF_SWEEPS)


def drift_floor(problem: Problem) -> float:
    """The lowest log-message that solvers keep."""
    return -_FLOOR * problem.drift_depth


def has_drifted(problem: Problem, messages: Floats) -> bool:
    return problem.has_zeros and bool(messages.min() < -problem.drift_depth)


def _inspections(max_sweeps: int) -> list[int]:
    """The last sweep, about half of that, a quarter, and so on; in increasing order."""
    sweeps = [max_sweeps]
    while sweeps[-1] >= 2 * _PERIODS:
        sweeps.append(sweeps[-1] // (2 * _PERIODS) * _PERIODS)
    return sweeps[::-1]


def _beliefs_agree(problem: Problem, earlier: Floats, later: Floats, tolerance: float) -> bool:
    change = np.exp(node_beliefs(problem, later)) - np.exp(node_beliefs(problem, earlier))
    return bool(np.abs(change).max() <= tolerance)


def _is_decaying(residuals: Floats) -> bool:
    """Whether the residual's peaks fall steadily, or by much."""
    windows = min(8, len(residuals) // 6)
    if windows < 2:
        return True
    peaks = residuals[len(residuals) % windows :].reshape(windows, -1).max(axis=1)
    return bool(peaks[-1] < peaks[0] / 4 or (peaks[1:] < peaks[:-1] * (1 - 1e-6)).all())


def _diagnosis(
    problem: Problem, earlier: Floats, later: Floats, residuals: Floats, step: float
) -> Status:
    """Judges the stretch of a run between two sets of messages."""
    if has_drifted(problem, later):
        return Status.DRIFTED
    if _is_decaying(residuals) or problem.is_forest:
        return Status.OUT_OF_SWEEPS
    if problem.has_zeros and later.min() < min(1.5 * earlier.min(), -5):
        return Status.DRIFTED
    # An oscillation covers much ground and gets nowhere; a travelling front gets somewhere.
    probe = Sweeper(problem, later.copy(), floor=drift_floor(problem))
    probe.sweep(1, step)
    path = len(residuals) * np.abs(probe.messages() - later).sum()
    return Status.CYCLED if np.abs(later - earlier).sum() < path / 2 else Status.OUT_OF_SWEEPS
