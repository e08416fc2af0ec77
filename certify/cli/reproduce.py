"""`certify reproduce`."""

from enum import StrEnum
from typing import Annotated, Any

import typer

from certify.cli import options
from certify.cli.outputs import require_destinations
from certify.cli.progress import Bar
from certify.cli.status import Status
from certify.cli.terminal import say, show, show_json


class Part(StrEnum):
    TABLE = "table"
    FIGURE_3 = "figure-3"
    FIGURE_4 = "figure-4"
    SECTION_9 = "section-9"


def reproduce(
    parts: Annotated[
        list[Part] | None, typer.Argument(help="The parts to compute; by default, all.")
    ] = None,
    plot: options.Plot = None,
    json: Annotated[bool, options.flag("--json", "Print one JSON object.")] = False,
) -> Status:
    """Recompute the numbers and figures of Heskes (2004), beside the printed ones."""
    from certify.paper.reproduction import PARTS

    require_destinations([], plot=plot)
    chosen = list(dict.fromkeys(parts or Part))
    record: dict[str, Any] = {}
    with Bar("Reproducing", steps=len(chosen)) as bar:
        for part in chosen:
            summary, values = PARTS[part]()
            bar.advance()
            if not json:
                with bar.lifted():
                    if record:
                        say("")
                    show(summary)
            record |= values
        if plot is not None:
            from certify.paper.figures import save_figures

            save_figures(plot)
    if json:
        show_json(record)
    return Status.SUCCESS
