"""`write`: from a model to a UAI, `.LG` or `.fg` file."""

from numbers import Integral

import numpy as np

from certify.formats.adapters import as_model
from certify.formats.evidence import render_evidence
from certify.formats.registry import format_of
from certify.formats.source import PathLike, naming, uncompressed_name, write_text
from certify.model.arrays import MAX_INDEX, Floats, Indices, indices
from certify.model.errors import ModelError
from certify.model.graph import FactorGraph


def write(model: object, path: PathLike, format: str | None = None, *, lossy: bool = False) -> None:
    """Writes a model that reads back the same, with its evidence in a sibling `.evid` file.

    A model that the format cannot hold exactly is refused, and the message says what would be
    lost. `lossy=True` accepts that.
    """
    from certify.formats import libdai, uai

    graph = as_model(model)
    with naming(path):
        format = format_of(path, format)
        if format not in ("uai", "lg", "fg"):
            raise ModelError(f"models are written as uai, lg or fg, not as {format}")
        entries = _entries(graph, logarithmic=format == "lg")
        labels = _labels(graph, format)
        if not lossy and (losses := _losses(graph, format, labels)):
            raise ModelError(f"{format} would lose {'; '.join(losses)}. lossy=True accepts that")
    if format == "fg":
        write_text(path, libdai.render(graph.wiring, entries, labels))
    else:
        write_text(path, uai.render(graph.wiring, entries))
    if graph.observations:
        write_text(f"{uncompressed_name(path)}.evid", render_evidence(graph, labels))


def _entries(model: FactorGraph, logarithmic: bool) -> Floats:
    if logarithmic == model.logarithmic:
        return model.entries
    try:
        with np.errstate(divide="ignore", over="raise", under="raise"):
            return np.log(model.entries) if logarithmic else np.exp(model.entries)
    except FloatingPointError:
        raise ModelError("a potential is outside the range of float64; write lg instead") from None


def _labels(model: FactorGraph, format: str) -> Indices:
    """The number that stands for each variable. `.fg` can keep names that are rising integers."""
    names = model.names
    if format == "fg" and names and all(isinstance(name, Integral) for name in names):
        labels = np.array(names, dtype=object)
        if labels[0] >= 0 and labels[-1] <= MAX_INDEX and np.all(labels[1:] > labels[:-1]):
            return indices(labels)
    return indices(np.arange(model.variable_count))


def _losses(model: FactorGraph, format: str, labels: Indices) -> list[str]:
    named_states = (states for states in model.state_names or () if states is not None)
    risks = {
        "the names of the variables": model.names and list(model.names) != labels.tolist(),
        "the names of the states": any(list(s) != list(range(len(s))) for s in named_states),
        "the merge mode": model.merge != "none",
        f"the last digit of the entries, which {'lg' if model.logarithmic else 'uai'} keeps": (
            model.logarithmic != (format == "lg")
        ),
        "the number of factors, as a variable in no factor needs one": (
            format == "fg" and not model.wiring.degrees.all()
        ),
    }
    return [loss for loss, applies in risks.items() if applies]
