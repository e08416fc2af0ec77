"""Decides whether parts hold, and whether they add up to a claim."""

import math
from collections.abc import Callable, Mapping
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from certify.formats import as_model
from certify.model.arrays import Mask
from certify.model.graph import FactorGraph
from certify.proof.boxes.gains import check_spectral
from certify.proof.certificate import (
    Betas,
    Certificate,
    Claim,
    InvalidCertificate,
    Part,
    Verdict,
    Witness,
    field,
    fingerprint,
)
from certify.proof.kinds.allocation import check_convexity, check_heskes, check_sharp
from certify.proof.kinds.enclosure import check_enclosure
from certify.proof.kinds.exhaustive import check_exhaustive
from certify.proof.kinds.existence import check_fixed_point, check_multiple
from certify.proof.kinds.signed import check_signed
from certify.proof.kinds.strength_sums import check_heskes_simple, check_tatikonda_jordan
from certify.proof.numerics.rounding import require_ieee_arithmetic
from certify.proof.reduce.slicing import slice_model
from certify.proof.reduce.two_core import Core


class Fact(IntEnum):
    """What a part proves about its components' fixed points."""

    SEVERAL = 0
    AT_LEAST_ONE = 1
    ONE = 2
    ONE_THAT_ATTRACTS = 3


class Kind(NamedTuple):
    """`check` returns the components for which a witness proves `fact`."""

    check: Callable[[Core, Betas, Witness], Mask]
    fact: Fact


KINDS = {
    "convexity": Kind(check_convexity, Fact.ONE_THAT_ATTRACTS),
    "heskes": Kind(check_heskes, Fact.ONE_THAT_ATTRACTS),
    "tatikonda-jordan": Kind(check_tatikonda_jordan, Fact.ONE_THAT_ATTRACTS),
    "heskes-simple": Kind(check_heskes_simple, Fact.ONE_THAT_ATTRACTS),
    "sharp": Kind(check_sharp, Fact.ONE_THAT_ATTRACTS),
    "spectral": Kind(check_spectral, Fact.ONE_THAT_ATTRACTS),
    "enclosure": Kind(check_enclosure, Fact.ONE_THAT_ATTRACTS),
    "signed": Kind(check_signed, Fact.ONE),
    "exhaustive": Kind(check_exhaustive, Fact.ONE),
    "multiple": Kind(check_multiple, Fact.SEVERAL),
    "fixed-point": Kind(check_fixed_point, Fact.AT_LEAST_ONE),
}


class Checker:
    """The record of what has been proved about one model. Every verdict comes from here."""

    def __init__(self, model: FactorGraph) -> None:
        require_ieee_arithmetic()
        self.model = model
        self.sliced = slice_model(model)
        self.core = Core.of(self.sliced)
        self._accepted: set[Part] = set()

    @cached_property
    def _subject(self) -> tuple[str, tuple[tuple[int, int], ...], Any]:
        return fingerprint(self.model), tuple(self.model.observations), self.model.merge

    @np.errstate(all="ignore")
    def accept(self, part: Part) -> None:
        """Checks one part, and raises `InvalidCertificate` unless it holds."""
        require_ieee_arithmetic()
        if not (isinstance(part, Part) and isinstance(part.witness, Mapping)):
            raise InvalidCertificate("a part must be a Part, with a mapping for its witness")
        if not isinstance(part.kind, str) or part.kind not in KINDS:
            raise InvalidCertificate(f"there is no kind of proof called {part.kind!r}")
        _check_interval(part.betas)
        listed = field({"components": part.components}, "components", np.int32)
        chosen = self.core.listed(listed)
        if not len(listed) or not np.array_equal(listed, np.flatnonzero(chosen)):
            raise InvalidCertificate("a part must list components of this model, in rising order")
        holds = KINDS[part.kind].check(self.core.select(chosen), part.betas, part.witness)
        if holds.shape != listed.shape or not holds.all():
            component = listed[np.argmin(holds)]
            raise InvalidCertificate(f"the {part.kind} proof fails on component {component}")
        self._accepted.add(part)

    def covered(self, parts: tuple[Part, ...], betas: Betas, *facts: Fact) -> Mask:
        """The components for which accepted parts prove one of `facts` on all of `betas`."""
        reach = np.full(self.core.component_count, -1.0)
        for part in sorted(parts, key=lambda part: part.betas.low):
            if part in self._accepted and KINDS[part.kind].fact in facts:
                so_far = reach[part.components]
                joins = part.betas.low <= np.maximum(so_far, betas.low)
                reach[part.components[joins]] = np.maximum(so_far[joins], part.betas.high)
        return reach >= betas.high

    def conclude(self, parts: tuple[Part, ...], betas: Betas) -> Certificate | None:
        """The strongest claim on `betas` that follows from the accepted ones among `parts`."""
        _check_interval(betas)
        converges = bool(self.covered(parts, betas, Fact.ONE_THAT_ATTRACTS).all())
        if converges or self.covered(parts, betas, Fact.ONE, Fact.ONE_THAT_ATTRACTS).all():
            verdict = Verdict.UNIQUE
        elif self.covered(parts, betas, Fact.SEVERAL).any() and np.all(
            self.core.positive | self.covered(parts, betas, *Fact)
        ):
            verdict = Verdict.MULTIPLE
        else:
            return None
        return Certificate(Claim(*self._subject, betas, verdict, converges), parts)

    def verify(self, certificate: Certificate) -> None:
        claim = certificate.claim
        claimed = (claim.fingerprint, claim.evidence, claim.merge)
        complaints = ("another model", "other evidence", "another merge mode")
        for theirs, ours, complaint in zip(claimed, self._subject, complaints, strict=True):
            if theirs != ours:
                raise InvalidCertificate(f"the certificate is about {complaint}")
        for part in certificate.parts:
            self.accept(part)
        proved = self.conclude(certificate.parts, claim.betas)
        if proved is None or proved.claim.verdict != claim.verdict:
            raise InvalidCertificate("the parts do not prove the verdict on the whole claim")
        if claim.converges and not proved.claim.converges:
            raise InvalidCertificate("the parts do not prove that BP converges")


def _check_interval(betas: Betas) -> None:
    # Comparing with a narrower float type would round.
    exact = isinstance(betas, Betas) and all(isinstance(end, float | int) for end in betas)
    if not (exact and 0 <= betas.low <= betas.high and betas.low < math.inf):
        raise InvalidCertificate(f"{betas!r} is no interval of 1/T")


def verify(model: Any, certificate: Certificate, temperature: float = 1.0) -> Verdict:
    """The verdict that `certificate` proves for `model` at this temperature.

    Raises `InvalidCertificate` if it proves none. No solver runs, and nothing in the
    certificate is taken on trust.
    """
    asked = Betas.at(temperature)
    checker = Checker(as_model(model))
    if not isinstance(certificate, Certificate):
        raise InvalidCertificate(f"a Certificate is needed, not {type(certificate).__name__}")
    if not (isinstance(certificate.claim, Claim) and isinstance(certificate.parts, tuple | list)):
        raise InvalidCertificate("a certificate must have a Claim and a tuple of parts")
    _check_interval(certificate.claim.betas)
    if not certificate.claim.betas.covers(asked):
        low, high = certificate.claim.betas
        raise InvalidCertificate(
            f"the claim is about {low!r} <= 1/T <= {high!r}, which leaves out T = {temperature!r}"
        )
    checker.verify(certificate)
    return Verdict(certificate.claim.verdict)
