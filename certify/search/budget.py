"""How much a search may do."""

from dataclasses import dataclass, replace

from certify.proof.time_limit import Deadline

# Time for a search that has noticed its deadline to report what it found.
GRACE_SECONDS = 0.3


@dataclass(frozen=True)
class Budget:
    """An amount of work, which is the same on every machine, with the clock as an outer cap.

    Each method has its own unit of work: sweeps, starts, boxes or operations. It counts all that
    the method has done on a component, in earlier turns too.
    """

    work: float
    deadline: Deadline

    def allows(self, done: float) -> bool:
        """Whether a search that has done this much may go on."""
        return done < self.work and not self.deadline.passed()

    def share(self, fraction: float) -> "Budget":
        """The same work, in this fraction of the remaining time."""
        return replace(self, deadline=self.deadline.share(fraction))
