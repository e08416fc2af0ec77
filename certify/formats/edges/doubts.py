"""Edge lists without a header that may be something else. A header settles each doubt."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from certify.formats.edges.layout import Layout, named_ends
from certify.formats.text.table import Row, Table
from certify.model.arrays import Floats, Indices
from certify.model.errors import ModelError

_TIME = re.compile(r"(?:unix_?)?(?:time(?:_?stamp)?|date|year|ts?)s?", re.IGNORECASE)
_LEAST_TIME = 1e7  # dates such as 20240131, and Unix times from May 1970 on
_YEARS = (1800, 2100)


def check_top_of_file(table: Table, layout: Layout) -> None:
    """Refuses a header that looks like an edge or hides in a comment."""
    first = layout.first
    if first.fields in (["0", "1", "2"], ["", "0", "1"]):
        raise _default_header(first)
    lines = table.source_lines(first)
    if len(lines) < 2 or lines[-2][0] not in "#%":
        return
    # numpy.savetxt writes its header as a comment.
    titles = re.findall(r"[^\s,;|#%]+", lines[-2])
    named = named_ends(Row(0, 0, titles)) if len(titles) == len(first.fields) else []
    if named and (sorted(named[0]) != [0, 1] or _TIME.fullmatch(titles[-1])):
        raise first.error(
            "the comment above this row names columns other than source, target and weight "
            "in this order; make it a header by removing the comment sign"
        )


def check_first_pair(table: Table, layout: Layout, pairs: Indices) -> None:
    """`0,1` at the very top is pandas' header for two columns, or an edge.

    With a space between them it is an edge, as in most lists that networkx writes.
    """
    if layout.first.fields != ["0", "1"]:
        return
    lines = table.source_lines(layout.first)
    listed_again = (np.sort(pairs[1:], axis=1) == pairs[0]).all(axis=1).any()
    if len(lines) == 1 and re.search(r"[,;|\t]", lines[0]) and len(pairs) > 1 and not listed_again:
        raise _default_header(layout.first)


def check_third_column(
    layout: Layout, names: Sequence[Any], pairs: Indices, weights: Floats
) -> None:
    """Refuses a third column that may hold times, or the second end after a row number."""
    first, count = layout.first, len(weights)
    least, most = weights.min(), weights.max()
    are_years = _YEARS[0] <= least and most <= _YEARS[1] and not (weights % 1).any()
    if are_years or 2 * np.count_nonzero(weights >= _LEAST_TIME) > count:
        raise first.error(
            "the third column may hold times rather than weights; keep only the two nodes, "
            "or put the header source,target,weight above this row"
        )
    # Nodes are sorted, so rows that are numbered from 0 have consecutive nodes in front.
    fronts = pairs[:, 0]
    numbered = count > 1 and names[fronts[0]] == 0 and names[fronts[-1]] == count - 1
    if not (numbered and np.all(np.diff(fronts) == 1)):
        return
    spelled_alike = ("." in first.fields[1]) == ("." in first.fields[2])
    # A ring or a path with one weight throughout is numbered in the same way.
    uniform = least == most and least in {names[node] for node in pairs[:, 1].tolist()}
    like_nodes = least >= min(names[0], 0) and not (weights % 1).any()
    if spelled_alike and like_nodes and not uniform:
        raise first.error(
            "the first column may be a row number, such as pandas' index; put the header "
            "index,source,target or source,target,weight above this row"
        )


def _default_header(row: Row) -> ModelError:
    return row.error(
        "this row may be an edge, or the header that pandas gives to unnamed columns; if it is a "
        "header, name the columns source, target and weight, and if not, put that header above it"
    )
