"""Whether a run with a small residual is close to a fixed point, and the way there if it is not.

If sweeps shrink an error by the factor λ, messages lie residual / (1 − λ) from the fixed point.
Round a *stiff* loop, one of very strong factors, 1 − λ can be 1e-10 or less. The tests here go
from cheap to dear: the rate that the run showed, the return from a kick, and Newton's step.
"""

from dataclasses import replace

import numpy as np

from certify.inference.components import in_stiff_components, in_symmetric_components, restricted
from certify.inference.limits import among_living
from certify.inference.linearisation import MAX_GAINS, Linearisation
from certify.inference.messages import node_beliefs, start_messages
from certify.inference.outcome import Run, Status, Stop
from certify.inference.propagation import Schedule, drift_floor, has_drifted
from certify.inference.ragged import spans
from certify.inference.sweep_kernels import LARGE_LOG
from certify.inference.sweeper import Sweeper
from certify.inference.tempered_graph import Problem
from certify.model.arrays import Floats, Mask

# Log-ratios are close to a fixed point within this distance, or within this many tolerances.
_CLOSE, _TOLERANCES = 1e-5, 100
# The error of one sweep, relative to its logarithms; and a residual that is nothing but that.
_ROUNDING, _NOISE = 1e-16, 1e-14
# The sweeps over which a run's rate is measured.
_WINDOW = 8
# The size of a kick, the share of it that may remain, and the least number of sweeps it gets.
_KICK, _REMAINDER, _RETURN_SWEEPS = 1e-2, 1e-3, 32
# Newton's steps, and how far one of them may move a log-ratio at first.
_STEPS, _REACH = 60, 2.0
# Gains that round to 1 are taken as this, so that a step along them follows the defect.
_BELOW_ONE = 1 - 1e-14


def confirmed(
    problem: Problem, run: Run, schedule: Schedule, step: float, tolerance: float, stop: Stop
) -> Run:
    """A run of BP, marked as stalled if it met the tolerance but is not close to a fixed point."""
    if not run.converged:
        return run
    if has_drifted(problem, run.messages):
        living, messages = among_living(problem, run.messages)
        if not len(messages):
            return run
        among = confirmed(living, replace(run, messages=messages), schedule, step, tolerance, stop)
        return replace(run, status=among.status)
    doubtful = _stiff(problem, tolerance) | _is_slow(run, _allowed(tolerance))
    if not doubtful.any():
        return run
    part, entries = _unsettled(problem, doubtful, run.messages, tolerance)
    messages = run.messages[entries]
    if not len(messages) or _returns(part, messages, schedule, step, run.sweeps, stop):
        return run
    distance, _ = _approach(part, messages, 1, tolerance, stop)
    return run if distance <= _allowed(tolerance) else _failed(run, stop)


def refined(problem: Problem, run: Run, tolerance: float, stop: Stop) -> Run:
    """A run taken close to a fixed point by Newton's method, or else marked as stalled."""
    everywhere = np.ones(problem.wiring.variable_count, dtype=np.bool_)
    part, entries = _unsettled(problem, everywhere, run.messages, tolerance)
    if not entries.any():
        return run
    distance, found = _approach(part, run.messages[entries], _STEPS, tolerance, stop)
    if distance == np.inf and run.converged and not has_stiff_loop(part, tolerance):
        return run  # It is too large for Newton's method, and nothing speaks against it.
    messages = run.messages.copy()
    messages[entries] = found
    residual = Sweeper(problem, messages.copy()).residual()
    if not residual <= tolerance or has_drifted(problem, messages):
        return _failed(run, stop)
    run = moved(problem, run, messages, residual)
    close = distance <= _allowed(tolerance)
    return replace(run, status=Status.CONVERGED) if close else _failed(run, stop)


def moved(problem: Problem, run: Run, messages: Floats, residual: float) -> Run:
    """A run with its record, but ending at other messages."""
    descent = run.descent and run.descent._replace(nodes=node_beliefs(problem, messages))
    return replace(run, messages=messages, residual=residual, descent=descent)


def has_stiff_loop(problem: Problem, tolerance: float) -> bool:
    return bool(_stiff(problem, tolerance).any())


def _allowed(tolerance: float) -> float:
    return max(_CLOSE, _TOLERANCES * tolerance)


def _failed(run: Run, stop: Stop) -> Run:
    return replace(run, status=Status.STOPPED if stop is not None and stop() else Status.STALLED)


