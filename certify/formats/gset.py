"""Gset and Biq Mac lists: a line `n m`, then m lines `i j w` with nodes from 1 to n."""

import re
from dataclasses import replace

import numpy as np

from certify.formats.edges.network import Network, pair_keys
from certify.formats.text.source import decode
from certify.formats.text.tokens import Tokens, first_repeat, without_comments
from certify.model import limits

# Some copies label the first line with a word.
_LABELLED_HEADER = re.compile(r"\A(\s*+\d++[ \t]++\d++)[ \t]++[^\W\d_]\S*")


def parse_maxcut(data: bytes) -> Network:
    """A positive weight is antiferromagnetic: J = −w."""
    return _parse(data, sign=-1.0)


def parse_ising(data: bytes) -> Network:
    """A positive weight is ferromagnetic: J = w."""
    return _parse(data, sign=1.0)


def _parse(data: bytes, sign: float) -> Network:
    text = without_comments(decode(data)).translate(str.maketrans(",;", "  "))
    tokens = Tokens(_LABELLED_HEADER.sub(r"\1", text, count=1))
    count = tokens.count(0, "the number of nodes", limits.MAX_VARIABLES)
    edge_count = tokens.count(1, "the number of edges")
    places = tokens.rows(2, edge_count, 3, "edges `i j w`")
    ends = np.column_stack([places, places + 1]).ravel()
    pairs = tokens.whole(ends, "a node", least=1, most=count).reshape(-1, 2) - 1
    if (repeat := first_repeat(pair_keys(pairs, count))) is not None:
        raise tokens.error(places[repeat], "this pair is listed twice; give each pair one weight")
    if sign > 0:
        cause = "node {} is joined to itself, which may mean a field or a constant; remove the line"
        tokens.require(pairs[:, 0] != pairs[:, 1], places, cause)
    weights = sign * tokens.finite(places + 2, "a weight")
    network = Network.from_edges(range(1, count + 1), pairs, weights, "edge {}".format)
    return replace(network, sign=sign)
