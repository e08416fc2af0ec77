"""What `scan`, `phase_diagram` and `thresholds` found, in words."""

import math

from certify.analysis.phase_diagram import PhaseDiagram
from certify.analysis.scan import Scan
from certify.analysis.thresholds import Thresholds
from certify.proof.certificate import Verdict
from certify.report.summary import Summary, Table
from certify.report.words import counted, model_lines, rounded_up

_SIGNS = {Verdict.UNIQUE: ".", Verdict.MULTIPLE: "#", Verdict.UNKNOWN: "?"}


def scan_summary(scan: Scan) -> Summary:
    spans = (
        f"{verdict} at T = {low:g}" + f" to {high:g}" * (high > low)
        for verdict, low, high in scan.phases
    )
    summary = Summary(f"At the temperatures tried, BP's fixed point is {', '.join(spans)}.")
    summary.add("Model", *model_lines(scan.model))
    tried = counted(len(scan.results), "temperature")
    summary.add("Tried", f"{tried}; nothing is claimed between them")
    proofs = [(r.temperature, r.certificate.claim) for r in scan.results if r.certificate]
    if lasting := [t for t, claim in proofs if claim.betas.low == 0]:
        summary.add(
            "Above", f"the proof at T = {rounded_up(lasting[0], 6)} holds at every higher one"
        )
    if scan.reentrant:
        summary.add("Re-entrant", "heating this model can give it more fixed points")
    rows = [
        [f"{r.temperature:g}", r.verdict, r.method or "", "proved" * r.converges]
        for r in scan.results
    ]
    summary.tables.append(Table("Verdicts", ["T", "Verdict", "Method", "Convergence"], rows))
    return summary


def diagram_summary(diagram: PhaseDiagram) -> Summary:
    flat = [verdict for row in diagram.verdicts for verdict in row]
    counts = ", ".join(f"{verdict} at {flat.count(verdict):,}" for verdict in Verdict)
    key = ", ".join(f"{sign} {verdict}" for verdict, sign in _SIGNS.items())
    header = ["Field", f"Coupling {diagram.couplings[0]:g} to {diagram.couplings[-1]:g}"]
    rows = [
        [f"{field:.4g}", " ".join(_SIGNS[verdict] for verdict in row)]
        for field, row in zip(diagram.fields, diagram.verdicts, strict=True)
    ]
    table = Table(f"Verdicts ({key})", header, rows[::-1])
    return Summary(f"Of {len(flat):,} points, BP's fixed point is {counts}.", tables=[table])


def thresholds_summary(found: Thresholds) -> Summary:
    best = min(found.brackets.values(), key=lambda bracket: bracket.unique_above)
    reach = f"{best.method} reaches furthest: unique above T = {rounded_up(best.unique_above)}."
    headline = reach if best.unique_above < math.inf else "No method proves uniqueness."
    return Summary(headline, tables=[thresholds_table(found)])


def thresholds_table(found: Thresholds) -> Table:
    rows = [
        [method, rounded_up(bracket.unique_above), f"{found.seconds[method]:.3f} s", bracket.reason]
        for method, bracket in found.brackets.items()
    ]
    return Table("Each method alone", ["Method", "Unique above", "Time", "Limit"], rows)
