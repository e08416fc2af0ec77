"""Where output files go. Bad destinations are refused before any work is done."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from certify.model.errors import ModelError

_PICTURES = (".png", ".pdf", ".svg")


def require_destinations(
    inputs: Iterable[str], *outputs: str | None, plot: str | None = None
) -> None:
    if plot is not None and Path(plot).suffix.lower() not in _PICTURES:
        raise ModelError(f"cannot draw {plot!r}: the name must end in {', '.join(_PICTURES)}")
    taken = dict.fromkeys(map(os.path.realpath, inputs), "it is the model or its evidence")
    for output in (*outputs, plot):
        if output is None:
            continue
        target = os.path.realpath(output)
        if target in taken:
            raise ModelError(f"cannot write {output!r}: {taken[target]}")
        if os.path.isdir(target):
            raise ModelError(f"cannot write {output!r}: it is a folder")
        if not os.path.isdir(os.path.dirname(target)):
            raise ModelError(f"cannot write {output!r}: its folder does not exist")
        taken[target] = "it is named for two outputs"


def certificate_paths(save: str | None, models: Sequence[str]) -> list[str | None]:
    """A file for each model. `save` is a folder for a batch, or where it is one or ends in /."""
    if save is None:
        return [None] * len(models)
    if len(models) == 1 and not (os.path.isdir(save) or save.endswith(("/", os.sep))):
        # As in `--save *.uai`, where the shell makes the first model the destination.
        if (
            os.path.exists(save)
            and Path(save).suffix.lower() == Path(models[0]).suffix.lower() != ""
        ):
            raise ModelError(f"cannot write {save!r}: by its extension it is a model")
        return [save]
    try:
        os.makedirs(save, exist_ok=True)
    except OSError as error:
        raise ModelError(f"cannot make the folder {save!r} for --save: {error.strerror}") from None
    paths: list[str | None] = []
    copies: dict[str, int] = {}
    for model in models:
        name = stem = "stdin" if model == "-" else Path(model).name
        # Some file systems ignore case.
        while name.casefold() in copies:
            copies[stem.casefold()] += 1
            name = f"{stem}-{copies[stem.casefold()]}"
        copies[name.casefold()] = 1
        paths.append(os.path.join(save, f"{name}.cert"))
    return paths
