"""The bracket around the critical temperature."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from certify.bracket import Bracket
from certify.conditions.deadline import Deadline
from certify.conditions.programs import DEFAULT_SOLVER, solver_name
from certify.conditions.registry import MONOTONE, Stage, schedule
from certify.decide import Inquiry
from certify.formats import as_model
from certify.model.errors import ModelError, positive_number
from certify.proof.certificate import Betas, Certificate, Part
from certify.proof.checker import Checker

_MONOTONE_TOLERANCE = 5e-7
_LEAST_BETA, _GREATEST_BETA = 1e-140, 1e140


@dataclass
class _Search:
    """The two ends of the bracket so far. It is consistent whenever it is cut off."""

    checker: Checker
    solver: str
    unique: Certificate | None = None
    multiple: Certificate | None = None
    reason: str = ""
    parts: tuple[Part, ...] = field(default=())

    @property
    def reach(self) -> float:
        """Uniqueness is proved for every β up to this one."""
        return 0.0 if self.unique is None else self.unique.claim.betas.high

    def typical_beta(self) -> float:
        """Where the strengths at the most heavily coupled variable add up to a few units."""
        core = self.checker.core
        omega = core.omega[core.edge_table]
        load = np.bincount(core.edge_variable, np.where(omega < np.inf, omega, 0)).max(initial=0)
        return float(np.clip(8 / load, _LEAST_BETA, _GREATEST_BETA)) if load > 0 else 1.0

    def try_up_to(self, beta: float, stages: list[Stage], deadline: Deadline) -> Inquiry:
        inquiry = Inquiry(self.checker, Betas(0.0, beta), self.solver, self.parts)
        certificate = inquiry.run(stages, deadline)
        self.parts = inquiry.parts
        if certificate is not None:
            self.parts = tuple(part for part in self.parts if part.betas.high >= beta)
            furthest = min((part.betas.high for part in self.parts), default=math.inf)
            self.unique = self.checker.conclude(self.parts, Betas(0.0, furthest))
        elif inquiry.steps:
            self.reason = inquiry.steps[-1].reason
        return inquiry

    def threshold(self, stages: list[Stage], tolerance: float, deadline: Deadline) -> None:
        """Finds where a monotone method stops.

        Each failure yields a β from which on the method is bound to fail, and the next try is
        just below it. That is Newton's method from above; bisection is the safeguard.
        """
        beta, ceiling, stride = (
            max(self.typical_beta(), self.reach * (1 + tolerance)),
            math.inf,
            2.0,
        )
        hinted_tries = 0
        while ceiling > self.reach * (1 + tolerance) and self.reach < math.inf:
            inquiry = self.try_up_to(beta, stages, deadline)
            if deadline.passed():
                return
            if inquiry.conclusion() is None:
                if (inquiry.open_components() & ~stages[-1].scope.admits(self.checker.core)).any():
                    return
                limit = inquiry.attempts[-1].limit()
                ceiling = min(beta, limit)
                hinted_tries += 1
                if 0 < limit < math.inf and (hinted_tries < 12 or hinted_tries % 2):
                    beta = ceiling / (1 + tolerance / 2)
                    continue
            if ceiling <= _LEAST_BETA or (ceiling == math.inf and beta >= _GREATEST_BETA):
                if self.reach:
                    self.try_up_to(math.inf, stages, deadline)
                return
            if ceiling == math.inf:
                beta = min(beta * stride, _GREATEST_BETA)
            elif self.reach == 0:
                beta = max(ceiling / stride, _LEAST_BETA)
            else:
                beta = math.sqrt(self.reach * ceiling)
            stride = min(stride * stride, 1e40)


def critical_temperature(
    model: Any,
    method: str = "auto",
    *,
    tolerance: float | None = None,
    time_limit: float | None = None,
    solver: str = DEFAULT_SOLVER,
) -> Bracket:
    """A proved bracket around the temperature above which BP's fixed point is always unique.

    >>> import certify
    >>> round(certify.critical_temperature(certify.torus(3), method="spectral").unique_above, 4)
    2.8854
    """
    method = "spectral" if method == "auto" else method
    stages, solver = schedule(method), solver_name(solver)
    if tolerance is None:
        tolerance = _MONOTONE_TOLERANCE
    if not 1e-9 <= positive_number("the tolerance", tolerance) <= 1:
        raise ModelError(f"the tolerance must lie in [1e-9, 1], not {tolerance!r}")
    if time_limit is None:
        time_limit = math.inf if method in MONOTONE else 60.0
    deadline = Deadline.after(positive_number("the time limit", time_limit, finite=False))
    search = _Search(Checker(as_model(model)), solver)
    deadline.run(lambda: search.threshold(stages, tolerance, deadline))
    return Bracket.of(search.checker.model, method, search.unique, search.multiple, search.reason)
