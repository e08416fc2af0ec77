"""Where output files go. Bad destinations are refused before any work is done."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from certify.model.errors import ModelError
from certify.model.files import CERTIFICATE, MARGINALS, PARTITION, PICTURE


def require_destinations(
    inputs: Iterable[str],
    *certificates: str | None,
    mar: str | None = None,
    pr: str | None = None,
    plot: str | None = None,
) -> None:
    if plot is not None and Path(plot).suffix.lower() not in PICTURE.extensions:
        endings = ", ".join(PICTURE.extensions)
        raise ModelError(f"cannot draw {plot!r}: the name must end in {endings}")
    taken = dict.fromkeys(map(_identity, inputs), "it is the model or its evidence")
    outputs = [(path, CERTIFICATE) for path in certificates]
    for output, kind in (*outputs, (mar, MARGINALS), (pr, PARTITION), (plot, PICTURE)):
        if output is None:
            continue
        target = os.path.realpath(output)
        if _identity(target) in taken:
            raise ModelError(f"cannot write {output!r}: {taken[_identity(target)]}")
        if os.path.isdir(target):
            raise ModelError(f"cannot write {output!r}: it is a folder")
        if not os.path.isdir(os.path.dirname(target)):
            raise ModelError(f"cannot write {output!r}: its folder does not exist")
        kind.require_replaceable(output)
        taken[_identity(target)] = "it is named for two outputs"


def _identity(path: str) -> tuple[int, int] | str:
    """The same for all names of one file, also where it is standard input."""
    try:
        status = os.stat(0 if path == "-" else path)
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino


def certificate_paths(save: str | None, models: Sequence[str]) -> list[str | None]:
    """A file for each model. `save` is a folder for a batch, or where it is one or ends in /."""
    if save is None:
        return [None] * len(models)
    if len(models) == 1 and not (os.path.isdir(save) or save.endswith(("/", os.sep))):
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
