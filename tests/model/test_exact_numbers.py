"""A proof is about float64 numbers, so others must convert without rounding."""

from decimal import Decimal
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from scipy import sparse

import certify

B = 2**60
TABLE = [[B + 3, B - 3], [B - 3, B + 3]]


def clique(table):
    return certify.FactorGraph.from_tables(
        [(p, table) for p in combinations(range(4), 2)], log=True
    )


@pytest.mark.parametrize(
    "table",
    [
        TABLE,
        np.array(TABLE),
        np.array(TABLE, dtype=np.uint64),
        np.array(TABLE, dtype=object),
        [[B + 3, float(B)], [np.int64(B), float(B)]],
        [[np.int64(B + 3), float(B)], [float(B), float(B)]],
        [[B**2 + 3, B**2], [B**2, B**2]],
        [[Fraction(1, 3), 0], [0, 0]],
        [[Decimal("0.1"), 0], [0, 0]],
    ],
)
def test_numbers_that_would_round_are_refused(table):
    with pytest.raises(certify.ModelError, match="cannot hold exactly"):
        clique(table)


@pytest.mark.skipif(np.finfo(np.longdouble).nmant < 60, reason="long doubles are short here")
def test_long_doubles_that_would_round_are_refused():
    with pytest.raises(certify.ModelError, match="cannot hold exactly"):
        clique(np.array(TABLE, dtype=np.longdouble))


def test_every_way_in_refuses_them():
    J = np.array([[0, B + 3], [B + 3, 0]])
    wiring = certify.grid(1, 2).wiring
    for build in (
        lambda: certify.ising(J),
        lambda: certify.ising(sparse.coo_array(J)),
        lambda: certify.potts(1 - np.eye(2), 2, h=TABLE),
        lambda: certify.grid(2, J=B + 3),
        lambda: certify.FactorGraph(wiring, np.ravel(TABLE), logarithmic=True),
    ):
        with pytest.raises(certify.ModelError, match="cannot hold exactly"):
            build()


def test_numbers_that_convert_exactly_are_taken():
    table = [[B + 1024, Fraction(B)], [np.int64(B), Decimal(B + 1024)]]
    assert clique(table).table(0).tolist() == [[B + 1024, B], [B, B + 1024]]


def test_masked_entries_are_refused():
    with pytest.raises(certify.ModelError, match="masked"):
        clique(np.ma.masked_equal([[1, 9], [9, 1]], 9))
