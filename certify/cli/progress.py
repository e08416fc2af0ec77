"""A progress bar on standard error, on a terminal only."""

import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from rich.progress import Progress


class Bar:
    """Counts `steps`, or else shows the seconds that have passed of `time_limit`."""

    def __init__(self, label: str, steps: int | None = None, time_limit: float | None = None):
        self._progress = _rich_progress(label, steps, time_limit) if sys.stderr.isatty() else None

    def __enter__(self) -> Self:
        if self._progress is not None:
            self._progress.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._progress is not None:
            self._progress.stop()

    def advance(self) -> None:
        if self._progress is not None:
            self._progress.advance(self._progress.task_ids[0])

    @contextmanager
    def lifted(self) -> Iterator[None]:
        """Takes the bar off the screen while something else is printed."""
        self.__exit__()
        yield
        self.__enter__()


def _rich_progress(label: str, steps: int | None, time_limit: float | None) -> "Progress":
    from rich import progress
    from rich.console import Console
    from rich.progress_bar import ProgressBar

    limit = time_limit if time_limit is not None and 0 < time_limit < math.inf else None

    class Clock(progress.ProgressColumn):
        def render(self, task: progress.Task) -> ProgressBar:
            return ProgressBar(limit, task.elapsed or 0, width=40)

    timed = [Clock(), f"limit {limit:g} s" if limit else ""]
    counted = [progress.BarColumn(), progress.MofNCompleteColumn()]
    columns = [label, *(timed if steps is None else counted), progress.TimeElapsedColumn()]
    bar = progress.Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    )
    bar.add_task(label, total=steps)
    return bar
