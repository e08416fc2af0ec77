"""From a model to the problem that the solvers see, and from their beliefs back."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from certify.inference.problem import Problem
from certify.model.arrays import Floats, Indices, Mask, frozen, positions, renumbered
from certify.model.errors import ModelError, positive_number
from certify.model.graph import FactorGraph
from certify.model.merging import hosts
from certify.proof.slicing import Sliced, slice_model

# Sums of logarithms this large stay far from overflow.
_MAX_LOGARITHM = 1e200


def tempered_logs(sliced: Sliced, temperature: float) -> Floats:
    temperature = positive_number("the temperature", temperature)
    logs = sliced.logs
    if temperature < 1:
        largest = float(np.abs(logs).max(initial=0, where=logs > -np.inf))
        if largest > _MAX_LOGARITHM * temperature:
            raise ModelError(f"the temperature {temperature:g} is too low for floating point")
    return logs if temperature == 1 else logs / temperature


class Simplified:
    """A sliced model at one temperature, with its unary and constant factors folded away."""

    def __init__(self, model: FactorGraph, temperature: float = 1.0) -> None:
        sliced = slice_model(model)
        wiring, logs = sliced.wiring, tempered_logs(sliced, temperature)
        self.model, self._alive, self._variables = model, sliced.alive, sliced.variables
        self._coupling = wiring.arities > 1
        self.log_constant = float(
            logs[wiring.table_starts[wiring.table_of[wiring.arities == 0]]].sum()
        )
        unary = np.flatnonzero(wiring.arities == 1)
        fields = np.zeros(wiring.state_starts[-1])
        states = positions(wiring.state_starts, wiring.edge_variable[wiring.scope_starts[unary]])
        np.add.at(fields, states, logs[positions(wiring.table_starts, wiring.table_of[unary])])
        if not self._coupling.all():
            wiring, source = wiring.subgraph(
                np.ones(wiring.variable_count, np.bool_), self._coupling
            )
            logs = logs[source]
        self.problem = Problem(wiring, logs, fields)

    @cached_property
    def free_states(self) -> Mask:
        """The model's states that the problem has."""
        free = np.zeros(self.model.variable_count, dtype=np.bool_)
        free[self._variables] = True
        return self._alive & free.repeat(self.model.cardinalities)

    def probabilities(self, log_beliefs: Floats) -> Floats:
        """Over all the model's states: 0 where impossible, and 1 where certain."""
        if len(log_beliefs) == len(self._alive):
            return frozen(np.exp(log_beliefs))
        probabilities = self._alive.astype(np.float64)
        probabilities[self.free_states] = np.exp(log_beliefs)
        return frozen(probabilities)

    @cached_property
    def _hosts(self) -> Indices:
        return hosts(self.model.wiring, self.model.merge)

    @cached_property
    def _factor_numbers(self) -> Indices:
        return renumbered(self._coupling)

    def factor_marginal(
        self, factor: int, probabilities: Floats, belief_of: Callable[[int], Floats]
    ) -> Floats:
        """In the shape of the model's table, given the beliefs of the problem's factors."""
        wiring, host = self.model.wiring, int(self._hosts[factor])
        scope = wiring.scope(host).tolist()
        states = [slice(*wiring.state_starts[variable : variable + 2]) for variable in scope]
        if self._coupling[host]:
            live = np.ix_(*(self._alive[run] for run in states))
            joint = np.zeros(wiring.cardinalities[scope])
            joint[live] = belief_of(self._factor_numbers[host]).reshape(joint[live].shape)
        else:  # At most one variable is uncertain.
            joint = np.ones(())
            for run in states:
                joint = np.multiply.outer(joint, probabilities[run])
        if host == factor:
            return joint
        kept = [scope.index(variable) for variable in wiring.scope(factor)]
        return np.asarray(np.einsum(joint, range(len(scope)), kept))
