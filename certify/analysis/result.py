"""What `check` returns."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from scipy import sparse

from certify.analysis.allocation_matrix import allocation_matrix
from certify.analysis.belief_bounds import BeliefBounds, belief_bounds
from certify.analysis.displayed import Displayed
from certify.analysis.fixed_points import FixedPoint, disagreements, fixed_points
from certify.analysis.sweep_count import guaranteed_sweeps
from certify.model.graph import FactorGraph
from certify.proof.certificate import Certificate, Verdict
from certify.search.task import OUT_OF_TIME, Attempt


class Step(NamedTuple):
    """What came of one method. A `partial` one settled some components and not all."""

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
    steps: tuple[Step, ...] = ()

    @staticmethod
    def of(
        model: FactorGraph,
        method: str,
        temperature: float,
        certificate: Certificate | None,
        turns: tuple[Step, ...],
        attempts: tuple[Attempt, ...],
    ) -> "Result":
        steps = _by_method(turns)
        if certificate is not None:
            claim = certificate.claim
            if claim.verdict == Verdict.MULTIPLE and method == "auto":
                method = "multiple"
            elif method == "auto":
                method = turns[-1].method if turns else "convexity"
            margins = [attempt.margin or 0 for attempt in attempts if attempt.parts]
            margin = min(margins) if margins and min(margins) > 0 else None
            facts = (claim.verdict, method, claim.converges, certificate, margin)
            return Result(model, temperature, *facts, steps=steps)
        tried = [step for step in steps if step.outcome != "skipped"] or steps
        reason = "; ".join(f"{step.method}: {step.reason}" for step in tried) or OUT_OF_TIME
        blamed = [attempt.culprits for attempt in attempts if len(attempt.culprits)]
        culprits = tuple(model.variables[n] for n in blamed[-1].tolist()) if blamed else ()
        explanation = (reason, _advice(method, reason), culprits, steps)
        return Result(model, temperature, Verdict.UNKNOWN, None, False, None, None, *explanation)

    @property
    def evidence(self) -> dict[Hashable, Hashable]:
        """The evidence that the verdict is about."""
        return self.model.evidence

    @cached_property
    def allocation(self) -> sparse.csr_array | None:
        """The matrix A, factors by variables, from `convexity`, `heskes` and `sharp`."""
        return allocation_matrix(self.model, self.method, self.certificate)

    @cached_property
    def fixed_points(self) -> tuple[FixedPoint, ...]:
        """Two different fixed points if the verdict is `multiple`, and otherwise none."""
        if self.certificate is None:
            return ()
        return fixed_points(self.model, self.temperature, self.certificate)

    @cached_property
    def disagreements(self) -> list[tuple[Hashable, float]]:
        """The variables on which the fixed points differ, by total variation, largest first."""
        return disagreements(self.model, self.fixed_points)

    @cached_property
    def belief_bounds(self) -> BeliefBounds:
        """Proved bounds on BP's beliefs over all fixed points, not on the true marginals."""
        return belief_bounds(self.model, self.temperature)

    def sweeps(self, tolerance: float = 1e-9) -> int | None:
        """How many undamped parallel sweeps bring every belief within `tolerance`, from any start.

        The tolerance bounds the error of each log-ratio, and so of each probability. None where
        convergence is not proved, or where zeros make the number depend on the start.
        """
        if self.certificate is None or not self.converges:
            return None
        return guaranteed_sweeps(self.model, self.temperature, self.certificate, tolerance)


def _by_method(turns: tuple[Step, ...]) -> tuple[Step, ...]:
    """One step a method, with its last outcome and its whole time; the deciding one last."""
    steps: dict[str, Step] = {}
    for turn in turns:
        earlier = steps.get(turn.method)
        if earlier and turn.outcome == "skipped":
            continue
        if earlier and turn.outcome == "decided":
            del steps[turn.method]
        steps[turn.method] = turn._replace(
            seconds=turn.seconds + (earlier.seconds if earlier else 0)
        )
    return tuple(steps.values())


def _advice(method: str, reason: str) -> str:
    if method != "auto":
        return "One method alone settles only some models. Try the method auto."
    advice = "Ask for the critical temperature, or for bounds on the beliefs of all fixed points."
    return f"Raise the time limit. {advice}" if OUT_OF_TIME in reason else advice
