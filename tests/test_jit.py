"""Compiling, in processes of their own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import certify

PACKAGE = Path(certify.__file__).parent


def python(program, folder, **environment):
    variables = os.environ | {"PYTHONPATH": str(folder), "PYTHONDONTWRITEBYTECODE": "1"}
    variables.pop("NUMBA_CACHE_DIR", None)
    options = {"cwd": folder, "env": variables | environment, "text": True}
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.split(), "compiling" in done.stderr


@pytest.fixture
def toy(tmp_path):
    """A package with `_jit.py`, and a kernel whose constant lies two imports away."""
    package = tmp_path / "certify"
    package.mkdir()
    shutil.copy(PACKAGE / "_jit.py", package)
    (package / "__init__.py").touch()
    (package / "constant.py").write_text("STEP = 1.0\n")
    (package / "helper.py").write_text(
        "from certify._jit import inlined\nfrom certify.constant import STEP\n"
        "@inlined\ndef raised(x):\n    return x + STEP\n"
    )
    (package / "loop.py").write_text(
        "from certify._jit import kernel\nfrom certify.helper import raised\n"
        "@kernel\ndef bound(x):\n    return raised(x)\n"
    )
    return package


CALL = "from certify.loop import bound; print(bound(1.0))"


def test_the_cache_follows_the_sources(toy):
    assert python(CALL, toy.parent) == (["2.0"], True)
    assert python(CALL, toy.parent) == (["2.0"], False)
    helper = toy / "helper.py"
    helper.write_text(helper.read_text().replace("x + STEP", "x - STEP"))
    assert python(CALL, toy.parent) == (["0.0"], True)
    (toy / "constant.py").write_text("STEP = 3.0\n")
    assert python(CALL, toy.parent) == (["-2.0"], True)


def test_no_folder_needs_to_be_writable(toy):
    # A file in a folder's place stops root too, whom permissions do not.
    (toy / "__pycache__").touch()
    nowhere = str(toy / "__pycache__" / "home")
    for _ in range(2):
        assert python(CALL, toy.parent, HOME=nowhere, XDG_CACHE_HOME=nowhere) == (["2.0"], True)


EVERY_KERNEL = """
import sys, certify, numpy as np
rng = np.random.default_rng(0)
sizes = (2, 2, 2, 3, 3, 2)
scopes = [(0, 1, 2), (0, 1), (1, 0), (2, 3), (3, 4), (0, 3, 4), (1, 4), (4, 5)]
tables = [(scope, 1 + rng.random([sizes[i] for i in scope])) for scope in scopes]
tables[3][1][0, 1] = 0
mixed = certify.FactorGraph.from_tables([*tables, ((3,), [0, 1, 1])])
spins = certify.ising(1 - np.eye(4), h=0.1)
for model, T in ((mixed, 1), (mixed.merged("nested"), 1), (mixed, 1e-3), (spins, 5), (spins, 1)):
    methods = ["spectral", "enclosure", "exhaustive", "auto"] if T >= 1 else ["enclosure"]
    for method in methods:
        result = certify.check(model, method, T, time_limit=np.inf)
        print(result.verdict, result.method, len(result.fixed_points))
    print(certify.strengths(model, T).sigma.round(6).sum())
    print(certify.belief_bounds(model, T, np.inf)[0][0].round(4).sum())
    for algorithm in ("bp", "double-loop", "exact") if T >= 1 else ("bp",):
        print(round(certify.infer(model, algorithm, temperature=T).log_z, 5))
"""


def test_the_interpreter_alone_gives_the_same_answers(capsys):
    exec(EVERY_KERNEL, {})
    compiled = capsys.readouterr().out.split()
    assert {"unique", "multiple"} <= set(compiled)
    assert python(EVERY_KERNEL, PACKAGE.parent, NUMBA_DISABLE_JIT="1") == (compiled, False)


def test_verify_loads_nothing_but_the_checker(tmp_path):
    model = "certify.torus(40, J=0.5)"
    certify.check(eval(model)).certificate.save(tmp_path / "proof.cert")
    program = (
        f"import sys, certify; proof = certify.Certificate.load({str(tmp_path / 'proof.cert')!r}); "
        f"print(certify.verify({model}, proof), *sys.modules)"
    )
    (verdict, *modules), _ = python(program, PACKAGE.parent)
    ours = {name for name in modules if name.startswith("certify.")}
    layers = {name.split(".")[1] for name in ours - {"certify.analysis", "certify.analysis.verify"}}
    assert (verdict, layers) == ("multiple", {"_jit", "model", "proof", "builders"})
