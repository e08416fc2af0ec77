"""The certificate file of format 1, and its decoder. Later formats extend these records."""

import math
from typing import Any, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from certify.model.graph import Merge
from certify.proof.certificate import Betas, Certificate, Claim, Part, Verdict

# An interval of 1/T. JSON has no infinity, so null stands for it.
StoredBetas = tuple[float, float | None]


class Header(msgspec.Struct):
    format: Literal["certify-certificate"]
    version: int


class StoredArray(msgspec.Struct, forbid_unknown_fields=True):
    type: Literal["float64", "int32"]
    data: bytes

    def unpacked(self) -> NDArray[Any]:
        stored = np.frombuffer(self.data, np.dtype(self.type).newbyteorder("<"))
        return stored.astype(self.type, copy=False)


class StoredClaim(msgspec.Struct, forbid_unknown_fields=True):
    fingerprint: str
    evidence: tuple[tuple[int, int], ...]
    merge: Merge
    betas: StoredBetas
    verdict: Verdict
    converges: bool

    def unpacked(self) -> Claim:
        return Claim(**{**msgspec.structs.asdict(self), "betas": _betas(self.betas)})


class StoredPart(msgspec.Struct, forbid_unknown_fields=True):
    components: StoredArray
    betas: StoredBetas
    kind: str
    witness: dict[str, StoredArray]

    def unpacked(self) -> Part:
        witness = {name: array.unpacked() for name, array in self.witness.items()}
        return Part(self.components.unpacked(), _betas(self.betas), self.kind, witness)


class File(Header, forbid_unknown_fields=True):
    claim: StoredClaim
    parts: list[StoredPart]

    def unpacked(self) -> Certificate:
        return Certificate(self.claim.unpacked(), tuple(part.unpacked() for part in self.parts))


def decode(text: str) -> Certificate:
    """Every claim of format 1 is about sum-product BP, with all tables scaled by 1/T."""
    return msgspec.json.decode(text, type=File).unpacked()


def _betas(stored: StoredBetas) -> Betas:
    return Betas(stored[0], math.inf if stored[1] is None else stored[1])