def _stiff(problem: Problem, tolerance: float) -> Mask:
    """A factor whose log-ratios are at most s passes on at most 1 − 2 exp(−s) of an error."""
    span = np.log(2 * _allowed(tolerance) / max(tolerance, _NOISE))
    return in_stiff_components(problem, float(span))


def _unsettled(
    problem: Problem, variables: Mask, messages: Floats, tolerance: float
) -> tuple[Problem, Mask]:
    """The components of these variables, but for those that symmetry puts at a fixed point."""
    symmetric = in_symmetric_components(problem, messages, _allowed(tolerance))
    return restricted(problem, variables & ~symmetric)


def _is_slow(run: Run, allowed: float) -> bool:
    """Whether the residual has ceased to fall, or falls too slowly to add up to `allowed`."""
    if run.residual <= _NOISE:
        return False
    recent = run.history[-_WINDOW:]
    if not len(recent) or recent[0] <= 0:
        return True
    rate = (run.residual / recent[0]) ** (1 / len(recent))
    level = abs(run.residual - recent[-1]) < 1e-3 * run.residual
    return bool(level or run.residual > allowed * (1 - rate))


def _units(logs: Floats) -> Floats:
    """Changes to huge logarithms count relative to their size, as in the residual."""
    return np.maximum(1, np.abs(logs) / LARGE_LOG)


def _returns(
    problem: Problem, messages: Floats, schedule: Schedule, step: float, sweeps: int, stop: Stop
) -> bool:
    """Whether BP comes back to the messages after a random kick, in about so many sweeps."""
    units, starts = _units(messages), problem.wiring.message_starts
    kick = _KICK * units * np.random.default_rng(0).uniform(-1, 1, len(messages))
    kicked, floor = start_messages(problem, messages + kick), drift_floor(problem)
    sweeper = Sweeper(problem, kicked, sequential=schedule == "sequential", floor=floor)
    done, remainder = 0, _REMAINDER * _KICK
    while done < max(sweeps, _RETURN_SWEEPS) and not (stop is not None and stop()):
        residuals = sweeper.sweep(max(sweeps, _RETURN_SWEEPS) - done, step, remainder)
        done += len(residuals)
        if residuals[-1] > remainder:
            continue
        if spans((sweeper.messages() - messages) / units, starts).max() <= remainder:
            return True
    return False


@np.errstate(over="ignore", invalid="ignore")
def _approach(
    problem: Problem, messages: Floats, steps: int, tolerance: float, stop: Stop
) -> tuple[float, Floats]:
    """The least estimated distance to a fixed point along Newton's path, and the messages there.

    There is no line search: along a stiff loop the residual says nothing about progress.
    """
    sweep = Linearisation(problem, near=messages)
    ratios, best, last = sweep.ratios(messages), (np.inf, messages), np.inf
    reach, heading = _REACH, np.zeros(sweep.size)
    for _ in range(steps if sweep.gain_count <= MAX_GAINS else 0):
        if stop is not None and stop():
            break
        found = _newton_step(sweep, ratios, stop)
        if found is None:
            break
        step, blur, residual = found
        size = float(np.abs(step / _units(ratios)).max())
        if size + blur < best[0] and residual <= tolerance:
            best = size + blur, messages
        if residual <= tolerance and (size <= _TOLERANCES * tolerance or last / 2 <= size <= blur):
            break
        # The reach grows while steps that it cuts short keep their direction.
        reach = 2 * reach if last > reach and step @ heading > 0 else _REACH
        last, heading = size, np.sign(step)
        ratios = ratios + step * (reach / max(size, reach))
        messages = sweep.messages(ratios)
    return best


def _newton_step(
    sweep: Linearisation, ratios: Floats, stop: Stop
) -> tuple[Floats, float, float] | None:
    """The step, by how much errors may blur it, and the residual. None if it cannot be found."""
    gains, (defect, residual) = sweep.gains(ratios) * _BELOW_ONE, sweep.defect(ratios)
    solve, jacobian, units = sweep.solver(gains, stop), sweep.operator(gains), _units(ratios)
    # The answer to a random defect shows how much errors are magnified.
    sizes = 1 + np.abs(ratios)
    probe = sizes * np.random.default_rng(0).standard_normal(sweep.size)
    step, answer = solve(defect), solve(probe)
    if step is None or answer is None:
        return None

    def missed(solution: Floats, target: Floats) -> float:
        return float(np.abs((solution - jacobian @ solution - target) / sizes).max())

    if not (missed(answer, probe) < 0.1 and np.isfinite(step).all()):
        return None
    blur = (_ROUNDING + missed(step, defect)) * float(np.abs(answer / units).max())
    return step, blur, residual
