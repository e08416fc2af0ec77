"""What the Bayesian network formats share: named variables, and one table for each."""

import math
from collections.abc import Sequence

import numpy as np

from certify.formats import limits
from certify.formats.source import quoted
from certify.model.arrays import Floats
from certify.model.errors import ModelError
from certify.model.graph import FactorGraph


class BayesianNetwork:
    """Collects declarations. A factor's scope is the parents as listed, then the child."""

    def __init__(self) -> None:
        self.states: dict[str, Sequence[str] | range] = {}
        self._factors: dict[str, tuple[Sequence[str], Floats]] = {}
        self._entry_count = 0

    def add_variable(self, name: str, states: Sequence[str] | range) -> None:
        if name in self.states:
            raise ModelError(f"variable {quoted(name)} is declared twice")
        if not states or len(set(states)) != len(states):
            raise ModelError(f"variable {quoted(name)} needs states, with different names")
        self.states[name] = states

    def reserve(self, child: str, parents: Sequence[str]) -> tuple[int, ...]:
        """The shape of a table that is about to be read, if it may be."""
        scope = [*parents, child]
        for name in scope:
            if name not in self.states:
                raise ModelError(f"variable {quoted(name)} is not declared")
        if len(set(scope)) != len(scope):
            raise ModelError(f"the table of {quoted(child)} names a variable twice")
        if child in self._factors:
            raise ModelError(f"variable {quoted(child)} has two tables")
        limits.require_at_most(limits.MAX_ARITY, len(scope), "variables in one factor")
        shape = tuple(len(self.states[name]) for name in scope)
        self._entry_count += math.prod(shape)
        limits.require_at_most(limits.MAX_ENTRIES, self._entry_count, "table entries")
        return shape

    def add_table(self, child: str, parents: Sequence[str], table: Floats) -> None:
        if not 0 <= table.min() <= table.max() < np.inf:
            raise ModelError(f"the table of {quoted(child)} has a negative, infinite or NaN entry")
        self._factors[child] = ([*parents, child], table)

    def model(self) -> FactorGraph:
        if not self.states:
            raise ModelError("the file declares no variable")
        for name in self.states:
            if name not in self._factors:
                raise ModelError(f"variable {quoted(name)} has no table; is the file cut short?")
        return FactorGraph.from_tables(self._factors.values(), states=self.states)


def unflatten(child: str, values: Floats, shape: tuple[int, ...], *, child_fastest: bool) -> Floats:
    """A table that was given as one list, with the child's axis last.

    Programs disagree on the order, so a list that sums to 1 only the other way is refused.
    """
    if len(values) != math.prod(shape):
        raise ModelError(
            f"the table of {quoted(child)} must have {math.prod(shape)} entries, not {len(values)}"
        )
    fastest, slowest = values.reshape(-1, shape[-1]), values.reshape(shape[-1], -1).T
    meant, other = (fastest, slowest) if child_fastest else (slowest, fastest)
    if len(shape) > 1 and not _sums_to_one(meant) and _sums_to_one(other):
        raise ModelError(
            f"the table of {quoted(child)} sums to 1 only in the wrong order; in this format "
            f"the child changes {'fastest' if child_fastest else 'slowest'}"
        )
    return meant.reshape(shape)


def _sums_to_one(rows: Floats) -> bool:
    with np.errstate(all="ignore"):
        return bool(np.all(np.abs(rows.sum(axis=1) - 1) < 0.01))
