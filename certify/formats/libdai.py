"""libDAI's `.fg` format: sparse tables in which the first variable changes fastest.

A scope is stored in reverse, which makes the last variable fastest and moves no entry.
"""

import numpy as np

from certify.formats.text.numbers import format_lines
from certify.formats.text.source import decode
from certify.formats.text.tokens import Tokens, checked_wiring, first_repeat, runs, without_comments
from certify.model.arrays import Floats, Indices, indices, owners, positions, starts
from certify.model.graph import FactorGraph
from certify.model.wiring import Wiring


def parse(data: bytes) -> FactorGraph:
    tokens = Tokens(without_comments(decode(data)))
    factor_count = tokens.count(0, "the number of factors")
    # A factor is two records: k labels with k cardinalities, and m pairs of index and value.
    bounds = tokens.records(1, 2 * factor_count, 2)
    if len(bounds) <= 2 * factor_count:
        factor, is_table = divmod(len(bounds) - 1, 2)
        part = "table" if is_table else "scope"
        raise tokens.broken_record(bounds[-1], f"the {part} of factor {factor}")
    if bounds[-1] < len(tokens):
        raise tokens.error(bounds[-1], f"{{}} comes after all {factor_count} declared factors")
    counts = np.diff(bounds) // 2
    wiring, labels = _read_scopes(tokens, bounds[:-1:2], counts[::2])
    entries = _read_tables(tokens, wiring, bounds[1::2], counts[1::2])
    numbered = not len(labels) or labels[-1] == len(labels) - 1
    return FactorGraph(wiring, entries, names=None if numbered else labels.tolist())


def _read_scopes(tokens: Tokens, records: Indices, arities: Indices) -> tuple[Wiring, Indices]:
    scope_starts = starts(arities)
    places = runs(records + arities, scope_starts, step=-1)
    labels, variables = np.unique(tokens.whole(places, "a label"), return_inverse=True)
    sizes = tokens.whole(places + np.repeat(arities, arities), "a number of states", least=1)
    cardinalities = np.empty(len(labels), dtype=np.int32)
    cardinalities[variables] = sizes
    cause = "variable {} has a different number of states in another factor"
    tokens.require(cardinalities[variables] == sizes, places, cause)
    return checked_wiring(cardinalities, scope_starts, indices(variables)), labels


def _read_tables(tokens: Tokens, wiring: Wiring, records: Indices, counts: Indices) -> Floats:
    places = runs(records + 1, starts(counts), step=2)
    listed = tokens.whole(places, "an index")
    inside = listed < np.repeat(np.diff(wiring.table_starts), counts)
    tokens.require(inside, places, "the index {} lies outside its table")
    targets = listed + np.repeat(wiring.table_starts[:-1], counts)
    if (repeat := first_repeat(targets)) is not None:
        raise tokens.error(places[repeat], "the index {} is listed twice in one table")
    entries = np.zeros(wiring.table_starts[-1])
    entries[targets] = tokens.potentials(places + 1)
    return entries


def render(wiring: Wiring, entries: Floats, labels: Indices) -> str:
    """The text of a file. A variable in no factor gains a table of ones, or it would vanish."""
    backwards = wiring.edge_variable[runs(wiring.scope_starts[1:] - 1, wiring.scope_starts, -1)]
    lonely = np.flatnonzero(wiring.degrees == 0)
    variables = np.concatenate([backwards, lonely])
    arities = np.concatenate([wiring.arities, np.ones_like(lonely)])
    sizes = np.diff(wiring.table_starts)[wiring.table_of]
    table_starts = starts(np.concatenate([sizes, wiring.cardinalities[lonely]]))
    values = np.ones(table_starts[-1])
    values[: sizes.sum()] = entries[positions(wiring.table_starts, wiring.table_of)]
    listed = np.flatnonzero(values)
    owner = owners(table_starts)[listed]
    counts = np.bincount(owner, minlength=len(arities))

    firsts = starts(2 + 2 * arities + 2 * counts)
    words = np.empty(firsts[-1], dtype=object)
    count_places = firsts[:-1] + 1 + 2 * arities
    label_places = runs(firsts[:-1] + 1, starts(arities))
    index_places = runs(count_places + 1, starts(counts), step=2)
    words[firsts[:-1]], words[count_places] = arities, counts
    words[label_places] = labels[variables]
    words[label_places + np.repeat(arities, arities)] = wiring.cardinalities[variables]
    words[index_places], words[index_places + 1] = listed - table_starts[owner], values[listed]
    lines = [firsts, firsts[:-1] + 1, firsts[:-1] + 1 + arities, count_places, index_places]
    # A repeated start makes the empty line that leads each factor.
    line_starts = np.sort(np.concatenate([firsts[:-1], *lines]))
    return f"{len(arities)}\n{format_lines(words, line_starts, counted=False)}"
