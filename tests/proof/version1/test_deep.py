"""Deep certificates that release 0.1.0 wrote, in format 1.

Replaying them repeats thousands of the checker's own steps, so they fail if one of those steps
changes in a way that would break a user's certificate.
"""

from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

import certify

DEEP = Path(__file__).with_name("saved") / "deep"


def scrambled(count, salt):
    """Numbers in [-1, 1] that look random, and are the same on every machine."""
    return ((np.arange(1, count + 1) * (7919 + 2 * salt)) ** 2 % 1009) / 504 - 1


def spin_glass(size, strength, salt):
    upper = np.triu(scrambled(size * size, salt).reshape(size, size), 1)
    return certify.ising(strength * (upper + upper.T), scrambled(size, salt + 1) / 8)


def noisy_potts(states, strength):
    """A 3×3 torus, with uneven fields."""
    fields = scrambled(9 * states, 0).reshape(9, states) / 4
    return certify.potts(strength * certify.lattice(3, periodic=True), states, fields)


def triples(strength, salt):
    """Four binary variables, with a factor on each three of them."""
    tables = strength * scrambled(32, salt).reshape(4, 2, 2, 2)
    return certify.FactorGraph.from_tables(
        zip(combinations(range(4), 3), tables, strict=True), log=True
    )


# For each file: its model, the temperature, and the verdict.
CASES = {
    "exhaustive-spins": (lambda: spin_glass(10, 1.2, 2), 1, "unique"),
    "exhaustive-messages": (lambda: triples(2, 0), 1, "unique"),
    "enclosure-frames": (lambda: noisy_potts(6, 1.02), 1, "unique"),
    "enclosure-logarithms": (lambda: noisy_potts(4, 0.78), 1, "unique"),
    "chain-enclosure": (lambda: certify.torus(3, J=1, h=0.5), 1.7148, "unique"),
    "chain-exhaustive": (lambda: spin_glass(4, 2, 1), 1.1, "unique"),
    "multiple-brouwer": (lambda: noisy_potts(3, 1.5), 1, "multiple"),
    "multiple-krawczyk": (lambda: noisy_potts(3, 1.5), 1, "multiple"),
    "multiple-singular-value": (lambda: noisy_potts(3, 1.5), 1, "multiple"),
    "multiple-two-steps": (lambda: noisy_potts(3, 1.5), 1, "multiple"),
}


def load(name):
    return certify.Certificate.load(DEEP / f"{name}.cert")


@pytest.mark.parametrize("name", CASES)
def test_a_deep_certificate_still_verifies(name):
    build, temperature, verdict = CASES[name]
    assert certify.verify(build(), load(name), temperature) == verdict


def test_the_certificates_are_deep():
    def witness(name):
        return load(name).parts[0].witness

    assert len(witness("exhaustive-spins")["axes"]) > 4000
    assert len(witness("exhaustive-messages")["axes"]) > 4000
    assert len(witness("enclosure-frames")["reference"]) == 4 * 9
    assert witness("enclosure-logarithms")["logarithmic"] == [1]
    chained = [part.kind for name in CASES if "chain" in name for part in load(name).parts]
    assert len(chained) > 30
    assert set(chained) == {"spectral", "signed", "enclosure", "exhaustive"}
    arguments = [witness(name)["second.argument"][0] for name in CASES if "multiple" in name]
    assert arguments == [0, 1, 2, 3]
