"""Whole commands in new processes, on small and large files, and batches."""

import compileall
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from scipy import sparse

import certify
from benchmarks.models import gaussian
from benchmarks.timing import Row, best_of, command

# What a user would write for a pairwise UAI file: Theorem 8.1 as one linear program.
SCRIPT = """
import sys
import cvxpy as cp
import numpy as np

words = iter(open(sys.argv[1]).read().split()[1:])
sizes = [int(next(words)) for _ in range(int(next(words)))]
scopes = [[int(next(words)) for _ in range(int(next(words)))] for _ in range(int(next(words)))]
tables = [np.array([float(next(words)) for _ in range(int(next(words)))]) for _ in scopes]
pairs = np.array([scope for scope in scopes if len(scope) == 2])
logs = np.log([table for scope, table in zip(scopes, tables) if len(scope) == 2])
sigma = 1 - np.exp(-np.abs(logs @ [1, -1, -1, 1]))
left, right = (np.eye(len(sizes))[side].T for side in pairs.T)
a, b = cp.Variable(len(pairs), nonneg=True), cp.Variable(len(pairs), nonneg=True)
problem = cp.Problem(
    cp.Minimize(0),
    [
        a + cp.multiply(sigma, b) <= 1,
        b + cp.multiply(sigma, a) <= 1,
        left @ a + right @ b >= (left + right).sum(axis=1) - 1,
    ],
)
problem.solve(solver="CLARABEL")
print(problem.status)
"""
BATCH = 1000


def glass(adjacency: sparse.sparray, scale: float, seed: int = 0) -> certify.FactorGraph:
    fields = np.random.default_rng([seed, 1]).normal(scale=0.1, size=adjacency.shape[0])
    return certify.ising(gaussian(adjacency, scale, seed), fields)


def written(path: Path, model: certify.FactorGraph) -> Path:
    certify.write(model, path, lossy=True)
    return path


def timed(job: str, *arguments: object, repeats: int = 3) -> Row:
    return Row(job, best_of(partial(command, *arguments), repeats))


def against_the_script(folder: Path) -> Iterator[Row]:
    path = written(folder / "loopy.uai", glass(certify.lattice(4), 0.1))
    script = partial(
        subprocess.run, [sys.executable, "-c", SCRIPT, path], check=True, capture_output=True
    )
    baseline = best_of(script, 7)
    for method in ("auto", "heskes"):
        ours = best_of(partial(command, "check", path, "--method", method), 7)
        job = f"whole command, `certify check` on a small loopy file, {method}"
        yield Row(job, ours, baseline, "a script that imports cvxpy and solves the LP")


def each_command(folder: Path) -> Iterator[Row]:
    yield timed("`--version`", "--version")
    for side, repeats in ((4, 3), (300, 1)):
        path = written(folder / f"{side}.uai", glass(certify.lattice(side), 0.25))
        proof = folder / f"{side}.cert"
        for name, *options in (
            ("check", "--save", proof),
            ("verify", proof),
            ("critical", "--method", "spectral"),
            ("infer",),
            ("scan", "--low", 1, "--high", 2, "--points", 5),
        ):
            yield timed(f"`{name}`, {side}×{side} grid", name, path, *options, repeats=repeats)
    for side in (4, 30):
        path = written(folder / "medium.uai", glass(certify.lattice(side), 0.25))
        yield timed(f"`hessian`, {side}×{side} grid", "hessian", path, repeats=1)
    for side in (3, 100):
        path = written(folder / "drawn.uai", glass(certify.lattice(side), 0.25))
        job = f"`check --plot`, {side}×{side} grid"
        yield timed(job, "check", path, "--plot", folder / "graph.png", repeats=1)
    yield timed("`reproduce`", "reproduce", repeats=1)


def batches(folder: Path) -> Iterator[Row]:
    models = [glass(sparse.csr_array(np.ones((4, 4))), 0.2, seed) for seed in range(BATCH)]
    paths = [written(folder / f"tiny-{seed}.uai", model) for seed, model in enumerate(models)]
    loop = best_of(lambda: [certify.check(model) for model in models], 2)
    for jobs in (1, 2):
        ours = best_of(lambda jobs=jobs: list(certify.check_many(models, jobs=jobs)), 2)
        job = f"{BATCH:,} four-node models, {jobs} at a time"
        yield Row(f"`check_many`, {job}", ours, loop, "a loop over `check`")
        yield timed(f"`check`, files of {job}", "check", *paths, "--jobs", jobs, repeats=1)


def run() -> Iterator[Row]:
    # As pip does on installing. The baseline's libraries have their bytecode too.
    compileall.compile_dir(Path(certify.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as name:
        for rows in (against_the_script, each_command, batches):
            yield from rows(Path(name))
