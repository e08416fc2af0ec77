"""The second half of a sweep: factors that share a way of bounding their messages."""

from collections.abc import Callable
from typing import NamedTuple

from certify.model.arrays import Floats, Indices
from certify.proof.time_limit import interruptibly


class Factors(NamedTuple):
    """The factors that a kernel works on, and the arrays that describe all factors."""

    members: Indices
    scope_starts: Indices
    message_starts: Indices
    edge_reference: Indices  # the reference state on each edge
    firsts: Indices  # where each factor's table begins
    tables: Floats  # a row of lower and a row of upper bounds
    largest: int  # the most entries in one table
    logs: bool


class Family(NamedTuple):
    kernel: Callable[..., None]
    factors: Factors
    work: int
    any_frame: bool  # whether it can use cavities that have other reference states

    def bound_messages(self, cavities: Floats, *, out: Floats, intersect: bool) -> None:
        """Puts bounds on the members' messages into the box `out`, or only narrows it by them."""
        kernel, factors, work, _ = self
        interruptibly(kernel, len(factors.members), work, factors, cavities, out, intersect)
