"""The verbs keep to their limits of time and memory."""

import subprocess
import sys
import threading
import tracemalloc
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest

import certify
from certify.cli.app import run
from certify.model.arrays import indices


def with_witness(certificate, **changes):
    [part] = certificate.parts
    return replace(certificate, parts=(replace(part, witness={**part.witness, **changes}),))


def peak_bytes(action):
    tracemalloc.start()
    try:
        action()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("method", ["spectral", "heskes", "sharp"])
def test_a_call_that_runs_out_of_time_leaves_no_thread(method):
    # The strength of this table takes 10¹¹ steps.
    table = np.random.default_rng(0).normal(size=(200_000, 3))
    model = certify.FactorGraph.from_tables([((0, 1), table)] * 3, log=True)
    before = threading.enumerate()
    result = certify.check(model, method, time_limit=0.1)
    assert (result.verdict, result.out_of_time) == ("unknown", True)
    assert "ran out of time" in result.reason
    assert certify.critical_temperature(model, method, time_limit=0.1).out_of_time
    assert set(threading.enumerate()) <= set(before)


def test_a_failed_condition_is_not_out_of_time():
    result = certify.check(certify.torus(3), "enclosure", time_limit=np.inf)
    assert (result.verdict, result.out_of_time, result.steps[-1].outcome) == (
        "unknown",
        False,
        "failed",
    )
    assert not certify.critical_temperature(certify.torus(3), "spectral").out_of_time


@pytest.mark.skipif(find_spec("ecos") is None, reason="ECOS is not installed")
def test_ctrl_c_that_ecos_has_caught_is_raised_again(monkeypatch):
    import ecos

    solve = ecos.solve

    def interrupted(*arguments, **options):
        solution = solve(*arguments, **options)
        solution["info"]["exitFlag"] = -4
        return solution

    monkeypatch.setattr(ecos, "solve", interrupted)
    with pytest.raises(KeyboardInterrupt):
        certify.check(certify.grid(3), "convexity", solver="ecos")


CTRL_C_DURING_ECOS = """
import os, signal, threading, certify, ecos
signal.signal(signal.SIGINT, signal.default_int_handler)
solve = ecos.solve
def interrupted(*arguments, **options):
    # These tolerances are never met, and the loose ones for an early end are met at once.
    options |= {"feastol": 1e-300, "feastol_inacc": 1e9, "abstol_inacc": 1e9, "reltol_inacc": 1e9}
    threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
    while not record():
        solution = solve(*arguments, **options)
    return solution
from certify.search.tools.convex_programs import _ecos_signal_record
ecos.solve, record = interrupted, _ecos_signal_record()
try:
    certify.check(certify.grid(40), "convexity", time_limit=float("inf"), solver="ecos")
except KeyboardInterrupt:
    print("interrupted")
"""


@pytest.mark.skipif(
    find_spec("ecos") is None or sys.platform != "linux", reason="needs ECOS, Linux"
)
def test_a_real_ctrl_c_that_ecos_reports_as_a_solution():
    done = subprocess.run(
        [sys.executable, "-c", CTRL_C_DURING_ECOS], capture_output=True, text=True
    )
    assert done.stdout == "interrupted\n", done.stderr


def test_verify_gives_up_on_a_million_sweeps(tmp_path, capsys):
    model = certify.grid(60, J=0.2)
    endless = with_witness(certify.check(model, "enclosure").certificate, sweeps=indices([10**6]))
    with pytest.raises(certify.UnfinishedVerification, match="time limit"):
        certify.verify(model, endless, time_limit=0.2)
    paths = [str(tmp_path / name) for name in ("model.LG", "proof.cert")]
    certify.write(model, paths[0])
    endless.save(paths[1])
    assert run(["verify", *paths, "--time-limit", "0.2"]) == 4
    assert capsys.readouterr().out.startswith("undecided")


def test_a_wide_tree_is_never_held_whole():
    """Its last level would take 400 MB. Every box stays open, so the first leaf is rejected."""
    unknowns, splits = 100, 2**18 - 1
    model = certify.grid(10, J=0.5)
    small = certify.check(certify.grid(10, J=0.2), "exhaustive").certificate
    claim = replace(small.claim, fingerprint=certify.check(model).certificate.claim.fingerprint)
    forged = with_witness(
        replace(small, claim=claim),
        lower=np.full(unknowns, -1e-6),
        upper=np.full(unknowns, 1e-6),
        axes=indices([0] * splits + [-1] * (splits + 1)),
        cuts=np.full(splits, 1e3),
    )

    def reject():
        with pytest.raises(certify.InvalidCertificate, match="a leaf of the tree"):
            certify.verify(model, forged, time_limit=np.inf)

    reject()
    assert peak_bytes(reject) < 30e6


def test_a_tree_deeper_than_any_search_makes_is_refused():
    model = certify.grid(3, J=0.2)
    axes = indices([0, *[0, -1] * 3000, -1, -1])
    deep = with_witness(
        certify.check(model, "exhaustive").certificate, axes=axes, cuts=np.zeros(3001)
    )
    with pytest.raises(certify.InvalidCertificate, match="levels"):
        certify.verify(model, deep)


def test_loading_a_small_file_takes_little_memory(tmp_path):
    certify.check(certify.torus(3)).certificate.save(tmp_path / "proof.cert")
    assert peak_bytes(lambda: certify.Certificate.load(tmp_path / "proof.cert")) < 5e6
