"""Newton's method on BP's fixed-point equations, which also finds unstable fixed points."""

import numpy as np
import scipy

from certify.inference.linearisation import MAX_GAINS, Linearisation
from certify.inference.linearisation import dominant_direction as dominant_direction
from certify.inference.linearisation import jacobian as jacobian
from certify.inference.messages import start_messages
from certify.inference.outcome import Run, Status, Stop
from certify.inference.propagation import has_drifted
from certify.inference.tempered_graph import Problem
from certify.model.arrays import Floats

# The derivative says little about log-ratios further away than this; the reach then adapts.
_REACH = 4.0
_HALVINGS = 12
# A step must improve on the worst of this many earlier points, so that it can cross a ridge.
_MEMORY = 4


def newton(
    problem: Problem,
    start: Floats | None = None,
    *,
    tolerance: float = 1e-12,
    max_steps: int = 60,
    stop: Stop = None,
) -> Run:
    """Solves sweep(m) = m by steps (I − Jacobian)⁻¹ (sweep(m) − m), with a line search.

    Returns the best point it saw. With `tolerance=0` it runs until rounding stalls it.
    """
    messages = start_messages(problem, start)
    return solve_sweep(Linearisation(problem, near=messages), messages, tolerance, max_steps, stop)


def solve_sweep(
    sweep: Linearisation, messages: Floats, tolerance: float, max_steps: int, stop: Stop
) -> Run:
    ratios = sweep.ratios(messages)
    defect, residual = sweep.defect(ratios)
    history, norms = [residual], [_length(defect)]
    best, reach, status = ratios, _REACH, Status.OUT_OF_SWEEPS
    while residual > tolerance and len(history) <= max_steps:
        if stop is not None and stop():
            status = Status.STOPPED
            break
        step = (
            sweep.solve(sweep.gains(ratios), defect, stop)
            if sweep.gain_count <= MAX_GAINS
            else None
        )
        if step is None or not np.isfinite(step).all():
            step = defect / 2
        size = float(np.abs(step).max())
        length = min(1.0, max(reach, float(np.abs(defect).max())) / size) if size else 0.0
        rounding = residual < 1e-14 * (1 + np.abs(ratios).max())
        bar = norms[-1] / 2 if rounding else max(norms[-_MEMORY:])
        for _ in range(1 if rounding else _HALVINGS):
            trial = ratios + length * step
            defect, residual = sweep.defect(trial)
            norm = _length(defect)
            if norm < (1 - 1e-4 * length) * bar or residual <= tolerance:
                break
            length /= 2
        else:
            status = Status.STALLED
            break
        ratios, reach = trial, max(_REACH, 2 * length * size)
        best = ratios if residual < min(history) else best
        history.append(residual)
        norms.append(norm)
    messages = sweep.messages(best)
    if min(history) <= tolerance:
        status = Status.CONVERGED
    if has_drifted(sweep.problem, messages):
        status = Status.DRIFTED
    return Run(messages, min(history), status, len(history) - 1, np.array(history))


def _length(vector: Floats) -> float:
    """The Euclidean norm. Unlike numpy's, it does not overflow on entries beyond 1e154."""
    return float(scipy.linalg.norm(vector, check_finite=False))
