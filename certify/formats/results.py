"""The UAI competition's result files, `.MAR` and `.PR`."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from certify.formats.text.numbers import format_lines
from certify.formats.text.source import PathLike, write_text
from certify.model.arrays import starts
from certify.model.files import MARGINALS, PARTITION


def write_mar(path: PathLike, marginals: Iterable[ArrayLike]) -> None:
    """Writes each variable's probabilities, in the order of the variables' numbers."""
    MARGINALS.require_replaceable(path)
    rows = [np.asarray(marginal, dtype=np.float64) for marginal in marginals]
    flat = np.concatenate([np.empty(0), *rows])
    lines = format_lines(flat, starts([len(row) for row in rows]), counted=True)
    write_text(path, f"MAR\n{' '.join([str(len(rows)), *lines.splitlines()])}\n")


def write_pr(path: PathLike, log_z: float) -> None:
    """Writes the partition function. `log_z` is a natural logarithm; the file's is to base 10."""
    PARTITION.require_replaceable(path)
    write_text(path, f"PR\n{float(log_z) / math.log(10)!r}\n")
