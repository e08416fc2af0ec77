"""`certify scan`, over temperatures or over couplings and fields."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

import certify
from certify.cli import options
from certify.cli.options import ModelOptions, option
from certify.cli.outputs import require_destinations
from certify.cli.progress import Bar
from certify.cli.status import Status
from certify.cli.terminal import show, show_json
from certify.model.errors import ModelError
from certify.report.words import model_lines

if TYPE_CHECKING:
    from certify.analysis.phase_diagram import PhaseDiagram

_Range = tuple[float, float] | None


def scan(
    model: options.Model,
    reading: ModelOptions,
    low: Annotated[float | None, option("T", "The lowest temperature.")] = None,
    high: Annotated[float | None, option("T", "The highest temperature.")] = None,
    points: Annotated[int, option("N", "How many values along each range.")] = 17,
    couplings: Annotated[
        _Range, option("low high", "With --fields: a network's phase diagram instead.")
    ] = None,
    fields: Annotated[_Range, option("low high", "The phase diagram's range of fields.")] = None,
    method: options.Method = "auto",
    time_limit: Annotated[float, option("seconds", "Give up on a point after this long.")] = 5.0,
    solver: options.Solver = "clarabel",
    jobs: options.Jobs = 1,
    plot: options.Plot = None,
    json: options.Json = False,
) -> Status:
    """Give the verdict over a range of temperatures, or of couplings and fields."""
    from certify.model.errors import whole_number
    from certify.report.records import attributes, model_record

    require_destinations(reading.inputs(model), plot=plot)
    whole_number("--points", points, least=2)
    search: dict[str, Any] = {
        "method": method,
        "time_limit": time_limit,
        "solver": solver,
        "jobs": jobs,
    }
    found: Any
    about: list[str] = []
    if couplings is None and fields is None:
        with Bar("Scanning", steps=points) as bar:
            found = certify.scan(
                reading.read(model),
                low=low,
                high=high,
                points=points,
                progress=bar.advance,
                **search,
            )
        record = model_record(model, found.model)
        record |= attributes(found, "temperatures verdicts phases reentrant")
        record["results"] = [
            attributes(result, "temperature verdict method converges reason")
            for result in found.results
        ]
    else:
        if couplings is None or fields is None:
            raise ModelError("a phase diagram needs both --couplings and --fields")
        if (low, high, reading.coupling, reading.field) != (None,) * 4:
            raise ModelError("a phase diagram takes none of --low, --high, --coupling and --field")
        found = _phase_diagram(model, reading, (*couplings, *fields), points, search)
        corner = replace(reading, coupling=couplings[1], field=fields[1]).read(model)
        record = model_record(model, corner) | attributes(found, "couplings fields verdicts")
        about = model_lines(corner)
    if plot is not None:
        from certify.report.pictures import save_picture

        draw = certify.plot.scan if couplings is None else certify.plot.phase_diagram
        save_picture(plot, lambda ax: draw(found, ax=ax))
    summary = found.summary()
    summary.add("Last point", *about)
    show_json(record) if json else show(summary)
    reading.point_out_evidence(model)
    return Status.SUCCESS


def _phase_diagram(
    path: str, reading: ModelOptions, ends: tuple[float, ...], points: int, search: dict[str, Any]
) -> "PhaseDiagram":
    import numpy as np

    if path == "-":
        raise ModelError("a phase diagram reads its network many times, so it needs a file")
    if not np.isfinite(ends).all():
        raise ModelError("--couplings and --fields need finite numbers")
    with Bar("Scanning", steps=points**2) as bar:
        return certify.phase_diagram(
            lambda J, h: replace(reading, coupling=J, field=h).read(path),
            np.linspace(ends[0], ends[1], points),
            np.linspace(ends[2], ends[3], points),
            progress=bar.advance,
            **search,
        )
