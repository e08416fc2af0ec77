"""How many models get a verdict: the public corpus, Bayesian networks, the random ensemble."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

import certify
from benchmarks.models import ensemble_member
from benchmarks.timing import Row, corpus

_EVIDENCE_SAMPLES, _OBSERVED_SHARE = 5, 0.2


def tally(job: str, models: Iterable[tuple[str, certify.FactorGraph]], method: str = "auto") -> Row:
    """Every certificate is verified again, off the clock."""
    counts: Counter[str] = Counter()
    seconds, reasons = 0.0, []
    for name, model in models:
        began = time.perf_counter()
        try:
            result = certify.check(model, method)
        except certify.ModelError:
            counts["refused"] += 1
            continue
        seconds += time.perf_counter() - began
        counts[result.verdict] += 1
        if result.certificate is not None:
            assert certify.verify(model, result.certificate) == result.verdict
        elif name and method == "auto":
            reasons.append(f"{name} ({result.reason[result.reason.find('enclosure') :]})")
    note = ", ".join(f"{count} {verdict}" for verdict, count in sorted(counts.items()))
    return Row(job, seconds, note=". ".join([note, *reasons]))


def uai_models(family: Path) -> Iterator[tuple[str, certify.FactorGraph]]:
    for path in sorted(family.glob("*.uai")):
        evidence = path.with_name(f"{path.name}.evid")
        yield path.stem, certify.read(path, evidence=evidence if evidence.exists() else {})


def with_sampled_evidence(network: certify.FactorGraph, seed: int) -> certify.FactorGraph:
    """Draws a joint state, parents first, and observes a share of the variables."""
    rng, state = np.random.default_rng(seed), {}
    while len(state) < network.variable_count:
        for factor in range(network.factor_count):
            *parents, child = network.scope(factor)
            if child not in state and all(parent in state for parent in parents):
                row = network.table(factor)[tuple(state[parent] for parent in parents)]
                state[child] = rng.choice(len(row), p=row / row.sum())
    seen = [name for name in state if rng.random() < _OBSERVED_SHARE]
    return network.observe({name: network.states(name)[state[name]] for name in seen})


def run() -> Iterator[Row]:
    for size, count in ((4, 1000), (8, 200)):
        rng = np.random.default_rng(size)
        models = (("", certify.ising(*ensemble_member(size, rng))) for _ in range(count))
        yield tally(f"random ensemble, n = {size}", models)
    folder = corpus()
    if folder is None:
        yield Row("public models", note="skipped: CERTIFY_CORPUS is not set")
        return
    networks = {path.name: certify.read(path) for path in sorted((folder / "bayes").iterdir())}
    yield tally("Bayesian networks, no evidence", networks.items())
    sampled = (
        (f"{name} {seed}", with_sampled_evidence(network, seed))
        for name, network in networks.items()
        if name.endswith(".bif")
        for seed in range(_EVIDENCE_SAMPLES)
    )
    yield tally("Bayesian networks, sampled evidence", sampled)
    for family in sorted((folder / "uai").iterdir()):
        for method in ("heskes", "spectral", "auto") if any(family.glob("*.uai")) else ():
            yield tally(f"{family.name}, `{method}`", uai_models(family), method)
