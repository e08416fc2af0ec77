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
    # The last handler to run. It skips the interpreter's teardown, which is slow. Output is
    # flushed as it is written.
    atexit.register(lambda: os._exit(status))
    gc.set_threshold(100_000)  # Imports make many objects and little garbage.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        from certify.cli.app import run

        status = run(sys.argv[1:])
    except KeyboardInterrupt:
        status = Status.INTERRUPTED
    # After an error or Ctrl-C, a batch's workers may still be busy.
    for worker in multiprocessing.active_children():
        worker.terminate()
    sys.exit(status)
