"""Which order the axes of a UAI file's tables are in.

The standard has the last variable of a scope change fastest. Three writers depart from it:

- pgmpy's BAYES files have the first variable fastest, so their tables sum to 1 another way.
- pyAgrum's BAYES files have the child fastest, then the parents from first to last. A comment
  after each scope names the child.
- pyAgrum's MARKOV files list the true axes, fastest first, in a comment after each table's size.

A scope is put in the order of its table's axes, so no entry moves.
"""

import re
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from certify.formats.bayes import rounding_slack
from certify.formats.text.tokens import runs
from certify.model.arrays import Floats, Indices, indices, owners, starts
from certify.model.errors import ModelError
from certify.model.wiring import Wiring

Axes = Literal["standard", "pgmpy", "pyagrum"]

_EXACT = 1e-5  # how far from 1 a row of six-digit numbers may sum
_NEAR = 0.25  # and a row that was rounded to one digit
_COMMENTED_NUMBER = re.compile(r"^[ \t]*+\d[\d \t]*+#", re.MULTILINE)
_PYAGRUM_BAYES = re.compile(
    r"^BAYES *+\n\d++ *+\n(?:\d++ ++)++\n\d++ *+\n"  # a space ends the line of cardinalities
    r"(?:(?:\d++ )++  # .*+\n)++"  # three spaces lie between each scope and its comment
    r" *+\n\s*+\d++ *+\n  \d",  # the tables are indented
    re.MULTILINE,
)
_PYAGRUM_MARKOV = re.compile(r"#[ \t]*+nbr (?:Nodes|Factors)")
_AXES_COMMENT = re.compile(r"#[ \t]*+\{((?:[ \t]*+[0-9]{1,9}+[ \t]*+,?)*+)\}")


@dataclass(frozen=True)
class UaiFile:
    """A file as parsed, with its scopes as listed."""

    text: str  # with its comments
    bayes: bool
    wiring: Wiring
    entries: Floats


def arranged(file: UaiFile, axes: Axes | None) -> tuple[Wiring, str]:
    """The wiring that fits the tables, and a phrase that says so if it is not as listed."""
    axes = axes or (_bayes_writer(file) if file.bayes else _markov_writer(file))
    wiring = file.wiring
    if axes == "pyagrum":
        variables = _reversed(wiring, kept=1) if file.bayes else _commented_axes(file)
    elif axes == "pgmpy" and file.bayes:
        variables = _reversed(wiring, kept=0)
    else:
        return wiring, ""
    writer = "pgmpy" if axes == "pgmpy" else "pyAgrum"
    return replace(wiring, edge_variable=variables), f"a UAI file in {writer}'s axis order"


def _unclear(cause: str, writer: Axes) -> ModelError:
    return ModelError(
        f"the order of the tables' axes is unclear, as {cause}; "
        f"set the option axes to {writer} if that library wrote the file, or else to standard"
    )


def _markov_writer(file: UaiFile) -> Axes:
    if "#" not in file.text:
        return "standard"
    if _PYAGRUM_MARKOV.search(file.text):
        return "pyagrum"
    if file.wiring.arities.max(initial=0) > 1 and _AXES_COMMENT.search(file.text):
        raise _unclear("comments list variables in braces, like pyAgrum's", "pyagrum")
    return "standard"


def _bayes_writer(file: UaiFile) -> Axes:
    if not file.wiring.factor_count:
        return "standard"
    if "#" in file.text:
        if _PYAGRUM_BAYES.search(file.text):
            return "pyagrum"
        commented = len(_COMMENTED_NUMBER.findall(file.text)) >= file.wiring.factor_count
        if commented and _order_matters(file, kept=1):
            raise _unclear("the file is commented much like pyAgrum's", "pyagrum")
    return _writer_by_row_sums(file)


