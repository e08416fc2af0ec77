"""The proof of positive definiteness."""

import numpy as np
import pytest
from scipy import sparse

from certify.proof.numerics.definite import exceeds


@pytest.mark.parametrize("size", [5, 200, 3000])
def test_exceeds_brackets_a_known_least_eigenvalue(size):
    path = sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(size, size)).tocsr()
    least = 4 * np.sin(np.pi / (2 * size + 2)) ** 2
    assert exceeds(path, least - 1e-10)
    assert not exceeds(path, least * (1 + 1e-14))


def test_exceeds_refuses_singular_matrices_that_factorise_by_rounding():
    rng, factorised = np.random.default_rng(0), 0
    for _ in range(100):
        root = rng.integers(-99, 99, (6, 5)).astype(float)
        matrix = root @ root.T
        try:
            np.linalg.cholesky(matrix)
        except np.linalg.LinAlgError:
            continue
        factorised += 1
        assert not exceeds(sparse.csr_array(matrix), 0.0)
    assert factorised > 10


@pytest.mark.parametrize(
    "matrix",
    [[[1, 9], [0, 1]], [[1, np.nan], [np.nan, 1]], [[np.inf, 0], [0, 1]]],
    ids=["only the lower triangle is definite", "NaN", "infinite"],
)
def test_exceeds_does_not_trust_the_factorisation(matrix):
    assert not exceeds(sparse.csr_array(np.array(matrix, dtype=float)), 0.0)
