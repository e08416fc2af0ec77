"""Joint states of positive weight, from a SAT solver."""

from collections.abc import Iterator

import numpy as np

from certify.inference.ragged import shifted
from certify.inference.tempered_graph import Problem
from certify.model.arrays import Floats, Indices, Mask
from certify.proof.time_limit import poll

# The solver may make this many propagations between two looks at the clock, and this many times.
_PROPAGATIONS, _CALLS = 1_000_000, 10


class JointStates:
    """One Boolean per state says that the state is taken. Each zero of a table is a clause."""

    def __init__(self, problem: Problem) -> None:
        from pysat.solvers import Glucose4

        self._wiring, self._solver = problem.wiring, Glucose4()
        for clauses in _clauses(problem):
            poll()
            self._solver.append_formula(clauses.tolist())

    def near(self, scores: Floats, forced: int | None = None) -> Mask | None:
        """The states of a solution that leans to each variable's best score. None if none is found.

        It has the state `forced`, which must be its variable's best.
        """
        offsets = self._wiring.state_starts
        literals = np.arange(1, len(scores) + 1)
        self._solver.set_phases(np.where(_best(scores, offsets), literals, -literals).tolist())
        for _ in range(_CALLS):
            poll()
            self._solver.prop_budget(_PROPAGATIONS)
            # With this option the solver leaves Python's handling of Ctrl-C alone.
            solved = self._solver.solve_limited(
                [] if forced is None else [forced + 1], expect_interrupt=True
            )
            if solved is not None:
                break
        if not solved:
            return None
        # No clause forbids a variable to take several states, and then any of them will do.
        taken = np.array(self._solver.get_model()) > 0
        return _best(np.where(taken, scores, -np.inf), offsets)


def _best(scores: Floats, offsets: Indices) -> Mask:
    return np.asarray(shifted(scores, offsets) == 0)


def _clauses(problem: Problem) -> Iterator[Indices]:
    """Blocks of clauses, with one row each."""
    wiring = problem.wiring
    literals = wiring.state_starts[:-1] + 1
    for count in np.unique(wiring.cardinalities):
        yield literals[wiring.cardinalities == count, None] + np.arange(count)
    for shape, factors in wiring.groups():
        firsts = wiring.table_starts[wiring.table_of[factors]]
        which, entry = np.nonzero(
            problem.logs[firsts[:, None] + np.arange(np.prod(shape))] == -np.inf
        )
        edges = wiring.scope_starts[factors[which], None] + np.arange(len(shape))
        yield -(
            literals[wiring.edge_variable[edges]] + np.transpose(np.unravel_index(entry, shape))
        )
