"""What a certificate claims, in words."""

import math

from certify.model.graph import FactorGraph
from certify.proof.certificate import Betas, Certificate
from certify.report.summary import Summary
from certify.report.verdicts import verdict_sentence
from certify.report.words import at_temperature, listed, rounded_down, rounded_up


def claim_summary(
    model: FactorGraph,
    certificate: Certificate,
    temperature: float,
    complaint: str | None,
    unfinished: bool,
) -> Summary:
    """`complaint` says why the certificate was not accepted."""
    claim = certificate.claim
    proved = verdict_sentence(claim.verdict, claim.converges, at_temperature(temperature))
    failure = f"{'undecided' if unfinished else 'rejected'}: {complaint}."
    summary = Summary(f"valid, {proved}" if complaint is None else failure)
    converges = ", and BP converges" * claim.converges
    summary.add("Claim", f"{claim.verdict} {_temperatures(claim.betas)}{converges}")
    summary.add("Fingerprint", claim.fingerprint)
    # Only an accepted certificate's numbers are known to be this model's.
    observed = claim.evidence if complaint else model.evidence.items()
    summary.add("Evidence", listed([f"{name}={state}" for name, state in observed]) or "none")
    summary.add("Merge", claim.merge)
    if model.origin:
        summary.add("Read as", model.origin)
    summary.add("Proof", listed(sorted({part.kind for part in certificate.parts})) or "no loops")
    return summary


def _temperatures(betas: Betas) -> str:
    if not 0 <= betas.low <= betas.high or betas.high == 0:
        return f"for 1/T from {betas.low} to {betas.high}"
    cold, hot = 1 / betas.high, 1 / betas.low if betas.low else math.inf
    if hot == math.inf:
        return f"at every T from {rounded_up(cold)} up" if cold else "at every T"
    if math.isclose(cold, hot, rel_tol=1e-6):
        return f"at T = {cold:.12g}"
    return f"at every T from {rounded_up(cold)} to {rounded_down(hot)}"
