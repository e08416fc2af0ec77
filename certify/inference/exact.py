"""Exact marginals and log Z, by summing out one variable at a time and retracing the steps."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import opt_einsum

from certify.inference.ordering import elimination_order
from certify.inference.outcome import Stop
from certify.inference.problem import Problem
from certify.model.arrays import Floats
from certify.model.errors import ModelError

# Table entries over all steps. Those that are kept take about a gigabyte at most.
MAX_ENTRIES = 2**27
# Each factor costs a few calls from Python.
MAX_FACTORS = 100_000
# Products that are this far below the largest, in logarithms, do not underflow.
_LINEAR_RANGE = 700.0
# Below this many entries, calling the contraction library costs more than it saves.
_SMALL = 512


class _Tensor(NamedTuple):
    """Logarithms, with one axis for each of `variables`, which are in increasing order."""

    variables: tuple[int, ...]
    logs: Floats


@dataclass(frozen=True, eq=False)
class Exact:
    log_z: float
    nodes: Floats  # log-marginals, laid out by `state_starts`
    factors: list[Floats]  # each factor's marginal, in its table's shape


class _Step(NamedTuple):
    """Makes the next tensor, from two earlier ones that nothing else uses."""

    first: int
    second: int
    kept: tuple[int, ...]


def _too_costly(
    cause: str = f"no elimination was found within {MAX_ENTRIES:,} table entries",
) -> ModelError:
    return ModelError(f"exact inference is too costly on this model: {cause}")


def _plan(scopes: list[tuple[int, ...]], sizes: list[int]) -> tuple[list[_Step], list[int]]:
    """Steps that sum out the variables in increasing order, and the tensors that are left."""

    def size(number: int) -> int:
        return math.prod(sizes[variable] for variable in scopes[number])

    buckets: list[list[int]] = [[] for _ in sizes]
    for number, scope in enumerate(scopes):
        buckets[scope[0]].append(number)
    steps, left, entries = list[_Step](), list[int](), 0
    for bucket in buckets:
        product, *rest = sorted(bucket, key=size)
        for number in rest:
            union = tuple(sorted({*scopes[product], *scopes[number]}))
            scopes.append(union[1:] if number == rest[-1] else union)
            steps.append(_Step(product, number, scopes[-1]))
            product = len(scopes) - 1
            entries += size(product)
        if entries > MAX_ENTRIES:
            raise _too_costly()
        (buckets[scopes[product][0]] if rest and scopes[product] else left).append(product)
    return steps, left


def eliminate(problem: Problem, stop: Stop = None) -> Exact:
    """Raises `ModelError` if that is too costly, or if Z = 0."""
    wiring = problem.wiring
    if wiring.factor_count + wiring.variable_count > MAX_FACTORS:
        raise _too_costly(f"it has loops and more than {MAX_FACTORS:,} variables and factors")
    order = elimination_order(wiring, MAX_ENTRIES)
    if order is None:
        raise _too_costly()
    # From here on, a variable goes by its place in the order.
    place = np.argsort(order)
    fields = np.split(problem.fields, wiring.state_starts[1:-1])
    tensors = [_Tensor((int(place[v]),), field) for v, field in enumerate(fields)]
    axes = []
    for factor in range(wiring.factor_count):
        scope = wiring.scope(factor)
        table = problem.logs[wiring.table_slice(factor)].reshape(wiring.cardinalities[scope])
        axes.append(np.argsort(place[scope]))
        tensors.append(_Tensor(tuple(sorted(place[scope].tolist())), table.transpose(axes[-1])))
    given = len(tensors)
    steps, left = _plan([t.variables for t in tensors], wiring.cardinalities[order].tolist())

    def contract(first: _Tensor, second: _Tensor, kept: tuple[int, ...]) -> _Tensor:
        if stop is not None and stop():
            raise ModelError("exact inference did not finish within the time limit")
        return _contract(first, second, kept)

    for first, second, kept in steps:
        tensors.append(contract(tensors[first], tensors[second], kept))
    log_z = sum(float(_log_sum(tensors[number].logs, None)) for number in left)
    if log_z == -np.inf:
        raise ModelError("the model has probability zero: no joint state satisfies all its factors")

    # For each tensor, the product of everything that it does not contain, summed down to it.
    outside = dict.fromkeys(left, _Tensor((), np.zeros(())))
    for first, second, _ in reversed(steps):
        tensors.pop()
        around = outside.pop(len(tensors))
        outside[first] = contract(around, tensors[second], tensors[first].variables)
        outside[second] = contract(around, tensors[first], tensors[second].variables)
    joints = [tensors[k].logs + _aligned(outside[k], tensors[k].variables) for k in range(given)]
    joints = [joint - _log_sum(joint, None) for joint in joints]
    tables = zip(joints[len(order) :], axes, strict=True)
    factors = [np.exp(joint).transpose(np.argsort(moved)) for joint, moved in tables]
    return Exact(log_z, np.concatenate(joints[: len(order)]), factors)


def _contract(first: _Tensor, second: _Tensor, kept: tuple[int, ...]) -> _Tensor:
    """Multiplies, and sums out all but `kept`. The result has no axis that neither input has."""
    union = tuple(sorted({*first.variables, *second.variables}))
    kept = tuple(variable for variable in union if variable in kept)
    summed = tuple(axis for axis, variable in enumerate(union) if variable not in kept)
    if summed and first.logs.size + second.logs.size > _SMALL:
        tops = [float(tensor.logs.max()) for tensor in (first, second)]
        lows = [t.logs.min(initial=np.inf, where=t.logs > -np.inf) for t in (first, second)]
        if min(tops) > -np.inf and sum(tops) - sum(lows) < _LINEAR_RANGE:
            sums = opt_einsum.contract(
                np.exp(first.logs - tops[0]),
                first.variables,
                np.exp(second.logs - tops[1]),
                second.variables,
                kept,
            )
            with np.errstate(divide="ignore"):
                return _Tensor(kept, np.log(sums) + sum(tops))
    joint = _aligned(first, union) + _aligned(second, union)
    return _Tensor(kept, _log_sum(joint, summed) if summed else joint)


def _aligned(tensor: _Tensor, variables: tuple[int, ...]) -> Floats:
    sizes = dict(zip(tensor.variables, tensor.logs.shape, strict=True))
    return tensor.logs.reshape([sizes.get(variable, 1) for variable in variables])


def _log_sum(logs: Floats, axes: tuple[int, ...] | None) -> Floats:
    top = np.maximum(logs.max(axes, keepdims=True), -np.finfo(float).max)
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(np.exp(logs - top).sum(axes)) + top.squeeze(axes))
