"""Single passes over all factors or all tables."""

import numpy as np
from numpy.typing import NDArray

from certify._jit import light_kernel
from certify.model.arrays import Floats, Indices, Mask


@light_kernel
def first_malformed_factor(
    cardinalities: Indices,
    scope_starts: Indices,
    edge_variable: Indices,
    table_of: Indices,
    table_starts: Indices,
    table_user: Indices,
) -> tuple[int, int]:
    """A factor and its fault: 0 for none, 1 for a repeated variable, 2 for a misfit table."""
    last_seen = np.full(len(cardinalities), -1, np.int32)
    for factor in range(len(table_of)):
        table, first = table_of[factor], scope_starts[factor]
        user = table_user[table]
        arity = scope_starts[factor + 1] - first
        if arity != scope_starts[user + 1] - scope_starts[user]:
            return factor, 2
        size = 1.0
        for axis in range(arity):
            variable = edge_variable[first + axis]
            if last_seen[variable] == factor:
                return factor, 1
            if cardinalities[variable] != cardinalities[edge_variable[scope_starts[user] + axis]]:
                return factor, 2
            last_seen[variable] = factor
            size *= cardinalities[variable]
        if size != table_starts[table + 1] - table_starts[table]:
            return factor, 2
    return 0, 0


@light_kernel
def constant_tables(table_starts: Indices, entries: Floats) -> Mask:
    constant = np.ones(len(table_starts) - 1, np.bool_)
    for table in range(len(constant)):
        for entry in range(table_starts[table] + 1, table_starts[table + 1]):
            if entries[entry] != entries[entry - 1]:
                constant[table] = False
                break
    return constant


@light_kernel
def table_digests(table_starts: Indices, bits: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """A 64-bit digest of each table. The rule is part of the certificate format."""
    digests = np.zeros(len(table_starts) - 1, np.uint64)
    for table in range(len(digests)):
        digest = np.uint64(0)
        for entry in range(table_starts[table], table_starts[table + 1]):
            # Negative zero counts as zero.
            digest += bits[entry] if bits[entry] << np.uint64(1) else np.uint64(0)
            for _ in range(2):
                digest = (digest ^ (digest >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
            digest += np.uint64(1)
        digests[table] = digest
    return digests
