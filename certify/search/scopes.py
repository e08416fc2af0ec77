"""Which components a search can take."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from certify.model.arrays import Mask
from certify.proof.reduce.two_core import Core

_MODEST_TABLE = 2**14
_FEW_VARIABLES = 32


class Scope(NamedTuple):
    """The components that a method can take, and what to say of the others."""

    admits: Callable[[Core], Mask]
    requirement: str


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
