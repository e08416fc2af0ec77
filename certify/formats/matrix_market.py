"""Matrix Market files that hold a symmetric coupling matrix."""

import io
import re

import numpy as np
from scipy import sparse
from scipy.io import mmread

from certify.formats import limits
from certify.formats.couplings import Network, pair_keys
from certify.formats.source import decode, quoted
from certify.formats.tokens import Tokens, first_repeat, without_comments
from certify.model.errors import ModelError

_BANNER = re.compile(r"^[ \t]*%%?MatrixMarket[ \t]+matrix[ \t]+(.*)", re.IGNORECASE | re.MULTILINE)
_KIND = re.compile(r"(coordinate|array) (real|double|integer|pattern) (general|symmetric)")


def parse(data: bytes) -> Network:
    text = decode(data)
    banner = _BANNER.search(text)
    if banner is None:
        raise ModelError("line 1: the banner '%%MatrixMarket matrix ...' is missing")
    kind = _KIND.fullmatch(" ".join(banner[1].lower().split()))
    if kind is None or kind.group(1, 2) == ("array", "pattern"):
        raise ModelError(f"couplings are real and symmetric, but the matrix is {quoted(banner[1])}")
    layout, weighted, symmetry = kind[1], kind[2] != "pattern", kind[3]
    tokens = Tokens(without_comments(text))
    _check(tokens, layout == "array", weighted, symmetry == "symmetric")
    # Declared as integers, 1.5 would be cut to 1.
    plain = f"%%MatrixMarket matrix {layout} {'real' if weighted else 'pattern'} {symmetry}\n"
    body = re.sub(r"\+(?<![eE]\+)", "", tokens.text.strip())
    try:
        matrix = mmread(io.BytesIO(f"{plain}{body}\n".encode()))
    except (ValueError, OverflowError) as error:
        raise ModelError(f"not valid Matrix Market: {quoted(str(error))}") from None
    return Network(sparse.csr_array(matrix), weighted)


def _check(tokens: Tokens, dense: bool, weighted: bool, symmetric: bool) -> None:
    """scipy allocates whatever is declared, reads "1,5" as 1 and adds up repeated entries."""
    size = tokens.count(0, "the number of rows", limits.MAX_VARIABLES)
    if tokens.count(1, "the number of columns") != size or not size:
        cause = "the size line is missing, or the matrix is not square with at least one row"
        raise tokens.error(0, cause)
    if dense:
        count = size * (size + 1) // 2 if symmetric else size * size
        tokens.finite(tokens.rows(2, count, 1, "entries"), "an entry")
        return
    places = tokens.rows(3, tokens.count(2, "the number of entries"), 2 + weighted, "entries")
    rows, columns = (tokens.whole(places + k, "an index", least=1, most=size) for k in (0, 1))
    if weighted:
        tokens.finite(places + 2, "an entry")
    keys = rows * np.int64(size) + columns
    if symmetric:
        keys = pair_keys(np.column_stack([rows, columns]), size)
    if (repeat := first_repeat(keys)) is not None:
        advice = "; a symmetric file lists one triangle only" * symmetric
        raise tokens.error(places[repeat], f"this entry is listed twice{advice}")
