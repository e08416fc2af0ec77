"""The certificate file: one JSON object, described in docs/certificates.md."""

import math
import os
from typing import Any, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from certify.model.errors import ModelError
from certify.model.files import CERTIFICATE, write_atomically
from certify.model.graph import Merge
from certify.proof.certificate import (
    FORMAT_VERSION,
    Betas,
    Certificate,
    Claim,
    Part,
    UnreadableCertificate,
    Verdict,
)

MAX_BYTES = 2**31

_Interval = tuple[float, float | None]


class _Header(msgspec.Struct):
    format: Literal["certify-certificate"]
    version: int


class _Array(msgspec.Struct, forbid_unknown_fields=True):
    type: Literal["float64", "int32"]
    data: bytes


class _Claim(msgspec.Struct, forbid_unknown_fields=True):
    fingerprint: str
    evidence: tuple[tuple[int, int], ...]
    merge: Merge
    betas: _Interval
    verdict: Verdict
    converges: bool


class _Part(msgspec.Struct, forbid_unknown_fields=True):
    components: _Array
    betas: _Interval
    kind: str
    witness: dict[str, _Array]


class _File(_Header, forbid_unknown_fields=True):
    claim: _Claim
    parts: list[_Part]


def save(certificate: Certificate, path: str | os.PathLike[str]) -> None:
    CERTIFICATE.require_replaceable(path)
    claim = _Claim(**{**vars(certificate.claim), "betas": _interval(certificate.claim.betas)})
    parts = [
        _Part(
            _pack(p.components),
            _interval(p.betas),
            p.kind,
            {k: _pack(v) for k, v in p.witness.items()},
        )
        for p in certificate.parts
    ]
    data = msgspec.json.encode(_File("certify-certificate", FORMAT_VERSION, claim, parts)) + b"\n"
    if len(data) > MAX_BYTES:
        raise ModelError(f"the certificate is larger than the limit of {MAX_BYTES:,} bytes")
    write_atomically(path, data)


def load(path: str | os.PathLike[str]) -> Certificate:
    name = repr(os.fspath(path))
    try:
        with open(path, "rb") as stream:
            too_large = os.fstat(stream.fileno()).st_size > MAX_BYTES
            data = b"" if too_large else stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise UnreadableCertificate(f"cannot read {name}: {error.strerror}") from None
    if too_large or len(data) > MAX_BYTES:
        raise UnreadableCertificate(f"{name} is larger than the limit of {MAX_BYTES:,} bytes")
    try:
        text = data.decode("utf-8-sig")
        version = msgspec.json.decode(text, type=_Header).version
        if version != FORMAT_VERSION:
            raise ValueError(f"it has format version {version}; a newer release may read it")
        file = msgspec.json.decode(text, type=_File)
        claim = Claim(**{**msgspec.structs.asdict(file.claim), "betas": _betas(file.claim.betas)})
        parts = tuple(
            Part(
                _unpack(p.components),
                _betas(p.betas),
                p.kind,
                {key: _unpack(array) for key, array in p.witness.items()},
            )
            for p in file.parts
        )
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise UnreadableCertificate(f"{name} is no readable certificate: {str(error)!r}") from None
    return Certificate(claim, parts)


def _interval(betas: Betas) -> _Interval:
    return float(betas.low), None if betas.high == math.inf else float(betas.high)


def _betas(interval: _Interval) -> Betas:
    return Betas(interval[0], math.inf if interval[1] is None else interval[1])


def _pack(array: NDArray[Any]) -> _Array:
    name: Any = array.dtype.name
    return _Array(name, array.astype(array.dtype.newbyteorder("<"), copy=False).tobytes())


def _unpack(array: _Array) -> NDArray[Any]:
    stored = np.frombuffer(array.data, np.dtype(array.type).newbyteorder("<"))
    return stored.astype(array.type, copy=False)
