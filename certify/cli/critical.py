"""`certify critical`."""

from pathlib import Path
from typing import Annotated

import certify
from certify.cli import options
from certify.cli.options import ModelOptions, option
from certify.cli.outputs import certificate_paths, require_destinations
from certify.cli.progress import Bar
from certify.cli.status import Status
from certify.cli.terminal import show, show_json


def critical(
    model: options.Model,
    reading: ModelOptions,
    method: options.Method = "auto",
    tolerance: Annotated[
        float | None, option("ratio", "Stop refining at this relative width.")
    ] = None,
    time_limit: Annotated[
        float | None, option("seconds", "Stop after this long, with the bracket so far.")
    ] = None,
    solver: options.Solver = "clarabel",
    save: Annotated[
        str | None,
        option("path", "Write the upper end's certificate here, and the lower end's beside it."),
    ] = None,
    explain: options.Explain = False,
    cross_check: options.CrossCheck = False,
    plot: options.Plot = None,
    json: options.Json = False,
) -> Status:
    """Bracket the temperature above which the fixed point is always unique."""
    from certify.analysis.thresholds import CONDITIONS
    from certify.report.brackets import bracket_summary
    from certify.report.records import bracket_record, model_record
    from certify.report.scans import thresholds_table

    [upper] = certificate_paths(save, [model])
    lower = upper and upper.removesuffix(Path(upper).suffix) + ".multiple" + Path(upper).suffix
    require_destinations(reading.inputs(model), upper, lower, plot=plot)
    with Bar("Bracketing", time_limit=time_limit):
        graph = reading.read(model)
        bracket = certify.critical_temperature(
            graph, method, tolerance=tolerance, time_limit=time_limit, solver=solver
        )
        second_opinion = (
            certify.cross_check(graph, bracket, time_limit=time_limit or 30.0)
            if cross_check
            else None
        )
    call, saved = reading.call(model), {}
    summary = bracket_summary(bracket, call)
    for proof, path, temperature in (
        (bracket.unique_certificate, upper, bracket.unique_above or 1.0),
        (bracket.multiple_certificate, lower, bracket.multiple_at),
    ):
        if proof is not None and path is not None:
            proof.save(path)
            saved[proof] = path
            summary.add("Saved", path, call(f"verify {path}", temperature=temperature))
    if save is not None and not saved:
        summary.add("Saved", "nothing: there is no proof")
    record = model_record(model, graph) | bracket_record(bracket, saved)
    if second_opinion is not None:
        summary.add("Cross-check", second_opinion.summary)
        record["cross_check"] = vars(second_opinion)
    if explain or plot is not None:
        with Bar("Each method", steps=len(CONDITIONS)) as bar:
            each = certify.thresholds(
                graph, time_limit=time_limit or 5.0, solver=solver, progress=bar.advance
            )
        summary.tables.append(thresholds_table(each))
        record["thresholds"] = {name: found.unique_above for name, found in each.brackets.items()}
        if plot is not None:
            from certify.report.pictures import save_picture

            save_picture(plot, lambda ax: certify.plot.thresholds(each, bracket, ax=ax))
    show_json(record) if json else show(summary)
    reading.point_out_evidence(model)
    return Status.SUCCESS
