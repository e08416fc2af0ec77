"""What `hessian` found, in words."""

import math

from certify.analysis.crosscheck.hessian import Curvature
from certify.model.graph import FactorGraph
from certify.report.summary import Summary
from certify.report.words import model_lines


def curvature_summary(model: FactorGraph, curvature: Curvature) -> Summary:
    found = "No negative eigenvalue" if curvature.convex else "A negative eigenvalue"
    summary = Summary(f"{found} of the dual's Hessian was found at T = {curvature.temperature:g}.")
    summary.add("Model", *model_lines(model))
    if curvature.certified_at is None:
        summary.add("Allocation", "even shares, since the method found none")
    else:
        summary.add("Allocation", f"from {curvature.source} at T = {curvature.certified_at:.7g}")
    if curvature.eigenvalue == math.inf:
        summary.add("Eigenvalue", "none, since no variable has two factors")
    else:
        least = f"{curvature.eigenvalue:.4g} after optimising over (Q, λ)"
        summary.add("Eigenvalue", f"{least}, {curvature.sampled:.4g} by sampling alone")
    extremes = {0.0: "none: convex at every T tried", math.inf: "none: convex at no T tried"}
    summary.add("Crossing", extremes.get(curvature.crossing, f"T = {curvature.crossing:.7g}"))
    summary.add("Tolerance", f"{curvature.tolerance:g}; this is numerical evidence, not a proof")
    return summary
