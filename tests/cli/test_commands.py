import math
import re
import shlex
from pathlib import Path

import numpy as np
import pytest

import certify
from certify.cli import options
from certify.formats import FORMATS

TORUS = 1 / math.atanh(1 / 3)
COMMANDS = ["check", "verify", "critical", "infer", "scan", "hessian", "reproduce"]


def test_critical_brackets_the_torus_and_saves_both_proofs(command):
    record = command("critical strong.uai --json --cross-check").record
    assert record["multiple_at"] < TORUS < record["unique_above"] < record["multiple_at"] * 1.001
    assert record["alpha"] < 2 / 3 < record["multiple_alpha"]
    assert [proof["verdict"] for proof in record["certificates"]] == ["unique", "multiple"]
    lines = re.findall("certify (verify .*)", command("critical strong.uai --save p.cert").out)
    for line, verdict in zip(lines, ("unique", "multiple"), strict=True):
        assert command("", *shlex.split(line), "--expect", verdict).status == 0


def test_the_printed_threshold_is_on_the_safe_side(command):
    out = command("critical strong.uai --method heskes --save p.cert").out
    printed = re.search(r"from T = (\S+) up", out)[1]
    assert float(printed) == pytest.approx(4 / math.log(1.5), rel=2e-6)
    assert command("verify strong.uai p.cert --temperature", printed).status == 0


def test_critical_at_the_extremes(command):
    assert command("critical chain.uai --json").record["unique_above"] == 0
    assert "every temperature." in command("critical chain.uai").out
    record = command("critical strong.uai --method convexity --json").record
    assert (record["unique_above"], record["alpha"], record["certificates"]) == (None, None, [])
    assert command("critical strong.uai --method convexity").out.startswith("No temperature")


def test_critical_explains_each_method(command):
    line = "critical strong.uai --method spectral --explain --json --plot t.svg"
    thresholds = command(line).record["thresholds"]
    assert thresholds["convexity"] is None
    assert thresholds["tatikonda-jordan"] == pytest.approx(4, rel=1e-6)
    assert "tatikonda-jordan" in Path("t.svg").read_text()


def test_infer_shows_that_unique_is_not_accurate(command):
    certify.write(certify.ising(2 * (1 - np.eye(3)), 0.05), "triangle.lg")
    record = command("infer triangle.lg --exact --json --mar out.MAR --pr out.PR").record
    assert record["marginals"]["0"][1] == pytest.approx(0.970, abs=1e-3)
    assert record["exact"]["marginals"]["0"][1] == pytest.approx(0.574, abs=1e-3)
    assert record["errors"]["0"] == pytest.approx(0.396, abs=2e-3)
    assert Path("out.MAR").read_text().split()[:3] == ["MAR", "3", "2"]
    assert float(Path("out.MAR").read_text().split()[4]) == record["marginals"]["0"][1]
    log_10 = float(Path("out.PR").read_text().split()[1])
    assert log_10 == pytest.approx(record["log_z"] / math.log(10))
    assert "at most 0.39" in command("infer triangle.lg --exact").out


def test_infer_says_when_it_fails(command):
    finished = command("infer grid.uai --algorithm bp --max-sweeps 2")
    assert finished.status == 4
    assert finished.out.startswith("BP did not converge: it ran out of sweeps")


def test_infer_lists_some_variables_or_all(command):
    certify.write(certify.grid(5, J=0.1), "large.lg")
    some, every = command("infer large.lg").out, command("infer large.lg --all").out
    assert "20 of 25 variables" in some
    assert (some.count("0: 0.5000"), every.count("0: 0.5000")) == (20, 25)


def test_hessian(command):
    record = command("hessian strong.uai --json").record
    assert record["crossing"] == pytest.approx(TORUS, rel=1e-5)
    assert record["convex"] is False
    assert command("hessian strong.uai --temperature 3").out.startswith("No negative eigenvalue")


def test_scan(command):
    record = command("scan strong.uai --low 2 --high 8 --points 3 --json").record
    assert record["temperatures"] == [2, 4, 8]
    assert record["verdicts"] == ["multiple", "unique", "unique"]
    assert record["phases"][1] == {"verdict": "unique", "low": 4, "high": 8}


def test_a_phase_diagram_of_a_network(command):
    Path("k4.edges").write_text("a b\na c\na d\nb c\nb d\nc d\n")
    record = command("scan k4.edges --couplings 0.2 1 --fields -2 0 --points 2 --json").record
    assert record["verdicts"] == [["unique", "unique"], ["unique", "multiple"]]


@pytest.mark.parametrize(
    ("line", "name", "start"),
    [
        ("check strong.uai --bounds", "p.png", b"\x89PNG"),
        ("infer greenhouse.bif", "p.PDF", b"%PDF"),
        ("scan weak.uai --points 3", "p.svg", b"<?xml"),
        ("scan friends.csv --couplings 0 1 --fields 0 1 --points 2", "p.svg", b"<?xml"),
        ("hessian chain.uai", "p.svg", b"<?xml"),
    ],
)
def test_plot_files(command, line, name, start):
    assert command(line, "--json", "--plot", name).record
    assert Path(name).read_bytes().startswith(start)


def test_reproduce(command):
    record = command("reproduce --json --plot figures.svg").record
    for row, values in record["printed"].items():
        assert record["section_8_3"][row] == pytest.approx(values, abs=0.006)
    assert record["section_8_3"]["hessian"] == pytest.approx(
        record["section_8_3"]["true"], abs=1e-6
    )
    assert record["figure_3"]["torus"]["values"] == pytest.approx([0.75] * 36, abs=1e-5)
    assert record["figure_4"]["strengths"][-1] == pytest.approx(3.5255, rel=0.01)
    assert [case["verdict"] for case in record["four_nodes"]] == ["unique"] * 3
    assert "non-convergent" in Path("figures.svg").read_text()


@pytest.mark.parametrize("name", ["", *COMMANDS])
def test_every_help_has_an_example(command, name):
    finished = command(f"{name} --help")
    assert finished.status == 0
    assert f"Example: certify {name}" in re.sub(r"\x1b\[[0-9;]*m", "", finished.out)


def test_help_names_every_format():
    assert set(options.FORMATS.split(", ")) == set(FORMATS)


def test_version(command):
    assert command("--version") == (0, f"certify {certify.__version__}\n", "")
