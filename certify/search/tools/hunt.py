"""Hunting for fixed points, in plain floating point."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, count

import numpy as np

from certify.inference.bethe import log_partition
from certify.inference.double_loop import double_loop
from certify.inference.newton import dominant_direction, newton
from certify.inference.outcome import Run, Status
from certify.inference.propagation import Schedule, messages_towards, node_beliefs, propagate
from certify.inference.tempered_graph import Problem
from certify.model.arrays import Floats, owners
from certify.model.sealing import lazy
from certify.proof.reduce.folding import Folded
from certify.proof.time_limit import Deadline
from certify.proof.version1.spins import SpinEquations, spin_equations
from certify.search.tools.relaxation import relaxed

_SETTLED = 1e-9
_DISTINCT = 1e-5
_MOST_RESTLESS = 6
_LARGE_SWEEP = 30_000
# Beyond the processor's caches, a parallel sweep is several times quicker than a sequential one.
_HUGE_SWEEP = 2_000_000

# A way to look for a fixed point, and the messages that it starts from.
_Start = tuple[Callable[[Floats, Deadline], bool], Floats]


class Hunt:
    """The distinct fixed points of one component that a fixed series of starts has led to."""

    def __init__(
        self, folded: Folded, problem: Problem, first: Floats, remembered: list[Floats]
    ) -> None:
        """`remembered` holds fixed points at a nearby temperature, and is kept up to date."""
        self._folded, self.problem = folded, problem
        self.points: list[Floats] = []
        self.free_energies: list[float] = []
        self.restless: list[Floats] = []  # where BP was when it had not settled
        self.tries = self.drifts = 0
        self._rng, self._remembered = np.random.default_rng(0), remembered
        self._plan: Iterator[_Start] = chain(
            [(self.polish, point) for point in remembered],
            [(self._descend, first)],
            self._fresh_plan(),
        )

    @lazy
    def spins(self) -> SpinEquations | None:
        return spin_equations(self._folded)

    def step(self, deadline: Deadline) -> None:
        """Follows one more start."""
        follow, start = next(self._plan)
        self.tries += 1
        if np.isfinite(start).all():
            follow(start, deadline)

    def polish(self, start: Floats, deadline: Deadline) -> bool:
        """Looks for a fixed point near `start`, stable or not."""
        if not np.isfinite(start).all():
            return False
        run = newton(self.problem, start, max_steps=30, stop=deadline.passed)
        # Near a fixed point Newton's method is quick. A slow approach is one to hard zeros.
        if self.problem.has_zeros and len(run.history) > 6 and run.history[-7] < 1e-7:
            run = replace(run, status=Status.DRIFTED)
        return self._keep(run)

    def _descend(self, start: Floats, deadline: Deadline) -> bool:
        """Looks for a stable fixed point or, failing that, a minimum of the free energy."""
        model, stop = self.problem, deadline.passed
        schedule: Schedule = "parallel" if model.sweep_work > _HUGE_SWEEP else "sequential"
        bp = partial(propagate, model, schedule=schedule, tolerance=1e-13, stop=stop)
        run = bp(start, step=0.7, max_sweeps=400)
        if run.status is Status.STOPPED:
            self._plan = chain([(self._descend, run.messages)], self._plan)
            self.tries -= 1
            return False
        if self._keep(run) or run.status is Status.DRIFTED:
            return run.converged
        # If BP is on its way, more sweeps cost less on a large model than Newton's steps.
        if run.residual < 0.01 and (
            self._keep(bp(run.messages, max_sweeps=1000)) or self.polish(run.messages, deadline)
        ):
            return True
        if len(self.restless) < _MOST_RESTLESS:
            self.restless.append(run.messages)
        if self.spins is not None:
            return self.polish(relaxed(model, self.spins, start, deadline), deadline)
        # On a large model one double loop costs as much as dozens of other starts.
        if model.sweep_work > _LARGE_SWEEP and self.tries <= (30 if self.points else 4):
            return False
        return self._keep(double_loop(model, start, max_sweeps=4000, tolerance=1e-11, stop=stop))

    def _branch_off(self, point: Floats, deadline: Deadline) -> bool:
        """Tries both ways along the direction in which a fixed point is least stable."""
        direction = dominant_direction(self.problem, point)[1]
        self._plan = chain([(self._descend, point - 2 * direction)], self._plan)
        return self._descend(point + 2 * direction, deadline)

    def _keep(self, run: Run) -> bool:
        self.drifts += run.status is Status.DRIFTED
        if run.status is Status.DRIFTED or not run.residual < _SETTLED:
            return False
        if all(self._distance(run.messages, point) > _DISTINCT for point in self.points):
            self.points.append(run.messages)
            self.free_energies.append(-log_partition(self.problem, run.messages))
            if len(self.points) > 1:
                self._remembered[:] = self.points[:3]
        return True

    def _distance(self, first: Floats, second: Floats) -> float:
        gaps, starts = first - second, self.problem.wiring.message_starts[:-1]
        return float((np.maximum.reduceat(gaps, starts) - np.minimum.reduceat(gaps, starts)).max())

    def _fresh_plan(self) -> Iterator[_Start]:
        model, rng = self.problem, self._rng
        wiring, size = model.wiring, len(model.fields)
        state = np.arange(size) - wiring.state_starts[owners(wiring.state_starts)]
        depth = 10 + np.abs(model.fields).max() + np.ptp(model.logs[model.logs > -np.inf])
        for favoured in (1, 0):
            yield self._descend, messages_towards(model, depth * (state == favoured))
        if self.points:
            yield self._descend, messages_towards(model, -3 * node_beliefs(model, self.points[0]))
        for turn in count():
            noise = rng.normal(size=size)
            if turn == 3 and self.points:
                yield self._branch_off, self.points[0]
            if turn % 4 == 0:
                yield self._descend, self._reinforced(noise)
            elif turn % 8 == 5 or (self.drifts > self.tries / 3 and turn % 2):
                # Where the minima have hard zeros, only saddle points may be left.
                yield self.polish, rng.choice([0.1, 0.5, 1.5]) * messages_towards(model, noise)
            elif turn % 8 == 2 and turn // 8 + 2 <= state.max():
                yield self._descend, messages_towards(model, depth * (state == turn // 8 + 2))
            elif turn % 2 and self.points:
                # Shake part of a known fixed point, and leave the rest to hold it together.
                beliefs = node_beliefs(model, self.points[rng.integers(len(self.points))])
                shaken = rng.random(wiring.variable_count) < 0.05 ** rng.random()
                guess = np.where(shaken.repeat(wiring.cardinalities), depth * noise, beliefs)
                yield self._descend, messages_towards(model, guess)
            else:
                yield self._descend, messages_towards(model, rng.choice([1, depth]) * noise)

    def _reinforced(self, noise: Floats) -> Floats:
        """Messages about one likely joint state, from feeding the beliefs back as fields."""
        model = self.problem
        messages, extra = messages_towards(model, noise), noise
        for weight in np.linspace(0.1, 1.2, 12):
            biased = Problem(model.wiring, model.logs, model.fields + extra)
            messages = propagate(biased, messages, schedule="sequential", max_sweeps=2).messages
            extra = weight * np.maximum(node_beliefs(biased, messages), -30)
        return messages_towards(model, extra)
