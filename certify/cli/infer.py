"""`certify infer`."""

import math
from typing import Annotated, Literal

import certify
from certify.cli import options
from certify.cli.options import ModelOptions, flag, option
from certify.cli.outputs import require_destinations
from certify.cli.progress import Bar
from certify.cli.status import Status
from certify.cli.terminal import show, show_json

_SHOWN_VARIABLES = 20


def infer(
    model: options.Model,
    reading: ModelOptions,
    algorithm: Annotated[
        Literal["auto", "bp", "double-loop", "exact"],
        option("name", "bp, double-loop, exact, or auto: BP and then the double loop."),
    ] = "auto",
    temperature: options.Temperature = 1.0,
    schedule: Annotated[
        Literal["parallel", "sequential"] | None, option("order", "parallel or sequential.")
    ] = None,
    step: Annotated[float, option("size", "Below 1, it damps BP.")] = 1.0,
    max_sweeps: Annotated[int | None, option("N", "The most sweeps in one run.")] = None,
    tolerance: Annotated[float, option("size", "The residual that counts as converged.")] = 1e-9,
    seed: Annotated[int | None, option("N", "Start from random messages.")] = None,
    time_limit: options.TimeLimit = math.inf,
    exact: Annotated[bool, flag("--exact", "Also compute exact marginals, and the error.")] = False,
    everything: Annotated[bool, flag("--all", "List every variable.")] = False,
    mar: Annotated[str | None, option("file", "Write the marginals as a UAI .MAR file.")] = None,
    pr: Annotated[str | None, option("file", "Write log Z as a UAI .PR file.")] = None,
    plot: options.Plot = None,
    json: options.Json = False,
) -> Status:
    """Compute BP's beliefs and its estimate of log Z.

    Exit status: 0 converged, 4 not converged, 2 bad input.
    """
    from certify.formats import write_mar, write_pr
    from certify.report.beliefs import beliefs_summary
    from certify.report.records import attributes, model_record

    require_destinations(reading.inputs(model), mar=mar, pr=pr, plot=plot)
    with Bar("Inferring", time_limit=time_limit):
        graph, truth = reading.read(model), None
        if exact:
            truth = certify.infer(graph, "exact", temperature=temperature, time_limit=time_limit)
        beliefs = certify.infer(
            graph,
            algorithm,
            temperature=temperature,
            schedule=schedule,
            step=step,
            max_sweeps=max_sweeps,
            tolerance=tolerance,
            seed=seed,
            time_limit=time_limit,
        )
    if mar is not None:
        write_mar(mar, beliefs.marginals.values())
    if pr is not None:
        write_pr(pr, beliefs.log_z)
    if plot is not None:
        from certify.report.pictures import save_picture

        save_picture(plot, lambda ax: certify.plot.residual(beliefs, ax=ax))
    if json:
        names = "algorithm converged status sweeps residual temperature log_z marginals dead_states"
        record = model_record(model, graph) | attributes(beliefs, names)
        if truth is not None:
            record["exact"] = attributes(truth, "log_z marginals")
            record["errors"] = dict(zip(graph.variables, beliefs.errors(truth), strict=True))
        show_json(record)
    else:
        shown = graph.variable_count if everything else _SHOWN_VARIABLES
        show(beliefs_summary(beliefs, truth, reading.call(model), shown))
    reading.point_out_evidence(model)
    return Status.SUCCESS if beliefs.converged else Status.UNKNOWN
