"""What every benchmark shares: the stopwatch and the row it reports."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Row:
    """Seconds for our side and, where there is one, for the baseline."""

    job: str
    ours: float | None = None
    baseline: float | None = None
    note: str = ""


def best_of(action: Callable[[], object], repeats: int = 3) -> float:
    """The shortest of several runs, so that compiling and loading do not count."""
    seconds = []
    for _ in range(repeats):
        began = time.perf_counter()
        action()
        seconds.append(time.perf_counter() - began)
    return min(seconds)


def command(*arguments: object) -> None:
    """Runs the `certify` command in a new process. Any verdict counts as success."""
    words = [str(Path(sys.executable).with_name("certify")), *map(str, arguments)]
    finished = subprocess.run(words, capture_output=True, text=True)
    if finished.returncode not in (0, 3, 4):
        raise RuntimeError(finished.stderr)


def corpus() -> Path | None:
    """The folder of public models, if `CERTIFY_CORPUS` names one."""
    folder = os.environ.get("CERTIFY_CORPUS")
    return Path(folder) if folder else None
