"""BP on boxes of messages: the map, and its derivative."""

from functools import cached_property

import numpy as np
from scipy import sparse

from certify._jit import in_parallel
from certify.model.arrays import Floats, Indices, Mask, indices, owners, starts, totals
from certify.model.wiring import Wiring
from certify.proof.boxes.binary_factors import (
    bound_binary_factors,
    bound_binary_pairs,
    bound_cavities,
)
from certify.proof.boxes.derivatives import bound_derivatives, normalise_runs
from certify.proof.boxes.gains import Gains
from certify.proof.boxes.general_factors import bound_general_factors
from certify.proof.certificate import InvalidCertificate
from certify.proof.numerics.rounding import (
    down,
    exp_down,
    exp_up,
    log_down,
    log_up,
    signed_sums_up,
    up,
)
from certify.proof.reduce.folding import Folded

MAX_DERIVATIVES = 200_000_000


def derivative_counts(wiring: Wiring) -> Floats:
    """For each edge, how many log-ratios reach its factor along the other edges."""
    ratios = wiring.cardinalities[wiring.edge_variable] - 1.0
    return totals(ratios, wiring.edge_factor)[wiring.edge_factor] - ratios


class BoxMap:
    """Encloses one parallel sweep, with messages written as ratios to reference states.

    Boxes hold the ratios themselves or, with `logs`, their logarithms. A *slot* is a message
    entry whose state is not the reference; the other entries are always 1.
    """

    def __init__(self, folded: Folded, reference: Indices, logs: bool) -> None:
        wiring = self.wiring = folded.wiring
        if np.any((reference < 0) | (reference >= wiring.cardinalities)):
            raise InvalidCertificate("a reference state does not exist")
        self.folded, self.reference, self.logs = folded, indices(reference), logs
        edge_reference = indices(reference[wiring.edge_variable])
        self.is_slot: Mask = np.ones(wiring.message_starts[-1], dtype=np.bool_)
        self.is_slot[wiring.message_starts[:-1] + edge_reference] = False

        base = folded.fields[
            :, np.repeat(wiring.state_starts[:-1] + reference, wiring.cardinalities)
        ]
        self.field_logs = np.stack(
            [down(folded.fields[0] - base[1]), up(folded.fields[1] - base[0])]
        )
        self._at_variables = (
            wiring.state_starts,
            wiring.variable_starts,
            indices(wiring.message_starts[wiring.variable_edges]),
            self.reference,
            self._from_logs(self.field_logs),
        )
        self._at_factors = (
            wiring.scope_starts,
            wiring.message_starts,
            edge_reference,
            indices(wiring.table_starts[wiring.table_of]),
            self._from_logs(folded.tables),
        )
        sizes = np.diff(wiring.table_starts)
        self._largest = int(sizes.max(initial=1))
        work = 2.0 * sizes[wiring.table_of] * wiring.arities
        self.work = int(work.sum())
        binary = np.diff(wiring.message_starts[wiring.scope_starts]) == 2 * wiring.arities
        self.all_binary = bool(binary.all())
        kinds = (
            (bound_binary_pairs, binary & (wiring.arities == 2)),
            (bound_binary_factors, binary & (wiring.arities > 2)),
            (bound_general_factors, ~binary),
        )
        self._groups = [
            (loop, indices(np.flatnonzero(chosen)), int(work[chosen].sum()))
            for loop, chosen in kinds
            if chosen.any()
        ]
        self._cavities = np.full((2, len(self.is_slot)), 0.0 if logs else 1.0)

    def _from_logs(self, bounds: Floats) -> Floats:
        if self.logs:
            return bounds.copy()
        plain = np.stack([exp_down(bounds[0]), exp_up(bounds[1])])
        plain[bounds == -np.inf] = 0
        return plain

    def box(self, log_bounds: Floats) -> Floats:
        """The box with these bounds on the slots' log-ratios."""
        box = np.full_like(self._cavities, 0.0 if self.logs else 1.0)
        box[:, self.is_slot] = self._from_logs(log_bounds)
        return box

    def everything(self) -> Floats:
        return self.box(np.array([[-np.inf], [np.inf]]))

    def log_bounds(self, box: Floats) -> Floats:
        slots = box[:, self.is_slot]
        return slots if self.logs else np.stack([log_down(slots[0]), log_up(slots[1])])

    def bound_cavities(self, box: Floats) -> None:
        arrays = (*self._at_variables, box, self._cavities, self.logs)
        in_parallel(bound_cavities, self.wiring.variable_count, 2 * box.size, *arrays)

    def sweep(self, box: Floats, *, intersect: bool) -> None:
        """Replaces `box` by one that holds its image, or intersects it with that."""
        self.bound_cavities(box)
        self.bound_messages(box, self, intersect=intersect)

    def bound_messages(self, box: Floats, source: "BoxMap", *, intersect: bool = True) -> None:
        """The second half of a sweep, from the cavities that `source` last bounded.

        A source with other reference states is of use only to factors that are not all binary.
        """
        arrays = (*self._at_factors, source._cavities, box, self.logs, intersect, self._largest)
        for loop, factors, work in self._groups:
            if source is self or loop is bound_general_factors:
                in_parallel(loop, len(factors), work, factors, *arrays)

    @cached_property
    def slot_state(self) -> Indices:
        """The state, numbered as by `state_starts`, that each slot is about."""
        return indices(self.wiring.message_state[self.is_slot])

    @cached_property
    def slot_variable(self) -> Indices:
        return indices(owners(self.wiring.state_starts)[self.slot_state])

    def belief_ratios(self, box: Floats) -> Floats:
        """Bounds on log b(a)/b(r) for each state."""
        ratios, logs = self.field_logs.copy(), self.log_bounds(box)
        ratios[:, self.wiring.state_starts[:-1] + self.reference] = 0
        ratios[0] = down(ratios[0] - signed_sums_up(-logs[0], self.slot_state, ratios.shape[1]))
        ratios[1] = up(ratios[1] + signed_sums_up(logs[1], self.slot_state, ratios.shape[1]))
        return ratios

    def belief_bounds(self, box: Floats) -> Floats:
        """Bounds on the belief in each state, for all messages in the box."""
        bounds = self.belief_ratios(box)
        normalise_runs(bounds, self.wiring.state_starts)
        return bounds

    def derivatives(self, box: Floats) -> tuple[Floats, Indices, Indices]:
        """Bounds on each slot's derivative by the cavities' slots: data, columns and row starts."""
        wiring = self.wiring
        lengths = np.repeat(derivative_counts(wiring), np.diff(wiring.message_starts) - 1)
        if lengths.sum() > MAX_DERIVATIVES:
            raise InvalidCertificate(f"BP's Jacobian has more than {MAX_DERIVATIVES:,} entries")
        rows = starts(lengths.astype(np.int32))
        columns, bounds = np.empty(rows[-1], dtype=np.int32), np.empty((2, rows[-1]))
        self.bound_cavities(box)
        arrays = (
            *self._at_factors,
            self._cavities,
            self.logs,
            self._largest,
            rows,
            columns,
            bounds,
        )
        in_parallel(bound_derivatives, wiring.factor_count, self.work, *arrays)
        return bounds, columns, rows.copy()

    def gains(self, box: Floats) -> Gains:
        """A bound on |Jacobian| throughout the box."""
        bounds, columns, rows = self.derivatives(box)
        sizes = np.maximum(-bounds[0], bounds[1])
        matrix = sparse.csr_array((sizes, columns, rows), shape=(len(rows) - 1,) * 2)
        return Gains(matrix, self.slot_state)
