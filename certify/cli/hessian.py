"""`certify hessian`."""

from typing import Annotated

import certify
from certify.cli import options
from certify.cli.options import ModelOptions, option
from certify.cli.outputs import require_destinations
from certify.cli.progress import Bar
from certify.cli.status import Status
from certify.cli.terminal import show, show_json


def hessian(
    model: options.Model,
    reading: ModelOptions,
    method: Annotated[
        str, option("name", "Whose allocation to test: convexity, heskes or sharp.")
    ] = "sharp",
    temperature: options.Temperature = 1.0,
    samples: Annotated[int, option("N", "Random points (Q, λ) to start from.")] = 8,
    seed: Annotated[int, option("N", "The seed for those points.")] = 0,
    time_limit: Annotated[float, option("seconds", "For finding the allocation.")] = 30.0,
    plot: options.Plot = None,
    json: options.Json = False,
) -> Status:
    """Find the least eigenvalue of the dual's Hessian, and where it crosses zero."""
    from certify.report.curvature import curvature_summary
    from certify.report.records import attributes, model_record

    require_destinations(reading.inputs(model), plot=plot)
    with Bar("Searching"):
        graph = reading.read(model)
        curvature = certify.hessian(
            graph,
            method=method,
            temperature=temperature,
            samples=samples,
            seed=seed,
            time_limit=time_limit,
        )
        summary = curvature_summary(graph, curvature)
        if plot is not None:
            from certify.report.pictures import save_picture

            save_picture(plot, lambda ax: certify.plot.curvature(graph, curvature, ax=ax))
    names = "convex eigenvalue sampled crossing temperature tolerance source certified_at"
    record = model_record(model, graph) | attributes(curvature, names)
    show_json(record) if json else show(summary)
    reading.point_out_evidence(model)
    return Status.SUCCESS
