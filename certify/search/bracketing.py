"""The search in temperature, for both ends of the bracket around the critical one."""

import math
from dataclasses import dataclass, field

import numpy as np

from certify.proof.certificate import Betas, Certificate, Part, Verdict
from certify.proof.checker import Checker
from certify.proof.time_limit import Deadline
from certify.search.inquiry import Inquiry, Outcome, tried
from certify.search.method import method_named
from certify.search.schedule import BRIEF_HUNT, Stage, interval_schedule, schedule
from certify.search.tools.workspace import Memory

MONOTONE_TOLERANCE = 5e-7
_LEAST_BETA, _GREATEST_BETA = 1e-140, 1e140
# Methods that are not monotone go down to the typical temperature divided by this.
_COLDEST = 100.0
# The ratio between the temperatures at which multiplicity is looked for.
_STRIDE = 1.15
# A step is short if it would take this many to get anywhere, and a march allows so many of them.
_CRAWL, _SHORT_STEPS = 100, 30


@dataclass
class Bracketing:
    """The two ends of the bracket so far. It is consistent whenever it is cut off."""

    checker: Checker
    solver: str
    tolerance: float
    unique: Certificate | None = None
    multiple: Certificate | None = None
    reason: str = ""  # why the last try at uniqueness failed
    out_of_time: bool = False  # that was for lack of time
    parts: tuple[Part, ...] = ()
    memory: Memory = field(default_factory=Memory)

    @property
    def reach(self) -> float:
        """Uniqueness is proved for every β up to this one."""
        return 0.0 if self.unique is None else self.unique.claim.betas.high

    @property
    def ceiling(self) -> float:
        """Multiplicity is proved at this β."""
        return math.inf if self.multiple is None else self.multiple.claim.betas.high

    @property
    def finished(self) -> bool:
        return self.ceiling <= self.reach * (1 + self.tolerance)

    def typical_beta(self) -> float:
        """Where the strengths at the most heavily coupled variable add up to a few units."""
        core = self.checker.core
        omega = core.omega[core.edge_table]
        load = np.bincount(core.edge_variable, np.where(omega < np.inf, omega, 0)).max(initial=0)
        return float(np.clip(8 / load, _LEAST_BETA, _GREATEST_BETA)) if load > 0 else 1.0

    def extend(self, betas: Betas, stages: list[Stage], deadline: Deadline) -> Inquiry:
        """Tries to prove uniqueness on an interval that joins what is proved already."""
        inquiry = Inquiry(self.checker, betas, self.solver, self.parts, self.memory)
        inquiry.run(stages, deadline)
        certificate = inquiry.conclusion()
        if certificate is None:
            if inquiry.steps:
                last = tried(inquiry.steps)[-1]
                self.reason, self.out_of_time = last.reason, last.outcome == Outcome.OUT_OF_TIME
            if betas.low == 0:
                # A proof for some of the components is of use at the next, higher temperature.
                self.parts = tuple(p for p in inquiry.parts if p.betas.low == 0) or self.parts
        elif certificate.claim.verdict == Verdict.UNIQUE:
            # A proof from β = 0 makes the earlier, shorter ones needless.
            needed = betas.high if betas.low == 0 else 0.0
            self.parts = tuple(part for part in inquiry.parts if part.betas.high >= needed)
            furthest = min((part.betas.high for part in self.parts), default=math.inf)
            self.unique = self.checker.conclude(self.parts, Betas(0.0, max(furthest, betas.high)))
        return inquiry

    def threshold(self, stages: list[Stage], deadline: Deadline, tolerance: float) -> None:
        """Finds where a monotone method stops.

        Each failure yields a β from which on the method is bound to fail, and the next try is
        just below it. That is Newton's method from above; bisection is the safeguard.
        """
        beta = self.reach * (1 + tolerance) if self.reach else self.typical_beta()
        ceiling, stride, failures = math.inf, 2.0, 0
        while ceiling > self.reach * (1 + tolerance):
            inquiry = self.extend(Betas(0.0, beta), stages, deadline)
            if deadline.passed():
                return
            if (open_ := inquiry.open_components()).any():
                if (open_ & ~stages[-1].scope.admits(self.checker.core)).any():
                    return
                limit = inquiry.attempts[-1].limit()
                ceiling, failures = min(beta, limit), failures + 1
                if 0 < limit < math.inf and (failures < 12 or failures % 2):
                    beta = ceiling / (1 + tolerance / 2)
                    continue
            if ceiling <= _LEAST_BETA or (ceiling == math.inf and beta >= _GREATEST_BETA):
                if self.reach:
                    self.extend(Betas(0.0, math.inf), stages, deadline)
                return
            if ceiling == math.inf:
                beta = min(beta * stride, _GREATEST_BETA)
            elif self.reach == 0:
                beta = max(ceiling / stride, _LEAST_BETA)
            else:
                beta = math.sqrt(self.reach * ceiling)
            stride = min(stride * stride, 1e40)

    def march(self, stages: list[Stage], deadline: Deadline) -> None:
        """Adds interval after interval, wider after a success and narrower after a failure."""
        typical = self.typical_beta()
        step, growth, short_steps = (self.reach or typical) / 8, 2.0, 0
        while not (self.finished or deadline.passed()):
            reached, gap = self.reach, self.ceiling - self.reach
            if reached > _COLDEST * typical:
                self.reason, self.out_of_time = "the search goes no colder", False
                return
            step = min(step, gap / 2)
            # Short steps are worth more patience towards a known end.
            ahead = min(gap, reached / 50) if gap < math.inf else reached / 2
            short_steps += step < ahead / _CRAWL
            least = reached * self.tolerance / (64 if gap < math.inf else 2)
            if step < (least or typical / 1000) or short_steps > _SHORT_STEPS:
                return
            self.extend(Betas(reached, reached + step), stages, deadline.share(0.1))
            # A failure costs more than a success, so after one the steps grow warily.
            growth = min(growth**1.5, 2) if self.reach > reached else 1.03
            step *= growth if self.reach > reached else 0.5

    def probe(self, beta: float, stages: list[Stage], deadline: Deadline) -> bool:
        """Tries to prove multiplicity at the temperature 1/β."""
        inquiry = Inquiry(self.checker, Betas.at(1 / beta), self.solver, memory=self.memory)
        inquiry.run(stages, deadline)
        certificate = inquiry.conclusion()
        if certificate is None or certificate.claim.verdict != Verdict.MULTIPLE:
            return False
        self.multiple = certificate
        return True

    def hunt(self, beta: float, missed: float, deadline: Deadline) -> None:
        """Looks for multiplicity from `beta` towards lower temperatures, then bisects."""
        start, last = beta, _COLDEST * self.typical_beta()
        while beta < min(self.ceiling, last) and not deadline.passed():
            if self.probe(beta, BRIEF_HUNT, deadline.share(0.4)):
                break
            missed, beta = beta, beta * (_STRIDE if beta < 8 * start else _STRIDE**3)
        while missed * (1 + self.tolerance / 2.1) < self.ceiling < math.inf and not self.finished:
            beta = math.sqrt(missed * self.ceiling)
            if deadline.passed():
                return
            if not self.probe(beta, BRIEF_HUNT, deadline.share(0.4)):
                missed = beta

    def run(self, name: str, deadline: Deadline) -> None:
        method = method_named(name)
        if method is not None and method.monotone:
            self.threshold(schedule(name), deadline, self.tolerance)
        elif not self.checker.core.component_count:
            self.extend(Betas(0.0, math.inf), [], deadline)
        elif name == "multiple":
            self.hunt(self.typical_beta() / 2, self.typical_beta() / 2, deadline)
            self.reason = "this method proves no uniqueness"
        elif method is not None:
            self.march(interval_schedule(name), deadline)
        else:
            self._run_all(deadline)

    def _run_all(self, deadline: Deadline) -> None:
        """The monotone methods as far as they go, then the two ends towards each other."""
        core, fine = self.checker.core, min(self.tolerance, MONOTONE_TOLERANCE)
        self.threshold(schedule("spectral"), deadline.share(0.5), fine)
        if core.positive.all() and not core.pairwise.all() and self.reach < math.inf:
            self.threshold(schedule("sharp"), deadline.share(0.1), fine)
        if self.reach == math.inf:
            return
        start = self.reach or self.typical_beta() / 4
        # Without fields, a ferromagnet's bracket closes at the first probe.
        if not self.probe(start * (1 + self.tolerance / 2), BRIEF_HUNT, deadline.share(0.5)):
            self.hunt(start * _STRIDE, start, deadline.share(0.25))
        stages = interval_schedule("auto")
        for chosen in (stages[:-1], stages):  # The dearest stage joins in last.
            before = self.reach
            self.march(chosen, deadline.share(0.7))
            if self.reach > before and self.ceiling > self.reach * _STRIDE**0.5:
                self.hunt(self.reach * _STRIDE**0.1, self.reach, deadline.share(0.3))
