"""How much a search may do."""

from dataclasses import dataclass

from certify.proof.time_limit import Deadline

# Time for a search that has noticed its deadline to report what it found.
GRACE_SECONDS = 0.3
# A step that is under way may take this further share of the time, up to the second share in all.
_OVERRUN, _MOST = 0.15, 0.95


@dataclass(frozen=True)
class Budget:
    """An amount of work, which is the same on every machine, with the clock as an outer cap.

    Each method has its own unit of work: sweeps, starts, boxes or operations. It counts all that
    the method has done on a component, in earlier turns too.
    """

    work: float
    deadline: Deadline  # no further step begins after this
    cutoff: Deadline  # a step that is under way, and would be lost, may go on until this

    @staticmethod
    def within(limit: Deadline, share: float, work: float) -> "Budget":
        """This much work, in this share of the time that `limit` leaves."""
        return Budget(
            work, limit.share(share), limit.share(max(share, min(share + _OVERRUN, _MOST)))
        )

    def allows(self, done: float) -> bool:
        """Whether a search that has done this much may go on."""
        return done < self.work and not self.deadline.passed()

    def share(self, fraction: float) -> "Budget":
        """The same work, in this fraction of the remaining time."""
        return Budget(self.work, self.deadline.share(fraction), self.cutoff.share(fraction))
