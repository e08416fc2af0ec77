"""Which solver runs when."""

import math
from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from certify.formats import as_model
from certify.inference.beliefs import Beliefs
from certify.inference.double_loop import double_loop
from certify.inference.exact import eliminate
from certify.inference.messages import messages_towards, random_messages
from certify.inference.options import whole_number
from certify.inference.outcome import Run, Status, Stop
from certify.inference.problem import Problem
from certify.inference.propagation import Schedule, propagate
from certify.inference.simplified import Simplified
from certify.model.arrays import Floats
from certify.model.errors import ModelError, positive_number
from certify.model.kernels import clock
from certify.model.validation import real_array

Algorithm = Literal["auto", "bp", "double-loop", "exact"]

_BP_SWEEPS = 1000
# By default the double loop gets about this many elementary steps, within these many sweeps.
_DOUBLE_LOOP_WORK, _DOUBLE_LOOP_SWEEPS = 10**10, (2000, 200_000)


def infer(
    model: Any,
    algorithm: Algorithm = "auto",
    *,
    temperature: float = 1.0,
    schedule: Schedule | None = None,
    step: float = 1.0,
    max_sweeps: int | None = None,
    tolerance: float = 1e-9,
    start: Beliefs | Mapping[Any, ArrayLike] | None = None,
    seed: int | None = None,
    time_limit: float = math.inf,
) -> Beliefs:
    """Marginals and log Z.

    `auto` runs BP and, if that does not converge, damped sequential BP and then the double loop.
    BP is parallel unless `schedule` says otherwise, or `auto` or `exact` meets a forest.
    `step` below 1 damps it. `max_sweeps` bounds each run. Messages start uniform, or at random
    if there is a `seed`, or from `start`: earlier beliefs, or weights on some variables' states.

    >>> import certify
    >>> beliefs = infer(certify.ising([[0, 1], [1, 0]], h=[0.5, 0]))
    >>> beliefs.converged, beliefs.marginals[1].round(3), round(beliefs.log_z, 3)
    (True, array([0.324, 0.676]), 1.94)
    """
    _check_options(algorithm, schedule, step, max_sweeps, tolerance, seed)
    deadline = clock() + positive_number("the time limit", time_limit, finite=False)
    simplified = Simplified(as_model(model), temperature)
    problem, temperature = simplified.problem, float(temperature)

    def stop() -> bool:
        return clock() > deadline

    if algorithm == "exact":
        if not problem.is_forest:
            return Beliefs("exact", temperature, simplified, eliminate(problem, stop))
        run = propagate(problem, schedule="sequential", max_sweeps=2, tolerance=0)
        return Beliefs(
            "exact",
            temperature,
            simplified,
            Run(run.messages, 0.0, Status.CONVERGED, 0, np.empty(0)),
        )

    first = _start(simplified, start, seed)
    attempts: list[tuple[str, Run]] = []
    for name, solver in _solvers(problem, algorithm, schedule, step, max_sweeps, tolerance, stop):
        attempts.append((name, solver(first)))
        if attempts[-1][1].status in (Status.CONVERGED, Status.STOPPED):
            break
    name, run = attempts[-1]
    # Once it has made a step, the double loop at least has locally consistent beliefs.
    if not (run.converged or (run.descent is not None and len(run.history))):
        name, run = min(attempts, key=lambda attempt: attempt[1].residual)
    outcomes = tuple((tried, attempt.status) for tried, attempt in attempts)
    return Beliefs(name.split()[-1], temperature, simplified, run, outcomes)


def _solvers(
    problem: Problem,
    algorithm: Algorithm,
    schedule: Schedule | None,
    step: float,
    max_sweeps: int | None,
    tolerance: float,
    stop: Stop,
) -> list[tuple[str, Callable[[Floats | None], Run]]]:
    """What to try, in order."""

    def bp(order: Schedule, size: float) -> tuple[str, Callable[[Floats | None], Run]]:
        options: Any = {
            "max_sweeps": max_sweeps or _BP_SWEEPS,
            "tolerance": tolerance,
            "stop": stop,
        }
        name = f"{'damped ' * (size < 1)}{order} bp"
        return name, lambda start: propagate(problem, start, schedule=order, step=size, **options)

    def descend(start: Floats | None) -> Run:
        sweeps = max_sweeps or int(
            np.clip(_DOUBLE_LOOP_WORK // problem.sweep_work, *_DOUBLE_LOOP_SWEEPS)
        )
        return double_loop(problem, start, max_sweeps=sweeps, tolerance=tolerance, stop=stop)

    if algorithm == "bp":
        return [bp(schedule or "parallel", step)]
    if algorithm == "double-loop":
        return [("double-loop", descend)]
    first = bp(schedule or ("sequential" if problem.is_forest else "parallel"), step)
    return [first, bp("sequential", step / 2), ("double-loop", descend)]


def _check_options(
    algorithm: str,
    schedule: str | None,
    step: float,
    max_sweeps: int | None,
    tolerance: float,
    seed: int | None,
) -> None:
    if algorithm not in get_args(Algorithm):
        raise ModelError(f"algorithm must be auto, bp, double-loop or exact, not {algorithm!r}")
    if schedule not in (None, *get_args(Schedule)):
        raise ModelError(f"schedule must be parallel or sequential, not {schedule!r}")
    if positive_number("step", step) > 1:
        raise ModelError(f"step must be at most 1, not {step!r}")
    if not isinstance(tolerance, Real) or not 0 <= float(tolerance) < math.inf:
        raise ModelError(
            f"tolerance must be a finite number that is not negative, not {tolerance!r}"
        )
    whole_number("max_sweeps", 1 if max_sweeps is None else max_sweeps, least=1)
    whole_number("seed", 0 if seed is None else seed)


def _start(
    simplified: Simplified, start: Beliefs | Mapping[Any, ArrayLike] | None, seed: int | None
) -> Floats | None:
    model, problem = simplified.model, simplified.problem
    if start is None:
        return None if seed is None else random_messages(problem, np.random.default_rng(seed))
    if seed is not None:
        raise ModelError("give a start or a seed, not both")
    if isinstance(start, Beliefs):
        if not np.array_equal(start.model.cardinalities, model.cardinalities):
            raise ModelError("the beliefs to start from are about different variables")
        if start.messages is not None and len(start.messages) == problem.wiring.message_starts[-1]:
            return start.messages
        weights = start.probabilities
    elif isinstance(start, Mapping):
        weights = np.ones(model.wiring.state_starts[-1])
        for variable, values in start.items():
            number = model.number(variable)
            run = weights[slice(*model.wiring.state_starts[number : number + 2])]
            given = real_array(values, f"the start of variable {variable!r}")
            if given.shape != run.shape or not (
                0 <= given.min() <= given.max() < np.inf and given.any()
            ):
                raise ModelError(
                    f"the start of variable {variable!r} must be {len(run)} weights, "
                    "not negative and not all 0"
                )
            run[:] = given
    else:
        raise ModelError(
            "start must be earlier beliefs, or map variables to weights on their states"
        )
    return messages_towards(problem, np.log(np.maximum(weights[simplified.free_states], 1e-300)))
