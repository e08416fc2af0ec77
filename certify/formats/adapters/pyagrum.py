"""pyAgrum's Bayesian networks and Markov random fields."""

import math
from typing import Any

from certify.formats.adapters.guards import require_conditional, require_room, require_tested
from certify.model.arrays import Floats
from certify.model.errors import ModelError
from certify.model.graph import FactorGraph

MODELS = ("BayesNet", "MarkovRandomField")


def convert(network: Any) -> FactorGraph:
    """One factor for each conditional table, or for each factor of a field."""
    bayesian = require_tested(network, "pyagrum", MODELS) == "BayesNet"
    nodes = sorted(network.nodes())
    variables = [network.variable(node) for node in nodes]
    if bayesian:
        tensors = [network.cpt(node) for node in nodes]
    else:
        tensors = [network.factor(scope) for scope in sorted(network.factors(), key=sorted)]
    require_room(
        variables=len(variables),
        states=sum(variable.domainSize() for variable in variables),
        entries=sum(math.prod(tensor.shape) for tensor in tensors),
        arities=(tensor.nbrDim() for tensor in tensors),
    )
    states = {variable.name(): _labels(variable) for variable in variables}
    # A tensor's first variable, the child, changes fastest, so it is the array's last axis.
    factors = [(tensor.names[::-1], _table(tensor)) for tensor in tensors]
    for scope, table in factors if bayesian else ():
        require_conditional(scope[-1], table, -1, "normalizeAsCPT() on its table")
    return FactorGraph.from_tables(factors, states=states)


def _labels(variable: Any) -> tuple[str, ...]:
    labels = tuple(variable.labels())
    if len(set(labels)) < len(labels):
        raise ModelError(
            f"pyAgrum gives several states of {variable.name()!r} the same label; "
            "rescale its values, or make it a LabelizedVariable"
        )
    return labels


def _table(tensor: Any) -> Floats:
    """A tensor's entries, whether it stores them or computes them on demand.

    Noisy, logit and aggregator nodes store none, and their `toarray` returns uninitialised
    memory. `fillWith` asks for each entry in turn, so it is right for every kind of node.
    """
    stored = type(tensor)()
    for variable in tensor.variablesSequence():
        stored.add(variable)
    table: Floats = stored.fillWith(tensor).toarray()
    return table
