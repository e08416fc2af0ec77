"""PGMax's factor graphs, alone or with the `BPArrays` that hold their evidence."""

import math
from collections.abc import Hashable, Iterator
from itertools import groupby
from typing import Any

import numpy as np

from certify.formats import limits
from certify.formats.adapters import require_kind
from certify.formats.adapters.blocks import Block, from_blocks
from certify.model.arrays import Floats, starts
from certify.model.errors import ModelError
from certify.model.graph import FactorGraph


def convert(source: Any) -> FactorGraph:
    """The factors in PGMax's order, then a unary factor for each variable with evidence."""
    graph, arrays = source if isinstance(source, tuple) else (source, None)
    require_kind(graph, "PGMax", "FactorGraph")
    variables = [variable for group in graph.variable_groups for variable in group.variables]
    numbers = {variable: number for number, variable in enumerate(variables)}
    sizes = np.array([size for _, size in variables], dtype=np.int64)
    groups = [group for kind in graph.factor_groups.values() for group in kind]
    potentials = [np.asarray(group.log_potentials, dtype=np.float64) for group in groups]
    evidence = np.zeros(sizes.sum())
    if arrays is not None:
        require_kind(arrays, "PGMax", "BPArrays")
        flat, cuts = np.asarray(arrays.log_potentials, float), starts([p.size for p in potentials])
        if flat.shape != (cuts[-1],) or arrays.evidence.shape != evidence.shape:
            raise ModelError("the BPArrays belong to another graph, or to a batch of them")
        pieces = zip(np.split(flat, cuts[1:-1]), potentials, strict=False)
        potentials = [piece.reshape(old.shape) for piece, old in pieces]
        evidence[:] = arrays.evidence
    blocks = [
        block
        for group, values in zip(groups, potentials, strict=True)
        for block in _blocks(group, values, numbers)
    ]
    for size in np.unique(sizes):
        members = np.flatnonzero(sizes == size)
        tables = evidence[starts(sizes)[members, None] + np.arange(size)]
        blocks.append((members[tables.any(axis=1), None], tables[tables.any(axis=1)]))
    return from_blocks(sizes, blocks, _names(graph.variable_groups))


def _names(groups: Any) -> list[Hashable]:
    """A variable's key in its group, after the group's position if there are several."""
    names: list[Hashable] = []
    for position, group in enumerate(groups):
        keys = getattr(group, "variable_names", None)
        if keys is None:
            keys = range(group.shape[0]) if len(group.shape) == 1 else np.ndindex(*group.shape)
        names.extend((position, key) if len(groups) > 1 else key for key in keys)
    return names


def _blocks(group: Any, potentials: Floats, numbers: dict[Any, int]) -> Iterator[Block]:
    kind, done = group.factor_type.__name__, 0
    for shape, run in groupby(group.variables_for_factors, lambda vs: [int(v[1]) for v in vs]):
        try:
            scopes = np.array([[numbers[variable] for variable in scope] for scope in run])
        except KeyError:
            raise ModelError("a factor has a variable from outside the graph's groups") from None
        if kind == "EnumFactor":
            configs = getattr(group, "single_factor", group).factor_configs
            yield scopes, _enumerated(shape, configs, potentials[done : done + len(scopes)])
        else:
            yield scopes, _logical(kind, len(shape))
        done += len(scopes)


def _enumerated(shape: list[int], configs: Any, potentials: Floats) -> Floats:
    """Dense tables, in which a configuration that is not listed is impossible."""
    if (potentials == potentials[0]).all():
        potentials = potentials[:1]
    limits.require_at_most(limits.MAX_ENTRIES, len(potentials) * math.prod(shape), "table entries")
    configs = np.asarray(configs)
    if np.any((configs < 0) | (configs >= shape)) or len(np.unique(configs, axis=0)) < len(configs):
        raise ModelError("a factor lists a configuration twice, or one that does not exist")
    tables = np.full((len(potentials), math.prod(shape)), -np.inf)
    tables[:, np.ravel_multi_index(tuple(configs.T), shape)] = potentials
    return tables


def _logical(kind: str, arity: int) -> Floats:
    """The table of a constraint on binary variables, whose last one is the output."""
    limits.require_at_most(limits.MAX_ENTRIES, 2**arity, f"table entries of an {kind}")
    active = np.bitwise_count(np.arange(2 ** (arity - 1), dtype=np.uint32))
    allowed = {
        "ORFactor": (active == 0, active > 0),
        "ANDFactor": (active < arity - 1, active == arity - 1),
        "PoolFactor": (active == 0, active == 1),
    }
    if kind not in allowed:
        raise ModelError(f"PGMax factors of the type {kind} are not supported")
    return np.where(np.column_stack(allowed[kind]), 0.0, -np.inf).reshape(1, -1)
