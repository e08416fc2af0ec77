import math

import numpy as np
import pytest

import certify
from certify.formats import write_mar, write_pr
from tests.support.models import awkward_model
from tests.support.references.enumeration import joint
from tests.support.samples import FG, contents


@pytest.mark.parametrize("name", ["m.uai", "m.LG", "m.fg", "m.uai.gz", "m.fg.xz"])
def test_models_read_back_bit_for_bit(tmp_path, name):
    for seed in range(40):
        model = awkward_model(seed, log=name == "m.LG")
        path = tmp_path / name
        certify.write(model, path)
        assert contents(certify.read(path, evidence=certify.sibling_evidence(path))) == contents(
            model
        )


def test_fg_keeps_labels_and_libdais_lines(load, tmp_path):
    model = load(FG, ".fg", observe={7: 1})
    certify.write(model, tmp_path / "copy", "fg")
    expected = FG.replace("2 0.5\n0 0.25", "0 0.25\n2 0.5").split("\n")
    written = (tmp_path / "copy").read_text().replace(".0\n", "\n").split("\n")
    assert written == expected
    assert certify.read(tmp_path / "copy", format="fg", evidence="auto").evidence == {7: 1}


def pair(scope=(0, 1), **options):
    return certify.FactorGraph.from_tables([(scope, [[1, 2], [3, 4]])], **options)


@pytest.mark.parametrize(
    ("model", "name", "loss"),
    [
        (pair(("a", "b")), "m.uai", "names of the variables"),
        (pair((3, 7)), "m.uai", "names of the variables"),
        (pair(states={0: ["no", "yes"]}), "m.fg", "names of the states"),
        (pair().merged("equal"), "m.uai", "merge mode"),
        (pair(log=True), "m.uai", "last digit of the entries, which lg keeps"),
        (pair(), "m.lg", "last digit of the entries, which uai keeps"),
        (pair(states={0: 2, 1: 2, 2: 3}), "m.fg", "a variable in no factor"),
    ],
)
def test_a_loss_must_be_accepted(tmp_path, model, name, loss):
    with pytest.raises(certify.ModelError, match=loss):
        certify.write(model, tmp_path / name)
    assert not list(tmp_path.iterdir())
    certify.write(model, tmp_path / name, lossy=True)
    np.testing.assert_allclose(joint(certify.read(tmp_path / name)), joint(model), rtol=1e-15)


@pytest.mark.parametrize("logarithm", [-800, -720, 800])
def test_a_potential_out_of_range_is_never_written(tmp_path, logarithm):
    model = certify.FactorGraph.from_tables([((0,), [0, logarithm])], log=True)
    with pytest.raises(certify.ModelError, match="write lg instead"):
        certify.write(model, tmp_path / "m.uai", lossy=True)


def test_other_formats_are_not_written(tmp_path):
    with pytest.raises(certify.ModelError, match="written as uai, lg or fg, not as bif"):
        certify.write(pair(), tmp_path / "m.bif")


def test_result_files(tmp_path):
    write_mar(tmp_path / "m.MAR", [np.array([0.25, 0.75]), [1]])
    assert (tmp_path / "m.MAR").read_text() == "MAR\n2 2 0.25 0.75 1 1.0\n"
    write_pr(tmp_path / "m.PR", np.float64(606 * math.log(10)))
    header, value = (tmp_path / "m.PR").read_text().split()
    assert (header, float(value)) == ("PR", pytest.approx(606))


@pytest.mark.parametrize("stale", ["m.uai.evid", "m.uai.evid.gz", "m.evid"])
@pytest.mark.parametrize("evidence", [{}, {1: 0}])
def test_no_stale_evidence_is_read_back(tmp_path, stale, evidence):
    path = tmp_path / "m.uai"
    certify.write(pair(), path)
    (tmp_path / stale).write_text("1 0 1")
    certify.write(pair().observe(evidence), path)
    assert certify.read(path, evidence=certify.sibling_evidence(path)).evidence == evidence
    if stale == "m.evid":  # It may belong to another model.
        assert (tmp_path / stale).read_text() == "1 0 1"


@pytest.mark.parametrize("twin", [False, True])
@pytest.mark.parametrize("evidence", [{}, {1: 0}])
def test_evidence_of_another_file_is_kept(tmp_path, twin, evidence):
    if twin:
        certify.write(pair(), tmp_path / "m.uai.gz")
    (tmp_path / "m.uai.evid").write_text("1 0 1")
    with pytest.raises(certify.ModelError, match="would be taken for this model's evidence"):
        certify.write(pair().observe(evidence), tmp_path / "m.uai")
    assert (tmp_path / "m.uai.evid").read_text() == "1 0 1"
    assert not (tmp_path / "m.uai").exists()
