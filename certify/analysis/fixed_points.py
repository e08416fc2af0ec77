"""The fixed points of a `multiple` certificate, as beliefs about the whole model."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from certify.inference.beliefs import Marginals
from certify.inference.bethe import log_partition
from certify.inference.limits import dead_states, to_limit
from certify.inference.newton import newton
from certify.inference.propagation import drift_floor, has_drifted, node_beliefs, propagate
from certify.inference.simplified import Simplified
from certify.inference.tempered_graph import Problem
from certify.model.arrays import Floats, Indices, positions, starts
from certify.model.graph import FactorGraph
from certify.proof.certificate import Betas, Certificate, Part
from certify.proof.kinds.existence import read_box
from certify.proof.reduce.folding import fold
from certify.proof.reduce.prepared import Prepared
from certify.proof.time_limit import Deadline
from certify.search.tools.existence_boxes import centre_of

_SECONDS = 3.0
_SETTLED = 1e-8


@dataclass(frozen=True, eq=False)
class FixedPoint:
    """The beliefs at one fixed point. The proof is about a box; these numbers are its estimate."""

    marginals: Marginals
    probabilities: Floats  # all the marginals, one variable after another
    free_energy: float  # the Bethe free energy, which estimates −log Z
    converged: bool  # if not, the box is wide or another component did not settle
    dead_states: dict[Hashable, tuple[Hashable, ...]]  # those that BP rules out at this limit


@np.errstate(all="ignore")
def fixed_points(
    prepared: Prepared, temperature: float, certificate: Certificate
) -> tuple[FixedPoint, ...]:
    """The two fixed points. They agree outside the component that is proved multiple."""
    parts = [part for part in certificate.parts if part.kind == "multiple"]
    if not parts:
        return ()
    whole, deadline = Simplified(prepared, temperature), Deadline.after(_SECONDS)
    problem, stop, floor = whole.problem, deadline.passed, drift_floor(whole.problem)
    # Other components, and pendant trees on their way in, are the same for both fixed points.
    rest = propagate(problem, schedule="sequential", step=0.6, max_sweeps=200, stop=stop).messages
    rest = _through_trees(problem, rest)
    for part in certificate.parts:
        if part.kind == "fixed-point":
            held, (centre,) = _box_centres(prepared, temperature, part, floor)
            rest[held] = centre
    held, centres = _box_centres(prepared, temperature, parts[0], floor)
    points = []
    for centre in centres:
        messages = rest.copy()
        messages[held] = centre
        messages = _through_trees(problem, messages)
        messages[held] = centre
        solve = to_limit if has_drifted(problem, messages) else newton
        with deadline.enforced():
            run = solve(problem, messages, tolerance=_SETTLED, stop=stop)
        if run.converged:
            messages = run.messages
        probabilities = whole.probabilities(node_beliefs(problem, messages))
        energy = -whole.log_constant - log_partition(problem, messages)
        marginals = Marginals(prepared.model, probabilities)
        dead = whole.named(dead_states(problem, messages))
        points.append(FixedPoint(marginals, probabilities, energy, run.converged, dead))
    return tuple(points)


def disagreements(
    model: FactorGraph, points: tuple[FixedPoint, ...]
) -> list[tuple[Hashable, float]]:
    """The variables whose beliefs differ, with the total variation distance, largest first."""
    if not points:
        return []
    gaps = np.abs(points[0].probabilities - points[1].probabilities)
    distances = np.add.reduceat(gaps, model.wiring.state_starts[:-1]) / 2
    order = np.argsort(-distances, kind="stable")[: np.count_nonzero(distances > 1e-12) or 1]
    return [(model.variables[n], float(distances[n])) for n in order.tolist()]


def _through_trees(problem: Problem, messages: Floats) -> Floats:
    return propagate(problem, messages, schedule="sequential", max_sweeps=2, tolerance=0).messages


def _box_centres(
    prepared: Prepared, temperature: float, part: Part, floor: float
) -> tuple[Indices, list[Floats]]:
    """Where the component's loop messages lie among all messages, and the boxes' centres."""
    core, wiring = prepared.core, prepared.restriction.wiring
    core = core.select(core.listed(part.components))
    axes = core.edges - core.wiring.scope_starts[core.edge_factor]
    edges = wiring.scope_starts[core.factors[core.edge_factor]] + axes
    coupling = wiring.arities[wiring.edge_factor] > 1
    message_starts = starts(wiring.cardinalities[wiring.edge_variable] * coupling)
    folded = fold(core, Betas.at(temperature))
    names = ("first", "second") if part.kind == "multiple" else ("first",)
    boxes = [read_box(folded, part.witness, name) for name in names]
    centres = [centre_of(box, floor) for box in boxes]
    return positions(message_starts, edges), centres
