"""Pictures of results. Each draws on the Axes `ax`, or on a new one, and returns it."""

from certify.paper.figures import figure_3, figure_4
from certify.report.plot.bounds import belief_bounds
from certify.report.plot.curves import curvature, residual
from certify.report.plot.network import graph
from certify.report.plot.verdicts import phase_diagram, scan, thresholds

__all__ = [
    "belief_bounds",
    "curvature",
    "figure_3",
    "figure_4",
    "graph",
    "phase_diagram",
    "residual",
    "scan",
    "thresholds",
]
