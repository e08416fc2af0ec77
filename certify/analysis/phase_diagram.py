"""The verdict over a grid of couplings and fields."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import Any

from numpy.typing import ArrayLike

from certify.analysis.batch import require_options, run_all
from certify.analysis.check import check
from certify.analysis.displayed import Displayed
from certify.analysis.scan import axis
from certify.proof.certificate import Verdict
from certify.search.tools.convex_programs import DEFAULT_SOLVER


@dataclass(frozen=True, eq=False, repr=False)
class PhaseDiagram(Displayed):
    """`verdicts[i][j]` is about `fields[i]` and `couplings[j]`."""

    couplings: list[float]
    fields: list[float]
    verdicts: list[list[Verdict]]


def phase_diagram(
    build: Callable[[float, float], Any],
    couplings: ArrayLike,
    fields: ArrayLike,
    *,
    method: str = "auto",
    time_limit: float = 5.0,
    solver: str = DEFAULT_SOLVER,
    jobs: int | None = None,
    progress: Callable[[], object] = lambda: None,
) -> PhaseDiagram:
    """Checks the model `build(coupling, field)` for each pair, with `time_limit` for each.

    >>> import certify
    >>> diagram = certify.phase_diagram(lambda J, h: certify.torus(3, J=J, h=h), [0.2, 1], [0, 2])
    >>> [[str(verdict) for verdict in row] for row in diagram.verdicts]
    [['unique', 'multiple'], ['unique', 'unique']]
    """
    require_options(method, 1.0, time_limit, solver, jobs)
    across, up = axis(couplings, "the couplings"), axis(fields, "the fields")

    def decide(point: tuple[float, float]) -> Verdict:
        field, coupling = point
        return check(build(coupling, field), method, 1.0, time_limit, solver=solver).verdict

    flat = run_all(decide, list(product(up, across)), jobs, progress)
    rows = [flat[start : start + len(across)] for start in range(0, len(flat), len(across))]
    return PhaseDiagram(across, up, rows)
