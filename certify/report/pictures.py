"""Plots as files, for `--plot`."""

import io
import warnings
from collections.abc import Callable
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from certify.analysis.check import Result
from certify.model.files import write_atomically
from certify.report.plot.bounds import belief_bounds
from certify.report.plot.canvas import SIZE
from certify.report.plot.network import graph


def save_picture(path: str, *panels: Callable[[Axes], object]) -> None:
    """Draws the panels side by side."""
    figure = Figure((SIZE[0] * len(panels), SIZE[1]), layout="constrained")
    for panel, ax in zip(panels, figure.subplots(1, len(panels), squeeze=False)[0], strict=True):
        panel(ax)
    save_figure(figure, path)


def save_result(path: str, result: Result, bounds: bool) -> None:
    panels = [lambda ax: graph(result, ax), lambda ax: belief_bounds(result, ax)]
    save_picture(path, *panels[: 1 + bounds])


def save_figure(figure: Figure, path: str) -> None:
    data = io.BytesIO()
    with warnings.catch_warnings():
        # A name in a script that the font lacks is drawn as boxes, which is notice enough.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(data, format=Path(path).suffix[1:].lower(), dpi=130)
    write_atomically(path, data.getvalue())
