import shutil
from pathlib import Path

import pytest

import certify


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("weak.uai chain.uai", 0),
        ("weak.uai strong.uai --method spectral", 4),
        ("weak.uai strong.uai --method multiple", 3),
        ("strong.uai absent.uai weak.uai", 2),
    ],
)
def test_the_status_is_the_first_that_occurs(command, arguments, status):
    assert command(f"check {arguments}").status == status


def test_a_crash_or_a_bad_file_loses_no_other_result(command, monkeypatch):
    from certify.analysis.check import check

    def fragile(model, **options):
        return check(model, **options) if model.variable_count > 4 else 1 / 0

    monkeypatch.setattr("certify.analysis.check.check", fragile)
    finished = command("check chain.uai absent.uai strong.uai --json")
    crashed, refused, decided = finished.records
    assert finished.status == 1
    assert (crashed["model"], crashed["verdict"]) == ("chain.uai", None)
    assert "ZeroDivisionError" in crashed["error"]
    assert "No such file" in refused["error"]
    assert decided["verdict"] == "multiple"
    assert len(finished.err.splitlines()) == 2


def test_one_line_a_model_and_a_tally(command):
    assert command("check weak.uai absent.uai strong.uai").out.splitlines() == [
        "weak.uai: unique (spectral, converges)",
        "strong.uai: multiple (multiple)",
        "3 models: 1 unique, 1 multiple, 1 refused",
    ]


def test_models_of_one_name_keep_their_own_certificates(command):
    models = {"a/m.uai": "weak.uai", "b/m.uai": "strong.uai", "c/M.uai": "chain.uai"}
    for path, source in models.items():
        Path(path).parent.mkdir()
        shutil.copy(source, path)
    records = command("check --json --save proofs/new", *models).records
    assert len({path.name.lower() for path in Path("proofs/new").iterdir()}) == 3
    for record in records:
        proof = certify.Certificate.load(record["certificate"]["path"])
        assert certify.verify(certify.read(record["model"]), proof) == record["verdict"]


def test_a_single_model_can_be_saved_into_a_folder(command):
    command("check weak.uai --save proofs/")
    assert command("verify weak.uai proofs/weak.uai.cert").status == 0
