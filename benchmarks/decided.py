"""How many models get a verdict: the public corpus, Bayesian networks, the random ensemble."""

import csv
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import certify
from benchmarks.models import ensemble_member
from benchmarks.timing import Row, corpus

_CASE_SECONDS = 10


def tally(
    job: str,
    models: Iterable[tuple[str, certify.FactorGraph]],
    method: str = "auto",
    time_limit: float = 30,
) -> Row:
    """Every certificate is saved, and verified in another process, off the clock."""
    counts: Counter[str] = Counter()
    seconds, reasons = 0.0, []
    with TemporaryDirectory() as folder, ProcessPoolExecutor(1, get_context("spawn")) as other:
        for name, model in models:
            began = time.perf_counter()
            try:
                result = certify.check(model, method, time_limit=time_limit)
            except certify.ModelError:
                counts["refused"] += 1
                continue
            seconds += time.perf_counter() - began
            counts[result.verdict] += 1
            if result.certificate is not None:
                result.certificate.save(path := Path(folder, "last.cert"))
                assert other.submit(verified, model, path).result() == result.verdict
            elif name and method == "auto":
                reasons.append(f"{name} ({result.reason[result.reason.find('enclosure') :]})")
    note = ", ".join(f"{count} {verdict}" for verdict, count in sorted(counts.items()))
    return Row(job, seconds, note=". ".join([note, *reasons]))


def verified(model: certify.FactorGraph, path: Path) -> str:
    return certify.verify(model, certify.Certificate.load(path))


def cases(table: Path) -> Iterator[tuple[str, certify.FactorGraph]]:
    """The network of the same name, with the findings in each row."""
    network = certify.read(table.parents[1] / "bayes" / f"{table.stem}.bif")
    with table.open(newline="") as rows:
        for number, row in enumerate(csv.DictReader(rows)):
            yield f"case {number}", network.observe({name: row[name] for name in row if row[name]})


def uai_models(family: Path) -> Iterator[tuple[str, certify.FactorGraph]]:
    for path in sorted(family.glob("*.uai")):
        evidence = path.with_name(f"{path.name}.evid")
        yield path.stem, certify.read(path, evidence=evidence if evidence.exists() else {})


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
    for table in sorted((folder / "cases").glob("*.csv")):
        yield tally(f"{table.stem}, with findings", cases(table), time_limit=_CASE_SECONDS)
    yield tally("models on which a box stalls", uai_models(folder / "stalled"))
    for family in sorted((folder / "uai").iterdir()):
        for method in ("heskes", "spectral", "auto") if any(family.glob("*.uai")) else ():
            yield tally(f"{family.name}, `{method}`", uai_models(family), method)
