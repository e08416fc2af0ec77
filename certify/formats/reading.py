"""`read`: from a file to a model."""

from collections.abc import Mapping
from typing import Any

from certify.formats import uai
from certify.formats.evidence import (
    Observations,
    sibling_evidence,
    with_evidence_file,
    with_observations,
)
from certify.formats.source import PathLike, naming, read_bytes, uncompressed_name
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
    """Reads a model from a file, which may be compressed, or from standard input for "-"."""
    with naming(path):
        format = format or uncompressed_name(path).suffix[1:].lower()
        model = uai.parse(read_bytes(path), logarithmic=format == "lg")
    if evidence == "auto":
        evidence = sibling_evidence(path)
    if isinstance(evidence, Mapping):
        model = with_observations(model, evidence)
    elif evidence is not None:
        with naming(evidence):
            model = with_evidence_file(model, read_bytes(evidence), sample)
    if observe is not None:
        model = with_observations(model, observe)
    return model if merge == "none" else model.merged(merge)


def as_model(source: object) -> FactorGraph:
    if isinstance(source, FactorGraph):
        return source
    raise ModelError(f"a {type(source).__name__} is not a model")
