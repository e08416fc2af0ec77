"""Where the edges of an edge list begin, and which columns hold their ends and weights."""

import re
from dataclasses import dataclass
from itertools import islice

from certify.formats.numbers import NUMBER
from certify.formats.source import quoted
from certify.formats.table import Row, Table

_MAX_TITLES = 20
_NODE = "(?:node|vertex|id|name|spin|site)"
_SOURCE = re.compile(rf"(?:source|src|from|start){_NODE}*|{_NODE}+[1aiu]|[ui]|row")
_TARGET = re.compile(rf"(?:target|dst|dest|destination|to|end){_NODE}*|{_NODE}+[2bjv]|[vj]|col")
_WEIGHT = re.compile(r"(?:edge)?weights?|w|wij|j|jij|couplings?|value|strength")
_BOOKKEEPING = re.compile(r"|id|index|key|type|label|unnamed0")
_STARTS_LIKE_A_NUMBER = re.compile(r"[+\-−]?[.,]?\d")


@dataclass(frozen=True)
class Layout:
    first: Row  # the first edge
    skipped: list[Row]  # titles, and the header
    header: Row | None
    ends: list[int]
    weight: int | None
    unnamed: list[int]  # columns that must be empty


def find_layout(table: Table) -> Layout:
    top = list(islice(table.rows(), _MAX_TITLES))
    _refuse_gset(top)
    model = table.last
    if len(_filled(model)) < 2:
        raise model.error("an edge needs two nodes; is the file cut short?")
    start = next((n for n, row in enumerate(top) if _is_edge(row, model, top[n + 1 :])), None)
    if start is None:
        raise model.error("this row is no edge like the rows above it")
    first, skipped, width = top[start], top[:start], len(model.fields)
    for row in skipped:
        if len(_filled(row)) > 1 and all(map(NUMBER.fullmatch, _filled(row)[:2])):
            raise row.error(f"this row is neither a title nor an edge like line {model.line}")
    used = max(column for column, field in enumerate(model.fields) if field) + 1
    if skipped and used <= len(skipped[-1].fields) <= width and len(_filled(skipped[-1])) > 1:
        header = skipped[-1]
        ends, weight = _columns(header)
        unnamed = [c for c in range(max(ends) + 1, width) if not "".join(header.fields[c : c + 1])]
        return Layout(first, skipped, header, ends, weight, unnamed)
    if used > 3:
        raise first.error(
            f"an edge is `u v` or `u v w`, but the rows have {used} fields; "
            "name the columns in a header with source, target and weight"
        )
    return Layout(first, skipped, None, [0, 1], 2 if used == 3 else None, list(range(used, width)))


def _filled(row: Row) -> list[str]:
    return [field for field in row.fields if field]


def _words(row: Row) -> list[str]:
    return [re.sub(r"[\W_]", "", field.lower()) for field in row.fields]


def _refuse_gset(top: list[Row]) -> None:
    first, second = (" ".join(row.fields).split() for row in (top * 2)[:2])
    labelled = len(first) == 3 and first[2].isalpha()
    counts = (len(first) == 2 or labelled) and all(map(str.isdigit, first[:2]))
    if counts and len(second) == 3 and all(map(NUMBER.fullmatch, second)):
        raise top[0].error(
            "this looks like a Gset list, `n m` and then `i j w`, which has no sign convention; "
            "set the option format to maxcut (J = -w) or ising (J = w)"
        )


def _is_edge(row: Row, model: Row, below: list[Row]) -> bool:
    """Whether `row` is shaped like the edge `model`, and unlike a header."""
    if len(row.fields) != len(model.fields) or len(_filled(row)) < 2:
        return False
    numeric = [bool(_STARTS_LIKE_A_NUMBER.match(field)) for field in row.fields]
    expected = [bool(_STARTS_LIKE_A_NUMBER.match(field)) for field in model.fields]
    if len(_filled(model)) == 2:
        # Nodes may be called u and v, or mix names and numbers, but then they come up again.
        again = {field for other in below for field in other.fields}.intersection(_filled(row))
        if again and _filled(row) not in map(_filled, below):
            return True
    if _named_ends(_words(row)) and row.line != model.line and not any(numeric):
        return False
    return any(numeric) or not any(expected)


def _named_ends(words: list[str]) -> list[int] | None:
    found = [
        [c for c, word in enumerate(words) if end.fullmatch(word)] for end in (_SOURCE, _TARGET)
    ]
    return [found[0][0], found[1][0]] if all(found) else None


def _columns(header: Row) -> tuple[list[int], int | None]:
    """The columns of the two ends and of the weight."""
    words = _words(header)
    meant = [c for c, word in enumerate(words) if not _BOOKKEEPING.fullmatch(word)]
    ends = _named_ends(words) or [c for c in meant if not _WEIGHT.fullmatch(words[c])][:2]
    rest = [column for column in meant if column not in ends]
    weights = [column for column in rest if _WEIGHT.fullmatch(words[column])]
    if len(ends) < 2 or (len(rest) > len(weights) and not _named_ends(words)):
        raise header.error(
            "it is unclear what these columns hold; call them source, target and weight, "
            "or start the line with # if it is no header"
        )
    if rest and len(weights) != 1:
        raise header.error(
            f"the column {quoted(header.fields[(weights or rest)[-1]])} may or may not be the "
            "coupling; call exactly one column weight, or keep only the two nodes"
        )
    return ends, weights[0] if weights else None
