"""Certificates, against the scripts that a capable user would write."""

import math
import time
import warnings
from collections.abc import Iterator

import cvxpy as cp
import numpy as np
from scipy import optimize, sparse
from scipy.sparse import linalg

import certify
from benchmarks.models import ensemble_member, gaussian
from benchmarks.timing import Row, best_of, corpus
from certify.inference.propagation import propagate
from certify.proof.boxes.box_map import BoxMap
from certify.proof.certificate import Betas
from certify.proof.checker import Checker
from certify.proof.reduce.folding import fold
from certify.search.tools.references import midpoint


def directed_edges(J: sparse.sparray) -> tuple[np.ndarray, np.ndarray]:
    """Each edge's tail and |J|. Edges e and e ^ 1 are each other's reverse."""
    upper = sparse.triu(J, k=1, format="coo")
    return np.column_stack([upper.row, upper.col]).ravel(), np.repeat(np.abs(upper.data), 2)


def summing(tails: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(tails)), (tails, np.arange(len(tails)))))


def non_backtracking(J: sparse.sparray) -> tuple[sparse.csr_array, np.ndarray]:
    tails, strengths = directed_edges(J)
    at_node = summing(tails)
    fellows = sparse.csr_array(at_node.T @ at_node - sparse.eye_array(len(tails)))
    return fellows[np.arange(len(tails)) ^ 1], strengths


def radius(pattern: sparse.csr_array, strengths: np.ndarray, temperature: float) -> float:
    matrix = sparse.diags_array(np.tanh(strengths / temperature)) @ pattern
    start = np.ones(len(strengths))
    return abs(linalg.eigs(matrix, 1, v0=start, tol=1e-8, return_eigenvectors=False)[0])


def spectral_script(J: sparse.sparray) -> float:
    pattern, strengths = non_backtracking(J)
    return optimize.brentq(lambda T: radius(pattern, strengths, T) - 1, 1, 10, rtol=1e-6)


def heskes_margin(J: sparse.sparray, temperature: float) -> float:
    tails, strengths = directed_edges(J)
    sigma, at_node = -np.expm1(-4 * strengths / temperature), summing(tails)
    A, margin = cp.Variable(len(tails), nonneg=True), cp.Variable()
    resources = A + cp.multiply(sigma, A[np.arange(len(tails)) ^ 1]) <= 1
    compensation = at_node @ A >= at_node.sum(axis=1) - 1 + margin
    with warnings.catch_warnings(action="ignore"):  # ECOS calls large solutions inaccurate.
        return cp.Problem(cp.Maximize(margin), [resources, compensation]).solve(solver="ECOS")


def heskes_script(J: sparse.sparray) -> float:
    low, high = 10.0, 30.0
    for _ in range(20):
        middle = math.sqrt(low * high)
        low, high = (low, middle) if heskes_margin(J, middle) > 0 else (middle, high)
    return high


def race(job: str, ours, baseline, repeats: int = 3) -> Row:
    """Times both sides, and notes both answers."""
    answers = {}
    mine = best_of(lambda: answers.update(ours=ours()), repeats)
    theirs = best_of(lambda: answers.update(baseline=baseline()), 1)
    return Row(job, mine, theirs, f"{answers['ours']:.7g} against {answers['baseline']:.7g}")


def sweep_costs() -> Row:
    model = certify.ising(gaussian(certify.lattice(300), 0.5), 0.1)
    folded = fold(Checker(model).core, Betas(1.0, 1.0))
    bp = BoxMap(folded, np.zeros(model.variable_count, dtype=np.int32), logs=False)
    box, problem = bp.everything(), midpoint(folded)
    rigorous = best_of(lambda: [bp.sweep(box, intersect=True) for _ in range(100)])
    plain = best_of(lambda: propagate(problem, max_sweeps=100, tolerance=0))
    job = "100 enclosure sweeps, 300×300 grid, against our own BP"
    return Row(job, rigorous, plain, f"{rigorous / plain:.1f} times as long")


def brackets() -> Iterator[Row]:
    models = {
        "3×3 torus": certify.torus(3),
        "100×100 ferromagnet": certify.grid(100),
        "3-state Potts model of degree 3": certify.potts(1 - np.eye(4), 3),
    }
    if folder := corpus():
        models["Gset G1"] = certify.read(folder / "gset" / "G1.txt", format="maxcut")
    for name, model in models.items():
        began = time.perf_counter()
        bracket = certify.critical_temperature(model)
        ends = f"{bracket.multiple_at or 0:.7g} to {bracket.unique_above:.7g}"
        yield Row(f"`critical` with `auto`, {name}", time.perf_counter() - began, note=ends)


def run() -> Iterator[Row]:
    J = gaussian(certify.lattice(1000), 0.25)
    yield race(
        "`check`, 1000×1000 grid, against ARPACK",
        lambda: certify.check(certify.ising(J)).verdict == "unique",
        lambda: radius(*non_backtracking(J), 1.0) < 1,
    )
    for method, side, script in (
        ("spectral", 300, spectral_script),
        ("heskes", 100, heskes_script),
    ):
        J = gaussian(certify.lattice(side), 1.0)
        yield race(
            f"`critical` with `{method}`, {side}×{side} grid",
            lambda J=J, m=method: certify.critical_temperature(certify.ising(J), m).unique_above,
            lambda J=J, script=script: script(J),
        )
    rng = np.random.default_rng(0)
    for temperature in (1, 6):
        small = [ensemble_member(4, rng)[0] / temperature for _ in range(1000)]
        yield race(
            f"1,000 four-node models at T = {temperature}, `heskes`",
            lambda small=small: sum(
                certify.check(certify.ising(J), "heskes").verdict == "unique" for J in small
            ),
            lambda small=small: sum(heskes_margin(sparse.coo_array(J), 1) > 0 for J in small),
        )
    yield sweep_costs()
    yield from brackets()
