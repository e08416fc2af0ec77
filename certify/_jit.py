"""How loops are compiled, and spread over the cores. This imports nothing of the package."""

import hashlib
import os
import re
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, update_wrapper
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])
Value = TypeVar("Value")

# Casts for use in kernels. One integer type saves compilations; an unsigned index saves a test.
wide = cast(Callable[[Any], int], np.int64)
unsigned = cast(Callable[[Any], int], np.uint64)

# Elementary steps below which starting threads costs more than it saves.
_THREADED_WORK = 400_000
_CORES = os.cpu_count() or 1
# Loading numba takes a fifth of a second. Until then, light kernels are interpreted, on up to
# this many array entries per call and for this long in all.
_INTERPRETED_ENTRIES, _INTERPRETED_SECONDS = 3000, 0.1
_IMPORT = re.compile(rb"^\s*from certify\.([\w.]+) import", re.MULTILINE)


def kernel(function: Function) -> Function:
    """Compiles on first use, with IEEE arithmetic (no fastmath) and without the GIL."""
    return cast(Function, _Kernel(function, light=False))


def light_kernel(function: Function) -> Function:
    """A kernel that does little for each entry, and so needs no compiling for a small model."""
    return cast(Function, _Kernel(function, light=True))


def inlined(function: Function) -> Function:
    """A helper that kernels absorb. Called from Python, it runs as written."""
    _compiler.helpers.append(function)
    return function


def in_parallel(loop: Callable[..., Value], count: int, work: int, *arguments: Any) -> list[Value]:
    """Calls `loop(start, stop, *arguments)` on slices of `range(count)`; returns the results."""
    if work < _THREADED_WORK or _CORES == 1:
        return [loop(0, count, *arguments)]
    threads = min(_CORES, 1 + work // _THREADED_WORK)
    first, *rest = pairwise(count * k // threads for k in range(threads + 1))
    with ThreadPoolExecutor(threads - 1) as pool:
        others = [pool.submit(loop, *bounds, *arguments) for bounds in rest]
        return [loop(*first, *arguments), *(other.result() for other in others)]


def clock() -> float:
    """Seconds on a clock that stands still while a kernel compiles."""
    paused, since = _compiler.pause
    return (since or time.perf_counter()) - paused


class _Kernel:
    def __init__(self, function: Callable[..., Any], light: bool) -> None:
        update_wrapper(self, function)
        self.function, self.light = function, light
        self._compiled: Any = None

    def __call__(self, *arguments: Any) -> Any:
        if self.light and _compiler.can_wait() and _entries(arguments) <= _INTERPRETED_ENTRIES:
            return self.interpreted(*arguments)
        return (self._compiled or self.compiled)(*arguments)

    def interpreted(self, *arguments: Any) -> Any:
        began = time.perf_counter()
        with np.errstate(all="ignore"):
            result = self.function(*arguments)
        _compiler.interpreted_seconds += time.perf_counter() - began
        return tuple(map(_plain, result)) if isinstance(result, tuple) else _plain(result)

    @property
    def compiled(self) -> Any:
        if self._compiled is None:
            with _compiler.lock:
                self._compiled = (
                    self._compiled or _compiler.compile(self.function) or self.interpreted
                )
        return self._compiled

    @property
    def _numba_type_(self) -> Any:
        """Lets one kernel call another."""
        return self.compiled._numba_type_


class _Compiler:
    """Loads numba when it is first needed, and keeps account of the time spent compiling."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.helpers: list[Callable[..., Any]] = []
        self.loaded = False
        self.interpreted_seconds = 0.0
        # The seconds spent compiling, and when the compilation began that is under way.
        self.pause: tuple[float, float | None] = (0.0, None)
        self._nesting = 0

    def can_wait(self) -> bool:
        return not self.loaded and self.interpreted_seconds < _INTERPRETED_SECONDS

    def compile(self, function: Callable[..., Any]) -> Any:
        """numba's dispatcher, or None where NUMBA_DISABLE_JIT is set."""
        import numba
        from numba.extending import register_jitable

        if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
            return None
        if not self.loaded:
            self._listen()
            self.loaded = True
        while self.helpers:
            register_jitable(forceinline=True, error_model="numpy")(self.helpers.pop())
        dispatcher = numba.njit(nogil=True, error_model="numpy")(function)
        # Without a folder to write to, or without the sources, each process compiles afresh.
        with suppress(RuntimeError, OSError):
            # numba names its cache files after the function, and watches only the function's file.
            function.__qualname__ += f"_{_source_digest(function.__code__.co_filename)}"
            dispatcher.enable_caching()
        return dispatcher

    def _listen(self) -> None:
        from numba.core import event

        class Listener(event.Listener):
            on_start = staticmethod(self._on_start)
            on_end = staticmethod(self._on_end)

        event.register("numba:compile", Listener())

    def _on_start(self, event: Any) -> None:
        if self._nesting:
            self._nesting += 1
        elif event.data["dispatcher"].py_func.__module__.startswith("certify."):
            if not self.pause[0]:
                print("certify: compiling for this machine, only this once", file=sys.stderr)
            self._nesting, self.pause = 1, (self.pause[0], time.perf_counter())

    def _on_end(self, event: Any) -> None:
        paused, since = self.pause
        self._nesting = max(self._nesting - 1, 0)
        if since is not None and not self._nesting:
            self.pause = (paused + time.perf_counter() - since, None)


_compiler = _Compiler()


@cache
def _source_digest(file: str) -> str:
    """A digest of a file, and of every file of the package that it imports, directly or not."""
    package, files, digest = Path(__file__).parent, [Path(file)], hashlib.sha256()
    for path in files:
        source = path.read_bytes()
        digest.update(source)
        for name in _IMPORT.findall(source):
            stem = package.joinpath(*name.decode().split("."))
            imported = stem / "__init__.py" if stem.is_dir() else stem.with_suffix(".py")
            if imported not in files:
                files.append(imported)
    return digest.hexdigest()[:12]


def _entries(arguments: tuple[Any, ...]) -> int:
    return sum(_entries(a) if isinstance(a, tuple) else getattr(a, "size", 0) for a in arguments)


def _plain(value: Any) -> Any:
    """Compiled code returns Python's scalars, not numpy's."""
    return value.item() if isinstance(value, np.generic) else value
