"""Ways to make and alter a certificate, and to see it rejected."""

import math
from dataclasses import replace

import numpy as np
import pytest

import certify
from certify.proof.certificate import (
    Betas,
    Certificate,
    Claim,
    Part,
    UnfinishedVerification,
    Verdict,
)
from certify.proof.fingerprint import fingerprint

# No array of a witness survives any of these.
MALFORMED = {
    "truncated": lambda array: array[:-1],
    "extended": lambda array: np.append(array, array[-1:]),
    "empty": lambda array: array[:0],
    "NaN": lambda array: np.append(array[:-1], np.nan),
    "infinite": lambda array: np.append(array[:-1], np.inf),
    "narrower type": lambda array: array.astype(np.float32),
    "two axes": lambda array: array[:, None],
    "missing": lambda array: None,
}


def with_claim(certificate, **changes):
    return replace(certificate, claim=replace(certificate.claim, **changes))


def with_parts(certificate, **changes):
    return replace(certificate, parts=tuple(replace(part, **changes) for part in certificate.parts))


def with_last_part(certificate, **changes):
    *others, last = certificate.parts
    return replace(certificate, parts=(*others, replace(last, **changes)))


def with_witness(certificate, arrays):
    return with_last_part(certificate, witness={**certificate.parts[-1].witness, **arrays})


def stretched(certificate, betas):
    return with_claim(with_parts(certificate, betas=betas), betas=betas)


def part(kind, components=(0,), betas=(0.0, 1.0), **witness):
    arrays = {name: np.array(values, dtype=float) for name, values in witness.items()}
    return Part(np.array(components, dtype=np.int32), Betas(*betas), kind, arrays)


def by_hand(model, *parts, betas=(0.0, 1.0), verdict="unique", converges=True):
    """A claim about `model`, with these parts. By default it is that BP converges."""
    subject = (fingerprint(model), tuple(model.observations), model.merge)
    return Certificate(Claim(*subject, Betas(*betas), Verdict(verdict), converges), parts)


def assert_rejected(model, certificate, match=None, temperature=1.0):
    with pytest.raises(certify.InvalidCertificate, match=match) as caught:
        certify.verify(model, certificate, temperature, time_limit=math.inf)
    # A checker that gave up has not found the flaw.
    assert not isinstance(caught.value, UnfinishedVerification)
