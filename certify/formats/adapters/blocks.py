"""Models from libraries that keep factors of one shape together in arrays."""

from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from certify.model.arrays import Floats, indices, starts
from certify.model.graph import FactorGraph
from certify.model.wiring import Wiring

# Scopes, one per row, and flat tables of logarithms: one row per scope, or one for them all.
Block = tuple[NDArray[np.integer], Floats]


def from_blocks(
    cardinalities: ArrayLike,
    blocks: Sequence[Block],
    names: Sequence[Hashable],
    state_names: Sequence[Sequence[Hashable]] | None = None,
) -> FactorGraph:
    arities, variables, table_of, sizes = ([np.empty(0, dtype=np.int64)] for _ in range(4))
    entries, table_count = [np.empty(0)], 0
    for scopes, tables in blocks:
        if len(scopes):
            arities.append(np.full(len(scopes), scopes.shape[1]))
            variables.append(scopes.ravel().astype(np.int64))
            table_of.append(table_count + np.arange(len(scopes)) % len(tables))
            sizes.append(np.full(len(tables), tables.shape[1]))
            entries.append(tables.ravel())
            table_count += len(tables)
    wiring = Wiring(
        indices(cardinalities),
        starts(np.concatenate(arities)),
        indices(np.concatenate(variables)),
        indices(np.concatenate(table_of)),
        starts(np.concatenate(sizes)),
    )
    return FactorGraph(wiring, np.concatenate(entries), True, names, state_names)
