"""A model's logarithms, enclosed, after merging, evidence and arc consistency."""

from dataclasses import dataclass

import numpy as np

from certify.model.arrays import Floats, Indices, Mask, frozen, indices, totals
from certify.model.graph import FactorGraph
from certify.model.merging import hosts, merge_wiring
from certify.model.scans import constant_tables
from certify.model.support import slice_tables, support
from certify.model.wiring import Wiring
from certify.proof.numerics.rounding import log_down, log_up, signed_sums_up


@dataclass(frozen=True, eq=False)
class Sliced:
    """The graph on which BP runs, at T = 1.

    Every variable has two live states or more, and every live state has a non-zero entry in
    each of its factors. Factors keep the model's numbers, so some may have an empty scope.
    A zero entry is -inf in both bounds, and every other bound is finite.
    """

    wiring: Wiring
    lower: Floats
    upper: Floats
    constant: Mask  # for each table: all its entries are exactly equal
    variables: Indices  # the model's number of each variable
    alive: Mask  # for each state of the model
    pruning_sweeps: int  # BP on the whole model needs this many to rule out the other states

    @property
    def logs(self) -> Floats:
        """The logarithms in plain floating point, for searches."""
        return self.lower if self.lower is self.upper else frozen((self.lower + self.upper) / 2)


@np.errstate(all="ignore")
def slice_model(model: FactorGraph) -> Sliced:
    """Raises `ModelError` where arc consistency shows that the model has probability zero."""
    wiring, supplied = model.wiring, model.entries
    lower = upper = supplied
    if not model.logarithmic:
        lower, upper = log_down(supplied), log_up(supplied)
        lower[supplied == 1] = upper[supplied == 1] = 0
        upper[supplied == 0] = -np.inf
    if model.merge != "none":
        wiring, target, source = merge_wiring(wiring, hosts(wiring, model.merge))
        lower, upper = _sums(lower[source], upper[source], target, wiring.table_starts[-1])
        supplied = _labels(supplied[source], target, len(lower))
    alive, pruning_sweeps = support(model, wiring, upper > -np.inf)
    variables = np.arange(model.variable_count, dtype=np.int32)
    if not alive.all() or np.any(wiring.cardinalities == 1):
        wiring, free, source = slice_tables(wiring, alive)
        lower, upper, supplied = lower[source], upper[source], supplied[source]
        variables = variables[free]
    constant = constant_tables(wiring.table_starts, frozen(supplied))
    return Sliced(
        wiring, frozen(lower), frozen(upper), constant, indices(variables), alive, pruning_sweeps
    )


def _sums(lower: Floats, upper: Floats, target: Indices, count: int) -> tuple[Floats, Floats]:
    """Interval sums by target. A sum with one non-zero term is exact."""
    rounds = totals((lower != 0) | (upper != 0), target, count) > 1
    low, high = totals(lower, target, count), totals(upper, target, count)
    rounds &= high > -np.inf
    low[rounds] = -signed_sums_up(-lower, target, count)[rounds]
    high[rounds] = signed_sums_up(upper, target, count)[rounds]
    return low, high


def _labels(terms: Floats, target: Indices, count: int) -> Floats:
    """A number for each merged entry, equal within a table only where all the terms are equal."""
    by_target = np.argsort(target, kind="stable")
    counts = np.bincount(target, minlength=count)
    firsts, labels, more = np.cumsum(counts) - counts, np.zeros(count), np.arange(count)
    for rank in range(counts.max(initial=0)):
        more = more[counts[more] > rank]
        values = np.unique(terms[by_target[firsts[more] + rank]], return_inverse=True)[1]
        pairs = labels[more].astype(np.int64) * count + values
        labels[more] = np.unique(pairs, return_inverse=True)[1]
    return labels
