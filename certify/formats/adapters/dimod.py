"""dimod's binary quadratic models. They store an energy E, and the model is p ∝ exp(−E)."""

from typing import Any

import numpy as np

from certify.formats.adapters import require_kind
from certify.formats.adapters.blocks import Block, from_blocks
from certify.model.graph import FactorGraph
from certify.model.validation import real_array


def convert(bqm: Any) -> FactorGraph:
    """A factor for each non-zero interaction, each non-zero bias and the offset, in that order."""
    require_kind(bqm, "dimod", "BinaryQuadraticModel")
    names = list(bqm.variables)
    linear, (rows, columns, quadratic), offset = bqm.to_numpy_vectors(names, sort_indices=True)
    states = tuple(sorted(bqm.vartype.value))
    values = np.array(states, dtype=np.float64)
    terms = (
        (np.sort(np.column_stack([rows, columns])), quadratic, np.outer(values, values).ravel()),
        (np.arange(len(names))[:, None], linear, values),
        (np.empty((1, 0), dtype=np.int64), [offset], np.ones(1)),
    )
    blocks: list[Block] = []
    for scopes, biases, pattern in terms:
        energies = real_array(biases, "a list of biases")
        with np.errstate(invalid="ignore"):  # the model refuses an infinite bias
            blocks.append((scopes[energies != 0], np.outer(-energies[energies != 0], pattern)))
    return from_blocks(np.full(len(names), 2), blocks, names, [states] * len(names))
