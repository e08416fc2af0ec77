"""The public models, against their manifest and against pgmpy."""

import csv
import warnings

import pytest
from scipy.io import mmread

import certify
from tests.support.samples import assert_same_tables, contents

REFUSED = {
    "G58.txt": "ends before all 29,570 edges",
    "G59.txt": "ends before all 29,570 edges",
    "Stranke94.mtx": "size line is missing",
    "inf-USAir97.mtx": "size line is missing",
    "Hamrle1.mtx": "must be symmetric",
    "foodweb-baydry.konect": "a coupling has no direction",
}
NO_MODELS = (".evid", ".MAR", ".PR", ".out", ".tsv")
NO_MODEL_FOLDERS = ("ldpc", "cases")


def options_for(path):
    if path.parent.name in ("gset", "biqmac", "spinglass") or path.name in ("G58.txt", "G59.txt"):
        return {"format": "maxcut"}
    if path.parent.name in ("networks", "matrixmarket"):
        return {"coupling": 0.1}
    return {"evidence": certify.sibling_evidence(path)}


def test_every_file_reads_or_is_refused_for_its_reason(corpus):
    with (corpus / "MANIFEST.tsv").open() as stream:
        variable_counts = {row[0]: row[4] for row in csv.reader(stream, delimiter="\t")}
    paths = [
        path
        for path in corpus.rglob("*")
        if path.is_file() and path.parent.name not in NO_MODEL_FOLDERS
    ]
    models = [path for path in paths if path.suffix not in NO_MODELS]
    assert REFUSED.keys() <= {path.name for path in models}
    for path in models:
        if path.name in REFUSED:
            with pytest.raises(certify.ModelError, match=REFUSED[path.name]):
                certify.read(path, **options_for(path))
        else:
            expected = int(variable_counts[path.relative_to(corpus).as_posix()])
            assert certify.read(path, **options_for(path)).variable_count == expected, path


def test_bif_tables_equal_those_of_pgmpy(corpus):
    paths = sorted(corpus.glob("bayes/*.bif"))
    assert paths
    for path in paths:
        with warnings.catch_warnings(action="ignore"):
            from pgmpy.readwrite import BIFReader

            theirs = BIFReader(path).get_model()
        assert_same_tables(certify.read(path), certify.as_model(theirs), 0)


@pytest.mark.parametrize("name", ["alarm", "child", "insurance"])
def test_hugin_files_equal_their_bif_twins(corpus, name):
    twins = (certify.read(corpus / "bayes" / f"{name}.{ending}") for ending in ("net", "bif"))
    assert_same_tables(*twins, 1e-7)


@pytest.mark.parametrize("name", ["LFAT5", "karate", "netscience"])
def test_matrices_equal_those_of_scipy(corpus, name):
    path = corpus / "matrixmarket" / f"{name}.mtx"
    expected = certify.ising(mmread(path, spmatrix=False))
    assert contents(certify.read(path, coupling=1)) == contents(expected)
