"""Files that are one stream of numbers, in which counts say how many others follow."""

import re
from functools import partial

import numpy as np
from numpy.typing import NDArray

from certify._jit import light_kernel
from certify.formats.text.numbers import parse_numbers, token_at, token_offsets
from certify.formats.text.source import error_at, quoted
from certify.model import limits
from certify.model.arrays import MAX_INDEX, Floats, Indices, Mask, indices, owners, starts
from certify.model.errors import ModelError
from certify.model.wiring import Wiring

Places = NDArray[np.integer]
_COMMENT = re.compile(r"(?<!\S)(?:#|%|//).*")


def without_comments(text: str) -> str:
    """Empties the comments and keeps the lines."""
    return _COMMENT.sub("", text) if any(mark in text for mark in "#%/") else text


class Tokens:
    """The numbers of a text, addressed by their place in the stream."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.values = parse_numbers(text, partial(error_at, text))

    def __len__(self) -> int:
        return len(self.values)

    def error(self, place: int, cause: str) -> ModelError:
        """An error on the line of a token. "{}" in `cause` stands for the token."""
        offset = int(token_offsets(self.text)[place])
        return error_at(self.text, offset, cause.format(quoted(token_at(self.text, offset))))

    def require(self, legal: Mask, places: Places, cause: str) -> None:
        if not legal.all():
            raise self.error(int(places[np.argmin(legal)]), cause)

    def ends_early(self, what: str) -> ModelError:
        return error_at(self.text, len(self.text.rstrip()), f"the file ends before {what}")

    def whole(self, places: Places, what: str, least: int = 0, most: int = MAX_INDEX) -> Indices:
        values = self.values[places]
        legal = (least <= values) & (values <= most) & (values == np.floor(values))
        rule = f"a whole number from {least:,} to {most:,}"
        self.require(legal, places, f"{what} must be {rule}, not {{}}")
        return indices(values)

    def count(self, place: int, what: str, most: int = MAX_INDEX) -> int:
        if place >= len(self):
            raise self.ends_early(what)
        return int(self.whole(np.array([place]), what, most=most)[0])

    def records(self, first: int, count: int, width: int) -> Indices:
        """The places of up to `count` records, and then the place after the last.

        A record is a count k followed by k * `width` numbers. The walk stops at a broken one.
        """
        bounds = np.empty(min(count, len(self)) + 1, dtype=np.int32)
        return indices(bounds[: _walk(self.values, first, width, bounds)])

    def rows(self, first: int, count: int, width: int, what: str) -> Places:
        """The places of `count` lines of `width` numbers each, which must end the file."""
        codes = np.frombuffer(self.text.encode(), dtype=np.uint8)
        breaks = np.searchsorted(token_offsets(self.text), np.flatnonzero(codes == 10))
        cuts = np.concatenate([[first], breaks[breaks > first], [len(self)]])
        sizes = np.diff(cuts)
        places, sizes = cuts[:-1][sizes > 0], sizes[sizes > 0]
        cut_short = len(self) < first + count * width and np.all(sizes[:-1] == width)
        if cut_short:
            complete = np.count_nonzero(sizes == width)
            raise self.ends_early(f"all {count:,} {what} are listed; it has {complete:,}")
        self.require(sizes == width, places, f"a line of {what} must have {width} numbers")
        if len(places) > count:
            raise self.error(places[count], f"there are more {what} than the {count:,} declared")
        return places

    def broken_record(self, place: int, what: str) -> ModelError:
        """Why the walk stopped at `place`."""
        self.count(place, f"the size of {what}")
        return self.ends_early(f"the end of {what}")

    def finite(self, places: Places, what: str) -> Floats:
        values = self.values[places]
        self.require(np.isfinite(values), places, f"{what} must be finite, not {{}}")
        return values

    def potentials(self, places: Places | Mask) -> Floats:
        values = self.values[places]
        if not 0 <= values.min(initial=0) <= values.max(initial=0) < np.inf:
            legal = (values >= 0) & (values < np.inf)
            cause = "a potential must be finite and not negative, but this one is {}"
            self.require(legal, np.arange(len(self))[places], cause)
        return values


def first_repeat(keys: NDArray[np.integer]) -> int | None:
    """The position of a key that has occurred before."""
    if np.all(keys[1:] > keys[:-1]):
        return None
    order = np.argsort(keys, kind="stable")
    repeats = order[1:][np.diff(keys[order]) == 0]
    return int(repeats.min()) if len(repeats) else None


def runs(firsts: Places, offsets: Indices, step: int = 1) -> Places:
    """Run r has `offsets[r + 1] - offsets[r]` places, `step` apart, from `firsts[r]` on."""
    shifts = np.repeat(firsts - step * offsets[:-1], np.diff(offsets))
    return shifts + np.arange(0, step * len(shifts), step, dtype=np.int32)


def checked_wiring(cardinalities: Indices, scope_starts: Indices, variables: Indices) -> Wiring:
    """The wiring with a table for each factor, once its sizes are within the limits."""
    arities = np.diff(scope_starts)
    limits.require_at_most(limits.MAX_STATES, cardinalities.sum(dtype=float), "states")
    limits.require_at_most(limits.MAX_ARITY, arities.max(initial=0), "variables in one factor")
    sizes = np.ones(len(arities))
    with np.errstate(over="ignore"):
        np.multiply.at(sizes, owners(scope_starts), cardinalities[variables].astype(float))
        limits.require_at_most(limits.MAX_ENTRIES, sizes.sum(), "table entries")
    table_of = np.arange(len(sizes), dtype=np.int32)
    return Wiring(cardinalities, scope_starts, variables, table_of, starts(sizes.astype(np.int32)))


@light_kernel
def _walk(values: Floats, place: int, width: int, bounds: Indices) -> int:
    for record in range(len(bounds)):
        bounds[record] = place
        if place >= len(values):
            return record + 1
        count = values[place]
        if not (0 <= count * width < len(values) - place and count == int(count)):
            return record + 1
        place += 1 + width * int(count)
    return len(bounds)
