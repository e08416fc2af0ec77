"""Square lattices, and Ising models on them."""

from numbers import Integral, Real

from numpy.typing import ArrayLike
from scipy import sparse

from certify.builders.spins import ising
from certify.model import limits
from certify.model.arrays import Floats
from certify.model.errors import ModelError
from certify.model.graph import FactorGraph
from certify.model.validation import real_array


def lattice(rows: int, columns: int | None = None, *, periodic: bool = False) -> sparse.csr_array:
    """The adjacency matrix of a square lattice, numbered row by row.

    A periodic side shorter than 3 does not wrap, since its ends are neighbours already.
    """
    columns = rows if columns is None else columns
    if not all(isinstance(side, Integral) and side > 0 for side in (rows, columns)):
        raise ModelError(f"a lattice needs positive whole sides, not {rows!r} and {columns!r}")
    limits.require_at_most(limits.MAX_VARIABLES, int(rows) * int(columns), "variables")

    def line(length: int) -> sparse.csr_array:
        forward = sparse.eye_array(length, k=1, format="csr")
        if periodic and length > 2:
            forward = forward + sparse.eye_array(length, k=length - 1)
        return forward + forward.T

    return sparse.csr_array(sparse.kronsum(line(columns), line(rows), format="csr"))


def grid(rows: int, columns: int | None = None, J: float = 1.0, h: ArrayLike = 0.0) -> FactorGraph:
    """The Ising model with coupling J on an open square lattice. `h` may be an image."""
    return ising(_number(J) * lattice(rows, columns), _by_pixel(h, rows, columns))


def torus(rows: int, columns: int | None = None, J: float = 1.0, h: ArrayLike = 0.0) -> FactorGraph:
    """The Ising model with coupling J on a periodic square lattice. `h` may be an image."""
    return ising(_number(J) * lattice(rows, columns, periodic=True), _by_pixel(h, rows, columns))


def _by_pixel(h: ArrayLike, rows: int, columns: int | None) -> Floats:
    fields, shape = real_array(h, "h"), (rows, rows if columns is None else columns)
    if fields.ndim == 2 and fields.shape != shape:
        raise ModelError(f"h has shape {fields.shape}, but the lattice has {shape}")
    return fields.ravel() if fields.ndim == 2 else fields


def _number(J: float) -> float:
    if not isinstance(J, Real):
        raise ModelError(f"J must be a number, not {J!r}")
    return float(real_array(J, "J"))
