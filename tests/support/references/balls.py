"""BP in ball arithmetic, on the model as supplied: no table is shared, folded or rescaled."""

from itertools import product
from math import prod

import numpy as np
import pytest
from flint import arb, ctx

from certify.proof.certificate import Betas
from certify.proof.numerics import rounding
from tests.support.references.bp import core_edges

ARITHMETICS = pytest.mark.parametrize("logs", [False, True], ids=["plain", "logarithmic"])
INTERVALS = [Betas(1.0, 1.0), Betas.at(0.3), Betas(0.9, 1.1), Betas(0.0, 2.0)]
QUOTIENT_ERROR = 1e-25


def checker_conditions(bits):
    """A fixture for a whole file: balls of this precision, and floats that overflow quietly."""

    @pytest.fixture(autouse=True)
    def conditions():
        with ctx.workprec(bits), np.errstate(all="ignore"):
            yield

    return conditions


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
        self.loops = core_edges(core)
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


def corners_and_inside(box, rng, corners=3):
    lower, upper = np.nan_to_num(box, neginf=-3000, posinf=3000)
    points = [np.where(rng.random(len(lower)) < 0.5, lower, upper) for _ in range(corners)]
    return [point.tolist() for point in (*points, rng.uniform(lower, upper).clip(lower, upper))]


def some_beta(betas, rng):
    return arb(float(rng.choice([betas.low, betas.high, rng.uniform(*betas)])))


def magnitudes(seed, count=300):
    """Positive floats of every size, with the awkward ones."""
    rng = np.random.default_rng(seed)
    awkward = [5e-324, rounding.TINY, rounding.HUGE, 1, 1 - 2**-53, 1 + 2**-52, 19.1, 709.8, 745.2]
    spread = [10 ** rng.uniform(-323, 308, count), 10 ** rng.uniform(-3, 3, count)]
    return np.concatenate([awkward, *spread, 1 + rng.normal(size=count) * 1e-9])
