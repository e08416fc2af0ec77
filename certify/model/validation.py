"""What makes a model well formed."""

import math
from collections.abc import Callable
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from certify._jit import light_kernel
from certify.model import limits
from certify.model.arrays import Floats, Indices, Mask
from certify.model.errors import ModelError
from certify.model.wiring import Layout, Wiring

# Sums of logarithms this large stay far from overflow.
MAX_LOGARITHM = 1e100
# Every integer below this is a float64.
_EXACT_INTEGERS = 2.0**53


def real_array(values: ArrayLike, what: str) -> Floats:
    """A float64 copy of `values`, which must be real numbers that float64 holds exactly."""
    limits.require_at_most(limits.MAX_ENTRIES, entry_count(values), f"entries of {what}")
    if isinstance(values, np.ndarray) and hasattr(values, "mask") and np.any(values.mask):
        raise ModelError(f"{what} has masked entries; fill them in")
    try:
        array = np.asarray(values)
        with np.errstate(all="ignore"):
            converted = array.astype(np.float64) if array.dtype.kind in "biufO" else None
    except (TypeError, ValueError, OverflowError):
        converted = None
    if converted is None:
        raise ModelError(f"{what} is not a rectangular array of real numbers")
    if array.dtype.kind == "O" or array.dtype.itemsize > 8:
        _require_unrounded(array, converted, ~np.isnan(converted), what)
    elif array.dtype.kind != "f" or not isinstance(values, np.ndarray):
        # In a list that also has floats, numpy has rounded the integers already.
        large = np.abs(converted) >= _EXACT_INTEGERS
        if large.any():
            _require_unrounded(np.asarray(values, dtype=object), converted, large, what)
    return converted


def entry_count(values: object) -> int:
    """The size of an array or of nested lists, found without building or walking through them."""
    count = 1
    for _ in range(limits.MAX_ARITY):
        if not (isinstance(values, list | tuple | range) and values):
            break
        count, values = count * len(values), values[0]
    size = getattr(values, "size", 1)
    return count * (size if isinstance(size, int) else 1)


def _require_unrounded(given: NDArray[Any], converted: Floats, suspects: Mask, what: str) -> None:
    for number, rounded in zip(given[suspects].tolist(), converted[suspects].tolist(), strict=True):
        # Python compares its own integers with floats exactly; numpy rounds them first.
        if (int(number) if isinstance(number, Integral) else number) != rounded:
            if rounded == 0 or math.isinf(rounded):
                raise ModelError(
                    f"{what} has an entry beyond the range of float64; give logarithms"
                )
            raise ModelError(
                f"{what} has the entry {number!r}, which float64 cannot hold exactly; "
                "convert it to float yourself if the rounding does not matter"
            )


def check_wiring(wiring: Wiring, pool_size: int, describe: Callable[[int], str]) -> None:
    """Kernels do not check their indices, so this does."""
    table_count = len(wiring.table_starts) - 1
    for offsets, count, total in (
        (wiring.scope_starts, wiring.factor_count, wiring.edge_count),
        (wiring.table_starts, max(table_count, 0), pool_size),
    ):
        spans = len(offsets) == count + 1 and offsets[0] == 0 and offsets[-1] == total
        if not spans or (offsets[1:] < offsets[:-1]).any():
            raise ModelError("the offsets of the scopes or tables do not match their contents")
    if wiring.cardinalities.min(initial=1) < 1:
        raise ModelError(f"variable number {np.argmin(wiring.cardinalities)} has no states")
    for numbers, count, noun in (
        (wiring.edge_variable, wiring.variable_count, "variable"),
        (wiring.table_of, table_count, "table"),
    ):
        if len(numbers) and not 0 <= numbers.min() <= numbers.max() < count:
            wrong = numbers[(numbers < 0) | (numbers >= count)][0]
            raise ModelError(f"a factor names {noun} {wrong}, but there are only {count}")
    if table_count and (
        not wiring.factor_count
        or (wiring.table_of[wiring.table_user] != np.arange(table_count)).any()
    ):
        raise ModelError("a table belongs to no factor")

    factor, fault = _first_malformed_factor(wiring.layout, wiring.table_user)
    if fault:
        faults = ("names a variable twice", "has a table of the wrong size or shape")
        raise ModelError(f"{describe(factor)} {faults[fault - 1]}")


@light_kernel
def _first_malformed_factor(layout: Layout, table_user: Indices) -> tuple[int, int]:
    """A factor and its fault: 0 for none, 1 for a repeated variable, 2 for a misfit table."""
    cardinalities, _, scope_starts, edge_variable, table_of, table_starts = layout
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


def check_entries(
    wiring: Wiring, entries: Floats, logarithmic: bool, describe: Callable[[int], str]
) -> None:
    least, most = (-MAX_LOGARITHM, MAX_LOGARITHM) if logarithmic else (0, np.finfo(float).max)
    if entries.ndim != 1:
        raise ModelError("the table entries must be one flat array")
    if least <= entries.min(initial=0) and entries.max(initial=0) <= most:
        return
    legal = (least <= entries) & (entries <= most) | (logarithmic & (entries == -np.inf))
    if not legal.all():
        position = np.argmin(legal)
        factor = wiring.table_user[np.searchsorted(wiring.table_starts, position, "right") - 1]
        rule = (
            f"logarithms must be -inf or at most {MAX_LOGARITHM:g} in size"
            if logarithmic
            else "potentials must be finite and not negative"
        )
        raise ModelError(f"{describe(factor)} has the entry {entries[position]}, but {rule}")
