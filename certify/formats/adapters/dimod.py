"""dimod's binary quadratic models. They store an energy E, and the model is p ∝ exp(−E)."""

from typing import Any

import numpy as np

from certify.formats.adapters.blocks import Block, from_blocks
from certify.formats.adapters.guards import require_room, require_tested
from certify.model.graph import FactorGraph
from certify.model.validation import real_array

MODELS = ("BinaryQuadraticModel", "Float32BQM", "Float64BQM", "DictBQM")


def convert(bqm: Any) -> FactorGraph:
    """A factor for each non-zero interaction, each non-zero bias and the offset, in that order."""
    require_tested(bqm, "dimod", MODELS)
    count = bqm.num_variables
    require_room(variables=count, states=2 * count, entries=2 * count + 4 * bqm.num_interactions)
    names = list(bqm.variables)
    # The offset that comes with the vectors is cut to an integer if the linear biases are integers.
    linear, (rows, columns, quadratic), _ = bqm.to_numpy_vectors(names, sort_indices=True)
    states = tuple(sorted(bqm.vartype.value))
    values = np.array(states, dtype=np.float64)
    terms = (
        (np.sort(np.column_stack([rows, columns])), quadratic, np.outer(values, values).ravel()),
        (np.arange(count)[:, None], linear, values),
        (np.empty((1, 0), dtype=np.int64), [bqm.offset], np.ones(1)),
    )
    blocks: list[Block] = []
    for scopes, biases, pattern in terms:
        energies = real_array(biases, "a list of biases")
        with np.errstate(invalid="ignore"):  # the model refuses an infinite bias
            blocks.append((scopes[energies != 0], np.outer(-energies[energies != 0], pattern)))
    return from_blocks(np.full(count, 2), blocks, names, [states] * count)
