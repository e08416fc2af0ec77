import numpy as np
import pytest

import certify


def sensor(states):
    """P(a = 0) is 0.9 given the first state of b, and 0.1 given the second."""
    table = np.array([[0.9, 0.1, 0.5], [0.1, 0.9, 0.5]])[:, : len(states)]
    return certify.FactorGraph.from_tables([(("a", "b"), table)], states={"b": states})


@pytest.mark.parametrize("truth", [True, np.True_])
@pytest.mark.parametrize(
    "states",
    [
        ("true", "false"),
        ("TRUE", "FALSE"),
        ("yes", "no"),
        ("Present", "Absent"),
        ("on", "off"),
        ("T", "F"),
        (True, False),
        ("yes", "no", "maybe"),
    ],
)
def test_a_truth_value_picks_the_state_that_says_so(states, truth):
    assert certify.infer(sensor(states).observe({"b": truth})).marginals["a"][0] == pytest.approx(
        0.9
    )
    for order in (states, states[::-1]):
        assert sensor(order).observe({"b": truth}).evidence == {"b": states[0]}
        assert sensor(order).observe({"b": not truth}).evidence == {"b": states[1]}


@pytest.mark.parametrize("truth", [True, False, np.True_])
@pytest.mark.parametrize(
    "states",
    [(0, 1), (1, 0), ("0", "1"), (-1, 1), ("low", "high"), ("yes", "off"), "TFG", range(2)],
)
def test_a_truth_value_is_never_a_state_number(states, truth):
    with pytest.raises(certify.ModelError, match="do not say which one is"):
        sensor(states).observe({"b": truth})


def test_a_truth_value_is_no_variable_and_no_part_of_a_state():
    with pytest.raises(certify.ModelError, match="no variable True"):
        certify.grid(2).observe({True: 0})
    with pytest.raises(certify.ModelError, match="no state"):
        certify.group_variables(certify.grid(2), {"top": [0, 1]}).observe({"top": (True, False)})


@pytest.mark.parametrize(
    ("states", "number", "meant"),
    [
        (("no", "yes"), 1, "yes"),
        (("1", "0"), 1, "1"),
        ((False, True), 1, True),
        (("0", "1", "many"), 2, "many"),
        (("1", "2"), 0, None),
        (("1.0", "0.0"), 1, None),
        ((True, False), 1, None),
        ((-1, 1), 0, None),
    ],
)
def test_a_number_is_taken_only_where_it_has_one_meaning(states, number, meant):
    if meant is None:
        with pytest.raises(certify.ModelError, match="has no state"):
            sensor(states).observe({"b": number})
    else:
        assert sensor(states).observe({"b": number}).evidence == {"b": meant}


def test_state_names_need_an_order():
    with pytest.raises(certify.ModelError, match="in order"):
        sensor({"low", "high"})
