"""Plots as files, for `--plot`."""

import io
import warnings
from collections.abc import Callable
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from certify.analysis.result import Result
from certify.model.files import write_atomically
from certify.paper.grids import figure_3_grids
from certify.paper.reproduction import measured_figure_4
from certify.report import plot
from certify.report.plot.canvas import SIZE


def save_picture(path: str, *panels: Callable[[Axes], object]) -> None:
    """Draws the panels side by side."""
    figure = Figure((SIZE[0] * len(panels), SIZE[1]), layout="constrained")
    for panel, ax in zip(panels, figure.subplots(1, len(panels), squeeze=False)[0], strict=True):
        panel(ax)
    _save(figure, path)


def save_result(path: str, result: Result, bounds: bool) -> None:
    panels = [lambda ax: plot.graph(result, ax), lambda ax: plot.belief_bounds(result, ax)]
    save_picture(path, *panels[: 1 + bounds])


def save_figures(path: str) -> None:
    """The paper's Figure 3 above its Figure 4."""
    figure = Figure((14, 10.5), layout="constrained")
    rows = figure.add_gridspec(2)
    top, bottom = figure.add_subfigure(rows[0]), figure.add_subfigure(rows[1])
    for grid, ax in zip(figure_3_grids(), top.subplots(1, 3), strict=True):
        plot.figure_3(grid, ax)
    plot.figure_4(measured_figure_4(), bottom.add_subplot(bottom.add_gridspec(1, 5)[1:4]))
    _save(figure, path)


def _save(figure: Figure, path: str) -> None:
    data = io.BytesIO()
    with warnings.catch_warnings():
        # A name in a script that the font lacks is drawn as boxes, which is notice enough.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(data, format=Path(path).suffix[1:].lower(), dpi=130)
    write_atomically(path, data.getvalue())
