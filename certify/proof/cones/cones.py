"""The cones of a whole graph, and the steps by which a witness narrows them."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from certify._jit import kernel, light_kernel, wide
from certify.model.arrays import Floats, Indices, Mask, indices, owners, starts, totals
from certify.proof.boxes.box_map import BoxMap
from certify.proof.boxes.decay import Decay
from certify.proof.certificate import InvalidCertificate, Witness, field
from certify.proof.cones.factor_step import bound_message
from certify.proof.cones.matrices import FLOOR, Bounds, Graph, close
from certify.proof.cones.variable_step import narrow_cavities
from certify.proof.numerics.interval import Interval
from certify.proof.numerics.rounding import exp_up, log_up
from certify.proof.reduce.folding import Folded
from certify.proof.time_limit import haltable

MAX_PAIRS = 20_000_000
# In place of a number of enumerated inputs, this marks a step at a variable.
AT_VARIABLE = -1


class Steps(NamedTuple):
    """Step k narrows the message along the edge `places[k]`, or that variable's cavities."""

    places: Indices
    enumerated: Indices

    @staticmethod
    def read(witness: Witness, name: str, graph: Graph) -> "Steps":
        places = field(witness, f"{name}.places", np.int32)
        enumerated = field(witness, f"{name}.enumerated", np.int32, len(places))
        at_variable = enumerated == AT_VARIABLE
        limits = np.where(at_variable, len(graph.cardinalities), len(graph.edge_variable))
        if np.any((places < 0) | (places >= limits)):
            raise InvalidCertificate("a step is at an edge or a variable that does not exist")
        arities = np.diff(graph.scope_starts)[graph.edge_factor[places[~at_variable]]]
        if np.any(enumerated < AT_VARIABLE) or np.any(enumerated[~at_variable] >= arities):
            raise InvalidCertificate("a step enumerates inputs that its factor does not have")
        return Steps(places, enumerated)

    def witness(self, name: str) -> Witness:
        return {f"{name}.places": self.places, f"{name}.enumerated": self.enumerated}

    def between(self, start: int, stop: int) -> "Steps":
        return Steps(self.places[start:stop], self.enumerated[start:stop])


class Cones:
    """A set that BP maps into itself, and that every run from a positive start enters.

    After a `split` it only holds those of the fixed points that lie on that side.
    """

    def __init__(self, bp: BoxMap, blur: float) -> None:
        """`bp` gives the graph and a frame. `blur` is that of `bound_message`."""
        wiring, self.bp, self.blur = bp.wiring, bp, float(blur)
        pairs = wiring.cardinalities.astype(np.int64) ** 2
        if pairs[wiring.edge_variable].sum() + pairs.sum() > MAX_PAIRS:
            raise InvalidCertificate(f"the cones would have more than {MAX_PAIRS:,} entries")
        edge_cones, variable_cones = starts(pairs[wiring.edge_variable]), starts(pairs)
        variable, a, b = cone_entries(variable_cones, wiring.cardinalities)
        fields, first = Interval(*bp.folded.fields), wiring.state_starts[variable]
        self.graph = Graph(
            cardinalities=wiring.cardinalities,
            scope_starts=wiring.scope_starts,
            edge_variable=wiring.edge_variable,
            edge_factor=wiring.edge_factor,
            variable_starts=wiring.variable_starts,
            variable_edges=wiring.variable_edges,
            edge_cones=edge_cones,
            variable_cones=variable_cones,
            firsts=indices(wiring.table_starts[wiring.table_of]),
            tables=_plain(bp.folded.tables),
            fields=(fields[first + a] - fields[first + b]).exp().high,
            reference=bp.reference,
        )
        beliefs = np.where(a == b, 1.0, np.inf)
        edge, a, b = cone_entries(edge_cones, wiring.cardinalities[wiring.edge_variable])
        everything = np.where(a == b, 1.0, np.inf)
        self.bounds = Bounds(everything, everything.copy(), beliefs)
        self._entries = edge, a, b
        self._own_frame = self._slot_entries(bp)
        # Roughly, for the time limit: a cone on d states has about 3^(d − 1) rays.
        ratios = wiring.cardinalities[wiring.edge_variable] - 1
        most = totals(ratios, wiring.edge_factor).max(initial=0)
        self._longest_step = 3.0 ** min(most, 50) + 100 * wiring.degrees.max()
        self.vanished = indices([])  # the slots that are known to tend to 0

    def narrow(self, steps: Steps) -> bool:
        """Tells whether a fixed point may be left."""
        job = partial(_take_steps, self.graph, self.bounds, steps, self.blur)
        return haltable(job, len(steps.places) * self._longest_step)

    def log_bounds(self, frame: BoxMap | None = None) -> Floats:
        """The box that holds the cones, in the frame of `bp` or in another."""
        over, under = self._own_frame if frame is None else self._slot_entries(frame)
        return np.stack([-log_up(self.bounds.messages[under]), log_up(self.bounds.messages[over])])

    def _slot_entries(self, frame: BoxMap) -> tuple[Indices, Indices]:
        """For each slot, the entries of its cone that bound m(a)/m(r) and m(r)/m(a)."""
        edge, a, b = self._entries
        r = frame.reference[frame.wiring.edge_variable[edge]]
        return np.flatnonzero((b == r) & (a != r)), np.flatnonzero((a == r) & (b != r))

    def let_fall(self, decay: Decay, frame: BoxMap) -> bool:
        """Tells whether these slots fall, and if so lowers their bounds to where they end up."""
        if (decay.vanishes and frame is not self.bp) or not decay.holds(
            frame, self.log_bounds(frame)
        ):
            return False
        over = self._slot_entries(frame)[0][decay.slots]
        ends = np.zeros(len(over)) if decay.vanishes else exp_up(decay.weights)
        ends = np.where(ends <= 1 / FLOOR, np.maximum(ends, FLOOR), np.inf)
        self.bounds.messages[over] = np.minimum(self.bounds.messages[over], ends)
        if decay.vanishes:
            self.vanished = indices(np.union1d(self.vanished, decay.slots))
        return True

    def split(self, variable: int, a: int, b: int, ratio: float) -> Bounds:
        """Keeps the beliefs with b(a) ≤ ratio · b(b), and returns the bounds for all others."""
        other = self.bounds.copy()
        first, states = self.graph.variable_cones[variable], self.graph.cardinalities[variable]
        inverse = (Interval.exactly(1.0) / ratio).high
        for bounds, at, bound in (
            (self.bounds, a * states + b, ratio),
            (other, b * states + a, inverse),
        ):
            bounds.beliefs[first + at] = min(bounds.beliefs[first + at], bound)
        return other


