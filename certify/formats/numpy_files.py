"""Couplings saved by numpy or scipy: a matrix J, and in an archive perhaps fields h."""

import io
import lzma
import math
import tokenize
import warnings
import zipfile
import zlib
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray
from scipy import sparse

from certify.formats.edges.network import Network
from certify.formats.text.source import quoted
from certify.model import limits
from certify.model.arrays import Floats
from certify.model.errors import ModelError
from certify.model.validation import real_array

_SPARSE_CORE = {"format", "shape", "data"}
_SPARSE_INDICES = {"indices", "indptr", "row", "col", "coords", "offsets", "_is_array"}
_BAD_ARRAY = (ValueError, TypeError, SyntaxError, OverflowError, tokenize.TokenError)
_BAD_ARCHIVE = (
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError),
    *(OSError, EOFError, RuntimeError, ValueError),
)


def parse_npy(data: bytes) -> Network:
    return _dense(_array(data), None)


def parse_npz(data: bytes) -> Network:
    arrays = {name: _array(member) for name, member in _members(data).items()}
    if arrays.keys() - _SPARSE_INDICES == _SPARSE_CORE:
        return _sparse(data, arrays)
    if len(arrays) == 1:
        return _dense(*arrays.values(), None)  # type: ignore[call-arg]
    if arrays.keys() != {"J", "h"}:
        raise ModelError(
            "an archive holds one matrix, the arrays J and h, or a scipy sparse matrix, "
            f"but this one holds {quoted(', '.join(arrays))}"
        )
    return _dense(arrays["J"], _float64(arrays["h"]))


def _members(data: bytes) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            listing = archive.infolist()
            size = sum(member.file_size for member in listing)
            limits.require_at_most(limits.MAX_BYTES, size, "decompressed bytes")
            # Reading no more than the declared size keeps a false declaration harmless.
            return {
                member.filename.removesuffix(".npy"): archive.open(member).read(member.file_size)
                for member in listing
            }
    except ModelError:
        raise
    except _BAD_ARCHIVE as error:
        raise ModelError(f"not a valid .npz archive: {quoted(str(error))}") from None


def _array(data: bytes) -> NDArray[Any]:
    """Loads an array once its header is known to fit the data. Nothing is unpickled."""
    stream = io.BytesIO(data)
    try:
        with warnings.catch_warnings(action="ignore"):  # about headers of old versions
            old = npy.read_magic(stream) == (1, 0)
            shape, _, dtype = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(
                stream
            )
            if dtype.hasobject:
                raise ValueError("it holds pickled objects, which are never loaded")
            if math.prod(shape) * max(dtype.itemsize, 1) > len(data) - stream.tell():
                raise ValueError(f"too short for the shape {shape}")
            return npy.read_array(io.BytesIO(data), allow_pickle=False)
    except _BAD_ARRAY as error:
        raise ModelError(f"not a valid .npy array: {quoted(str(error))}") from None


def _float64(array: NDArray[Any]) -> Floats:
    if array.dtype.kind not in "biuf":
        raise ModelError(f"couplings and fields are real numbers, not {quoted(str(array.dtype))}")
    limits.require_at_most(limits.MAX_ENTRIES, array.size, "entries")
    return real_array(array, "the array")


def _require_square(shape: tuple[int, ...]) -> None:
    if len(shape) != 2 or shape[0] != shape[1]:
        raise ModelError(f"a coupling matrix is square, but this one has the shape {shape}")
    limits.require_at_most(limits.MAX_VARIABLES, shape[0], "variables")


def _dense(matrix: NDArray[Any], fields: Floats | None) -> Network:
    _require_square(matrix.shape)
    return Network(sparse.csr_array(_float64(matrix)), matrix.dtype != np.bool_, fields=fields)


def _sparse(data: bytes, arrays: dict[str, NDArray[Any]]) -> Network:
    _float64(arrays["data"])
    try:
        _require_square(tuple(map(int, arrays["shape"])))
        matrix = sparse.load_npz(io.BytesIO(data))
        if hasattr(matrix, "check_format"):
            matrix.check_format(full_check=True)
    except ModelError:
        raise
    except (*_BAD_ARRAY, KeyError, AttributeError, NotImplementedError) as error:
        raise ModelError(f"not a valid scipy sparse matrix: {quoted(str(error))}") from None
    matrix = sparse.csr_array(matrix)
    matrix.sum_duplicates()
    weighted, matrix.data = matrix.dtype != np.bool_, _float64(matrix.data)
    return Network(matrix, weighted)
