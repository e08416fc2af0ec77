"""`check`, `verify` and `critical_temperature` on graphs of many shapes and sizes."""

import time
from collections.abc import Callable, Iterator

import numpy as np
from scipy import sparse

import certify
from benchmarks.models import gaussian, graph, heavy_tailed, random_regular, random_tables
from benchmarks.timing import Row, best_of

MILLION = np.arange(10**6)


def ising(adjacency: Callable[[], sparse.sparray], scale: float, h: float = 0.1) -> Callable:
    return lambda: certify.ising(gaussian(adjacency(), scale), h)


SHAPES = {
    "3×3 grid": ising(lambda: certify.lattice(3), 0.25),
    "grid of 10⁵": ising(lambda: certify.lattice(316), 0.25),
    "grid of 10⁶": ising(lambda: certify.lattice(1000), 0.25),
    "grid of 10⁷": ising(lambda: certify.lattice(3163), 0.25),
    "grid of 10⁵, strong fields": ising(lambda: certify.lattice(316), 0.5, 2.0),
    "ferromagnet of 10⁴": lambda: certify.grid(100, J=0.5),
    "random 3-regular, 10⁵": ising(lambda: random_regular(10**5, 3), 0.5),
    "heavy-tailed, 10⁵": ising(lambda: heavy_tailed(10**5), 0.1),
    "complete, 1,000": ising(lambda: sparse.csr_array(np.ones((1000, 1000))), 0.012),
    "star with 10⁵ leaves": ising(lambda: graph(0 * MILLION[: 10**5], MILLION[1 : 10**5 + 1]), 1),
    "chain of 10⁶": ising(lambda: graph(MILLION[:-1], MILLION[1:]), 1),
    "10⁴ four-node components": ising(
        lambda: sparse.kron(sparse.eye_array(10**4), np.ones((4, 4))), 0.4, 0.5
    ),
    "400 factors of arity 10": lambda: random_tables(200, 10, 2, 0.05),
    "400 pair factors with 100 states": lambda: random_tables(200, 2, 100, 0.5),
}


def run() -> Iterator[Row]:
    for name, build in SHAPES.items():
        model = build()
        results = []
        seconds = best_of(lambda: results.append(certify.check(model)), 2)  # noqa: B023
        result = results[-1]
        yield Row(f"`check`, {name}", seconds, note=f"{result.verdict}, {result.method}")
        if result.certificate is not None:
            began = time.perf_counter()
            certify.verify(model, result.certificate)
            yield Row(f"`verify`, {name}", time.perf_counter() - began)
        if model.variable_count <= 2 * 10**5:
            began = time.perf_counter()
            bracket = certify.critical_temperature(model, "spectral", time_limit=60)
            note = f"T = {bracket.unique_above:.6g}"
            yield Row(f"`critical` with `spectral`, {name}", time.perf_counter() - began, note=note)
