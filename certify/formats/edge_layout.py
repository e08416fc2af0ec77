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
_NUMERIC = re.compile(r"[+\-−]?[.,]?\d[\d.,]*+(?:[eE][+-]?\d++)?")


@dataclass(frozen=True)
class Layout:
    first: Row  # the first edge
    skipped: list[Row]  # titles, and the header
    header: Row | None
    ends: list[int]
    weight: int | None
    unnamed: list[int]  # columns that must be empty


def find_layout(table: Table) -> Layout:
    top, last = list(islice(table.rows(), _MAX_TITLES)), table.last
    _refuse_gset(top)
    if len(_filled(last)) < 2:
        raise last.error("an edge needs two nodes; is the file cut short?")
    start = _first_edge(top, last)
    first, skipped, width = top[start], top[:start], len(top[start].fields)
    for row in skipped:
        if len(row.words) > 1 and all(map(NUMBER.fullmatch, row.words[:2])):
            raise row.error(f"this row is neither a title nor an edge like line {last.line}")
    sample = [*top[start:], last]
    used = max(c for row in sample for c, field in enumerate(row.fields[:width]) if field) + 1
    header = skipped[-1] if skipped else None
    spans_columns = header and len(_filled(header)) > 1 and used <= len(header.fields) <= width
    if header and (spans_columns or named_ends(header)):
        ends, weight = _columns(header, sample)
        if max(*ends, weight or 0) >= width:
            raise first.error("this row has fewer fields than the header")
        unnamed = [c for c in range(max(ends) + 1, width) if not any(header.fields[c : c + 1])]
        return Layout(first, skipped, header, ends, weight, unnamed)
    if used > 3:
        raise first.error(
            f"an edge is `u v` or `u v w`, but the rows have {used} fields; "
            "name the columns in a header with source, target and weight"
        )
    used = max(used, 2)
    return Layout(first, skipped, None, [0, 1], 2 if used == 3 else None, list(range(used, width)))


def named_ends(row: Row) -> list[int] | None:
    """The columns that a header calls source and target, or something of the kind."""
    found = [
        [column for column, title in enumerate(_titles(row)) if end.fullmatch(title)]
        for end in (_SOURCE, _TARGET)
    ]
    return [found[0][0], found[1][0]] if all(found) else None


def _filled(row: Row) -> list[str]:
    return [field for field in row.fields if field]


def _titles(row: Row) -> list[str]:
    return [re.sub(r"[\W_]", "", field.lower()) for field in row.fields]


def _has_number(row: Row) -> bool:
    return any(map(_NUMERIC.fullmatch, row.fields))


def _refuse_gset(top: list[Row]) -> None:
    first, second = (row.words for row in (top * 2)[:2])
    labelled = len(first) == 3 and first[2].isalpha() and not NUMBER.fullmatch(first[2])
    counts = (len(first) == 2 or labelled) and all(map(str.isdigit, first[:2]))
    if counts and len(second) == 3 and all(map(NUMBER.fullmatch, second)):
        raise top[0].error(
            "either a weight is missing, or this is a Gset list, which has no sign convention; "
            "then set the option format to maxcut (J = -w) or ising (J = w)"
        )


def _first_edge(top: list[Row], last: Row) -> int:
    """The row after a known header, or else the first that is shaped like the last."""
    for number, row in enumerate(top):
        below = [_filled(other) for other in top[number + 1 :]]
        # Nodes may be called u and v, or mix names and numbers, but then they come up again.
        recurs = _filled(row) not in below and any(set(_filled(row)) & set(b) for b in below)
        recurs &= len(_filled(row)) == 2
        if named_ends(row) and not _has_number(row) and not recurs:
            if not below:
                raise row.error("no edge follows the header")
            return number + 1
        shaped = len(row.fields) == len(last.fields) and len(_filled(row)) > 1
        if shaped and (recurs or _has_number(row) or not _has_number(last)):
            return number
    raise last.error("this row is no edge like the rows above it")


def _columns(header: Row, sample: list[Row]) -> tuple[list[int], int | None]:
    """The columns of the two ends and of the weight."""
    titles = _titles(header)
    meant = [column for column, title in enumerate(titles) if not _BOOKKEEPING.fullmatch(title)]
    weights = [column for column in meant if _WEIGHT.fullmatch(titles[column])]
    others = [column for column in meant if column not in weights]
    ends = named_ends(header) or others
    if len(ends) != 2:
        raise header.error(
            "it is unclear what these columns hold; call them source, target and weight, "
            "or start the line with # if it is no header"
        )
    weights = [column for column in weights if column not in ends]
    numeric = [
        column
        for column in others
        if column not in ends
        and any(_NUMERIC.match("".join(r.fields[column : column + 1])) for r in sample)
    ]
    if len(weights) > 1 or (numeric and not weights):
        raise header.error(
            f"the column {quoted(header.fields[(weights or numeric)[-1]])} may or may not be the "
            "coupling; call exactly one column weight, or keep only the two nodes"
        )
    return ends, weights[0] if weights else None
