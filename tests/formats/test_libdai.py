import pytest

from tests.support.samples import FG, aligned


def test_the_first_variable_is_fastest_and_unlisted_entries_are_zero(load):
    model = load(FG, ".fg")
    assert model.variables == (3, 7)
    assert aligned(model, 0, (7, 3)).tolist() == [[1, 3, 5], [2, 0, 6]]
    assert model.table(1).tolist() == [0.25, 0, 0.5]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0 0.25\n", "", "ends before the end of the table of factor 1"),
        ("0 0.25\n", "0 0.25\n1 4\n", "line 19: '1' comes after all 2 declared factors"),
        ("5 6", "6 6", "line 11: the index '6' lies outside"),
        ("5 6", "1 6", "line 11: the index '1' is listed twice"),
        ("5 6", "5 -6", "line 11: a potential must be"),
        ("3\n3\n2\n", "3\n4\n2\n", "variable '3' has a different number of states"),
    ],
)
def test_refusals(refusal, old, new, message):
    assert message in refusal(FG.replace(old, new), ".fg")
