"""Proved bounds on the beliefs at every fixed point."""

import numpy as np
from matplotlib.axes import Axes

from certify.analysis.check import Result
from certify.report.beliefs import open_bounds, state_at
from certify.report.plot.canvas import BLUE, ORANGE, axes, label

_NAMED = 30


def belief_bounds(result: Result, ax: Axes | None = None) -> Axes:
    """An interval for each state, with the fixed points that were found.

    A binary variable shows its second state only. Many states are sorted and drawn as a band.
    """
    ax = axes(ax)
    states, lower, upper = open_bounds(result)
    rows, named = np.arange(len(states)), len(states) <= _NAMED
    if named:
        ax.hlines(rows, lower, upper, color=BLUE, lw=5, alpha=0.4)
        names = (map(label, state_at(result.model, state)) for state in states)
        ax.set_yticks(rows, [f"{name} = {state}" for name, state in names], fontsize=8)
    else:
        order = np.lexsort((lower, (lower - upper).round(2)))
        states, lower, upper = states[order], lower[order], upper[order]
        ax.fill_betweenx(rows, lower, upper, color=BLUE, alpha=0.4, lw=0, rasterized=True)
        ax.set_ylabel("states, the widest interval first")
    ends = np.r_[lower, upper], np.r_[rows, rows]
    ax.plot(*ends, "|", color=BLUE, ms=10 if named else 1, mew=2, rasterized=not named)
    for point, colour in zip(result.fixed_points, (ORANGE, "0.15"), strict=False):
        beliefs = point.probabilities[states]
        ax.plot(
            beliefs, rows, ".", color=colour, ms=11 if named else 2, mew=0, rasterized=not named
        )
    dots = "; dots are fixed points" * bool(result.fixed_points)
    ax.set(xlim=(-0.02, 1.02), xlabel="BP's belief (not the true marginal)")
    ax.set_title(f"Proved bounds over all fixed points{dots}", fontsize=11)
    ax.yaxis.set_inverted(True)
    return ax
