"""pgmpy's discrete Bayesian networks, Markov networks and factor graphs."""

from collections.abc import Hashable
from typing import Any

from certify.formats.adapters import require_kind
from certify.model.errors import ModelError
from certify.model.graph import FactorGraph

_BAYESIAN = ("DiscreteBayesianNetwork", "BayesianNetwork")
_MARKOV = ("DiscreteMarkovNetwork", "MarkovNetwork", "FactorGraph")


def convert(network: Any) -> FactorGraph:
    """One factor for each CPD or factor, with pgmpy's own order of axes."""
    bayesian = require_kind(network, "pgmpy", *_BAYESIAN, *_MARKOV) in _BAYESIAN
    factors = network.get_cpds() if bayesian else network.get_factors()
    states: dict[Hashable, list[Hashable]] = {}
    for factor in factors:
        require_kind(factor, "pgmpy", "DiscreteFactor")
        for variable in factor.variables:
            names = list(factor.state_names[variable])
            if states.setdefault(variable, names) != names:
                raise ModelError(
                    f"variable {variable!r} has the states {states[variable]} in one factor "
                    f"and {names} in another; give them the same names in the same order"
                )
    # In a pgmpy FactorGraph the factors are nodes too.
    variables = [node for node in network.nodes if not hasattr(node, "scope")]
    covered = {factor.variable for factor in factors} if bayesian else states
    for variable in variables:
        if variable not in covered:
            raise ModelError(f"variable {variable!r} has no {'CPD' if bayesian else 'factor'}")
    for factor in factors if bayesian else ():
        if set(factor.variables[1:]) != set(network.predecessors(factor.variable)):
            raise ModelError(f"the CPD of {factor.variable!r} does not match its parents")
    return FactorGraph.from_tables(
        ((factor.variables, factor.values) for factor in factors),
        states={variable: states[variable] for variable in variables} | states,
    )
