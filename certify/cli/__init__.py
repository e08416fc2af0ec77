"""The `certify` command. Its modules import numpy and the rest only once a command runs."""

import atexit
import gc
import io
import multiprocessing
import os
import sys
from typing import NoReturn

from certify.cli.status import Status


def main() -> NoReturn:
    status: int = Status.CRASH
    # The last handler to run. It skips the interpreter's teardown, which is slow, and unsafe
    # while a search that timed out is still inside a solver. Output is flushed as it is written.
    atexit.register(lambda: os._exit(status))
    gc.set_threshold(100_000)  # Imports make many objects and little garbage.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        from certify.cli.app import run

        status = run(sys.argv[1:])
    except KeyboardInterrupt:
        status = Status.INTERRUPTED
    # All results are in, and a worker may be held up in the same way.
    for worker in multiprocessing.active_children():
        worker.terminate()
    sys.exit(status)
