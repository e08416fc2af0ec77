from decimal import Decimal, localcontext

import numpy as np
import pytest

from tests.support.samples import UAI, contents


def test_the_last_variable_of_an_unsorted_scope_is_fastest(load):
    model = load(UAI, ".uai")
    assert model.scope(1) == (1, 0)
    assert model.table(1).tolist() == [[1, 2], [3, 4], [5, 6]]
    assert not model.logarithmic


def test_bayes_rows_are_not_renormalised(load):
    assert contents(load(UAI.replace("MARKOV", "BAYES"), ".uai")) == contents(load(UAI, ".uai"))


def test_logarithms_stay_logarithms(load):
    model = load("MARKOV 1 3 1 1 0 3 -5518 -inf 0", ".LG")
    assert model.logarithmic
    assert model.table(0).tolist() == [-5518, -np.inf, 0]


def test_empty_scopes_single_states_and_lonely_variables(load):
    model = load("MARKOV 2 1 4 2 0 1 0 1 7 1 6.8e-005", ".uai")
    assert contents(model)[:2] == ([(0, [0]), (1, [0, 1, 2, 3])], [((), 7), ((0,), [6.8e-5])])


def test_lines_of_ids_may_follow_the_tables(load):
    assert contents(load(UAI + "0\n3 0 1 2\n", ".uai")) == contents(load(UAI, ".uai"))


def test_numbers_are_correctly_rounded(load):
    """Each token lies a hair to one side of the midpoint of two neighbouring floats."""
    random = np.random.default_rng(0)
    below = random.random(200) * 10.0 ** random.integers(-300, 300, 200)
    above = np.nextafter(below, np.inf)
    with localcontext(prec=60):
        middles = [(Decimal(a) + Decimal(b)) / 2 for a, b in zip(below, above, strict=True)]
        tokens = [m * (1 + Decimal(side) / 10**50) for side in (-1, 1) for m in middles]
    model = load("MARKOV 1 400 1 1 0 400 " + " ".join(map(str, tokens)), ".uai")
    assert model.table(0).tolist() == [*below, *above]


def test_true_zeros_and_subnormals_pass(load):
    model = load("MARKOV 1 4 1 1 0 4 0e-999 0.000 5e-324 1e-300", ".uai")
    assert model.table(0).tolist() == [0, 0, 5e-324, 1e-300]


def test_an_overflowing_logarithm_is_no_hard_zero(refusal):
    assert "'-1e999' is outside" in refusal("MARKOV 1 2 1 1 0 2 -inf -1e999", ".lg")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("MARKOV", "Title\nMARKOV", "line 1: a UAI file starts with MARKOV or BAYES, not 'Title'"),
        (UAI, " \n", "the file is empty"),
        (UAI, "MARKOV\n", "ends before the number of variables"),
        ("2 3 2", "2 0 2", "line 3: a number of states must be"),
        ("2 1 0", "2 1 3", "line 6: a variable in a scope must be a whole number from 0 to 2"),
        ("2 1 0", "2 1 0.5", "line 6: a variable in a scope"),
        ("2 1 0", "1.5 1 0", "line 6: the size of the scope of factor 1"),
        ("1 2\n2 1 0\n\n2\n", "2 2 2\n2 1 0\n\n4\n1 1 ", "names a variable twice"),
        ("\n6\n", "\n5\n", "line 11: the table of factor 1 must have size 6, not '5'"),
        ("0.25 0.75", "0.25", "the table before it has too many or too few"),
        ("5 6\n", "5\n", "line 14: the file ends before the end of the table of factor 1"),
        ("5 6\n", "5 6 7 8\n", "line 14: '7' comes after the end"),
        ("5 6\n", "5 6\n0.5 0.5\n", "line 15: '0.5' comes after the end"),
        ("0.75", "-0.75", "line 9: a potential must be finite and not negative"),
        ("0.75", "nan", "line 9: a potential must be finite"),
        ("0.75", "inf", "line 9: a potential must be finite"),
        ("0.75", "0,75", "line 9: '0,75' is not a number; use a decimal point"),
        ("0.75", "75%", "line 9: '75%' is not a number"),
        ("0.75", "1.#INF", "line 9: '1.#INF' is not a number"),
    ],
)
def test_refusals(refusal, old, new, message):
    assert message in refusal(UAI.replace(old, new), ".uai")
