"""The certificate file: one JSON object, described in docs/certificates.md."""

import math
import os
from typing import Any

import msgspec
from numpy.typing import NDArray

from certify.model.errors import ModelError
from certify.model.files import CERTIFICATE, write_atomically
from certify.proof.certificate import (
    Betas,
    Certificate,
    Part,
    Scale,
    Semiring,
    UnreadableCertificate,
)
from certify.proof.version1 import file as version1

FORMAT_VERSION = 2
MAX_BYTES = 2**31
_BLOCK_BYTES = 2**20


class _Claim(version1.StoredClaim, forbid_unknown_fields=True):
    semiring: Semiring
    scale: Scale


class _File(version1.File, forbid_unknown_fields=True):
    claim: _Claim


def _decode(text: str) -> Certificate:
    return msgspec.json.decode(text, type=_File).unpacked()


_DECODERS = {1: version1.decode, 2: _decode}


def save(certificate: Certificate, path: str | os.PathLike[str]) -> None:
    CERTIFICATE.require_replaceable(path)
    claim = _Claim(**{**vars(certificate.claim), "betas": _stored_betas(certificate.claim.betas)})
    parts = [_stored_part(part) for part in certificate.parts]
    data = msgspec.json.encode(_File("certify-certificate", FORMAT_VERSION, claim, parts)) + b"\n"
    if len(data) > MAX_BYTES:
        raise ModelError(f"the certificate is larger than the limit of {MAX_BYTES:,} bytes")
    write_atomically(path, data)


def load(path: str | os.PathLike[str]) -> Certificate:
    name, data = repr(os.fspath(path)), bytearray()
    try:
        with open(path, "rb") as stream:
            size = os.fstat(stream.fileno()).st_size  # 0 for a pipe
            while max(size, len(data)) <= MAX_BYTES and (block := stream.read(_BLOCK_BYTES)):
                data += block
    except OSError as error:
        raise UnreadableCertificate(f"cannot read {name}: {error.strerror}") from None
    if max(size, len(data)) > MAX_BYTES:
        raise UnreadableCertificate(f"{name} is larger than the limit of {MAX_BYTES:,} bytes")
    try:
        text = data.decode("utf-8-sig")
        version = msgspec.json.decode(text, type=version1.Header).version
        if version not in _DECODERS:
            raise ValueError(f"it has format version {version}; a newer release may read it")
        return _DECODERS[version](text)
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise UnreadableCertificate(f"{name} is no readable certificate: {str(error)!r}") from None


def _stored_part(part: Part) -> version1.StoredPart:
    witness = {name: _stored_array(array) for name, array in part.witness.items()}
    components, betas = _stored_array(part.components), _stored_betas(part.betas)
    return version1.StoredPart(components, betas, part.kind, witness)


def _stored_betas(betas: Betas) -> version1.StoredBetas:
    return float(betas.low), None if betas.high == math.inf else float(betas.high)


def _stored_array(array: NDArray[Any]) -> version1.StoredArray:
    name: Any = array.dtype.name
    data = array.astype(array.dtype.newbyteorder("<"), copy=False).tobytes()
    return version1.StoredArray(name, data)
