"""What `check` returns."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from scipy import sparse

from certify.conditions.contract import OUT_OF_TIME, Attempt
from certify.conditions.matrix import allocation_matrix
from certify.display import Displayed
from certify.model.graph import FactorGraph
from certify.proof.certificate import Certificate, Verdict
from certify.proof.checker import Checker


class Step(NamedTuple):
    """One method's turn. A `partial` one settled some components and not all."""

    method: str
    outcome: str  # decided, partial, failed or skipped
    reason: str
    seconds: float


@dataclass(frozen=True, eq=False, repr=False)
class Result(Displayed):
    """A verdict, with its proof or the reason why there is none."""

    model: FactorGraph
    temperature: float
    verdict: Verdict
    method: str | None  # the method that decided
    converges: bool  # undamped parallel BP is proved to converge from every positive start
    certificate: Certificate | None
    margin: float | None = None  # the slack in the deciding condition, where it has one
    reason: str = ""  # why the verdict is unknown
    advice: str = ""  # what to try next, when it is
    culprits: tuple[Hashable, ...] = ()  # the variables that stood in the way, worst first
    steps: tuple[Step, ...] = field(default=())

    @staticmethod
    def of(
        checker: Checker,
        method: str,
        temperature: float,
        certificate: Certificate | None,
        steps: tuple[Step, ...],
        attempts: list[Attempt],
    ) -> "Result":
        model = checker.model
        last_tries = {step.method: step for step in steps}
        if method != "auto":
            steps = tuple(last_tries.values())
        if certificate is not None:
            claim = certificate.claim
            if method == "auto":
                method = steps[-1].method if steps else "convexity"
            margins = [a.margin for a in attempts if a.parts and a.margin is not None]
            margin = margins[-1] if margins and margins[-1] > 0 else None
            facts = (claim.verdict, method, claim.converges, certificate, margin)
            return Result(model, temperature, *facts, steps=steps)
        tried = [step for step in last_tries.values() if step.outcome != "skipped"] or steps
        reason = "; ".join(f"{step.method}: {step.reason}" for step in tried) or OUT_OF_TIME
        blamed = [attempt.culprits for attempt in attempts if len(attempt.culprits)]
        culprits = tuple(model.variables[n] for n in blamed[-1].tolist()) if blamed else ()
        explanation = (reason, _advice(method, reason), culprits, steps)
        return Result(model, temperature, Verdict.UNKNOWN, None, False, None, None, *explanation)

    @cached_property
    def allocation(self) -> sparse.csr_array | None:
        """The matrix A, factors by variables, from `convexity`, `heskes` and `sharp`."""
        return allocation_matrix(self.model, self.method, self.certificate)


def _advice(method: str, reason: str) -> str:
    if OUT_OF_TIME in reason:
        return "Raise the time limit."
    if method != "auto":
        return "This condition is only sufficient. Try the method auto, which has stronger ones."
    return "Find the temperature above which uniqueness is proved, or observe one of the culprits."
