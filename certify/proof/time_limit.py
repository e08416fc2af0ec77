"""Time limits that hold.

Work runs in its caller's thread, inside `with deadline.enforced()`, and ends with `OutOfTime`.
Python loops call `poll`, long kernels run `interruptibly`, and library calls that cannot be
interrupted are `costed`. Ctrl-C takes the same ways out, and nothing is left running.
"""

import faulthandler
import math
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from certify._jit import clock, in_parallel
from certify.model.arrays import Mask
from certify.model.errors import positive_number

Value = TypeVar("Value")

# Elementary steps that take a few tenths of a second at most.
_BRIEF_WORK = 20_000_000
_NEVER_HALT = np.zeros(1, dtype=np.bool_)
# A cautious rate for the estimates that `costed` is given.
_OPERATIONS_PER_SECOND = 1e9
# By those estimates, a library call may hold up Ctrl-C, and overrun a deadline, by this much.
_LONGEST_CALL_SECONDS, _OVERRUN_SECONDS = 4.0, 0.5

_enforced_end: ContextVar[float] = ContextVar("enforced_end", default=math.inf)


class OutOfTime(Exception):
    """The deadline that is being enforced has passed."""


@dataclass(frozen=True)
class Deadline:
    end: float

    @staticmethod
    def after(seconds: float) -> "Deadline":
        return Deadline(clock() + positive_number("the time limit", seconds, finite=False))

    @property
    def remaining(self) -> float:
        return max(self.end - clock(), 0.0)

    def passed(self) -> bool:
        return self.end <= clock()

    def share(self, fraction: float) -> "Deadline":
        """An earlier deadline, after this fraction of the remaining time."""
        return Deadline(min(clock() + fraction * self.remaining, self.end))

    @contextmanager
    def enforced(self, grace: float = 0.0) -> Iterator[None]:
        """Inside, work ends with `OutOfTime` once the deadline is `grace` seconds past."""
        token = _enforced_end.set(min(_enforced_end.get(), self.end + grace))
        try:
            yield
        finally:
            _enforced_end.reset(token)


def seconds_left() -> float:
    return _enforced_end.get() - clock()


def poll() -> None:
    if clock() >= _enforced_end.get():
        raise OutOfTime


def interruptibly(loop: Callable[..., None], count: int, work: int, *arguments: Any) -> None:
    """`in_parallel` for a kernel that takes `halt` last, and returns once `halt[0]` is set."""
    haltable(lambda halt: in_parallel(loop, count, work, *arguments, halt), work)


def haltable(job: Callable[[Mask], Value], work: float = math.inf) -> Value:
    """Calls `job(halt)`, which must return once `halt[0]` is set. What it then returns is lost."""
    poll()
    if work < _BRIEF_WORK:
        return job(_NEVER_HALT)
    halt = _NEVER_HALT.copy()
    return _watched(lambda: job(halt), lambda: halt.fill(True))


def fits(operations: float) -> bool:
    """Whether work that cannot be interrupted would end soon enough, at this cost."""
    allowed = min(seconds_left() + _OVERRUN_SECONDS, _LONGEST_CALL_SECONDS)
    return operations <= allowed * _OPERATIONS_PER_SECOND


def costed(operations: float, function: Callable[..., Value], *arguments: Any) -> Value:
    """Calls a function that cannot be interrupted, and needs at most about that many operations.

    If that could take too long, it runs in a process of its own, which can be killed.
    """
    poll()
    if fits(operations):
        return function(*arguments)
    job = pickle.dumps((function, arguments, seconds_left()))
    command = [sys.executable, "-P", "-c", f"from {__name__} import _serve; _serve()"]
    same_modules = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=quiet, env=same_modules
    ) as child:
        reply, _ = _watched(lambda: child.communicate(job), child.kill)
    if child.returncode:
        poll()
        raise MemoryError(
            f"the process for a large computation ended with status {child.returncode}"
        )
    outcome: Value | BaseException = pickle.loads(reply)
    if isinstance(outcome, BaseException):
        raise outcome
    return outcome


def _serve() -> None:
    """The other side of `costed`."""
    function, arguments, seconds = pickle.load(sys.stdin.buffer)
    if seconds < 1e6:  # Should the parent be killed, this process still ends.
        faulthandler.dump_traceback_later(max(seconds, 0) + 5, exit=True)
    with os.fdopen(os.dup(1), "wb") as reply:
        os.dup2(2, 1)  # Whatever a library prints must not get into the reply.
        try:
            with np.errstate(all="ignore"):
                outcome = function(*arguments)
        except Exception as error:
            outcome = error
        pickle.dump(outcome, reply)
    os._exit(0)


def _watched(job: Callable[[], Value], stop: Callable[[], object]) -> Value:
    """Runs `job` in a thread while this one polls. It returns only once the thread has ended."""
    with ThreadPoolExecutor(1) as pool:
        try:
            running = pool.submit(job)
            while not wait([running], timeout=0.02).done:
                poll()
        except BaseException:
            stop()
            raise
    return running.result()
