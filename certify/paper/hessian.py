"""Where the dual's Hessian loses convexity on the grids of Section 8.3."""

import math

from certify.analysis.critical import critical_temperature
from certify.analysis.crosscheck.hessian import hessian
from certify.paper.grids import figure_3_grids


def hessian_alphas(method: str = "sharp") -> dict[str, float]:
    """For each grid, the α of the crossing under the allocation at `method`'s own threshold."""
    alphas = {}
    for name, model in figure_3_grids().items():
        bracket = critical_temperature(model, method)
        crossing = hessian(model, bracket.allocation, temperature=bracket.unique_above).crossing
        alphas[name] = 1 / (1 + math.exp(-2 / crossing))
    return alphas
