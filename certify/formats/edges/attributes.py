"""Edge lists whose rows end in a dictionary of attributes, as networkx writes them."""

import ast
import re
import warnings
from functools import cache

import numpy as np

from certify.formats.edges.layout import Layout, is_bookkeeping, is_weight
from certify.formats.text.numbers import NUMBER
from certify.formats.text.source import error_at, quoted
from certify.formats.text.table import Table
from certify.formats.text.tokens import first_repeat
from certify.model.arrays import Indices
from certify.model.errors import ModelError

# The two ends, the gap after them, and the dictionary, which a CSV file puts in quotes.
_ROW = re.compile(
    r"""^(?![ \t]*+[#%])([^\n{]*[^\s,;|{])([ \t,;|]++)("?)"""
    r"""(\{(?:\}|['"\d].*\}))\3[ \t]*+(?:[#%].*)?$""",
    re.MULTILINE,
)
# The usual dictionaries, which one substitution reads: empty, or a weight and nothing else.
_WEIGHT_ONLY = re.compile(r"""\{(?:'weight': (?:np\.\w+\()?([^\s,(){}'"]+)\)?)?\}$""", re.M)
_NUMPY_SCALAR = re.compile(r"\A(?:np|numpy)\.\w+\((.*)\)\Z")


def attribute_table(text: str) -> tuple[Table, Layout | None]:
    """The rows, with each dictionary replaced by its weight.

    If the first row has a dictionary, there is no header and the layout is certain.
    """
    found = _ROW.search(text) if "{" in text else None
    if found is None:
        return Table(text), None
    plain = _WEIGHT_ONLY.sub(r"\1", text)
    if "{" in plain:
        plain = _with_weights(text)
    table = Table(plain, gap=found[2])
    first = next(table.rows())
    if first.line != text.count("\n", 0, found.start()) + 1:
        return table, None
    weighted = _weight(found[4])[0] is not None
    if sum(map(bool, first.fields)) != 2 + weighted:
        raise first.error(
            "two nodes must come before the attributes; if names hold the separator, "
            "write the file with another delimiter, such as a tab"
        )
    unnamed = list(range(2 + weighted, len(first.fields)))
    return table, Layout(first, [], None, [0, 1], 2 if weighted else None, unnamed)


def refuse_parallel_edges(table: Table, layout: Layout, pairs: Indices, node_count: int) -> None:
    """networkx lists a pair twice in one direction only for a multigraph."""
    if (repeat := first_repeat(pairs[:, 0] * np.int64(node_count) + pairs[:, 1])) is not None:
        raise table.row(layout.first, repeat).error(
            "this edge is listed twice, as in a multigraph; give each pair one row and one weight"
        )


def _with_weights(text: str) -> str:
    weight_of = cache(_weight)
    keys: set[str | None] = set()

    def rewrite(row: re.Match[str]) -> str:
        try:
            key, weight = weight_of(row[4])
            keys.add(key)
            if len(keys) > 1:
                raise ModelError("every edge or none needs a weight, under one name")
        except ModelError as error:
            raise error_at(text, row.start(), str(error)) from None
        return row[1] + row[2] + weight

    return _ROW.sub(rewrite, text)


def _weight(dictionary: str) -> tuple[str | None, str]:
    """The key and the text of the weight, which is picked as among the columns of a header."""
    attributes = _attributes(dictionary)
    weights = [key for key in attributes if is_weight(key)]
    numeric = [
        key
        for key, value in attributes.items()
        if NUMBER.fullmatch(value) and not is_bookkeeping(key)
    ]
    if len(weights) > 1 or (numeric and not weights):
        raise ModelError(
            f"the attribute {quoted((weights or numeric)[-1])} may or may not be the coupling; "
            "call exactly one attribute weight, or write the file with data=False"
        )
    if weights and not NUMBER.fullmatch(weight := attributes[weights[0]]):
        raise ModelError(f"a weight must be a finite number, not {quoted(weight)}")
    return (weights[0], weight) if weights else (None, "")


def _attributes(dictionary: str) -> dict[str, str]:
    """The text of each value, by key. The dictionary is parsed and never evaluated."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about odd escapes in strings
            tree = ast.parse(dictionary, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        tree = None
    if not (isinstance(tree, ast.Dict) and all(isinstance(k, ast.Constant) for k in tree.keys)):
        raise ModelError(
            f"the attributes {quoted(dictionary)} cannot be read; "
            "write the file with data=['weight'] or data=False"
        )
    source = dictionary.encode()  # the parser counts bytes
    return {
        str(key.value): _NUMPY_SCALAR.sub(
            r"\1", source[value.col_offset : value.end_col_offset].decode()
        )
        for key, value in zip(tree.keys, tree.values, strict=True)
        if isinstance(key, ast.Constant)
    }
