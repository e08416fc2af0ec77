"""Building a box around an approximate fixed point that the checker will accept."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from certify.inference.messages import node_beliefs
from certify.inference.tempered_graph import Problem
from certify.model.arrays import Floats, indices, totals
from certify.proof.boxes.box_map import BoxMap, derivative_counts
from certify.proof.boxes.equations import MessageEquations
from certify.proof.certificate import InvalidCertificate, Witness
from certify.proof.kinds.existence import Argument, holds_fixed_point
from certify.proof.numerics.krawczyk import series_rows
from certify.proof.reduce.folding import Folded
from certify.proof.time_limit import Deadline
from certify.search.tools.references import likeliest_states, midpoint
from certify.search.tools.weights import contraction_weights

_INFLATIONS = 60
_MOST_PRODUCTS = 1e9
# Numbers of unknowns, and the entries per row up to which the Jacobian factorises sparsely.
_SMALL, _DENSE, _LARGE, _THIN_ROW = 2500, 5000, 10_000, 16


@dataclass(frozen=True, eq=False)
class Box:
    bp: BoxMap
    bounds: Floats
    argument: Argument

    def witness(self, name: str) -> Witness:
        arrays = {
            "reference": self.bp.reference,
            "logarithmic": indices([self.bp.logs]),
            "lower": self.bounds[0],
            "upper": self.bounds[1],
            "argument": indices([self.argument]),
        }
        return {f"{name}.{key}": array for key, array in arrays.items()}

    def beliefs(self, problem: Problem) -> Floats:
        """At the centre."""
        return np.exp(node_beliefs(problem, messages_of(self.bp, self.bounds.mean(axis=0))))


Boxing = Callable[[Folded, Floats, Deadline], Box | None]


def slots_of(bp: BoxMap, messages: Floats) -> Floats:
    """Log-messages as log-ratios against the reference states."""
    base = np.repeat(messages[~bp.is_slot], np.diff(bp.wiring.message_starts))
    return (messages - base)[bp.is_slot]


def messages_of(bp: BoxMap, slots: Floats) -> Floats:
    messages = np.zeros(len(bp.is_slot))
    messages[bp.is_slot] = slots
    return messages


def stable_box(folded: Folded, messages: Floats, deadline: Deadline) -> Box | None:
    """A small box that BP maps into itself, around a fixed point known to rounding level."""
    equations, point = _centred(folded, messages)
    radius = np.full(len(point), 4 * _defect(equations, point).max())
    with suppress(InvalidCertificate):  # The Jacobian is too large, so go without its weights.
        gains = equations.bp.gains(equations.bp.box(np.stack([point, point])))
        slots = np.zeros(len(point), dtype=np.int32)
        weights, (contracts,) = contraction_weights(gains, slots, deadline, exact=False)
        if not contracts:
            return None
        radius *= weights
    return _inflated(equations, point, radius, deadline)


def linearised_box(folded: Folded, messages: Floats, deadline: Deadline) -> Box | None:
    """A small box around such a fixed point, stable or not, by a test with linear algebra."""
    equations, point = _centred(folded, messages)
    defect = _defect(equations, point)
    # The defect and the curvature both have to be small beside the least singular value.
    radius = np.sqrt(np.linalg.norm(defect) / 8)
    bounds = np.stack([point - radius, point + radius])
    with suppress(InvalidCertificate):
        arguments = _affordable(equations.bp)
        for argument in arguments:
            if not deadline.passed() and holds_fixed_point(equations, bounds, argument):
                return Box(equations.bp, bounds, argument)
        if not arguments:
            return _by_two_steps(equations, point, defect, deadline)
    return None


def _defect(equations: MessageEquations, point: Floats) -> Floats:
    value = equations.value(point)
    return np.asarray(np.abs(value.centre) + value.radius)


def _by_two_steps(
    equations: MessageEquations, point: Floats, defect: Floats, deadline: Deadline
) -> Box | None:
    """With many states, terms cancel in the square of the Jacobian that add up in its magnitude."""
    matrix = equations.slope(np.stack([point, point])).centre
    if matrix.nnz**2 / len(point) > _MOST_PRODUCTS:
        return None
    squared = sparse.vstack([abs(one - rows @ matrix) for _, rows, one in series_rows(matrix)])
    floor = 100 * defect.max()
    radius = np.full(len(point), floor)
    for _ in range(300):
        image = squared @ radius
        if np.all(image + floor / 2 < radius):
            bounds = np.stack([point - radius, point + radius])
            holds = holds_fixed_point(equations, bounds, Argument.TWO_STEPS)
            return Box(equations.bp, bounds, Argument.TWO_STEPS) if holds else None
        if image.max() > 1e-6 or deadline.passed():
            break
        radius = image + floor
    return None


def _affordable(bp: BoxMap) -> list[Argument]:
    """Krawczyk's test is the sharper, but its cost grows with the square of the size."""
    wiring, size = bp.wiring, len(bp.slot_state)
    fellows = (wiring.degrees - 1.0) * (wiring.cardinalities - 1)
    thin = np.sum(fellows[wiring.edge_variable] * derivative_counts(wiring)) <= _THIN_ROW * size
    if size <= _SMALL or (not thin and size <= _DENSE):
        return [Argument.KRAWCZYK]
    return (
        [Argument.SINGULAR_VALUE, Argument.KRAWCZYK][: 2 if size <= _LARGE else 1] if thin else []
    )


def wide_box(folded: Folded, messages: Floats, deadline: Deadline) -> Box | None:
    """A box that BP maps into itself, grown from any messages. It may be far from small."""
    equations, point = _centred(folded, messages)
    return _inflated(equations, point, np.full(len(point), 1e-6), deadline)


def _centred(folded: Folded, messages: Floats) -> tuple[MessageEquations, Floats]:
    (reference,) = likeliest_states(midpoint(folded), messages)
    bp = BoxMap(folded, reference, logs=True)
    point, wiring = slots_of(bp, messages), folded.wiring
    loads = np.abs(bp.field_logs[0]) + totals(np.abs(point), bp.slot_state, len(bp.field_logs[0]))
    heaviest = np.maximum.reduceat(loads, wiring.state_starts[:-1])[wiring.edge_variable]
    tables = folded.tables[0]
    if totals(heaviest, wiring.edge_factor).max() - tables[tables > -np.inf].min() < 600:
        bp = BoxMap(folded, reference, logs=False)
    return MessageEquations(bp), point


def _inflated(
    equations: MessageEquations, point: Floats, radius: Floats, deadline: Deadline
) -> Box | None:
    """Widens the box to a little more than its image, until that lies within it."""
    bounds = np.stack([point - radius, point + radius])
    for _ in range(_INFLATIONS):
        lower, upper = equations.image(bounds)
        if np.all((bounds[0] <= lower) & (upper <= bounds[1])):
            return Box(equations.bp, bounds, Argument.BROUWER)
        if not np.isfinite([lower, upper]).all() or deadline.passed():
            break
        # The floor leaves room for another machine's rounding.
        room = np.minimum(0.05 * (upper - lower), 0.02) + 1e-12 * (1 + np.abs(point))
        bounds = np.stack(
            [np.minimum(bounds[0], lower - room), np.maximum(bounds[1], upper + room)]
        )
    return None
