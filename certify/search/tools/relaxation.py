"""Minimising the Bethe free energy of a binary pairwise model over its node beliefs alone."""

import numpy as np

from certify.inference.bethe import lagrangian
from certify.inference.propagation import node_beliefs
from certify.inference.tempered_graph import Problem
from certify.model.arrays import Floats
from certify.proof.time_limit import Deadline
from certify.proof.version1.spins import SpinEquations

_STEPS = 1500
# The angles stay this far from certainty; Newton's method goes the rest of the way.
_EDGE = 1e-7


def spin_messages(spins: SpinEquations, log_odds: Floats) -> Floats:
    """Log-messages that agree with these log-odds on every edge."""
    messages = np.zeros(2 * len(spins.edges))
    messages[2 * spins.edges + 1] = np.log(spins.ratios_at(log_odds[None]).low[0]) + spins.tilt.low
    return messages


def relaxed(model: Problem, spins: SpinEquations, start: Floats, deadline: Deadline) -> Floats:
    """Messages near a local minimum, by L-BFGS in angles θ with belief sin²θ.

    It needs far fewer steps than the double loop, since the pair beliefs have a closed form.
    """
    from scipy.optimize import minimize

    def log_odds(angles: Floats) -> Floats:
        return np.asarray(2 * np.log(np.clip(np.abs(np.tan(angles)), _EDGE, 1 / _EDGE)))

    def free_energy(angles: Floats) -> tuple[float, Floats]:
        y = log_odds(angles)
        messages = spin_messages(spins, y)
        nodes = -np.logaddexp(0, np.column_stack([y, -y])).ravel()
        beliefs = node_beliefs(model, messages)
        defect = y - (beliefs[1::2] - beliefs[::2])
        return lagrangian(model, nodes, messages), np.sin(2 * angles) * defect

    def on_time(intermediate_result: object) -> None:
        if deadline.passed():
            raise StopIteration

    beliefs = node_beliefs(model, start)
    angles = np.arctan(np.exp(np.clip((beliefs[1::2] - beliefs[::2]) / 2, -6, 6)))
    options = {"maxiter": _STEPS, "ftol": 1e-14, "gtol": 1e-4}
    found = minimize(
        free_energy, angles, jac=True, method="L-BFGS-B", callback=on_time, options=options
    )
    return spin_messages(spins, log_odds(found.x))
