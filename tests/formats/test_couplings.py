"""Gset lists, Matrix Market and numpy files."""

import numpy as np
import pytest
from scipy import sparse
from scipy.io import mmwrite

import certify
from tests.support.samples import GSET, MTX, UAI, J, contents, couplings, saved, sparse_archive

HUGE = (J != 0) * (2**60 + 3)


@pytest.mark.parametrize(("format", "sign"), [("maxcut", -1), ("ising", 1)])
@pytest.mark.parametrize("text", [GSET, GSET.replace("4 3", "4 3 J"), GSET.replace(" ", ",")])
def test_the_format_names_the_sign_of_a_gset_list(load, format, sign, text):
    model = load(text, ".txt", format=format)
    assert model.variables == (1, 2, 3, 4)
    assert couplings(model) == {(1, 2): sign * 1.5, (1, 3): sign * -2, (2, 3): sign * 0.5}


@pytest.mark.parametrize(
    ("content", "ending"),
    [
        (MTX, ".mtx"),
        (MTX.replace("real", "integer").replace(" 1.5", " +1.5").lower(), ".mtx"),
        (MTX.replace("2 1 1.5", "1.0 2.0 1.5"), ".mtx"),
        (saved(mmwrite, J), ".mtx"),
        (saved(mmwrite, J, symmetry="general"), ".mtx"),
        (saved(mmwrite, sparse.coo_array(J), symmetry="general"), ".mtx"),
        (saved(np.save, J.astype(">f4")), ".npy"),
        (saved(np.savez_compressed, J), ".npz"),
        *(
            (saved(sparse.save_npz, sparse.coo_array(J).asformat(f)), ".npz")
            for f in ("coo", "csc")
        ),
    ],
    ids=lambda value: value if len(value) < 5 else "",
)
def test_matrices_with_coupling_and_field(load, content, ending):
    model = load(content, ending, coupling=2, field=0.25)
    assert contents(model) == contents(certify.ising(2 * J, 0.25))


def test_an_archive_may_hold_fields(load, refusal):
    archive = saved(np.savez, J=J, h=[1, 0, -1])
    assert contents(load(archive, ".npz")) == contents(certify.ising(J, [1, 0, -1]))
    assert "fields of its own" in refusal(archive, ".npz", field=1)


PRECISION = np.eye(3) - 0.3 * (J != 0)
LAPLACIAN = np.array([[1, -1, 0], [-1, 1, 0], [0, 0, 0]])


@pytest.mark.parametrize("matrix", [PRECISION, LAPLACIAN], ids=["precision", "Laplacian"])
@pytest.mark.parametrize(
    ("save", "ending"),
    [
        (np.save, ".npy"),
        (np.savez, ".npz"),
        (lambda file, matrix: sparse.save_npz(file, sparse.csr_array(matrix)), ".npz"),
        (mmwrite, ".mtx"),
        (lambda file, matrix: mmwrite(file, sparse.coo_array(matrix)), ".mtx"),
        (lambda file, matrix: mmwrite(file, matrix, symmetry="general"), ".mtx"),
        (
            lambda file, matrix: np.savetxt(file, [(*at, x) for at, x in np.ndenumerate(matrix)]),
            ".txt",
        ),
    ],
)
def test_a_full_diagonal_needs_the_option_coupling(load, refusal, matrix, save, ending):
    assert "the diagonal is full" in refusal(saved(save, matrix), ending)
    model = load(saved(save, matrix), ending, coupling=-1)
    assert contents(model) == contents(certify.ising(-matrix))
    assert "self-loops (the diagonal) left out" in model.origin


