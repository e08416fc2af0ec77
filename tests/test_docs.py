"""The examples in the README and the docs print what they show.

`...` matches anything, and neither times nor the amount of white space are compared.
"""

import doctest
import glob
import re
import shlex
import shutil
from pathlib import Path

import pytest

from certify.cli.app import run

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


class Checker(doctest.OutputChecker):
    def check_output(self, want, got, optionflags):
        want, got = (re.sub(r"\b\d+\.\d+ s\b", "TIME", text) for text in (want, got))
        flags = optionflags | doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
        return super().check_output(want, got, flags)


def python_examples(text):
    # Without the fences, a blank line ends each example's output.
    unfenced = re.sub(r"(?m)^ *```.*$", "", text)
    return doctest.DocTestParser().get_doctest(unfenced, {}, "examples", None, 0)


def shell_examples(text):
    """Each `$ certify` line, with the output below it. Other programs are not run."""
    blocks = re.findall(r"(?ms)^```console\n(.*?)^```", text)
    sessions = [session for block in blocks for session in re.split(r"(?m)^\$ ", block)[1:]]
    pairs = [session.split("\n", 1) for session in sessions]
    return [(line, output) for line, output in pairs if line.split()[0].endswith("certify")]


def pages_with(examples):
    pages = [page for page in PAGES if examples(page.read_text(encoding="utf-8"))]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    import matplotlib

    matplotlib.use("agg")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pages_with(lambda text: python_examples(text).examples)
def test_python_examples(page):
    report, runner = [], doctest.DocTestRunner(Checker(), verbose=False)
    failed, _ = runner.run(python_examples(page.read_text(encoding="utf-8")), out=report.append)
    assert not failed, "".join(report)


@pages_with(shell_examples)
def test_shell_examples(page, capsys):
    for line, shown in shell_examples(page.read_text(encoding="utf-8")):
        words = shlex.split(line, comments=True)[1:]
        run([name for word in words for name in sorted(glob.glob(word)) or [word]])
        out, err = capsys.readouterr()
        printed = out + re.sub("certify: compiling.*\n", "", err)
        assert Checker().check_output(shown, printed, 0), f"$ {line}\n{printed}"
