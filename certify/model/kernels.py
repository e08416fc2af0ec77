"""How loops are compiled, and spread over the cores."""

import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# Casts for use in kernels. One integer type saves compilations; an unsigned index saves a test.
wide = cast(Callable[[Any], int], np.int64)
unsigned = cast(Callable[[Any], int], np.uint64)

# Elementary steps below which starting threads costs more than it saves.
_THREADED_WORK = 400_000
_CORES = os.cpu_count() or 1


def kernel(function: Function) -> Function:
    """Compiles with IEEE arithmetic (no fastmath), cached on disk, without the GIL."""
    compiler: Callable[[Function], Function] = cast(Any, numba.njit)(
        cache=True, nogil=True, error_model="numpy"
    )
    return compiler(function)


def inlined(function: Function) -> Function:
    """A helper that kernels absorb. Called from Python, it runs as written."""
    numba.extending.register_jitable(forceinline=True, error_model="numpy")(function)
    return function


def in_parallel(loop: Callable[..., Any], count: int, work: int, *arguments: Any) -> list[Any]:
    """Calls `loop(start, stop, *arguments)` on slices of `range(count)`; returns the results."""
    threads = min(_CORES, 1 + work // _THREADED_WORK)
    if threads == 1:
        return [loop(0, count, *arguments)]
    first, *rest = pairwise(count * k // threads for k in range(threads + 1))
    with ThreadPoolExecutor(threads - 1) as pool:
        others = [pool.submit(loop, *bounds, *arguments) for bounds in rest]
        return [loop(*first, *arguments), *(other.result() for other in others)]


class _CompileWatch(event.Listener):
    """Announces compilation once, and keeps its duration off the clock of time limits."""

    def __init__(self) -> None:
        self.depth = 0
        self.began = 0.0
        self.spent = 0.0

    def on_start(self, compilation: Any) -> None:
        if self.depth == 0 and compilation.data["dispatcher"].__module__.startswith("certify."):
            if not self.began:
                print("certify: compiling for this machine, once", file=sys.stderr)
            self.began = time.perf_counter()
            self.depth = 1
        elif self.depth:
            self.depth += 1

    def on_end(self, compilation: Any) -> None:
        if self.depth == 1:
            self.spent += time.perf_counter() - self.began
        self.depth = max(self.depth - 1, 0)


_watch = _CompileWatch()
event.register("numba:compile", _watch)


def clock() -> float:
    """Seconds on a clock that stands still while a kernel compiles."""
    return (_watch.began if _watch.depth else time.perf_counter()) - _watch.spent
