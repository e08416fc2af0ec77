"""Locating the zeros of a function F from bounds on its value and its Jacobian."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from certify.model.arrays import Floats
from certify.proof.numerics.definite import exceeds, norm_up
from certify.proof.numerics.rounding import EPSILON, dot_up, down, up

_BLOCK_ENTRIES = 500_000
# Up to this size, a matrix with this many entries a row is inverted as a dense one.
_DENSE_SIZE, _DENSE_ROW = 6000, 8


class Ball(NamedTuple):
    """Everything within `radius` of `centre`, entry by entry."""

    centre: Any
    radius: Any

    @staticmethod
    def around(lower: Floats, upper: Floats) -> "Ball":
        centre = lower / 2 + upper / 2
        return Ball(centre, up(np.maximum(upper - centre, centre - lower)))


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
    centre, radius = (column[:, None] for column in Ball.around(*box))
    value = Ball(value.centre[:, None], value.radius[:, None])
    try:
        for rows, inverse, identity in (series_rows if two_steps else _inverse_rows)(slope.centre):
            lower, upper = krawczyk(inverse, identity, centre[rows], radius, value, slope)
            if not np.all((box[0, rows] < lower[:, 0]) & (upper[:, 0] < box[1, rows])):
                return False
    except (RuntimeError, np.linalg.LinAlgError):  # The matrix is singular.
        return False
    return True


def _inverse_rows(matrix: sparse.csr_array) -> Iterator[tuple[slice, Any, Any]]:
    """Blocks of rows of R and of the identity. Nothing rests on the accuracy of R."""
    from scipy.sparse.linalg import splu

    size = matrix.shape[0]
    dense = size <= _DENSE_SIZE and matrix.nnz > _DENSE_ROW * size
    solved: Any = np.linalg.inv(matrix.toarray()) if dense else splu(sparse.csc_array(matrix.T))
    for rows in _blocks(size, size):
        identity = np.eye(rows.stop - rows.start, size, rows.start)
        yield rows, solved[rows] if dense else solved.solve(identity.T).T, identity


def series_rows(matrix: sparse.csr_array) -> Iterator[tuple[slice, Any, Any]]:
    size = matrix.shape[0]
    identity = sparse.eye_array(size, format="csr")
    for rows in _blocks(size, matrix.nnz // size):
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
    terms = np.diff(matrix.tocsc().indptr).max()
    rounding = up(up(norm_up(abs(matrix)) ** 2) * ((terms + 2) * EPSILON))
    return bool(radius > 0) and exceeds(matrix.T @ matrix, up(up(needed * needed) + rounding))
