"""`read`: from a file to a model."""

import os
from collections.abc import Mapping
from typing import Any

from certify.formats.couplings import to_model
from certify.formats.evidence import (
    Observations,
    sibling_evidence,
    with_evidence_file,
    with_observations,
)
from certify.formats.registry import format_of, parser
from certify.formats.source import PathLike, naming, read_bytes
from certify.model.errors import ModelError
from certify.model.graph import FactorGraph, Merge


def read(
    path: PathLike,
    *,
    format: str | None = None,
    evidence: PathLike | Mapping[Any, Any] | None = None,
    sample: int | None = None,
    observe: Observations | None = None,
    merge: Merge = "none",
    coupling: float | None = None,
    field: float | None = None,
) -> FactorGraph:
    """Reads a model from a file, which may be compressed, or from standard input for "-".

    `format` overrides the extension. `evidence` is a UAI evidence file, "auto" for the one beside
    the model, or a mapping from variable to state; `sample` picks one of a file's samples,
    counting from 0. `observe` adds a mapping or texts "variable=state". A network becomes an
    Ising model with J = `coupling` times each weight, and h = `field`.

    >>> read("examples/grid.uai", observe=["0=1"])
    FactorGraph(16 variables, 40 factors, 1 observed)
    """
    if not isinstance(path, str | os.PathLike):
        raise ModelError(f"read needs the path of a file, not a {type(path).__name__}")
    with naming(path):
        data = read_bytes(path)
        model = to_model(parser(format_of(path, format))(data), coupling, field)
    if isinstance(evidence, str | os.PathLike):
        file = sibling_evidence(path) if evidence == "auto" else evidence
        if file is not None:
            with naming(file):
                model = with_evidence_file(model, read_bytes(file), sample)
    elif sample is not None:
        raise ModelError("the option sample needs an evidence file to pick from")
    elif evidence is not None:
        model = with_observations(model, evidence)
    if observe is not None:
        model = with_observations(model, observe)
    return model if merge == "none" else model.merged(merge)
