import json
import shutil
from typing import NamedTuple

import numpy as np
import pytest

import certify
from certify.cli.app import run


class Finished(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def records(self):
        return [json.loads(line, parse_constant=pytest.fail) for line in self.out.splitlines()]

    @property
    def record(self):
        [record] = self.records
        return record

    def refused(self, cause):
        """Status 2, no answer, and one line that names the cause."""
        [line] = self.err.splitlines()
        return (self.status, self.out) == (2, "") and cause in line


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, pytestconfig):
    """The working folder: the examples, and three ferromagnets with J = 0.2, J = 1 and no loops."""
    shutil.copytree(pytestconfig.rootpath / "examples", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    for name, J in (("weak", 0.2), ("strong", 1.0)):
        certify.write(certify.torus(3, J=J), f"{name}.uai", lossy=True)
    certify.write(certify.grid(1, 4, h=np.linspace(0, 1, 4)), "chain.uai", lossy=True)
    return tmp_path


@pytest.fixture
def command(capsys, stopped_clock):
    """Runs a command line in this process. A first argument with spaces is split."""

    def finish(line, *more):
        status = run([*line.split(), *map(str, more)])
        out, err = capsys.readouterr()
        return Finished(
            status, out, err.replace("certify: compiling for this machine, only this once\n", "")
        )

    return finish
