"""Text to float64, correctly rounded and in bulk."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certify.formats.text.source import quoted
from certify.model.arrays import Floats

# A token can only underflow through a long exponent or a long run of zeros.
_LONG_EXPONENT = re.compile(r"-(?<=[eE]-)0*[1-9]\d\d")
_MANY_ZEROS = "0" * 200
_NONZERO = re.compile(r"[^eE1-9]*[1-9]")
NUMBER = re.compile(
    r"[+-]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?|inf(?:inity)?|nan)", re.IGNORECASE | re.ASCII
)
_LEADING_NUMBERS = re.compile(rf"(?:\s*+{NUMBER.pattern}(?!\S))*+\s*", NUMBER.flags)
_TOKEN = re.compile(r"\S+", re.ASCII)


def parse_numbers(text: str, error_at: Callable[[int, str], Exception]) -> Floats:
    """The numbers of `text`, between white space. `error_at(offset, cause)` makes the error."""
    if not _TOKEN.search(text):
        return np.empty(0)
    values = None
    with suppress(ValueError):
        values = np.fromstring(text, sep=" ")
    if values is None:
        offset = leading.end() if (leading := _LEADING_NUMBERS.match(text)) else 0
        token = token_at(text, offset)
        hint = "; use a decimal point, and spaces between numbers" * ("," in token or ";" in token)
        raise error_at(offset, f"{quoted(token)} is not a number{hint}")
    suspects = np.isinf(values)
    if np.count_nonzero(suspects) and np.count_nonzero(suspects) == text.lower().count("inf"):
        suspects[:] = False
    if may_underflow(text):
        suspects |= values == 0
    if suspects.any():
        for offset in token_offsets(text)[suspects].tolist():
            if _NONZERO.match(token := token_at(text, offset)):
                raise error_at(offset, f"{quoted(token)} is outside the range of float64")
    return values


def may_underflow(text: str) -> bool:
    return _MANY_ZEROS in text or _LONG_EXPONENT.search(text) is not None


def token_offsets(text: str) -> NDArray[np.intp]:
    """Where each run of characters other than ASCII white space starts."""
    codes = np.frombuffer(text.encode("ascii", "replace"), dtype=np.uint8)
    first = (codes != 32) & (codes - np.uint8(9) > 4)
    first[1:] &= ~first[:-1]
    return np.flatnonzero(first)


def token_at(text: str, offset: int) -> str:
    return token[0] if (token := _TOKEN.match(text, offset)) else ""


def format_lines(values: NDArray[Any], line_starts: NDArray[np.integer], counted: bool) -> str:
    """Lines of numbers, each in the shortest form that reads back the same.

    With `counted`, a line starts with how many numbers follow.
    """
    words = values.astype(object)
    if counted:
        words = np.insert(words, line_starts[:-1], np.diff(line_starts))
        line_starts = line_starts + np.arange(len(line_starts))
    breaks = np.bincount(line_starts[1:], minlength=len(words) + 1)
    gaps = np.array([" ", *("\n" * n for n in range(1, breaks.max() + 1))], dtype=object)
    return "\n" * int(breaks[0]) + "".join(map("{!r}{}".format, words, gaps[breaks[1:]]))
