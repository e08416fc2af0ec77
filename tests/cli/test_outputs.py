"""No output replaces a model or its evidence."""

import gzip
import subprocess
import sys
from pathlib import Path

import pytest

import certify
from certify.formats import write_mar, write_pr

OPTIONS = ["check --save", "critical --method spectral --save", "infer --mar", "infer --pr"]


@pytest.mark.parametrize("option", OPTIONS)
@pytest.mark.parametrize("victim", ["strong.uai", "greenhouse.bif", "G1", "other.evid", "m.uai.gz"])
def test_another_model_is_not_replaced(command, option, victim):
    Path("G1").write_text("2 1\n1 2 1\n")
    Path("other.evid").write_text("1 0 1\n")
    Path("m.uai.gz").write_bytes(gzip.compress(Path("strong.uai").read_bytes()))
    before = Path(victim).read_bytes()
    assert command(option, victim, "weak.uai").refused("may be a model or its evidence")
    assert Path(victim).read_bytes() == before


@pytest.mark.parametrize(("option", "link"), [("--save", "a.cert"), ("--plot", "a.png")])
def test_nor_through_a_link(command, option, link):
    Path(link).symlink_to("strong.uai")
    assert command("check weak.uai", option, link).refused("may be a model or its evidence")


@pytest.mark.parametrize("name", ["s.uai", "s.cert"])
def test_nor_the_file_on_standard_input(name):
    before = Path("weak.uai").read_bytes()
    Path(name).write_bytes(before)
    with open(name, "rb") as stream:
        line = [sys.executable, "-m", "certify", "check", "-", "--format", "uai", "--save", name]
        assert subprocess.run(line, stdin=stream, capture_output=True).returncode == 2
    assert Path(name).read_bytes() == before


def test_nor_from_python():
    certificate, before = certify.check(certify.torus(3)).certificate, Path("weak.uai").read_bytes()
    for save in (certificate.save, lambda p: write_mar(p, [[1]]), lambda p: write_pr(p, 0)):
        with pytest.raises(certify.ModelError, match="may be a model"):
            save("weak.uai")
    assert Path("weak.uai").read_bytes() == before


@pytest.mark.parametrize("option", OPTIONS)
@pytest.mark.parametrize("name", ["out.txt", "out.txt.gz"])
def test_an_earlier_output_is_replaced_whatever_its_name(command, option, name):
    assert command(option, name, "weak.uai").status == 0
    before = Path(name).read_bytes()
    assert command(option, name, "grid.uai").status == 0
    assert Path(name).read_bytes() != before


def test_every_answer_says_whether_evidence_was_used(command):
    for verb in ("check", "infer", "critical --method spectral", "scan --points 2", "hessian"):
        assert "no evidence" in command(verb, "weak.uai").out
        assert "1 observed" in command(verb, "weak.uai", "--observe", "0=1").out
        assert command(verb, "weak.uai", "--observe", "0=1", "--json").record["evidence"] == {
            "0": 1
        }
    assert "found no evidence file" in command("check weak.uai --evidence auto").err
