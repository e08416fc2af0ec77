import gzip

import pytest

import certify
from tests.support.samples import BIF, FG, UAI


@pytest.fixture
def observed(load, tmp_path):
    def evidence(text, model=(UAI, ".uai"), **options):
        (tmp_path / "given.evid").write_text(text)
        return load(*model, evidence=tmp_path / "given.evid", **options).evidence

    return evidence


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1\n1 2\n", {1: 2}),
        ("2 2 1 0 0", {0: 0, 2: 1}),
        ("1\n2 2 1 0 0", {0: 0, 2: 1}),
        ("1\n0", {}),
        ("0", {}),
        ("0\n2 0\n", {}),
    ],
)
def test_both_dialects(observed, text, expected):
    assert observed(text) == expected


def test_one_of_several_samples_is_picked(observed):
    text = "2\n1 0 1\n2 1 2 2 0\n"
    assert [observed(text, sample=n) for n in (0, 1)] == [{0: 1}, {1: 2, 2: 0}]
    for sample in (None, 2, -1):
        with pytest.raises(certify.ModelError, match="holds 2 evidence samples; pick one"):
            observed(text, sample=sample)


def test_numbers_are_labels_where_a_model_has_labels(observed):
    assert observed("1 7 1", (FG, ".fg")) == {7: 1}
    assert observed("1 2 1", (BIF, ".bif")) == {"c": "no"}
    with pytest.raises(certify.ModelError, match="no variable '1'"):
        observed("1 1 1", (FG, ".fg"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "ends before the number of observations"),
        ("2 0 1", "not that many pairs or samples"),
        ("1 3 0", "no variable '3'"),
        ("1 0 2", "a state that it does not have"),
        ("2 0 0 0 1", "observed in two states"),
    ],
)
def test_bad_files_are_refused(observed, text, message):
    with pytest.raises(certify.ModelError, match=rf"given\.evid': line 1: .*{message}"):
        observed(text)


@pytest.mark.parametrize("name", ["model.uai.evid", "model.evid"])
def test_a_sibling_is_used_only_on_request(load, tmp_path, name):
    packed = gzip.compress(UAI.encode())
    with pytest.warns(certify.EvidenceWarning, match="found no evidence file"):
        assert load(packed, ".uai.gz", evidence="auto").evidence == {}
    (tmp_path / name).write_text("1 1 2")
    assert certify.sibling_evidence(tmp_path / "model.uai.gz") == tmp_path / name
    assert load(packed, ".uai.gz", evidence="auto").evidence == {1: 2}
    with pytest.warns(certify.EvidenceWarning, match=f"{name} was not used"):
        assert load(packed, ".uai.gz").evidence == {}
    assert load(packed, ".uai.gz", evidence={}).evidence == {}


def test_names_from_a_mapping_and_from_texts(load):
    model = load(BIF, ".bif", evidence={"c": "no"}, observe=["a=>=7.5", " b = 2"], merge="nested")
    assert model.evidence == {"a": ">=7.5", "b": "2", "c": "no"}
    assert model.observations == [(0, 1), (1, 0), (2, 1)]
    assert model.merge == "nested"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"observe": ["c"]}, "written variable=state"),
        ({"observe": "c=maybe"}, "no state 'maybe'"),
        ({"observe": ["c=yes"], "evidence": {"c": "no"}}, "two different states"),
        ({"sample": 0}, "needs an evidence file"),
        ({"evidence": 3}, "a mapping or texts"),
    ],
)
def test_bad_observations_are_refused(load, options, message):
    with pytest.raises(certify.ModelError, match=message):
        load(BIF, ".bif", **options)
