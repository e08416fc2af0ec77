"""What comes of a solver that fails or lies."""

import queue
import threading
import warnings

import cvxpy
import numpy as np
import pytest
from cvxpy.reductions.solvers.solving_chain import SolvingChain

import certify

PROGRAMS = ["convexity", "heskes", "sharp"]


@pytest.mark.parametrize("method", PROGRAMS)
def test_a_solver_error_gives_unknown_with_the_reason(method, monkeypatch):
    def fail(*arguments, **options):
        raise cvxpy.SolverError("numerical trouble")

    monkeypatch.setattr(SolvingChain, "solve_via_data", fail)
    result = certify.check(certify.grid(3), method)
    assert result.verdict == "unknown"
    assert "clarabel failed: numerical trouble" in result.reason


@pytest.mark.parametrize("method", PROGRAMS)
def test_a_solver_that_returns_nothing_gives_unknown(method, monkeypatch):
    def give_up(program, solution):
        for variable in program.variables():
            variable.value = None

    monkeypatch.setattr(cvxpy.Problem, "unpack", give_up)
    result = certify.check(certify.grid(3), method)
    assert result.verdict == "unknown"
    assert "clarabel failed" in result.reason


@pytest.mark.parametrize("method", PROGRAMS)
def test_a_solver_that_wrongly_reports_success_proves_nothing(method, monkeypatch):
    unpack = cvxpy.Problem.unpack

    def flatter(program, solution):
        unpack(program, solution)
        for variable in program.variables():
            variable.value = np.full(variable.shape, 0.0 if variable.is_nonneg() else 0.999)

    monkeypatch.setattr(cvxpy.Problem, "unpack", flatter)
    assert certify.check(certify.grid(3), method).verdict == "unknown"


def test_a_solver_left_behind_does_not_touch_the_callers_warning_filters(monkeypatch):
    workers, release = queue.Queue(), threading.Event()

    def stall(*arguments, **options):
        workers.put(threading.current_thread())
        release.wait(60)
        raise cvxpy.SolverError("too late")

    monkeypatch.setattr(SolvingChain, "solve_via_data", stall)
    result = certify.check(certify.grid(12), "convexity", time_limit=0.5)
    worker = workers.get(timeout=60)
    warnings.filterwarnings("ignore", "set by the caller")
    expected = list(warnings.filters)
    release.set()
    worker.join()
    assert result.verdict == "unknown"
    assert "ran out of time" in result.reason
    assert warnings.filters == expected
