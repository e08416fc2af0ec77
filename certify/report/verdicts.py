"""What `check` found, in words."""

from collections.abc import Hashable, Mapping

import numpy as np

from certify.analysis.check import Result
from certify.model.arrays import Floats
from certify.model.graph import FactorGraph
from certify.proof.certificate import Verdict
from certify.report.calls import Call, python_call
from certify.report.summary import Summary, Table
from certify.report.words import at_temperature, counted, listed, model_lines, shortened
from certify.search.inquiry import tried
from certify.search.method import REGISTRY

_WORDING = {method.name: method.wording for method in REGISTRY}
# Counting the sweeps costs about as much as the check, so it is volunteered after a quick one.
_QUICK_SECONDS = 1.0
_SHOWN_VARIABLES, _SHOWN_STATES, _SHOWN_FIXED_POINTS = 5, 6, 3


def verdict_sentence(verdict: Verdict, converges: bool, where: str = "") -> str:
    if verdict == Verdict.UNKNOWN:
        return f"unknown: neither one fixed point nor several could be proved{where}."
    if verdict == Verdict.MULTIPLE:
        return f"multiple: BP has at least two fixed points{where}, so it has no single answer."
    ending = "and converges to it" if converges else "but is not proved to converge to it"
    return f"unique: BP has exactly one fixed point{where}, {ending}."


def verdict_summary(
    result: Result, call: Call = python_call, explain: bool = False, thorough: bool = True
) -> Summary:
    """A thorough summary computes the sweeps and the fixed points' beliefs."""
    where = at_temperature(result.temperature)
    summary = Summary(verdict_sentence(result.verdict, result.converges, where))
    summary.add("Model", *model_lines(result.model))
    if result.verdict == Verdict.UNKNOWN:
        _add_obstacles(summary, result)
    elif _has_no_loops(result):
        summary.add("Method", f"{result.method}: no loops are left, so BP is exact")
    else:
        summary.add("Method", f"{result.method}: {_WORDING[str(result.method)]}")
    if result.verdict == Verdict.UNIQUE:
        summary.add("Convergence", _convergence(result, explain, thorough))
    if result.margin is not None:
        summary.add("Margin", f"{result.margin:.3g} (the condition fails at 0)")
    if result.verdict == Verdict.MULTIPLE and thorough:
        _add_fixed_points(summary, result)
    elif result.verdict == Verdict.MULTIPLE:
        most = [f"most at {listed(result.contested)}"] if result.contested else []
        summary.add("They differ", *most, "see by how much: result.summary()")
    elif result.verdict == Verdict.UNIQUE and not _has_no_loops(result):
        summary.add("Accuracy", "not claimed: a unique fixed point can be far from the marginals")
    summary.add("Next", *_next_steps(result, call))
    if explain:
        summary.tables.append(_steps(result))
    return summary


def _has_no_loops(result: Result) -> bool:
    return result.certificate is not None and not result.certificate.parts


def _convergence(result: Result, insist: bool, thorough: bool) -> str:
    if not result.converges:
        return "not proved; the double loop finds the fixed point where BP does not"
    quick = sum(step.seconds for step in result.steps) < _QUICK_SECONDS
    sweeps = result.sweeps(1e-9) if thorough and (insist or quick) else None
    speed = "" if sweeps is None else f"; within 1e-9 after {counted(sweeps, 'sweep')}"
    return f"proved for undamped parallel BP from every positive start{speed}"


def _add_obstacles(summary: Summary, result: Result) -> None:
    lines = [f"{step.method}: {step.reason}" for step in tried(result.steps)]
    summary.add("Tried", *lines or [result.reason])
    if not result.out_of_time and result.steps:
        summary.add("Time", "every search ended by itself, so more time will not help")
    if result.culprits:
        label = "variable" if len(result.culprits) == 1 else "variables"
        summary.add("Bottleneck", f"{label} {listed(result.culprits)}")


def _add_fixed_points(summary: Summary, result: Result) -> None:
    points = result.fixed_points[:_SHOWN_FIXED_POINTS]
    energies = [f"{point.free_energy:.7g}" for point in result.fixed_points]
    summary.add("Free energy", f"{listed(energies)} at the fixed points that were found")
    for number, point in enumerate(points, 1):
        if point.dead_states:
            summary.add(f"Died out in {number}", dead_words(point.dead_states))
    rows = [
        [
            shortened(name),
            f"{distance:.3g}",
            *(distribution(result.model, name, point.marginals[name]) for point in points),
        ]
        for name, distance in result.disagreements[:_SHOWN_VARIABLES]
    ]
    names = (
        f"Fixed point {number}{'' if point.converged else ' (rough estimate)'}"
        for number, point in enumerate(points, 1)
    )
    header = ["Variable", "Distance", *names]
    summary.tables.append(Table("Where the beliefs differ most (total variation)", header, rows))


def dead_words(dead: Mapping[Hashable, tuple[Hashable, ...]]) -> str:
    states = [f"{name}={state}" for name in dead for state in dead[name]]
    return f"{counted(len(states), 'state')} that the tables allow: {listed(states)}"


def distribution(model: FactorGraph, variable: object, probabilities: Floats) -> str:
    """A variable's states with their probabilities; of many states, the likeliest."""
    states = model.states(variable)
    shown = np.sort(np.argsort(-probabilities, kind="stable")[:_SHOWN_STATES])
    pairs = [f"{shortened(states[state], 20)}: {probabilities[state]:.4f}" for state in shown]
    return ", ".join(pairs) + ", ..." * (len(states) > len(shown))


def _next_steps(result: Result, call: Call) -> list[str]:
    same = {} if result.temperature == 1 else {"temperature": result.temperature}
    if result.verdict == Verdict.UNIQUE:
        return [f"get the beliefs: {call('infer', **same)}"]
    hurried = result.out_of_time
    if result.verdict == Verdict.UNKNOWN and len(result.steps) == 1 and not hurried:
        return [f"try all the methods: {call('check', **same)}"]
    return [
        *["raise the time limit"] * hurried,
        f"find the temperature above which it is unique: {call('critical')}",
        f"see how far BP's fixed points can differ: {call('bounds', **same)}",
    ]


def _steps(result: Result) -> Table:
    rows = [
        [step.method, step.outcome, f"{step.seconds:.3f} s", step.reason] for step in result.steps
    ]
    run = {step.method for step in result.steps}
    rows += [[method, "not run", "", ""] for method in _WORDING if method not in run]
    return Table("Methods, in the order tried", ["Method", "Outcome", "Time", "Why"], rows)