def _writer_by_row_sums(file: UaiFile) -> Axes:
    """The order in which the tables are conditional distributions."""
    wiring = file.wiring
    widths = np.ones(wiring.factor_count, dtype=np.int32)  # the number of states of each child
    has_child = wiring.arities > 0
    widths[has_child] = wiring.cardinalities[
        wiring.edge_variable[wiring.scope_starts[1:][has_child] - 1]
    ]
    standard, pgmpy = _row_errors(file, widths)
    slack = rounding_slack(widths)
    for tolerance in (_EXACT, slack):
        fits_standard, fits_pgmpy = np.all(standard <= tolerance), np.all(pgmpy <= tolerance)
        if fits_standard and fits_pgmpy and _order_matters(file, kept=0):
            raise _unclear("they sum to 1 in the standard order and in pgmpy's", "pgmpy")
        if fits_standard or fits_pgmpy:
            return "standard" if fits_standard else "pgmpy"
    # Evidence that was folded into the tables spoils the sums in both orders.
    suspects = (standard > slack) & (pgmpy < np.minimum(standard / 2, _NEAR))
    if suspects.any() or pgmpy.max() < _NEAR:
        raise _unclear("they sum to 1 in no order, but some come close in pgmpy's", "pgmpy")
    return "standard"


def _row_errors(file: UaiFile, widths: Indices) -> tuple[Floats, Floats]:
    """How far each table's worst row sums from 1, with the child fastest and with it slowest."""
    heights = np.diff(file.wiring.table_starts) // widths
    row_starts = starts(heights)
    # With the child slowest, a table lists all of its rows once for each state of the child.
    row_of = runs(np.repeat(row_starts[:-1], widths), starts(np.repeat(heights, widths)))
    with np.errstate(over="ignore"):
        fastest = np.add.reduceat(file.entries, starts(np.repeat(widths, heights))[:-1])
    slowest = np.bincount(row_of, file.entries)
    return (
        np.maximum.reduceat(np.abs(fastest - 1), row_starts[:-1]),
        np.maximum.reduceat(np.abs(slowest - 1), row_starts[:-1]),
    )


def _reversed(wiring: Wiring, kept: int) -> Indices:
    """Each scope backwards, except that its last `kept` variables (0 or 1) stay in place."""
    places = runs(wiring.scope_starts[1:] - 1 - kept, wiring.scope_starts, step=-1)
    if kept:
        lasts = wiring.scope_starts[1:][wiring.arities > 0] - 1
        places[lasts] = lasts
    return indices(wiring.edge_variable[places])


def _order_matters(file: UaiFile, kept: int) -> bool:
    """Whether the scopes of `_reversed` would give another model."""
    for shape, factors in file.wiring.groups():
        turned = max(len(shape) - kept, 0)
        order = [*reversed(range(turned)), *range(turned, len(shape))]
        places = file.wiring.table_starts[factors, None] + np.arange(np.prod(shape, dtype=int))
        tables = file.entries[places]
        other = tables.reshape(-1, *(shape[axis] for axis in order))
        other = other.transpose(0, *(axis + 1 for axis in order))
        if not np.array_equal(other.reshape(tables.shape), tables):
            return True
    return False


def _commented_axes(file: UaiFile) -> Indices:
    """The scopes as pyAgrum's comments give them, such as `# {2, 0}` for variable 2 fastest."""
    wiring = file.wiring
    lists = _AXES_COMMENT.findall(file.text)
    # The number -1 ends each list.
    numbers = np.array(" -1 ".join([*lists, ""]).replace(",", " ").split(), dtype=np.int64)
    ends = np.flatnonzero(numbers < 0)
    if np.array_equal(np.diff(ends, prepend=-1) - 1, wiring.arities):
        variables = numbers[runs(ends - 1, wiring.scope_starts, step=-1)]
        shifts = owners(wiring.scope_starts).astype(np.int64) << 32
        if np.array_equal(np.sort(shifts + variables), np.sort(shifts + wiring.edge_variable)):
            return indices(variables)
    raise ModelError(
        "pyAgrum gives each table's axes in a comment such as # {2, 0}, but these are missing or "
        "do not match the scopes; save the file again, or set the option axes to standard"
    )
