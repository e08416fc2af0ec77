"""Section 8.3: how far each condition reaches on three grids, and where uniqueness truly ends."""

import math
from functools import cache

import numpy as np
from scipy.optimize import brentq

from certify.analysis.critical import Bracket, critical_temperature
from certify.inference.linearisation import jacobian
from certify.inference.simplified import Simplified
from certify.model.graph import FactorGraph
from certify.paper.grids import figure_3_grids

METHODS = ("heskes", "tatikonda-jordan", "sharp", "spectral")
# The values of α in the paper, by row and then by grid.
PRINTED = {
    "heskes": {"torus": 0.55, "open": 0.58, "two loops": 0.65},
    "tatikonda-jordan": {"torus": 0.62, "open": 0.62, "two loops": 0.62},
    "true": {"torus": 0.67, "open": 0.79, "two loops": 0.88},
}


@cache
def brackets(method: str) -> dict[str, Bracket]:
    """Each grid's threshold. Those of `heskes` carry the allocation matrices of Figure 3."""
    return {name: critical_temperature(model, method) for name, model in figure_3_grids().items()}


def section_8_3() -> dict[str, dict[str, float | None]]:
    """The critical α by method and grid, and under "true" the real one."""
    table = {m: {name: found.alpha() for name, found in brackets(m).items()} for m in METHODS}
    return table | {"true": {name: true_alpha(model) for name, model in figure_3_grids().items()}}


def true_alpha(ferromagnet: FactorGraph) -> float:
    """Where BP's uniform fixed point turns unstable, for J = 1. No certificate is involved."""

    def growth(alpha: float) -> float:
        problem = Simplified(ferromagnet, 2 / math.log(alpha / (1 - alpha))).problem
        derivative = jacobian(problem, np.zeros(problem.wiring.message_starts[-1]))
        return float(np.abs(np.linalg.eigvals(derivative.toarray())).max()) - 1

    return float(brentq(growth, 0.501, 0.999, xtol=1e-12))
