"""Hunting for fixed points, in plain floating point."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from certify.conditions.contract import Task
from certify.conditions.deadline import Deadline
from certify.conditions.workspace import first_run, problem
from certify.inference.double_loop import double_loop
from certify.inference.newton import dominant_direction, newton
from certify.inference.outcome import Run, Status
from certify.inference.propagation import Schedule, messages_towards, node_beliefs, propagate
from certify.model.arrays import Floats, owners

_SETTLED = 1e-9
_DISTINCT = 1e-6


class Hunt:
    """The distinct fixed points of one component that a fixed series of starts has led to."""

    def __init__(self, task: Task) -> None:
        self.problem = task.shared(problem)
        self.points: list[Floats] = []
        self.restless: list[Floats] = []  # where BP was when it had not settled
        self.tries = 0
        self._rng = np.random.default_rng(0)
        self._leads = [task.shared(first_run).messages]
        self._fresh_starts = self._starts()

    def step(self, deadline: Deadline) -> None:
        """Follows one more start."""
        start = self._leads.pop() if self._leads else next(self._fresh_starts)
        self.tries += 1
        stop = deadline.passed
        schedule: Schedule = "sequential" if self.tries % 2 else "parallel"
        run = propagate(
            self.problem,
            start,
            schedule=schedule,
            step=0.6,
            max_sweeps=600,
            tolerance=1e-13,
            stop=stop,
        )
        if run.status is Status.DRIFTED or self._keep(run):
            return
        if self._keep(newton(self.problem, run.messages, max_steps=25, stop=stop)):
            return
        if len(self.restless) < 8:
            self.restless.append(run.messages)
        self._keep(
            double_loop(
                self.problem,
                run.messages if self.tries % 3 else start,
                max_sweeps=20_000,
                tolerance=1e-12,
                stop=stop,
            )
        )

    def polish(self, start: Floats, deadline: Deadline) -> None:
        """Looks for a fixed point near `start`, stable or not."""
        self._keep(newton(self.problem, start, max_steps=25, stop=deadline.passed))

    def follow(self, *starts: Floats) -> None:
        self._leads += starts

    def _keep(self, run: Run) -> bool:
        if run.status is Status.DRIFTED or not run.residual < _SETTLED:
            return False
        if all(self._distance(run.messages, point) > _DISTINCT for point in self.points):
            self.points.append(run.messages)
        return True

    def _distance(self, first: Floats, second: Floats) -> float:
        gaps, starts = first - second, self.problem.wiring.message_starts[:-1]
        return float((np.maximum.reduceat(gaps, starts) - np.minimum.reduceat(gaps, starts)).max())

    def _starts(self) -> Iterator[Floats]:
        model, rng = self.problem, self._rng
        wiring = model.wiring
        state = np.arange(len(model.fields)) - wiring.state_starts[owners(wiring.state_starts)]
        depth = 5 + np.abs(model.fields).max()
        for favoured in range(min(2, int(state.max()) + 1)):
            yield messages_towards(model, depth * (state == favoured))
        if self.points:
            yield messages_towards(model, -3 * node_beliefs(model, self.points[0]))
            direction = dominant_direction(model, self.points[0])[1]
            for size in (3.0, -3.0, 0.1, -0.1):
                yield self.points[0] + size * direction
        for turn in count():
            if turn % 4 == 3 and turn // 4 + 2 <= state.max():
                yield messages_towards(model, depth * (state == turn // 4 + 2))
            elif turn % 2 and self.points:
                # Shake part of a known fixed point, and leave the rest to hold it together.
                beliefs = node_beliefs(model, self.points[rng.integers(len(self.points))])
                shaken = np.repeat(
                    rng.random(wiring.variable_count) < rng.random(), wiring.cardinalities
                )
                yield messages_towards(
                    model, np.where(shaken, depth * rng.normal(size=len(state)), beliefs)
                )
            else:
                yield messages_towards(model, rng.choice([1, depth]) * rng.normal(size=len(state)))
