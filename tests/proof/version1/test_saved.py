"""Certificates that format version 1 wrote. They must verify in every later release."""

from pathlib import Path

import numpy as np
import pytest

import certify
from tests.support.models import K4, from_tables, on_edges

SAVED = Path(__file__).with_name("saved")
MACHINE = np.array([[0, 1, -1, -1], [1, 0, 1, -1], [-1, 1, 0, -1], [-1, -1, -1, 0]])


def mixed(floor):
    """Several arities and cardinalities, a zero, a pendant variable, evidence and merging."""
    sizes = (2, 3, 2, 3, 2, 2)
    scopes = [(0, 1, 2), (1, 0), (2, 3), (3, 0), (1, 3, 4), (4, 2), (3, 5, 0)]
    factors = []
    for number, scope in enumerate(scopes):
        shape = [sizes[variable] for variable in scope]
        entries = (np.arange(np.prod(shape)) ** 2 * 7 + number) % 11 + floor
        factors.append((scope, entries.reshape(shape)))
    factors[2][1][0, 1] = 0
    return certify.FactorGraph.from_tables(factors).observe({5: 1}).merged("nested")


def magnet_beside_a_hard_core():
    return from_tables(on_edges(K4, [[9, 1], [1, 9]]) + on_edges(K4, [[1, 1], [1, 0]], first=4))


# For each file: its model, and the verdict at T = 1.
CASES = {
    "convexity": (lambda: certify.grid(2, J=3), "unique"),
    "heskes": (lambda: certify.grid(3, J=0.17), "unique"),
    "tatikonda-jordan": (lambda: certify.grid(3, J=0.24), "unique"),
    "heskes-simple": (lambda: certify.grid(3, J=0.06), "unique"),
    "sharp": (lambda: certify.grid(3, J=0.65), "unique"),
    "spectral": (lambda: mixed(40.0), "unique"),
    "enclosure": (lambda: mixed(4.0), "unique"),
    "signed": (lambda: certify.ising(MACHINE * 0.3), "unique"),
    "exhaustive": (lambda: certify.ising(MACHINE * 1.5), "unique"),
    "multiple": (magnet_beside_a_hard_core, "multiple"),
}


@pytest.mark.parametrize("name", CASES)
def test_a_saved_certificate_still_verifies(name):
    build, verdict = CASES[name]
    certificate = certify.Certificate.load(SAVED / f"{name}.cert")
    assert certify.verify(build(), certificate) == verdict
