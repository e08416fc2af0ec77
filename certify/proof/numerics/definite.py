"""A proof that a symmetric matrix is positive definite, from an unverified factorisation."""

from typing import Any

import numpy as np
from scipy import sparse

from certify.proof.numerics.elimination import DENSE_SPEED, factorising_cost
from certify.proof.numerics.rounding import EPSILON, dot_up, up

# Matrices up to this size, or fuller than this share, are factorised as dense ones.
_DENSE_SIZE, _DENSE_SHARE = 300, 0.003


def exceeds(matrix: sparse.csr_array, bound: float) -> bool:
    """Whether every eigenvalue of the symmetric part of `matrix` is above `bound` ≥ 0.

    For any L and c, matrix = LLᵀ + cI + E has no eigenvalue below c − ‖E‖. So it does not
    matter how L was found, only that the residual E is bounded with care.
    """
    size = matrix.shape[0]
    if not (np.isfinite(matrix.data).all() and 0 <= bound < np.inf):
        return False
    shift = bound + 2e-13 * np.abs(matrix.diagonal()).max()
    for _ in range(3):
        found = cholesky(matrix - shift * sparse.eye_array(size))
        if found is None:
            return False
        factor, order = found
        residual = matrix[order][:, order] - factor @ factor.T
        residual = abs(residual - shift * sparse.eye_array(size))
        magnitudes = abs(factor)
        terms = int((magnitudes > 0).sum(axis=1).max())
        # Row sums of |L||L|ᵀ bound the rounding in LLᵀ, and the rest is two subtractions.
        products = dot_up(magnitudes @ dot_up(magnitudes.sum(axis=0), size), size).max()
        rounding = up(up(products * (terms + 2)) + shift) * EPSILON
        error = up(norm_up(residual) * (1 + 4 * EPSILON) + up(rounding))
        if up(bound + error) < shift:
            return True
        shift = bound + 2 * error
    return False


def norm_up(magnitudes: Any) -> float:
    """Bounds the 2-norm of any matrix whose entries are no larger, by its row and column sums."""
    size = max(magnitudes.shape)
    rows, columns = (dot_up(magnitudes.sum(axis=axis).max(), size) for axis in (0, 1))
    return float(up(np.sqrt(up(rows * columns))))


def cholesky(matrix: sparse.csr_array) -> tuple[Any, Any] | None:
    """L and an order of the rows in which matrix ≈ LLᵀ, or None. Nothing rests on this."""
    from scipy.sparse.linalg import splu

    size = matrix.shape[0]
    try:
        if _is_dense(matrix):
            return np.linalg.cholesky(matrix.toarray()), np.arange(size)
        options = {"SymmetricMode": True}
        lu = splu(matrix.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0, options=options)
    except (np.linalg.LinAlgError, RuntimeError):
        return None
    pivots = lu.U.diagonal()
    if not (pivots > 0).all():
        return None
    return sparse.csr_array(lu.L @ sparse.diags_array(np.sqrt(pivots))), np.argsort(lu.perm_c)


def cholesky_cost(matrix: sparse.csr_array) -> float:
    """About how many operations `cholesky` needs at most. `exceeds` needs a few times as many."""
    return matrix.shape[0] ** 3 / DENSE_SPEED if _is_dense(matrix) else factorising_cost(matrix)


def _is_dense(matrix: sparse.csr_array) -> bool:
    size = matrix.shape[0]
    return bool(size <= _DENSE_SIZE or (size <= 15_000 and matrix.nnz > _DENSE_SHARE * size**2))
