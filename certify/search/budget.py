"""Time limits that hold even while a solver is busy."""

import math
import threading
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from certify._jit import clock


@dataclass(frozen=True)
class Deadline:
    """Searches poll it between steps and give up when it has passed."""

    end: float
    abandoned: threading.Event = field(default_factory=threading.Event)

    @staticmethod
    def after(seconds: float) -> "Deadline":
        return Deadline(clock() + seconds)

    @property
    def remaining(self) -> float:
        return 0.0 if self.abandoned.is_set() else max(self.end - clock(), 0.0)

    def passed(self) -> bool:
        return self.remaining == 0

    def share(self, fraction: float, most: float = math.inf) -> "Deadline":
        """An earlier deadline, after this fraction of the remaining time or `most` seconds."""
        return Deadline(clock() + min(fraction * self.remaining, most), self.abandoned)

    def run(self, work: Callable[[], object]) -> bool:
        """Runs `work` and tells whether it finished in time.

        A factorisation cannot be interrupted, so the work runs in a thread that is left behind
        on a timeout or Ctrl-C. It ends by itself when it next polls the deadline.
        """
        errors: list[BaseException] = []

        def guarded() -> None:
            try:
                with np.errstate(all="ignore"):
                    work()
            except BaseException as error:
                errors.append(error)

        thread = threading.Thread(target=guarded, name="certify", daemon=True)
        thread.start()
        try:
            while thread.is_alive() and clock() < self.end + _GRACE_SECONDS:
                thread.join(0.05)
            finished = not thread.is_alive()
        finally:
            self.abandoned.set()
        if finished and errors:
            raise errors[0]
        return finished


# Time for a search that has noticed the deadline to report what it found.
_GRACE_SECONDS = 0.3
