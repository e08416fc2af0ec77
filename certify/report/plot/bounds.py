"""Proved bounds on the beliefs at every fixed point."""

import numpy as np
from matplotlib.axes import Axes

from certify.model.arrays import owners
from certify.report.beliefs import flat_bounds, state_at
from certify.report.plot.canvas import BLUE, ORANGE, axes, label
from certify.result import Result

_NAMED = 30


def belief_bounds(result: Result, ax: Axes | None = None) -> Axes:
    """An interval for each state, with the fixed points that were found.

    A binary variable shows its second state only. Many states are sorted and drawn as a band.
    """
    ax, model = axes(ax), result.model
    lower, upper = flat_bounds(result.belief_bounds)
    starts = model.wiring.state_starts
    shown = np.setdiff1d(np.arange(len(lower)), starts[:-1][model.cardinalities == 2])
    observed = [number for number, _ in model.observations]
    shown = shown[~np.isin(owners(starts)[shown], observed)]
    rows, named = np.arange(len(shown)), len(shown) <= _NAMED
    if named:
        ax.hlines(rows, lower[shown], upper[shown], color=BLUE, lw=5, alpha=0.5)
        ax.plot(np.r_[lower[shown], upper[shown]], np.r_[rows, rows], "|", color=BLUE, ms=10, mew=2)
        names = (state_at(model, position) for position in shown)
        ax.set_yticks(
            rows, [f"{label(name)} = {label(state)}" for name, state in names], fontsize=8
        )
    else:
        shown = shown[np.argsort((lower + upper)[shown], kind="stable")]
        ax.fill_betweenx(rows, lower[shown], upper[shown], color=BLUE, alpha=0.5, rasterized=True)
        ax.set_ylabel("states, by the middle of their interval")
    for point in result.fixed_points:
        beliefs = np.concatenate([point.marginals[name] for name in model.variables])
        ax.plot(beliefs[shown], rows, "o", color=ORANGE, ms=5 if named else 1, rasterized=not named)
    dots = "; dots are fixed points" * bool(result.fixed_points)
    ax.set(xlim=(-0.02, 1.02), xlabel="belief")
    ax.set_title(f"Proved bounds over all fixed points{dots}", fontsize=11)
    ax.yaxis.set_inverted(True)
    return ax
