"""What every solver returns."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from certify.model.arrays import Floats

Stop = Callable[[], bool] | None


class Status(StrEnum):
    """How a run ended."""

    CONVERGED = "converged"
    CYCLED = "cycled"  # a lasting oscillation, periodic or not
    DRIFTED = "drifted"  # messages are heading for hard zeros
    OUT_OF_SWEEPS = "out-of-sweeps"
    STALLED = "stalled"  # the steps are too small to help, or are lost in rounding
    STOPPED = "stopped"  # by the caller


class Descent(NamedTuple):
    """What the double loop knows beyond its messages."""

    nodes: Floats  # log-beliefs that are locally consistent even short of a fixed point
    free_energies: Floats  # at each outer iteration


@dataclass(frozen=True, eq=False)
class Run:
    """Where a solver ended, and how.

    The *residual* is the largest change that one undamped parallel sweep would make to a
    log-ratio of `messages`. Entries below -10,000 count relative to their size.
    """

    messages: Floats
    residual: float
    status: Status
    sweeps: int  # or steps, for Newton's method
    history: Floats  # the residual at each sweep, Newton step or outer iteration
    descent: Descent | None = None

    @property
    def converged(self) -> bool:
        return self.status is Status.CONVERGED
