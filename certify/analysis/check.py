"""Which method runs when."""

from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Any

import numpy as np

from certify._jit import clock
from certify.analysis.result import Result, Step
from certify.formats import as_model
from certify.model.arrays import Mask, indices
from certify.model.errors import positive_number
from certify.proof.certificate import (
    Betas,
    Certificate,
    InvalidCertificate,
    Part,
    UnsafeArithmetic,
    Verdict,
)
from certify.proof.checker import Checker, Fact
from certify.search.budget import Deadline
from certify.search.schedule import MONOTONE, Stage, schedule
from certify.search.task import OUT_OF_TIME, Attempt, Task
from certify.search.tools.convex_programs import DEFAULT_SOLVER, SolverFailure, solver_name

_TINY_MODEL = 500  # table entries and edges


@dataclass
class Inquiry:
    """The search for a verdict on one interval of 1/T. It is consistent whenever it is cut off."""

    checker: Checker
    betas: Betas
    solver: str
    parts: tuple[Part, ...] = ()
    memory: dict[Any, Any] = field(default_factory=dict)
    steps: list[Step] = field(default_factory=list)
    attempts: list[Attempt] = field(default_factory=list)

    @np.errstate(all="ignore")
    def run(self, stages: list[Stage], deadline: Deadline) -> None:
        core = self.checker.core
        everything = indices(np.arange(core.component_count))
        task = Task(core, everything, self.betas, deadline, self.solver, self.memory)
        for stage in stages:
            open_ = self.open_components()
            if not open_.any() or deadline.passed():
                break
            several = self._several_known()
            if stage.completing and not several:
                continue
            share = deadline.share(stage.share)
            self._try(stage, replace(task, deadline=share, several_known=several), open_)

    def conclusion(self) -> Certificate | None:
        if self.open_components().any():
            return None
        return self.checker.conclude(self.parts, self.betas)

    def open_components(self) -> Mask:
        """The components that still stand between the accepted parts and a verdict."""
        checker, parts = self.checker, self.parts
        if not parts:
            return np.ones(checker.core.component_count, dtype=np.bool_)
        if self._several_known():
            return ~(checker.core.positive | checker.covered(parts, self.betas, *Fact))
        return ~checker.covered(parts, self.betas, Fact.ONE, Fact.ONE_THAT_ATTRACTS)

    def _several_known(self) -> bool:
        return bool(self.parts and self.checker.covered(self.parts, self.betas, Fact.SEVERAL).any())

    def _try(self, stage: Stage, task: Task, open_: Mask) -> None:
        began = clock()
        self.steps.append(Step(stage.method, "failed", OUT_OF_TIME, task.deadline.remaining))
        admitted = open_ & stage.scope.admits(task.core)
        outcome, reason = "skipped", f"the model needs {stage.scope.requirement}"
        if admitted.any():
            attempt = self._attempt(stage, task.select(admitted))
            self.attempts.append(attempt)
            left = self.open_components()
            outcome = "decided" if not left.any() else "partial" if attempt.parts else "failed"
            if not left.any() or (left & admitted).any():
                reason = attempt.reason if left.any() else ""
        self.steps[-1] = Step(stage.method, outcome, reason, clock() - began)

    def _attempt(self, stage: Stage, task: Task) -> Attempt:
        try:
            attempt = stage.search(task)
            for part in attempt.parts:
                self.checker.accept(part)
                self.parts += (part,)
        except SolverFailure as failure:
            return Attempt(reason=str(failure))
        except InvalidCertificate as rejection:
            return Attempt(reason=f"the checker rejected what the search found: {rejection}")
        return attempt


def check(
    model: Any,
    method: str = "auto",
    temperature: float = 1.0,
    time_limit: float = 30.0,
    *,
    solver: str = DEFAULT_SOLVER,
) -> Result:
    """Proves that BP on `model` has one fixed point, or several, or reports `unknown`.

    `model` is a `FactorGraph` or another library's model. `time_limit` is in seconds, and
    `solver` is "clarabel" or "ecos".

    >>> import certify
    >>> result = certify.check(certify.torus(3, J=0.3))
    >>> str(result.verdict), result.method, result.converges
    ('unique', 'spectral', True)
    """
    stages, betas, solver = schedule(method), Betas.at(temperature), solver_name(solver)
    deadline = Deadline.after(positive_number("the time limit", time_limit, finite=False))
    model = as_model(model)
    try:
        checker = Checker(model)
    except UnsafeArithmetic as fault:
        return Result(
            model, float(temperature), Verdict.UNKNOWN, None, False, None, reason=str(fault)
        )
    inquiry = Inquiry(checker, betas, solver)
    # On a tiny model the monotone methods take less time than starting a thread to guard them.
    tiny = len(checker.core.lower) + checker.core.wiring.edge_count <= _TINY_MODEL
    brief = list(takewhile(lambda stage: tiny and stage.method in MONOTONE, stages))
    guarded = stages[len(brief) :]
    if brief:
        inquiry.run(brief, deadline)
    if guarded and inquiry.open_components().any():
        deadline.run(lambda: inquiry.run(guarded, deadline))
    parts, steps = inquiry.parts, tuple(inquiry.steps)
    widest = Betas(
        max((part.betas.low for part in parts), default=0.0),
        min((part.betas.high for part in parts), default=np.inf),
    )
    certificate = checker.conclude(parts, widest if widest.covers(betas) else betas)
    attempts = tuple(inquiry.attempts)
    return Result.of(checker.model, method, float(temperature), certificate, steps, attempts)
