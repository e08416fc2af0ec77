"""Barren factors: conditional tables with nothing observed below them.

Such a table sums to a constant over its *child*, so it sends its other variables, the *parents*,
uniform messages whatever they send it. Rows sum to 1 only up to rounding, so those messages are
bounded here, not dropped. Any table may be called barren. One that is not gets useless bounds.
"""

import numpy as np
from scipy import sparse

from certify._jit import kernel
from certify.model.arrays import Floats, Indices, Mask, indices, owners, positions, starts
from certify.model.sealing import lazy
from certify.model.wiring import Layout, scope_of, table_span
from certify.proof.boxes.gains import Gains
from certify.proof.certificate import InvalidCertificate
from certify.proof.numerics.non_negative import over_up, plus_down, plus_up
from certify.proof.numerics.rounding import down, exp_down, exp_up, log_up, up
from certify.proof.reduce.folding import Folded
from certify.proof.time_limit import poll

# The axis of the child, for a table whose child has been summed out with a pendant tree.
NO_CHILD = -1


class Barren:
    """Splits a graph into barren factors and the `rest`, whose fields take in what those send."""

    def __init__(self, folded: Folded, factors: Indices, axes: Indices) -> None:
        """Each factor comes after all others at its child, which is on the axis given for it."""
        wiring = self._wiring = folded.wiring
        self.factors, self.axes, self.rest = factors, axes, folded
        # From sweep `depth` on, a message to a parent has log-ratios within its factor's spread.
        self.spreads, self.depth = np.empty(len(factors)), 0
        if not len(factors):
            return
        self._require_children_first()
        loads, arrays = (
            np.zeros(wiring.variable_count),
            (wiring.layout, folded.tables, folded.fields),
        )
        poll()
        self.depth = _spread(*arrays, factors, axes, self.spreads, loads)
        if not np.isfinite(loads).all():
            raise InvalidCertificate("a barren factor has a row of zeros")
        kept = np.ones(wiring.factor_count, dtype=np.bool_)
        kept[factors] = False
        rest, source = wiring.subgraph(np.ones(wiring.variable_count, dtype=np.bool_), kept)
        raised = up(folded.fields[1] + loads.repeat(wiring.cardinalities))
        fields = np.stack([folded.fields[0], raised])
        self.rest = Folded(rest, folded.tables[:, source], fields, folded.variables)

    def _require_children_first(self) -> None:
        wiring, factors, axes = self._wiring, self.factors, self.axes
        if factors.min() < 0 or factors.max() >= wiring.factor_count:
            raise InvalidCertificate("a barren factor does not exist")
        if np.any((axes < NO_CHILD) | (axes >= wiring.arities[factors])):
            raise InvalidCertificate("a barren factor's child does not exist")
        turn = np.full(wiring.factor_count, len(factors))
        turn[factors] = np.arange(len(factors))
        last_turn = np.zeros(wiring.variable_count, dtype=np.int64)
        np.maximum.at(last_turn, wiring.edge_variable, turn[wiring.edge_factor])
        with_child = axes != NO_CHILD
        children = wiring.edge_variable[(wiring.scope_starts[factors] + axes)[with_child]]
        repeated = np.count_nonzero(turn < len(factors)) < len(factors)
        if repeated or np.any(last_turn[children] != turn[factors[with_child]]):
            raise InvalidCertificate(
                "a barren factor must come once, after all others at its child"
            )

    @lazy
    def _edges(self) -> tuple[Indices, Indices, Mask]:
        """The barren factors' edges, the turn of each one's factor, and which lead to a child."""
        wiring = self._wiring
        edges = positions(wiring.scope_starts, self.factors)
        turn = owners(starts(wiring.arities[self.factors]))
        return edges, turn, edges == (wiring.scope_starts[self.factors] + self.axes)[turn]

    @lazy
    def _slot_starts(self) -> Indices:
        """A barren edge has the usual slots if its variable is in the rest, and otherwise one."""
        variable = self._wiring.edge_variable[self._edges[0]]
        in_rest = self.rest.wiring.degrees[variable] > 0
        return starts(np.where(in_rest, self._wiring.cardinalities[variable] - 1, 1))

    def joined(self, gains: Gains, reference: Indices) -> Gains:
        """The gains of the rest, followed by those of the barren edges in Hilbert's metric."""
        if not len(self.factors):
            return gains
        assert gains.node is not None
        edges, turn, to_child = self._edges
        members = sparse.csr_array((np.ones(len(edges)), turn, np.arange(len(edges) + 1)))
        pairs = (members @ members.T - sparse.eye_array(len(edges))).tocoo()
        between_parents = np.minimum(up(self.spreads / 2), 1)[turn[pairs.row]]
        pairs.data *= np.where(to_child[pairs.row] | to_child[pairs.col], 1, between_parents)

        edge = owners(self._slot_starts)
        rank, variable = (
            np.arange(len(edge)) - self._slot_starts[edge],
            self._wiring.edge_variable[edges[edge]],
        )
        node = self._wiring.state_starts[variable] + rank + (rank >= reference[variable])
        matrix = sparse.block_diag(
            [gains.factors, sparse.csr_array(pairs)[edge][:, edge]], format="csr"
        )
        return Gains(matrix, indices(np.concatenate([gains.node, node])))

    def first_errors(self) -> Floats:
        """For the slots that `joined` adds, how far two runs can be apart after `depth` sweeps."""
        _, turn, to_child = self._edges
        return np.where(to_child, np.inf, 2 * self.spreads[turn])[owners(self._slot_starts)]


@kernel
def _spread(
    layout: Layout,
    tables: Floats,
    fields: Floats,
    factors: Indices,
    axes: Indices,
    spreads: Floats,
    loads: Floats,
) -> int:
    """A factor's spread is the log-range of its row sums, plus the spreads that its child gets.

    Returns the most factors on a path from parent to child.
    """
    depths = np.zeros(len(loads), np.int64)
    for turn in range(len(factors)):
        scope, axis = scope_of(layout, factors[turn]), axes[turn]
        child = scope[axis] if axis != NO_CHILD else -1
        least, most = row_sum_range(layout, tables, fields, factors[turn], axis)
        load, depth = (loads[child], depths[child]) if child >= 0 else (0.0, 0)
        spreads[turn] = up(log_up(over_up(most, least, False)) + load)
        for variable in scope:
            if variable != child:
                loads[variable] = up(loads[variable] + spreads[turn])
                depths[variable] = max(depths[variable], depth + 1)
    return int(depths.max())


@kernel
def row_sum_range(
    layout: Layout, tables: Floats, fields: Floats, factor: int, axis: int
) -> tuple[float, float]:
    """Bounds on the sums of a table times its child's field, over the child."""
    scope, (first, last) = scope_of(layout, factor), table_span(layout, factor)
    states, stride = 1, 1
    if axis != NO_CHILD:
        states, stride = (
            layout.cardinalities[scope[axis]],
            layout.cardinalities[scope[axis + 1 :]].prod(),
        )
    least, most = np.inf, 0.0
    for row in range((last - first) // states):
        entry = first + row // stride * stride * states + row % stride
        low = high = 0.0
        for state in range(states):
            log_low, log_high = tables[0, entry + state * stride], tables[1, entry + state * stride]
            if axis != NO_CHILD:
                own = layout.state_starts[scope[axis]] + state
                log_low, log_high = down(log_low + fields[0, own]), up(log_high + fields[1, own])
            low, high = (
                plus_down(low, exp_down(log_low), False),
                plus_up(high, exp_up(log_high), False),
            )
        least, most = min(least, low), max(most, high)
    return least, most