def replay(folded: Folded, witness: Witness) -> Cones:
    """Repeats the steps that a search has taken, with a pause wherever some slots fall."""
    reference = field(witness, "reference", np.int32, folded.wiring.variable_count)
    (blur,) = field(witness, "blur", np.float64, 1)
    cones = Cones(BoxMap(folded, reference, logs=False), blur)
    steps, pauses = Steps.read(witness, "steps", cones.graph), field(witness, "pauses", np.int32)
    ends = np.concatenate([[0], pauses, [len(steps.places)]])
    if np.any(np.diff(ends) < 0):
        raise InvalidCertificate("the pauses must lie among the steps, in rising order")
    cones.narrow(steps.between(0, ends[1]))
    for number in range(len(pauses)):
        name, frame = f"pause{number}", cones.bp
        if f"{name}.reference" in witness:
            frame = BoxMap(
                folded, field(witness, f"{name}.reference", np.int32, len(reference)), logs=True
            )
        if not cones.let_fall(Decay.read(witness, name, frame, vanishes=frame is cones.bp), frame):
            raise InvalidCertificate(f"the slots of {name} are not shown to fall")
        cones.narrow(steps.between(*ends[number + 1 : number + 3]))
    return cones


def sweeps_to_enter(cones: Cones, witness: Witness) -> float:
    """After this many, every run of parallel BP is within the cones that the witness led to."""
    if len(field(witness, "pauses", np.int32)):  # Slots fall from wherever they start.
        return math.inf
    return _longest_chain(cones.graph, Steps.read(witness, "steps", cones.graph))


@light_kernel
def _longest_chain(graph: Graph, steps: Steps) -> int:
    """Of steps at edges that each use the one before."""
    at_edge, at_variable = np.zeros_like(graph.edge_variable), np.zeros_like(graph.cardinalities)
    for step, place in enumerate(steps.places):
        if steps.enumerated[step] == AT_VARIABLE:
            for link in range(graph.variable_starts[place], graph.variable_starts[place + 1]):
                at_variable[place] = max(at_variable[place], at_edge[graph.variable_edges[link]])
            continue
        factor = graph.edge_factor[place]
        for edge in range(graph.scope_starts[factor], graph.scope_starts[factor + 1]):
            if edge != place:
                at_edge[place] = max(at_edge[place], at_variable[graph.edge_variable[edge]] + 1)
    return int(at_edge.max()) if len(at_edge) else 0


def cone_entries(offsets: Indices, states: Indices) -> tuple[Indices, Indices, Indices]:
    """The cone, the row and the column of each entry."""
    cone = owners(offsets)
    return cone, *np.divmod(np.arange(len(cone)) - offsets[cone], states[cone])


def _plain(logs: Floats) -> Floats:
    low, high = Interval(*logs).exp().rows
    return np.stack([low, np.where(logs[1] == -np.inf, 0, np.maximum(high, FLOOR))])


@kernel
def store_message(graph: Graph, bounds: Bounds, edge: int, cone: Floats) -> bool:
    """Tells whether a fixed point may be left."""
    possible = close(cone)
    for pair, bound in enumerate(cone.flat):
        bounds.messages[graph.edge_cones[edge] + pair] = bound
    return possible


@kernel
def _take_steps(graph: Graph, bounds: Bounds, steps: Steps, blur: float, halt: Mask) -> bool:
    possible = True
    for step in range(len(steps.places)):
        place, enumerated = wide(steps.places[step]), wide(steps.enumerated[step])
        if enumerated == AT_VARIABLE:
            possible = narrow_cavities(graph, bounds, place)
        else:
            cone = bound_message(graph, bounds, place, enumerated, blur, halt)
            possible = store_message(graph, bounds, place, cone)
        if halt[0] or not possible:
            break
    return possible
