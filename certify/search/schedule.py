"""The methods, and the order in which `auto` tries them."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from certify.model.arrays import Mask
from certify.model.errors import ModelError
from certify.proof.reduce.two_core import Core
from certify.search.methods.allocation.search import heskes, sharp
from certify.search.methods.convexity import convexity, single_loops
from certify.search.methods.enclosure import enclosure
from certify.search.methods.exhaustive import exhaustive
from certify.search.methods.multiple import multiple
from certify.search.methods.signed import signed
from certify.search.methods.spectral.search import spectral
from certify.search.methods.strength_sums import heskes_simple, tatikonda_jordan
from certify.search.task import Attempt, Task

_MODEST_TABLE = 2**14
_FEW_VARIABLES = 32


class Scope(NamedTuple):
    """The components that a method can take, and what to say of the others."""

    admits: Callable[[Core], Mask]
    requirement: str


class Stage(NamedTuple):
    """One try of a method, with at most this share of the remaining time."""

    method: str
    search: Callable[[Task], Attempt]
    scope: Scope
    share: float = 1.0
    completing: bool = False  # it runs only once a component is proved multiple


def _has_modest_tables(core: Core) -> Mask:
    """Whether the strengths take little longer to compute than a few dozen interval sweeps."""
    wiring = core.wiring
    if np.diff(wiring.table_starts).max() <= _MODEST_TABLE:
        return np.ones(core.component_count, dtype=np.bool_)
    return core.everywhere(np.diff(wiring.table_starts)[core.edge_table] <= _MODEST_TABLE)


ANY = Scope(lambda core: np.ones(core.component_count, dtype=np.bool_), "")
POSITIVE = Scope(lambda core: core.positive, "tables without zeros on its loops")
PAIRWISE = Scope(
    lambda core: core.positive & core.pairwise, "pair factors without zeros on its loops"
)
BINARY = Scope(
    lambda core: core.positive & core.binary_pairwise,
    "binary variables and pair factors without zeros on its loops",
)
FEW = Scope(
    lambda core: np.bincount(core.variable_component[core.degrees > 0]) <= _FEW_VARIABLES,
    f"at most {_FEW_VARIABLES} variables on its loops to branch on an interval of temperatures",
)
MODEST = Scope(_has_modest_tables, "smaller tables for this to come first")
LARGE = Scope(lambda core: ~_has_modest_tables(core), "")
HIGHER_ORDER = Scope(
    lambda core: core.positive & ~core.pairwise & _has_modest_tables(core),
    "factors of three or more variables, without zeros and of modest size",
)


# `multiple` also needs a fixed point in every other component that has zeros.
_COMPLETE = Stage("multiple", multiple(200), ANY, completing=True)


def _after_single_loops(stage: Stage) -> list[Stage]:
    """A single loop meets the condition at every temperature, by too little for a search."""
    return [stage._replace(search=single_loops), stage]


SCHEDULES = {
    "convexity": [Stage("convexity", convexity, POSITIVE)],
    "heskes": _after_single_loops(Stage("heskes", heskes, POSITIVE)),
    "tatikonda-jordan": [Stage("tatikonda-jordan", tatikonda_jordan, PAIRWISE)],
    "heskes-simple": [Stage("heskes-simple", heskes_simple, PAIRWISE)],
    "sharp": _after_single_loops(Stage("sharp", sharp, POSITIVE)),
    "spectral": _after_single_loops(Stage("spectral", spectral, ANY)),
    "enclosure": [Stage("enclosure", enclosure, ANY)],
    "signed": [Stage("signed", signed, BINARY)],
    "multiple": [Stage("multiple", multiple(200), ANY, 0.95), _COMPLETE],
    "exhaustive": [Stage("exhaustive", exhaustive, ANY), _COMPLETE],
    # Left out are the conditions that `spectral` or `sharp` implies.
    "auto": [
        Stage("convexity", single_loops, ANY),
        Stage("spectral", spectral, MODEST, 0.5),
        Stage("enclosure", partial(enclosure, frames=1), ANY, 0.1),
        Stage("signed", signed, BINARY, 0.3),
        Stage("multiple", multiple(16), ANY, 0.35),
        Stage("enclosure", enclosure, ANY, 0.6),
        Stage("multiple", multiple(40), ANY, 0.5),
        Stage("sharp", sharp, HIGHER_ORDER, 0.1),
        Stage("spectral", spectral, LARGE, 0.5),
        Stage("exhaustive", exhaustive, ANY, 0.8),
        Stage("multiple", multiple(200), ANY, 0.95),
        _COMPLETE,
    ],
}
METHODS = tuple(SCHEDULES)
# A proof by one of these holds at every higher temperature too.
MONOTONE = ("convexity", "heskes", "tatikonda-jordan", "heskes-simple", "sharp", "spectral")
# Methods that can prove uniqueness on an interval of temperatures, cheapest first.
ON_INTERVALS = [
    Stage("signed", signed, BINARY, 0.5),
    Stage("enclosure", partial(enclosure, frames=1), ANY),
    # An interval that needs many boxes is better halved.
    Stage("exhaustive", partial(exhaustive, most_boxes=10_000), FEW),
]
BRIEF_HUNT = [Stage("multiple", multiple(10), ANY), _COMPLETE]


def schedule(method: str) -> list[Stage]:
    if not isinstance(method, str) or method not in SCHEDULES:
        raise ModelError(f"there is no method {method!r}; choose from {', '.join(METHODS)}")
    return SCHEDULES[method]
