"""Exact marginals and log Z, by summing out one variable at a time and retracing the steps."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import opt_einsum

from certify.inference.absorption import TOLERABLE_DEPTH, are_decided, has_cancelled
from certify.inference.ordering import elimination_order
from certify.inference.outcome import Stop
from certify.inference.simplified import Simplified
from certify.inference.tables import Tables
from certify.inference.wide import Logs, is_wide, log_sum, rounded
from certify.model.arrays import Floats
from certify.model.errors import ModelError

# Table entries over all steps. Those that are kept take about a gigabyte at most.
MAX_ENTRIES = 2**27
# The same for wide logarithms, which take up to twenty times the room.
MAX_WIDE_ENTRIES = 2**23
# Where the sums over joint states fall this far below 0, floats have lost digits that count.
_DEEP = 1e5
# Each factor costs a few calls from Python.
MAX_FACTORS = 100_000
# Products that are this far below the largest, in logarithms, do not underflow.
_LINEAR_RANGE = 700.0
# Below this many entries, calling the contraction library costs more than it saves.
_SMALL = 512


class _Tensor(NamedTuple):
    """Logarithms, with one axis for each of `variables`, which are in increasing order."""

    variables: tuple[int, ...]
    logs: Logs


@dataclass(frozen=True, eq=False)
class Exact:
    log_z: float
    nodes: Floats  # log-marginals, laid out by `state_starts`
    factors: list[Floats]  # each factor's marginal, in its table's shape
    depth: float  # how far log Z lies below the sum of the tables' largest entries
    entries: int  # of all the tables that were made


class _Step(NamedTuple):
    """Makes the next tensor, from two earlier ones that nothing else uses."""

    first: int
    second: int
    kept: tuple[int, ...]


def _too_costly(
    cause: str = f"no elimination was found within {MAX_ENTRIES:,} table entries",
) -> ModelError:
    return ModelError(f"exact inference is too costly on this model: {cause}")


def _plan(scopes: list[tuple[int, ...]], sizes: list[int]) -> tuple[list[_Step], list[int], int]:
    """Steps that sum out the variables in increasing order, the tensors left, and the cost."""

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
    return steps, left, entries


def out_of_time() -> ModelError:
    return ModelError("exact inference did not finish within the time limit")


def eliminate(simplified: Simplified, stop: Stop = None) -> Exact:
    """In floats, and again in wide logarithms if those were not enough.

    Raises `ModelError` if that is too costly, or if Z = 0.
    """
    exact = _eliminate(simplified.tables.shifted(), stop)
    if exact.depth < _DEEP:
        return exact
    if exact.entries <= MAX_WIDE_ENTRIES:
        return _eliminate(simplified.tempering.wide_tables().shifted(), stop)
    states = simplified.problem.wiring.state_starts
    decided = are_decided(exact.nodes, states, exact.depth).all()
    if exact.depth < TOLERABLE_DEPTH or (decided and not has_cancelled(exact.log_z, exact.depth)):
        return exact
    raise _too_costly(
        f"its large terms conflict, and adding them without rounding takes more than "
        f"{MAX_WIDE_ENTRIES:,} table entries"
    )


def _eliminate(tables: Tables, stop: Stop) -> Exact:
    wiring = tables.wiring
    if wiring.factor_count + wiring.variable_count > MAX_FACTORS:
        raise _too_costly(f"it has loops and more than {MAX_FACTORS:,} variables and factors")
    order = elimination_order(wiring, MAX_ENTRIES)
    if order is None:
        raise _too_costly()
    # From here on, a variable goes by its place in the order.
    place = np.argsort(order)
    fields = np.split(tables.fields, wiring.state_starts[1:-1])
    tensors = [_Tensor((int(place[v]),), field) for v, field in enumerate(fields)]
    axes = []
    for factor in range(wiring.factor_count):
        scope = wiring.scope(factor)
        table = tables.logs[wiring.table_slice(factor)].reshape(wiring.cardinalities[scope])
        axes.append(np.argsort(place[scope]))
        tensors.append(_Tensor(tuple(sorted(place[scope].tolist())), table.transpose(axes[-1])))
    given = len(tensors)
    steps, left, entries = _plan(
        [t.variables for t in tensors], wiring.cardinalities[order].tolist()
    )

    def contract(first: _Tensor, second: _Tensor, kept: tuple[int, ...]) -> _Tensor:
        if stop is not None and stop():
            raise out_of_time()
        return _contract(first, second, kept)

    for first, second, kept in steps:
        tensors.append(contract(tensors[first], tensors[second], kept))
    total = np.concatenate([log_sum(tensors[k].logs.ravel()) for k in left]).sum(keepdims=True)
    if total[0] == -np.inf:
        raise ModelError("the model has probability zero: no joint state satisfies all its factors")

    # For each tensor, the product of everything that it does not contain, summed down to it.
    outside = dict.fromkeys(left, _Tensor((), np.zeros((), total.dtype)))
    for first, second, _ in reversed(steps):
        tensors.pop()
        around = outside.pop(len(tensors))
        outside[first] = contract(around, tensors[second], tensors[first].variables)
        outside[second] = contract(around, tensors[first], tensors[second].variables)
    joints = [tensors[k].logs + _aligned(outside[k], tensors[k].variables) for k in range(given)]
    joints = [rounded(joint - joint.max()) for joint in joints]
    joints = [joint - np.log(np.exp(joint).sum()) for joint in joints]
    moves = zip(joints[len(order) :], axes, strict=True)
    factors = [np.exp(joint).transpose(np.argsort(moved)) for joint, moved in moves]
    log_z, depth = rounded(tables.constant + total).item(), -rounded(total).item()
    return Exact(log_z, np.concatenate(joints[: len(order)]), factors, depth, entries)


def _contract(first: _Tensor, second: _Tensor, kept: tuple[int, ...]) -> _Tensor:
    """Multiplies, and sums out all but `kept`. The result has no axis that neither input has."""
    union = tuple(sorted({*first.variables, *second.variables}))
    kept = tuple(variable for variable in union if variable in kept)
    summed = tuple(axis for axis, variable in enumerate(union) if variable not in kept)
    if summed and first.logs.size + second.logs.size > _SMALL and not is_wide(first.logs):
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
    joint = np.asarray(_aligned(first, union) + _aligned(second, union), first.logs.dtype)
    return _Tensor(kept, log_sum(joint, summed).squeeze(summed) if summed else joint)


def _aligned(tensor: _Tensor, variables: tuple[int, ...]) -> Logs:
    sizes = dict(zip(tensor.variables, tensor.logs.shape, strict=True))
    return tensor.logs.reshape([sizes.get(variable, 1) for variable in variables])
