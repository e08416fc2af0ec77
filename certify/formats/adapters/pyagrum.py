"""pyAgrum's Bayesian networks and Markov random fields."""

from typing import Any

from certify.formats.adapters import require_kind
from certify.model.graph import FactorGraph


def convert(network: Any) -> FactorGraph:
    kind = require_kind(network, "pyAgrum", "BayesNet", "MarkovRandomField")
    nodes = sorted(network.nodes())
    if kind == "MarkovRandomField":
        tensors = [network.factor(scope) for scope in sorted(network.factors(), key=sorted)]
    else:
        tensors = [network.cpt(node) for node in nodes]
    variables = map(network.variable, nodes)
    return FactorGraph.from_tables(
        # A tensor's first variable changes fastest, so it is the array's last axis.
        ((tensor.names[::-1], tensor.toarray()) for tensor in tensors),
        states={variable.name(): tuple(variable.labels()) for variable in variables},
    )
