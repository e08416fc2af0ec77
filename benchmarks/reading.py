"""Reading files: against pgmpy's readers, and as files grow to 100 MB."""

import tempfile
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import certify
from benchmarks.timing import Row, best_of, corpus
from certify.model.arrays import starts

NETWORKS = ("alarm", "andes", "link", "munin", "pathfinder", "barley")
MEGABYTES = (1, 10, 100)


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        yield from _against_pgmpy(Path(folder))
        for ending, (write, bytes_per_variable) in GENERATORS.items():
            for megabytes in MEGABYTES:
                path = Path(folder) / f"large.{ending}"
                write(path, megabytes * 10**6 // bytes_per_variable)
                size = path.stat().st_size / 1e6
                seconds = best_of(partial(certify.read, path), 3 if megabytes < 100 else 1)
                yield Row(
                    f"read {size:.0f} MB of .{ending}", seconds, note=f"{size / seconds:.0f} MB/s"
                )


def _against_pgmpy(folder: Path) -> Iterator[Row]:
    with warnings.catch_warnings(action="ignore"):
        from pgmpy.readwrite import BIFReader, UAIReader

    # pgmpy's UAI reader takes no exponents and is quadratic, so its files are plain and small.
    jobs = [(Path(__file__).parents[1] / "examples" / "greenhouse.bif", BIFReader)]
    for side in (4, 6):
        jobs.append((folder / f"grid{side}x{side}.uai", UAIReader))
        _write_grid(jobs[-1][0], side**2)
    if (models := corpus()) is not None:
        jobs += [(models / "bayes" / f"{name}.bif", BIFReader) for name in NETWORKS]
    for path, reader in jobs:
        baseline = best_of(lambda path=path, reader=reader: reader(path).get_model(), 2)
        yield Row(f"read {path.name}", best_of(partial(certify.read, path)), baseline, "pgmpy")


def _write_grid(path: Path, count: int) -> None:
    """A square grid with a table of its own on each edge and node."""
    random = np.random.default_rng(0)
    wiring = certify.grid(round(count**0.5), h=0.1).wiring
    sizes = 2**wiring.arities
    wiring = replace(wiring, table_of=np.arange(len(sizes)), table_starts=starts(sizes))
    certify.write(certify.FactorGraph(wiring, random.uniform(0.5, 2, sizes.sum()).round(6)), path)


def _write_edges(path: Path, count: int, prefix: str = "") -> None:
    """A ring in which each node is joined to the next and to the seventh."""
    weights = np.random.default_rng(0).normal(size=2 * count).round(6).tolist()
    rows = (
        f"{prefix}{n // 2},{prefix}{(n // 2 + 1 + 6 * (n % 2)) % count},{weight}\n"
        for n, weight in enumerate(weights)
    )
    path.write_text("source,target,weight\n" + "".join(rows))


def _write_bif(path: Path, count: int) -> None:
    """A chain in which each variable has four states and the two before it as parents."""
    random = np.random.default_rng(0)
    with path.open("w") as stream:
        for n in range(count):
            stream.write(f"variable v{n} {{\n  type discrete [ 4 ] {{ s0, s1, s2, s3 }};\n}}\n")
            if n < 2:
                stream.write(f"probability ( v{n} ) {{\n  table 0.1, 0.2, 0.3, 0.4;\n}}\n")
                continue
            stream.write(f"probability ( v{n} | v{n - 1}, v{n - 2} ) {{\n")
            for row, entries in enumerate(random.dirichlet([1] * 4, 16).round(6).tolist()):
                stream.write(f"  (s{row // 4}, s{row % 4}) {str(entries)[1:-1]};\n")
            stream.write("}\n")


GENERATORS: dict[str, tuple[Callable[[Path, int], None], int]] = {
    "uai": (_write_grid, 135),
    "fg": (_write_grid, 165),
    "csv": (_write_edges, 48),
    "named.csv": (partial(_write_edges, prefix="node"), 64),
    "bif": (_write_bif, 920),
}
