"""How loops are compiled, and spread over the cores."""

import os
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import update_wrapper
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

# Casts for use in kernels. One integer type saves compilations; an unsigned index saves a test.
wide = cast(Callable[[Any], int], np.int64)
unsigned = cast(Callable[[Any], int], np.uint64)

# Elementary steps below which starting threads costs more than it saves.
_THREADED_WORK = 400_000
_CORES = os.cpu_count() or 1
# Loading numba takes a fifth of a second. Until then, light kernels are interpreted, on up to
# this many array entries a call and for this long in all.
_INTERPRETED_ENTRIES, _INTERPRETED_SECONDS = 3000, 0.1


class _Kernel:
    def __init__(self, function: Callable[..., Any], light: bool) -> None:
        update_wrapper(self, function)
        self.function, self.light = function, light
        self._compiled: Any = None

    def __call__(self, *arguments: Any) -> Any:
        if not _compiler.ready:
            entries = sum(getattr(argument, "size", 0) for argument in arguments)
            if self.light and entries <= _INTERPRETED_ENTRIES and _compiler.may_interpret():
                return _compiler.interpret(self.function, arguments)
            _compiler.load()
        return self.compiled(*arguments)

    @property
    def compiled(self) -> Any:
        if self._compiled is None:
            self._compiled = _compiler.dispatcher(self.function)
        return self._compiled

    @property
    def _numba_type_(self) -> Any:
        """Lets one kernel call another."""
        return self.compiled._numba_type_


class _Compiler:
    """Loads numba on demand, and compiles every kernel the first time that one is needed."""

    def __init__(self) -> None:
        self.ready = False
        self.helpers: list[Callable[..., Any]] = []
        self.interpreted = self.paused = 0.0
        self.paused_at: float | None = None
        self._lock = threading.RLock()

    def may_interpret(self) -> bool:
        return self.interpreted < _INTERPRETED_SECONDS

    def interpret(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        began = time.perf_counter()
        with np.errstate(all="ignore"):
            result = function(*arguments)
        self.interpreted += time.perf_counter() - began
        return tuple(map(_plain, result)) if isinstance(result, tuple) else _plain(result)

    def dispatcher(self, function: Callable[..., Any]) -> Any:
        numba = import_module("numba")
        register = import_module("numba.extending").register_jitable
        with self._lock:
            while self.helpers:
                register(forceinline=True, error_model="numpy")(self.helpers.pop())
        return numba.njit(cache=True, nogil=True, error_model="numpy")(function)

    def load(self) -> None:
        # numba picks the cache folder: beside the code or, if that is read-only, the user's.
        folder = Path(self.dispatcher(clock).stats.cache_path)
        versions = f"{sys.implementation.cache_tag}-numba-{import_module('numba').__version__}"
        stamp = folder / f"compiled-{versions}-{int(Path(__file__).stat().st_mtime)}.nbi"
        with self._lock:
            if self.ready:
                return
            self.ready = True
        if stamp.exists():
            return
        print("certify: compiling for this machine, only this once", file=sys.stderr, flush=True)
        self.paused_at = time.perf_counter()
        try:
            import_module("certify.warm_up").warm_up()
        finally:
            self.paused += time.perf_counter() - self.paused_at
            self.paused_at = None
        with suppress(OSError):
            stamp.touch()


_compiler = _Compiler()


def _plain(value: Any) -> Any:
    """Compiled code returns Python's scalars, not numpy's."""
    return value.item() if isinstance(value, np.generic) else value


def kernel(function: Function) -> Function:
    """Compiles with IEEE arithmetic (no fastmath), cached on disk, without the GIL."""
    return cast(Function, _Kernel(function, light=False))


def light_kernel(function: Function) -> Function:
    """A kernel that does little for each entry, and so needs no compiling for a small model."""
    return cast(Function, _Kernel(function, light=True))


def inlined(function: Function) -> Function:
    """A helper that kernels absorb. Called from Python, it runs as written."""
    _compiler.helpers.append(function)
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


def clock() -> float:
    """Seconds on a clock that stands still while the kernels compile."""
    return (_compiler.paused_at or time.perf_counter()) - _compiler.paused
