"""Beliefs and their proved bounds, in words."""

import numpy as np

from certify.analysis.check import Result
from certify.inference.beliefs import Beliefs
from certify.inference.outcome import Status
from certify.model.arrays import Floats, Indices, owners
from certify.model.graph import FactorGraph
from certify.report.calls import Call
from certify.report.summary import Summary, Table
from certify.report.verdicts import dead_words, distribution
from certify.report.words import at_temperature, counted, model_lines, rounded_up, shortened

_SOLVERS = {"bp": "BP", "double-loop": "The double loop"}
_FAILURES = {
    Status.CYCLED: "kept oscillating",
    Status.DRIFTED: "drifted towards hard zeros without reaching a fixed point",
    Status.OUT_OF_SWEEPS: "ran out of sweeps",
    Status.STALLED: "stalled, where only the algorithm exact is sure to help",
    Status.STOPPED: "ran out of time",
}


def beliefs_summary(beliefs: Beliefs, exact: Beliefs | None, call: Call, shown: int) -> Summary:
    """With `exact`, the variables with the largest errors come first."""
    model = beliefs.model
    summary = Summary(_sentence(beliefs))
    summary.add("Model", *model_lines(model))
    if len(beliefs.attempts) > 1:
        summary.add("Tried", *(f"{name}: {status}" for name, status in beliefs.attempts))
    if beliefs.dead_states:
        summary.add("Died out", dead_words(beliefs.dead_states))
    estimate = "" if beliefs.algorithm == "exact" else " (Bethe estimate)"
    summary.add("log Z", f"{beliefs.log_z:.10g}{estimate}")
    if beliefs.algorithm != "exact":
        summary.add("Residual", f"{beliefs.residual:.2g}")
    header, order = ["Variable", "Belief"], np.arange(model.variable_count)
    if exact is not None:
        errors = beliefs.errors(exact)
        header, order = [*header, "Exact", "Error"], np.argsort(-errors.round(12), kind="stable")
        summary.add("Exact log Z", f"{exact.log_z:.10g}")
        summary.add("Error", f"at most {rounded_up(errors.max(initial=0), 3)} in any probability")
    if beliefs.algorithm != "exact":
        same = {} if beliefs.temperature == 1 else {"temperature": beliefs.temperature}
        summary.add("Next", f"see whether there is only one fixed point: {call('check', **same)}")
    rows = []
    for number in order[:shown].tolist():
        name = model.variables[number]
        rows.append([shortened(name), distribution(model, name, beliefs.marginals[name])])
        if exact is not None:
            rows[-1] += [distribution(model, name, exact.marginals[name]), f"{errors[number]:.2g}"]
    title = "Marginals" if exact is None else "Marginals, largest error first"
    summary.tables.append(Table(title + _share(len(rows), len(order), "variable"), header, rows))
    return summary


def _sentence(beliefs: Beliefs) -> str:
    where = at_temperature(beliefs.temperature)
    if beliefs.algorithm == "exact":
        return f"These marginals are exact{where}."
    solver, sweeps = _SOLVERS[beliefs.algorithm], counted(beliefs.sweeps, "sweep")
    if beliefs.converged:
        zeros = " with zeros" * bool(beliefs.dead_states)
        return f"{solver} converged to a fixed point{zeros}{where} after {sweeps}."
    return f"{solver} did not converge{where}: it {_FAILURES[beliefs.status]} ({sweeps})."


def bounds_table(result: Result, shown: int = 20) -> Table:
    """The widest bounds first, rounded outwards."""
    states, lower, upper = open_bounds(result)
    rows = []
    for row in np.argsort((lower - upper).round(4), kind="stable")[:shown].tolist():
        ends = np.floor(lower[row] * 1e4) / 1e4, np.ceil(upper[row] * 1e4) / 1e4
        rows.append([*state_at(result.model, states[row]), *(f"{end:.4f}" for end in ends)])
    title = "BP's beliefs at every fixed point (not the true marginals), widest first"
    title += _share(len(rows), len(lower), "state")
    return Table(title, ["Variable", "State", "At least", "At most"], rows)


def open_bounds(result: Result) -> tuple[Indices, Floats, Floats]:
    """The states worth showing, by position, with their lower and upper bounds.

    Left out are observed variables, and the first state of each binary one.
    """
    model, starts = result.model, result.model.wiring.state_starts
    lower, upper = np.concatenate([np.empty((2, 0)), *result.belief_bounds.values()], axis=1)
    shown = ~np.isin(owners(starts), [number for number, _ in model.observations])
    shown[starts[:-1][model.cardinalities == 2]] = False
    return np.flatnonzero(shown), lower[shown], upper[shown]


def state_at(model: FactorGraph, position: int) -> tuple[str, str]:
    """The names of the variable and the state at a position among all states."""
    starts = model.wiring.state_starts
    number = int(np.searchsorted(starts, position, side="right")) - 1
    name = model.variables[number]
    return shortened(name), shortened(model.states(name)[position - starts[number]])


def _share(shown: int, count: int, noun: str) -> str:
    return "" if shown == count else f" ({shown} of {counted(count, noun)})"
