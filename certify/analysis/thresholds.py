"""Each condition's own threshold in temperature, side by side."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from certify._jit import clock
from certify.analysis.bracket import Bracket
from certify.analysis.critical import critical_temperature
from certify.analysis.displayed import Displayed
from certify.formats import as_model
from certify.model.errors import ModelError
from certify.report.summary import Summary, Table
from certify.report.words import rounded_up
from certify.search.schedule import MONOTONE
from certify.search.task import OUT_OF_TIME
from certify.search.tools.convex_programs import DEFAULT_SOLVER

CONDITIONS = (*MONOTONE, "enclosure", "signed")


@dataclass(frozen=True, eq=False, repr=False)
class Thresholds(Displayed):
    """Each method's bracket, the seconds that it took, and those that time cut short."""

    brackets: dict[str, Bracket]
    seconds: dict[str, float]
    unfinished: frozenset[str]

    def summary(self) -> Summary:
        best = min(self.brackets.values(), key=lambda bracket: bracket.unique_above)
        reach = f"{best.method} reaches furthest: unique above T = {rounded_up(best.unique_above)}."
        proved = best.unique_above < math.inf
        return Summary(reach if proved else "No method proves uniqueness.", tables=[self.table()])

    def table(self) -> Table:
        rows = [
            [
                method,
                rounded_up(bracket.unique_above),
                f"{self.seconds[method]:.3f} s",
                OUT_OF_TIME if method in self.unfinished else bracket.reason,
            ]
            for method, bracket in self.brackets.items()
        ]
        return Table("Each method alone", ["Method", "Unique above", "Time", "Limit"], rows)


def thresholds(
    model: Any,
    methods: Sequence[str] = CONDITIONS,
    *,
    time_limit: float = 5.0,
    solver: str = DEFAULT_SOLVER,
    progress: Callable[[], object] = lambda: None,
) -> Thresholds:
    """Runs `critical_temperature` with each method, for at most `time_limit` seconds each.

    >>> import certify
    >>> found = certify.thresholds(certify.torus(3), ["heskes", "spectral"])
    >>> [round(bracket.unique_above, 3) for bracket in found.brackets.values()]
    [9.865, 2.885]
    """
    if isinstance(methods, str) or not methods:
        raise ModelError(f"methods must be a list of one or more names, not {methods!r}")
    model, brackets, seconds = as_model(model), {}, {}
    for method in methods:
        began = clock()
        brackets[method] = critical_temperature(model, method, time_limit=time_limit, solver=solver)
        seconds[method] = clock() - began
        progress()
    late = (m for m in brackets if seconds[m] >= time_limit or OUT_OF_TIME in brackets[m].reason)
    return Thresholds(brackets, seconds, frozenset(late))
