"""BP in ball arithmetic, on the model as supplied: no table is shared, folded or rescaled."""

from itertools import product
from math import prod

import numpy as np
from flint import arb

from tests.support.references.bp import loop_edges


class ExactSweep:
    """One sweep on the loop edges of a core, after all other messages have settled."""

    def __init__(self, sample, core, reference, beta):
        live = self.live = sample.live_states()
        self.scopes, self.tables = [scope for scope, _ in sample.factors], []
        for (scope, table), support in zip(sample.factors, sample.supports(), strict=True):
            entries = {}
            for cell in product(*(range(len(live[variable])) for variable in scope)):
                at = tuple(live[v][a] for v, a in zip(scope, cell, strict=True))
                if support[at]:
                    entry = arb(float(table[at]))
                    entries[cell] = (beta * (entry if sample.log else entry.log())).exp()
            self.tables.append(entries)
        self.loops = loop_edges(core)
        self.reference = dict(zip(sorted({v for _, v in self.loops}), reference, strict=True))
        self.messages = {
            (factor, variable): [arb(1)] * len(live[variable])
            for factor, scope in enumerate(self.scopes)
            for variable in scope
        }
        others = [edge for edge in self.messages if edge not in self.loops]
        for _ in sample.sizes:
            self.messages |= {edge: self._message(*edge) for edge in others}

    def _cavity(self, factor, variable):
        others = [m for (f, v), m in self.messages.items() if v == variable and f != factor]
        return [prod(message[a] for message in others) for a in range(len(self.live[variable]))]

    def _message(self, factor, variable):
        scope = self.scopes[factor]
        cavities = [
            (axis, self._cavity(factor, v)) for axis, v in enumerate(scope) if v != variable
        ]
        message = [arb(0)] * len(self.live[variable])
        for cell, entry in self.tables[factor].items():
            message[cell[scope.index(variable)]] += entry * prod(n[cell[j]] for j, n in cavities)
        return message

    def __call__(self, slots):
        """The new log-ratios from the old ones."""
        ratios = (arb(slot).exp() for slot in slots)
        for factor, variable in self.loops:
            states, r = range(len(self.live[variable])), self.reference[variable]
            self.messages[factor, variable] = [arb(1) if a == r else next(ratios) for a in states]
        swept = []
        for factor, variable in self.loops:
            message, r = self._message(factor, variable), self.reference[variable]
            swept += [(entry / message[r]).log() for a, entry in enumerate(message) if a != r]
        return swept


def spin_defects(sample, beta, log_odds):
    """The gradient of the Bethe free energy by the beliefs, for a model of spins given in logs."""
    beliefs = [1 / (1 + (-arb(y)).exp()) for y in log_odds]
    gradient = [arb(y) for y in log_odds]
    for scope, table in sample.factors:
        logs = [beta * float(entry) for entry in table.ravel()]
        if len(scope) == 1:
            gradient[scope[0]] -= logs[1] - logs[0]
            continue
        # The pair belief has these marginals and the table's cross ratio.
        p, q = (beliefs[variable] for variable in scope)
        excess = (logs[0] + logs[3] - logs[1] - logs[2]).exp() - 1
        linear = 1 + excess * (p + q)
        constant = (1 + excess) * p * q
        both = 2 * constant / (linear + (linear**2 - 4 * excess * constant).sqrt())
        for variable, entry in zip(scope, (logs[2], logs[1]), strict=True):
            odds = (beliefs[variable] - both) / (1 - p - q + both)
            gradient[variable] += odds.log() - (entry - logs[0]) - log_odds[variable]
    return gradient


def derivative(function, point, axis):
    """A difference quotient whose own error is far below float64's."""
    step, moved = arb(2) ** -120, [arb(x) for x in point]
    moved[axis] += step
    return [(new - old) / step for new, old in zip(function(moved), function(point), strict=True)]


def escapes(values, lower, upper, slack=1e-150):
    """The places where a ball is not within its bounds. The slack is for the ball's own radius."""
    return [
        place
        for place, (value, low, high) in enumerate(zip(values, lower, upper, strict=True))
        if not (
            (low == -np.inf or arb(low) <= value + slack)
            and (high == np.inf or value - slack <= arb(high))
        )
    ]
