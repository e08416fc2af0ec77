"""A certificate verifies in a process that computes differently from the one that found it."""

import json
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
from numpy.lib.introspect import opt_func_info

import certify
from tests.support import untimed
from tests.support.methods import SIX_METHODS
from tests.support.models import clique, loopy_factors, ring, spin_model

VERIFIER = """
import json, pickle, sys
from pathlib import Path
from numpy.lib.introspect import opt_func_info
import certify

verdicts = {}
for path in Path(sys.argv[1]).glob("*.cert"):
    model, temperature = pickle.loads(path.with_suffix(".model").read_bytes())
    verdicts[path.stem] = certify.verify(model, certify.Certificate.load(path), temperature)
targets = {way["current"] for ways in opt_func_info().values() for way in ways.values()}
solvers = {"cvxpy", "clarabel", "ecos"} & set(sys.modules)
print(json.dumps([verdicts, sorted(targets), sorted(solvers)]))
"""


def example(method):
    """A model of potentials, whose logarithms the checker has to take, and a temperature."""
    factors = {"convexity": spin_model(ring(4)), "multiple": spin_model(clique(4))}.get(
        method, loopy_factors(0, states=(2,))
    )
    model = certify.FactorGraph.from_tables([(scope, np.exp(table)) for scope, table in factors])
    if method in ("convexity", "multiple"):
        return model, 1.0
    # At a threshold the proof has the least to spare.
    limit = untimed.critical_temperature(model, method if method in SIX_METHODS else "spectral")
    return model, limit.unique_above * (1 if method in SIX_METHODS else 2)


def test_saved_certificates_verify_without_vector_instructions_or_a_solver(tmp_path):
    for method in certify.METHODS:
        model, temperature = example(method)
        untimed.check(model, method, temperature).certificate.save(tmp_path / f"{method}.cert")
        (tmp_path / f"{method}.model").write_bytes(pickle.dumps((model, temperature)))
    offers = {way["available"] for ways in opt_func_info().values() for way in ways.values()}
    optional = {name for offer in offers for name in offer.partition("baseline")[0].split()}
    process = subprocess.run(
        [sys.executable, "-c", VERIFIER, tmp_path],
        env=os.environ | {"NPY_DISABLE_CPU_FEATURES": " ".join(optional)},
        cwd=Path(certify.__file__).parents[1],
        capture_output=True,
        text=True,
    )
    assert process.returncode == 0, process.stderr
    verdicts, targets, solvers = json.loads(process.stdout)
    assert verdicts == dict.fromkeys(certify.METHODS, "unique") | {"multiple": "multiple"}
    assert all(target.startswith("baseline") for target in targets)
    assert solvers == []
