"""Runs the named benchmark modules, or all of them, and prints Markdown tables."""

import pkgutil
import sys
from importlib import import_module

import benchmarks


def cell(seconds: float | None) -> str:
    return "" if seconds is None else f"{seconds:.3g} s"


def main(names: list[str]) -> None:
    found = [module.name for module in pkgutil.iter_modules(benchmarks.__path__)]
    for name in names or [name for name in found if not name.startswith("_")]:
        module = import_module(f"benchmarks.{name}")
        if not hasattr(module, "run"):
            continue
        print(f"\n## {name}\n\n| Job | Ours | Baseline | Ratio | Note |\n|---|---|---|---|---|")
        for row in module.run():
            ratio = f"{row.baseline / row.ours:.1f}×" if row.ours and row.baseline else ""
            cells = [row.job, cell(row.ours), cell(row.baseline), ratio, row.note]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
