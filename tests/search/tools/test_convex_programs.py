"""What comes of a solver that fails or lies."""

import cvxpy
import numpy as np
import pytest
from cvxpy.reductions.solvers.solving_chain import SolvingChain

import certify
from tests.support import untimed

PROGRAMS = ["convexity", "heskes", "sharp"]


@pytest.mark.parametrize("method", PROGRAMS)
def test_a_solver_error_gives_unknown_with_the_reason(method, monkeypatch):
    def fail(*arguments, **options):
        raise cvxpy.SolverError("numerical trouble")

    monkeypatch.setattr(SolvingChain, "solve_via_data", fail)
    result = untimed.check(certify.grid(3), method)
    assert result.verdict == "unknown"
    assert "clarabel failed: numerical trouble" in result.reason


@pytest.mark.parametrize("method", PROGRAMS)
def test_a_solver_that_returns_nothing_gives_unknown(method, monkeypatch):
    def give_up(program, solution):
        for variable in program.variables():
            variable.value = None

    monkeypatch.setattr(cvxpy.Problem, "unpack", give_up)
    result = untimed.check(certify.grid(3), method)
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
    assert untimed.check(certify.grid(3), method).verdict == "unknown"
