"""Building a factor graph from tables, and observing its variables."""

import pickle
from fractions import Fraction

import numpy as np
import pytest

import certify
from certify import FactorGraph, ModelError
from certify.model.arrays import starts
from certify.model.wiring import Wiring

PAIR = [[1, 2], [3, 4]]


def weather():
    states = {"sky": ("clear", "cloudy", "rain"), "road": ("dry", "wet")}
    return FactorGraph.from_tables([(("road", "sky"), np.ones((2, 3)))], states=states)


def test_scopes_and_tables_come_back_as_supplied():
    rng = np.random.default_rng(0)
    factors = [(("b", 1, ("a", 0)), rng.random((2, 3, 4))), ((), 2.5), ((1, "b"), np.eye(3, 2))]
    model = FactorGraph.from_tables(factors + factors[:1])
    assert (model.variables, model.factor_count) == (("b", 1, ("a", 0)), 4)
    assert model.cardinalities.tolist() == [2, 3, 4]
    for number, (scope, table) in enumerate(factors + factors[:1]):
        assert model.scope(number) == scope
        assert np.array_equal(model.table(number), table)


def test_integer_names_are_sorted_unless_states_gives_the_order():
    assert FactorGraph.from_tables([((7, 3), PAIR)]).variables == (3, 7)
    assert FactorGraph.from_tables([((7, 3), PAIR)], states={9: 4, 7: 2}).variables == (9, 7, 3)


def test_equal_tables_are_stored_once_unless_their_shapes_differ():
    wide, tall = np.arange(6).reshape(2, 3), np.arange(6).reshape(3, 2)
    model = FactorGraph.from_tables([((0, 1), wide), ((2, 1), wide), ((1, 0), tall)])
    assert len(model.entries) == 12
    assert np.array_equal(model.table(2), tall)


def test_a_transposed_view_is_read_by_its_axes():
    table = np.arange(6.0).reshape(3, 2).T
    assert np.array_equal(FactorGraph.from_tables([((0, 1), table)]).table(0), table)


def test_the_model_neither_shares_nor_freezes_the_callers_table():
    table = np.ones((2, 2))
    model = FactorGraph.from_tables([((0, 1), table)])
    table[0, 0] = 7
    assert model.table(0)[0, 0] == 1


def test_a_model_stays_read_only_through_pickling():
    model = pickle.loads(pickle.dumps(weather().observe({"sky": "rain"}).merged("equal")))
    assert (model.evidence, model.merge) == ({"sky": "rain"}, "equal")
    for array in (model.table(0), model.observed, model.wiring.edge_variable):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0


@pytest.mark.parametrize(
    ("factors", "cause"),
    [
        ([((0, 1), PAIR), ((1, 2), [[1, -1], [1, 1]])], r"factor 1 on \(1, 2\) has the entry -1"),
        ([((0,), [1, np.nan])], "entry nan"),
        ([((0,), [1, np.inf])], "entry inf"),
        ([((0,), [1, -np.inf])], "entry -inf"),
        ([((0,), [1, 1j])], "real numbers"),
        ([((0,), ["1", "2"])], "real numbers"),
        ([((0, 1), [[1, 2], [3]])], "rectangular"),
        ([((0, 1), [1, 2, 3, 4])], "2 variables but 1 table axes"),
        ([((0, 1), PAIR), ((1,), [1, 2, 3])], "variable 1 has 2 states"),
        ([((0, 0), PAIR)], "names a variable twice"),
        ([((0,), [])], "no states"),
        ([PAIR[0]], "must be a pair"),
        ([(([0], [1]), PAIR)], "must be a pair"),
    ],
)
def test_a_bad_factor_is_refused_with_its_cause(factors, cause):
    with pytest.raises(ModelError, match=cause) as refusal:
        FactorGraph.from_tables(factors)
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize("entry", [np.nan, np.inf, 1e200, -1e200])
def test_a_bad_logarithm_is_refused(entry):
    with pytest.raises(ModelError, match="logarithms must be"):
        FactorGraph.from_tables([((0,), [-np.inf, entry])], log=True)


def test_a_potential_too_small_for_a_float_does_not_become_a_zero():
    with pytest.raises(ModelError, match="factor 0"):
        FactorGraph.from_tables([((0,), [1, Fraction(1, 10**400)])])


def test_a_scope_without_an_order_is_refused():
    with pytest.raises(ModelError, match="factor 0"):
        FactorGraph.from_tables([({"a", "b"}, PAIR)])


@pytest.mark.parametrize("states", [0, -1, 2.5, None, 2**40, ("on", "on")])
def test_a_bad_declaration_of_states_is_refused(states):
    with pytest.raises(ModelError):
        FactorGraph.from_tables([], states={"a": states})


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"edge_variable": [0, 2]}, "names variable 2"),
        ({"edge_variable": [0, -1]}, "names variable -1"),
        ({"table_of": [1]}, "names table 1"),
        ({"scope_starts": [0, 3]}, "offsets"),
        ({"table_starts": [0, 5]}, "offsets"),
        ({"table_starts": [0, 4, 4]}, "belongs to no factor"),
        ({"cardinalities": [2, 3]}, "wrong size"),
    ],
)
def test_inconsistent_wiring_is_refused(change, cause):
    arrays = {
        "cardinalities": [2, 2],
        "scope_starts": [0, 2],
        "edge_variable": [0, 1],
        "table_of": [0],
        "table_starts": [0, 4],
    }
    with pytest.raises(ModelError, match=cause):
        FactorGraph(Wiring(**arrays | change), np.ones(4))


def test_factors_of_different_shapes_cannot_share_a_table():
    with pytest.raises(ModelError, match="wrong size or shape"):
        FactorGraph(Wiring([2, 3], [0, 2, 4], [0, 1, 1, 0], [0, 0], [0, 6]), np.ones(6))


def test_offsets_past_the_index_range_are_refused():
    assert starts([2**30, 2**30 - 1])[-1] == 2**31 - 1
    with pytest.raises(ModelError, match="more than"):
        starts([2**30, 2**30])


def test_evidence_accumulates_and_leaves_the_original_alone():
    model = weather()
    wet = model.observe({"road": "wet"})
    both = wet.observe({"sky": 2, "road": "wet"})
    assert (model.evidence, wet.evidence) == ({}, {"road": "wet"})
    assert both.evidence == {"sky": "rain", "road": "wet"}
    assert both.observations == [(0, 2), (1, 1)]


def test_a_state_name_takes_precedence_over_a_state_number():
    model = FactorGraph.from_tables([], states={"a": (1, 0), "b": ("1", "0")})
    assert model.observe({"a": 1, "b": 1}).observations == [(0, 0), (1, 0)]


@pytest.mark.parametrize(
    ("evidence", "cause"),
    [
        ({"wind": 0}, "no variable 'wind'"),
        ({"sky": "snow"}, "no state 'snow'"),
        ({"sky": 3}, "no state 3"),
        ({"sky": -1}, "no state -1"),
        ({"road": "dry"}, "two different states"),
    ],
)
def test_bad_evidence_is_refused_with_its_cause(evidence, cause):
    with pytest.raises(ModelError, match=cause):
        weather().observe({"road": "wet"}).observe(evidence)


def test_an_unknown_merge_mode_is_refused():
    with pytest.raises(ModelError, match="merge must be"):
        certify.grid(2).merged("all")
