"""Ways to alter a certificate."""

from dataclasses import replace

import numpy as np

from certify.proof.certificate import Betas, Certificate, Claim, Part, Verdict
from certify.proof.fingerprint import fingerprint


def with_claim(certificate, **changes):
    return replace(certificate, claim=replace(certificate.claim, **changes))


def with_parts(certificate, **changes):
    return replace(certificate, parts=tuple(replace(part, **changes) for part in certificate.parts))


def part(kind, components=(0,), betas=(0.0, 1.0), **witness):
    arrays = {name: np.array(values, dtype=float) for name, values in witness.items()}
    return Part(np.array(components, dtype=np.int32), Betas(*betas), kind, arrays)


def by_hand(model, *parts, betas=(0.0, 1.0)):
    """The claim that BP converges on `model`, with these parts."""
    subject = (fingerprint(model), tuple(model.observations), model.merge)
    return Certificate(Claim(*subject, Betas(*betas), Verdict.UNIQUE, True), parts)