@pytest.mark.parametrize(
    ("content", "options", "origin"),
    [
        (MTX, {"format": "mtx"}, "3 nodes and 3 edges, with J = the weight and h = 0"),
        (GSET, {"format": "maxcut"}, "4 nodes and 3 edges, with J = -1 × the weight and h = 0"),
        (
            saved(np.savez, J=J, h=[1, 0, 2]),
            {"format": "npz", "coupling": 2},
            "3 nodes and 3 edges, with J = 2 × the weight and h as given",
        ),
        (
            "5 6\n6 5\n6 6\n",
            {"format": "edges", "coupling": 0.5, "field": -1},
            "2 nodes and 1 edge, with J = 0.5 and h = -1; "
            "1 self-loop (the diagonal) left out; 1 repeated edge left out",
        ),
    ],
    ids=range(4),
)
def test_the_model_says_how_it_was_read(load, content, options, origin):
    assert load(content, ".dat", **options).origin == f"an Ising model on {origin}"


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (GSET[:-5], {"format": "maxcut"}, "line 4: the file ends before all 3 edges"),
        (GSET + "1 4 1\n", {"format": "maxcut"}, "line 5: there are more edges"),
        (GSET.replace("1.5\n3", "1.5 3\n"), {"format": "maxcut"}, "line 2: a line of edges"),
        (GSET.replace("3 1", "3 0"), {"format": "maxcut"}, "line 3: a node must be"),
        (GSET.replace("3 1", "2 1"), {"format": "maxcut"}, "line 3: this pair is listed twice"),
        (GSET.replace("3 1", "3 3"), {"format": "ising"}, "may mean a field or a constant"),
        (GSET, {"format": "ising", "coupling": float("nan")}, "coupling must be a finite"),
        (GSET.replace("1.5", "1e-200"), {"format": "ising", "coupling": 1e-200}, "outside the"),
        (UAI, {"format": "uai", "field": 1}, "are for networks"),
        (MTX.replace("symmetric", "general"), {"format": "mtx"}, "must be symmetric"),
        (MTX.replace("real", "complex"), {"format": "mtx"}, "real and symmetric"),
        (MTX.replace("3 3 3\n", ""), {"format": "mtx"}, "line 2: the size line is missing"),
        (MTX.replace("3 1 -2", "1 2 1.5"), {"format": "mtx"}, "line 4: this entry is listed twice"),
        (MTX.replace("1.5", "1,5"), {"format": "mtx"}, "line 3: '1,5' is not a number"),
        (MTX.partition("\n")[2], {"format": "mtx"}, "banner"),
        (saved(np.save, J != 0), {"format": "npy"}, "no weights"),
        (saved(np.save, HUGE), {"format": "npy"}, "cannot hold exactly"),
        (saved(np.savez, J=J, h=HUGE[0]), {"format": "npz"}, "cannot hold exactly"),
        (saved(sparse.save_npz, sparse.coo_array(HUGE)), {"format": "npz"}, "cannot hold exactly"),
        (saved(np.save, J[:2]), {"format": "npy"}, "shape (2, 3)"),
        (saved(np.save, J * 1j), {"format": "npy"}, "real numbers"),
        (saved(np.save, J.astype(object)), {"format": "npy"}, "pickled"),
        (saved(np.save, J)[:-1], {"format": "npy"}, "too short"),
        (saved(np.savez, J=J, fields=[1, 2, 3]), {"format": "npz"}, "holds 'J, fields'"),
        (saved(np.savez, J)[:-30], {"format": "npz"}, "not a valid .npz"),
        (sparse_archive(h=[1, 2]), {"format": "npz"}, "but this one holds"),
        (sparse_archive(indices=[5]), {"format": "npz"}, "not a valid scipy sparse"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_refusals(refusal, content, options, message):
    assert message in refusal(content, ".dat", **options)


def test_a_graph_made_from_a_precision_matrix_is_refused():
    import networkx

    graph = networkx.from_numpy_array(np.eye(9) - 0.3 * certify.lattice(3).toarray())
    with pytest.raises(certify.ModelError, match="diagonal is full"):
        certify.as_model(graph)
    assert certify.as_model(graph, coupling=1).factor_count == 12
