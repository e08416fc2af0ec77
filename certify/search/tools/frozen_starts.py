"""Starts for limits with zeros: messages that are all but certain of one valid joint state."""

from collections.abc import Callable

import numpy as np

from certify.inference.limits import to_limit
from certify.inference.messages import message_sums
from certify.inference.outcome import Run, Stop
from certify.inference.ragged import maxima
from certify.inference.tempered_graph import Problem
from certify.model.arrays import Floats, Indices, Mask
from certify.search.tools.joint_states import JointStates

# How far below the chosen state a start puts the others.
_DEPTH = 40.0
# The sweeps in half a trial, the trials in one start, and the futile ones on one joint state.
_SWEEPS, _TRIALS, _PATIENCE = 24, 6, 24


class FrozenStarts:
    """From some joint states, BP ends with messages that rule each other out at a few variables.

    That is no fixed point. Changing the joint state near those variables often mends it.
    """

    def __init__(self, problem: Problem, rng: np.random.Generator) -> None:
        self._problem, self._rng, self._states = problem, rng, JointStates(problem)
        self._best: tuple[Mask, Indices] | None = None  # a joint state, and its conflicts
        self._futile = 0  # changes to it in a row that have not lessened them
        self._exhausted = False  # the solver finds no joint state

    def next_start(self, stop: Callable[[], bool]) -> Floats | None:
        """The messages after the best of a few trials, or None if earlier ones were better.

        What looks like a conflict may yet settle, slowly.
        """
        messages = None
        for _ in range(_TRIALS):
            if self._exhausted or stop():
                break
            self._futile += 1
            if self._futile > _PATIENCE:
                self._best = None
            joint = self._fresh() if self._best is None else self._changed(*self._best)
            if joint is None:
                continue
            run, conflicts = self._trial(joint, stop)
            if not len(conflicts):
                self._best = None
                return run.messages
            gain = np.inf if self._best is None else len(self._best[1]) - len(conflicts)
            if gain >= 0:
                self._best, self._futile = (joint, conflicts), 0 if gain else self._futile
                messages = run.messages
        return messages

    def _fresh(self) -> Mask | None:
        joint = self._states.near(self._rng.random(len(self._problem.fields)))
        self._exhausted = joint is None
        return joint

    def _changed(self, joint: Mask, conflicts: Indices) -> Mask | None:
        """With another state for one variable, up to two factors away from a conflict."""
        wiring, rng = self._problem.wiring, self._rng
        variable = rng.choice(conflicts)
        for _ in range(rng.integers(3)):
            edges = wiring.variable_edges[slice(*wiring.variable_starts[variable : variable + 2])]
            variable = rng.choice(wiring.scope(wiring.edge_factor[rng.choice(edges)]))
        states = np.arange(*wiring.state_starts[variable : variable + 2])
        forced = int(rng.choice(states[~joint[states]]))
        scores = joint + rng.random(len(joint))
        scores[forced] = 2
        return self._states.near(scores, forced)

    def _trial(self, joint: Mask, stop: Stop) -> tuple[Run, Indices]:
        """A short run, and the variables whose best state still loses ground in its messages."""
        problem, wiring = self._problem, self._problem.wiring
        start = np.where(joint[wiring.message_state], 0, -_DEPTH)
        first = to_limit(problem, start, max_sweeps=_SWEEPS, stop=stop)
        second = to_limit(problem, first.messages, max_sweeps=_SWEEPS, stop=stop)
        before, after = (
            maxima(message_sums(problem, run.messages), wiring.state_starts)
            for run in (first, second)
        )
        # The slowest conflict grows like the number of sweeps, so by a factor of 2 here.
        losing = (after < -problem.drift_depth) | ((after < before - 0.3) & (after < -3))
        return second, np.flatnonzero(losing)
