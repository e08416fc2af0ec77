"""`certify verify`."""

from typing import Annotated, Literal

import typer

import certify
from certify.cli import options
from certify.cli.options import ModelOptions, option
from certify.cli.progress import Bar
from certify.cli.status import Status
from certify.cli.terminal import show, show_json


def verify(
    model: options.Model,
    certificate: Annotated[str, typer.Argument(help="A file written by --save.")],
    reading: ModelOptions,
    temperature: options.Temperature = 1.0,
    expect: Annotated[
        Literal["unique", "multiple"] | None,
        option("verdict", "Reject any other verdict: unique or multiple."),
    ] = None,
    time_limit: options.TimeLimit = 300.0,
    json: options.Json = False,
) -> Status:
    """Check a saved certificate against a model, with no solver.

    Exit status: 0 if it holds, 5 if it does not, 4 if time ran out, 2 for bad input.
    """
    from certify.report.claims import claim_summary
    from certify.report.records import certificate_record, model_record

    complaint, unfinished = None, False
    with Bar("Verifying"):
        proof = certify.Certificate.load(certificate)
        graph = reading.read(model)
        try:
            verdict = certify.verify(graph, proof, temperature, time_limit)
            if expect not in (None, verdict):
                complaint = f"the certificate proves {verdict}, but {expect} was expected"
        except certify.InvalidCertificate as rejection:
            complaint = str(rejection)
            unfinished = isinstance(rejection, certify.UnfinishedVerification)
    valid = complaint is None
    if json:
        show_json(
            {
                **model_record(model, graph),
                "valid": valid,
                "unfinished": unfinished,
                "verdict": proof.claim.verdict if valid else None,
                "converges": valid and proof.claim.converges,
                "temperature": temperature,
                "reason": complaint or "",
                "certificate": certificate_record(proof, certificate),
            }
        )
    else:
        show(claim_summary(graph, proof, temperature, complaint, unfinished))
    reading.point_out_evidence(model)
    return Status.SUCCESS if valid else Status.UNKNOWN if unfinished else Status.REJECTED
