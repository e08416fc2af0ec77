"""The second half of a sweep: factors that share a way of bounding their messages."""

from collections.abc import Callable
from typing import NamedTuple

from certify.model.arrays import Floats, Indices
from certify.proof.time_limit import interruptibly


class Factors(NamedTuple):
    """What a kernel needs to know of all the factors."""

    scope_starts: Indices
    message_starts: Indices
    edge_reference: Indices  # the reference state on each edge
    firsts: Indices  # where each factor's table begins
    tables: Floats  # a row of lower and a row of upper bounds
    largest: int  # the most entries in one table
    logs: bool


class Update(NamedTuple):
    """Bounds on the messages of `members` go into `box`, or with `intersect` only narrow it."""

    members: Indices
    cavities: Floats
    box: Floats
    intersect: bool


class Family(NamedTuple):
    kernel: Callable[..., None]
    factors: Factors
    members: Indices
    work: int
    any_frame: bool  # whether it can use cavities that have other reference states

    def bound_messages(self, cavities: Floats, *, out: Floats, intersect: bool) -> None:
        update = Update(self.members, cavities, out, intersect)
        interruptibly(self.kernel, len(self.members), self.work, self.factors, update)
