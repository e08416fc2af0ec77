"""Figures 3 and 4 of Heskes (2004), recomputed."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from certify.model.errors import ModelError
from certify.paper.boltzmann import Figure4
from certify.paper.grids import figure_3_grids
from certify.paper.reproduction import measured_figure_4
from certify.paper.table import brackets
from certify.report.pictures import save_figure
from certify.report.plot.canvas import BLUE, ORANGE, axes
from certify.report.plot.network import graph


def figure_3(grid: str, ax: Axes | None = None) -> Axes:
    """The allocation at the threshold of Theorem 8.1 on "torus", "open" or "two loops"."""
    found = brackets("heskes")
    if grid not in found:
        raise ModelError(f"the grid must be one of {', '.join(found)}, not {grid!r}")
    ax = graph(found[grid], ax, positions=[(node % 3, -(node // 3)) for node in range(9)])
    ax.set_title(f"{grid}: Theorem 8.1 holds up to α = {found[grid].alpha():.4f}", fontsize=11)
    return ax


def figure_4(figure: Figure4, ax: Axes | None = None) -> Axes:
    """Where damped BP stops converging on the four-node machine, with a run on either side."""
    ax = axes(ax)
    ax.plot(figure.steps, figure.strengths, "o-", color="0.2", ms=4)
    ax.set(xlim=(0, 1.02), ylim=(1.5, 8), xlabel="step size", ylabel="weight strength ω")
    for run, corner, colour, name in (
        (figure.convergent, (0.09, 0.07), BLUE, "convergent"),
        (figure.oscillating, (0.68, 0.72), ORANGE, "non-convergent"),
    ):
        ax.plot(run.step, run.strength, "s", color=colour)
        ax.text(run.step - 0.015, run.strength, name, ha="right", va="center")
        inset = ax.inset_axes((*corner, 0.3, 0.22))
        inset.plot(run.marginals, color=colour, lw=0.9)
        inset.set(ylim=(0, 1), xlim=(0, len(run.marginals)), yticks=[0, 0.5, 1])
        inset.set_ylabel("$P_1(x_1 = 1)$", fontsize=7, labelpad=1)
        inset.tick_params(labelsize=7)
    return ax


def save_figures(path: str) -> None:
    """The paper's Figure 3 above its Figure 4."""
    figure = Figure((14, 10.5), layout="constrained")
    rows = figure.add_gridspec(2)
    top, bottom = figure.add_subfigure(rows[0]), figure.add_subfigure(rows[1])
    for grid, ax in zip(figure_3_grids(), top.subplots(1, 3), strict=True):
        figure_3(grid, ax)
    figure_4(measured_figure_4(), bottom.add_subplot(bottom.add_gridspec(1, 5)[1:4]))
    save_figure(figure, path)
