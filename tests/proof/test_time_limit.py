"""Work ends at its deadline, or on Ctrl-C, and leaves nothing running."""

import math
import os
import signal
import threading
import time

import numpy as np
import pytest

from certify.proof import time_limit
from certify.proof.reduce.strengths import _cross_ratio
from certify.proof.time_limit import Deadline, OutOfTime, costed, interruptibly, poll

FOREVER = 10**6


@pytest.fixture
def children(monkeypatch):
    started, popen = [], time_limit.subprocess.Popen

    def start(*arguments, **options):
        started.append(popen(*arguments, **options))
        return started[-1]

    monkeypatch.setattr(time_limit.subprocess, "Popen", start)
    return started


def until_halted(start, stop, halt):
    while not halt[0]:
        time.sleep(0.001)


def test_only_an_enforced_deadline_stops_work():
    with Deadline(0.0).enforced(), Deadline(math.inf).enforced(), pytest.raises(OutOfTime):
        poll()
    assert poll() is None


def test_a_kernel_is_halted_and_waited_for():
    before = threading.enumerate()
    with Deadline.after(0.05).enforced(), pytest.raises(OutOfTime):
        interruptibly(until_halted, 2, 10**12)
    assert set(threading.enumerate()) <= set(before)


def test_compiled_code_sees_the_halt():
    """The compiler must not move the test of the flag out of a loop. This one would take hours."""
    table = np.zeros(2 * 10**6)
    table.setflags(write=False)

    def loop(start, stop, halt):
        _cross_ratio(table, table, (2, 10**6), (1, 2), halt)

    with Deadline.after(0.3).enforced(), pytest.raises(OutOfTime):
        interruptibly(loop, 1, 10**12)


def test_cheap_work_runs_here_and_dear_work_elsewhere():
    assert costed(1, os.getpid) == os.getpid()
    assert costed(1e15, os.getpid) != os.getpid()


def test_errors_and_deaths_come_back():
    with pytest.raises(ValueError, match=r"math domain|nonnegative"):
        costed(1e15, math.sqrt, -1)
    with pytest.raises(MemoryError, match="status 9"):
        costed(1e15, os._exit, 9)


def test_dear_work_is_killed_at_the_deadline(children):
    with Deadline.after(0.2).enforced(), pytest.raises(OutOfTime):
        costed(1e15, time.sleep, FOREVER)
    assert [child.returncode is not None for child in children] == [True]


@pytest.mark.parametrize(
    "work",
    [lambda: costed(1e15, time.sleep, FOREVER), lambda: interruptibly(until_halted, 2, 10**12)],
)
def test_ctrl_c_ends_both(work, children, monkeypatch):
    polls = iter([lambda: None, lambda: signal.default_int_handler(signal.SIGINT, None)])
    monkeypatch.setattr(time_limit, "poll", lambda: next(polls)())
    before = threading.enumerate()
    with pytest.raises(KeyboardInterrupt):
        work()
    assert set(threading.enumerate()) <= set(before)
    assert all(child.returncode is not None for child in children)
