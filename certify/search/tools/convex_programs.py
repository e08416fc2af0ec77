"""Running a cvxpy program with a named solver."""

from functools import cache
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from certify.model.arrays import Indices
from certify.model.errors import ModelError
from certify.search.task import OUT_OF_TIME, Task

if TYPE_CHECKING:
    import cvxpy

_TOLERANCE = 1e-11
_OPTIONS: dict[str, dict[str, Any]] = {
    "clarabel": dict.fromkeys(["tol_feas", "tol_gap_abs", "tol_gap_rel"], _TOLERANCE),
    "ecos": dict.fromkeys(["feastol", "abstol", "reltol"], _TOLERANCE),
}
DEFAULT_SOLVER = "clarabel"


class SolverFailure(Exception):
    """The solver gave nothing to check. The message says why."""


def solver_name(solver: str) -> str:
    name = str(solver).lower()
    if name not in _OPTIONS:
        raise ModelError(f"the solver must be clarabel or ecos, not {solver!r}")
    if name != DEFAULT_SOLVER and find_spec(name) is None:
        raise ModelError(f"the solver {name} is not installed; use {DEFAULT_SOLVER}")
    return name


@cache
def _quiet_problem() -> Any:
    import cvxpy

    class QuietProblem(cvxpy.Problem):
        """Gives no warning of an inaccurate solution, since the checker decides anyway.

        Filtering the warning instead would change global state from a thread.
        """

        def unpack_results(self, solution: Any, chain: Any, inverse_data: Any) -> None:
            solution = chain.invert(solution, inverse_data)
            if solution.status not in cvxpy.settings.SOLUTION_PRESENT:
                raise cvxpy.SolverError(f"its status is {solution.status}")
            self.unpack(solution)

    return QuietProblem


def program(objective: Any, conditions: list[Any]) -> Any:
    return _quiet_problem()(objective, conditions)


def solve(problem: "cvxpy.Problem", task: Task) -> None:
    """Fills in the problem's variables, or raises `SolverFailure`."""
    import cvxpy

    options = dict(_OPTIONS[task.solver])
    if task.solver == "clarabel":
        options["time_limit"] = task.deadline.remaining
    try:
        problem.solve(solver=task.solver.upper(), **options)
    except cvxpy.SolverError as error:
        raise SolverFailure(f"the solver {task.solver} failed: {error}") from None
    if task.deadline.passed():
        raise SolverFailure(OUT_OF_TIME)
    values = [variable.value for variable in problem.variables()]
    if any(value is None or not np.isfinite(value).all() for value in values):
        raise SolverFailure(f"the solver {task.solver} failed with status {problem.status}")


def summing(groups: Indices) -> tuple[sparse.csr_array, Indices]:
    """The matrix that sums a vector by group, and the group of each of its rows."""
    present, rows = np.unique(groups, return_inverse=True)
    matrix = sparse.csc_array((np.ones(len(rows)), rows, np.arange(len(rows) + 1)))
    return matrix.tocsr(), present
