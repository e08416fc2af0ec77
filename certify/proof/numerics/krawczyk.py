"""Locating the zeros of a function F from bounds on its value and its Jacobian."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from certify.model.arrays import Floats
from certify.proof.numerics.definite import exceeds, norm_up
from certify.proof.numerics.elimination import DENSE_SPEED, factorising_cost
from certify.proof.numerics.interval import Ball
from certify.proof.numerics.rounding import EPSILON, dot_up, down, up
from certify.proof.time_limit import costed, poll

_BLOCK_ENTRIES = 500_000
# Up to this size, a matrix with this many entries per row is inverted as a dense one.
_DENSE_SIZE, _DENSE_ROW = 6000, 8


def krawczyk(
    inverse: Any, identity: Any, centre: Floats, radius: Floats, value: Ball, slope: Ball
) -> tuple[Floats, Floats]:
    """Bounds on c − R F(c) + (I − R F'(X))(X − c), which holds every zero of F in X = c ± radius.

    R is `inverse`, and may be anything. Vectors are columns, and leading axes are batches.
    `inverse`, `identity` and `centre` may hold only some of the rows.
    """
    size = radius.shape[-2]
    # A computed product is within `size` · EPSILON of the product of the magnitudes.
    magnitude = up(dot_up(abs(slope.centre) @ radius, size) + np.abs(value.centre))
    doubt = up(dot_up(slope.radius @ radius, size) + value.radius)
    doubt = up(doubt + up(magnitude * (size * EPSILON)))
    defect = abs(identity - inverse @ slope.centre)  # The extra term below covers its rounding.
    spread = up(dot_up(defect @ radius, size + 1) + dot_up(abs(inverse) @ doubt, size))
    # The last term covers products that underflow.
    spread = up(spread + 1e-290 * (1 + radius.max(axis=-2, keepdims=True)))
    step = inverse @ value.centre
    return down(down(centre - step) - spread), up(up(centre - step) + spread)


def holds_one_zero(box: Floats, value: Ball, slope: Ball, *, two_steps: bool = False) -> bool:
    """Krawczyk's test, for F at the box's centre and a sparse F' throughout the box.

    R is the inverse of F' or, with `two_steps`, the sparse 2I − F'.
    """
    if not np.all(box[0] < box[1]):
        return False
    cost = 0.0 if two_steps else _inverting_cost(slope.centre)
    return costed(cost, _maps_inside, box, value, slope, two_steps)


def _maps_inside(box: Floats, value: Ball, slope: Ball, two_steps: bool) -> bool:
    centre, radius = (column[:, None] for column in Ball.around(*box))
    value = Ball(value.centre[:, None], value.radius[:, None])
    try:
        for rows, inverse, identity in (series_rows if two_steps else _inverse_rows)(slope.centre):
            poll()
            lower, upper = krawczyk(inverse, identity, centre[rows], radius, value, slope)
            if not np.all((box[0, rows] < lower[:, 0]) & (upper[:, 0] < box[1, rows])):
                return False
    except (RuntimeError, np.linalg.LinAlgError):  # The matrix is singular.
        return False
    return True


def _is_dense(matrix: sparse.csr_array) -> bool:
    return bool(matrix.shape[0] <= _DENSE_SIZE and matrix.nnz > _DENSE_ROW * matrix.shape[0])


def _inverting_cost(matrix: sparse.csr_array) -> float:
    return matrix.shape[0] ** 3 / DENSE_SPEED if _is_dense(matrix) else factorising_cost(matrix)


def _inverse_rows(matrix: sparse.csr_array) -> Iterator[tuple[slice, Any, Any]]:
    """Blocks of rows of R and of the identity. Nothing rests on the accuracy of R."""
    from scipy.sparse.linalg import splu

    size, dense = matrix.shape[0], _is_dense(matrix)
    solved: Any = np.linalg.inv(matrix.toarray()) if dense else splu(sparse.csc_array(matrix.T))
    for rows in _blocks(size, size):
        identity = np.eye(rows.stop - rows.start, size, rows.start)
        yield rows, solved[rows] if dense else solved.solve(identity.T).T, identity


def series_rows(matrix: sparse.csr_array) -> Iterator[tuple[slice, Any, Any]]:
    """The same for R = 2I − matrix."""
    size, longest = matrix.shape[0], int(np.diff(matrix.indptr).max())
    identity = sparse.eye_array(size, format="csr")
    for rows in _blocks(size, max(matrix.nnz // size, longest**2 // 100)):
        yield rows, 2 * identity[rows] - matrix[rows], identity[rows]


def _blocks(size: int, row_entries: int) -> list[slice]:
    height = max(1, _BLOCK_ENTRIES // max(row_entries, 1))
    return [slice(first, min(first + height, size)) for first in range(0, size, height)]


def holds_a_zero(box: Floats, value: Ball, slope: Ball) -> bool:
    """A test that stays sparse, by the least singular value s of A, the centre of F'.

    x − A⁻¹F(x) maps the largest ball in the box into itself if ‖F(c)‖ + ‖F' − A‖ρ ≤ sρ.
    """
    centre, size = Ball.around(*box).centre, box.shape[1]
    radius = down(np.minimum(box[1] - centre, centre - box[0])).min()
    largest = up(np.abs(value.centre) + value.radius)
    residual = up(np.sqrt(dot_up(largest @ largest, size)))
    needed = up(up(residual / radius) + norm_up(slope.radius))
    matrix = sparse.csr_array(slope.centre)
    # AᵀA has twice the bandwidth of A, and a product for each two entries of a row.
    cost = 4 * factorising_cost(matrix) + 10 * np.square(np.diff(matrix.indptr), dtype=float).sum()
    return bool(radius > 0) and costed(cost, _singular_values_exceed, matrix, needed)


def _singular_values_exceed(matrix: sparse.csr_array, bound: float) -> bool:
    terms = np.diff(matrix.tocsc().indptr).max()
    rounding = up(up(norm_up(abs(matrix)) ** 2) * ((terms + 2) * EPSILON))
    return exceeds(matrix.T @ matrix, up(up(bound * bound) + rounding))
