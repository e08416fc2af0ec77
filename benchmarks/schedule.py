"""`auto` against the quickest single method that reaches a verdict, on the same shapes."""

import math
import time
from collections.abc import Iterator

import certify
from benchmarks.models import gaussian, random_regular
from benchmarks.shapes import SHAPES
from benchmarks.timing import Row, best_of

# `auto` may take this many times as long as the best method, and these seconds more.
FACTOR, SECONDS = 3, 0.5
# On expanders a factorisation fills in, so a method that starts one can hold up all the others.
EXPANDERS = {
    "4-regular ferromagnet, 30,000": lambda: certify.ising(0.37 * random_regular(30_000, 4).sign()),
    "4-regular glass, strong fields, 30,000": lambda: certify.ising(
        gaussian(random_regular(30_000, 4), 1).sign() * 0.37, 0.4
    ),
}


def best_method(model: certify.FactorGraph, limit: float) -> tuple[float, str]:
    """Each method gets only as long as the best one so far has needed."""
    best = (math.inf, "no method")
    for method in certify.METHODS[-2::-1]:
        began = time.perf_counter()
        if certify.check(model, method, time_limit=min(limit, 2 * best[0])).certificate:
            seconds = time.perf_counter() - began
            again = best_of(lambda m=method: certify.check(model, m, time_limit=limit), 1)
            best = min(best, (min(seconds, again), method))
    return best


def run() -> Iterator[Row]:
    for name, build in (SHAPES | EXPANDERS).items():
        model = build()
        if model.variable_count > 10**6:
            continue
        began = time.perf_counter()
        result = certify.check(model)
        auto = time.perf_counter() - began
        if result.certificate is not None:
            auto = min(auto, best_of(lambda model=model: certify.check(model), 1))
        best, method = best_method(model, auto if result.certificate is None else 2 * auto + 0.1)
        within = "within" if auto <= FACTOR * best + SECONDS else "BEYOND"
        note = f"{result.verdict}; against {method}; {within} the allowance"
        yield Row(f"`auto`, {name}", auto, best if best < math.inf else None, note)
