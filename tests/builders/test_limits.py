"""Oversized models are refused before their memory is allocated."""

import subprocess
import sys

import pytest

CALLS = [
    "certify.grid(10**5)",
    "certify.torus(np.int32(10**5))",
    "certify.lattice(1, 10**12)",
    "certify.potts(1 - np.eye(3), 10**5)",
    "certify.potts(np.zeros((1, 1)), 10**9)",
    "certify.potts(certify.lattice(300), 5000)",
    "certify.ising(np.broadcast_to(1.0, (10**5, 10**5)))",
    "certify.ising([[0.0] * 10**5] * 10**5)",
    "certify.ising(sparse.coo_array((2 * 10**9, 2 * 10**9)))",
    "certify.grid(2, h=np.broadcast_to(1.0, 2**33))",
    "tables([(range(31), np.broadcast_to(1.0, (2,) * 31))])",
    "tables([((0, 1), np.broadcast_to(np.int8(1), (2**15, 2**15)))])",
    "tables(((n,), np.broadcast_to(float(n), 2 * 10**7)) for n in range(100))",
    "tables([((0,), range(10**10))])",
    "tables([], states={'a': 2 * 10**9})",
    "tables([], states={'a': range(2 * 10**9)})",
]
PROGRAM = f"""
import resource, certify, numpy as np
from scipy import sparse
tables, _ = certify.FactorGraph.from_tables, certify.grid(2)
in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (in_use + 2**28,) * 2)
for call in {CALLS!r}:
    try:
        print(eval(call))
    except Exception as error:
        print(type(error).__name__, error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory needs Linux")
def test_under_a_cap_on_memory():
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM], capture_output=True, text=True, check=True
    )
    for call, answer in zip(CALLS, done.stdout.splitlines(), strict=True):
        assert answer.startswith("ModelError"), call
        assert "exceed the limit" in answer, call
