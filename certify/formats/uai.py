"""The UAI competition's model format. In a `.LG` file the entries are natural logarithms."""

import re

import numpy as np

from certify.formats.text.numbers import format_lines, token_offsets
from certify.formats.text.source import decode, error_at, quoted
from certify.formats.text.tokens import Tokens, checked_wiring, runs, without_comments
from certify.formats.uai_axes import Axes, UaiFile, arranged
from certify.model import limits
from certify.model.arrays import Floats, Indices, indices, positions, starts
from certify.model.errors import ModelError
from certify.model.graph import FactorGraph
from certify.model.wiring import Wiring

_WORD = re.compile(r"\S+")


def parse(data: bytes, *, axes: Axes | None = None) -> FactorGraph:
    file = _read(data, logarithmic=False)
    wiring, origin = arranged(file, axes)
    return FactorGraph(wiring, file.entries, origin=origin)


def parse_logarithms(data: bytes) -> FactorGraph:
    file = _read(data, logarithmic=True)
    return FactorGraph(file.wiring, file.entries, logarithmic=True)


def _read(data: bytes, logarithmic: bool) -> UaiFile:
    text = decode(data)
    kind, numbers = _split_header(without_comments(text))
    tokens = Tokens(numbers)
    wiring, first_table = _read_scopes(tokens)
    bounds = _find_tables(tokens, wiring, first_table)
    _check_remainder(tokens, int(bounds[-1]))
    is_entry = np.zeros(len(tokens), dtype=np.bool_)
    is_entry[first_table : bounds[-1]] = True
    is_entry[bounds[:-1]] = False
    entries = tokens.values[is_entry] if logarithmic else tokens.potentials(is_entry)
    return UaiFile(text, kind == "BAYES", wiring, entries)


def render(wiring: Wiring, entries: Floats) -> str:
    """The text of a MARKOV file, with one line for each scope and for each table."""
    sizes = " ".join(map(str, wiring.cardinalities.tolist()))
    scopes = format_lines(wiring.edge_variable, wiring.scope_starts, counted=True)
    tables = format_lines(
        entries[positions(wiring.table_starts, wiring.table_of)],
        starts(np.diff(wiring.table_starts)[wiring.table_of]),
        counted=True,
    )
    return f"MARKOV\n{wiring.variable_count}\n{sizes}\n{wiring.factor_count}\n{scopes}\n{tables}"


def _split_header(text: str) -> tuple[str, str]:
    """The first word in upper case, and the text without it."""
    header = _WORD.search(text)
    if header is None:
        raise ModelError("the file is empty")
    if header[0].upper() not in ("MARKOV", "BAYES"):
        cause = f"a UAI file starts with MARKOV or BAYES, not {quoted(header[0])}"
        raise error_at(text, header.start(), cause)
    return header[0].upper(), text.replace(header[0], "", 1)


def _read_scopes(tokens: Tokens) -> tuple[Wiring, int]:
    """The wiring, and the place of the first table."""
    count = tokens.count(0, "the number of variables", limits.MAX_VARIABLES)
    factor_count = tokens.count(count + 1, "the number of factors")
    cardinalities = tokens.whole(np.arange(1, count + 1), "a number of states", least=1)
    bounds = tokens.records(count + 2, factor_count, 1)
    if len(bounds) <= factor_count:
        raise tokens.broken_record(bounds[-1], f"the scope of factor {len(bounds) - 1}")
    scope_starts = starts(np.diff(bounds) - 1)
    places = runs(bounds[:-1] + 1, scope_starts)
    variables = tokens.whole(places, "a variable in a scope", most=count - 1)
    return checked_wiring(cardinalities, scope_starts, variables), int(bounds[-1])


def _find_tables(tokens: Tokens, wiring: Wiring, first: int) -> Indices:
    """The place of each table's size, and the place after the last table."""
    bounds = indices(first + wiring.table_starts + np.arange(wiring.factor_count + 1))
    sizes = np.diff(wiring.table_starts)
    present = int(np.searchsorted(bounds[:-1], len(tokens)))
    wrong = np.flatnonzero(tokens.values[bounds[:present]] != sizes[:present])
    if len(wrong):
        factor = wrong[0]
        cause = f"the table of factor {factor} must have size {sizes[factor]}, not {{}}"
        hint = "; or the table before it has too many or too few entries" * bool(factor)
        raise tokens.error(bounds[factor], cause + hint)
    if bounds[-1] > len(tokens):
        factor = np.searchsorted(bounds, len(tokens), "right") - 1
        raise tokens.ends_early(f"the end of the table of factor {factor}")
    return bounds


def _check_remainder(tokens: Tokens, end: int) -> None:
    """Some tools append lines of ids, such as a query. Anything else is a table gone wrong."""
    remainder = tokens.values[end:]
    if len(remainder):
        last, following = token_offsets(tokens.text)[end - 1 : end + 1]
        apart = "\n" in tokens.text[last:following]
        if not apart or len(remainder) == 1 or np.any(remainder != np.floor(np.abs(remainder))):
            raise tokens.error(end, "{} comes after the end of the last table")
