"""The checker tests what it assumes."""

import ctypes
import platform
from contextlib import contextmanager
from itertools import combinations

import numpy as np
import pytest

import certify
from certify.model.arrays import indices
from certify.proof.certificate import Betas, Part
from certify.proof.checker import Checker
from tests.support import untimed

# Bits of the x86 register MXCSR, which lies in the eighth word of glibc's `fenv_t`.
MODES = {
    "flush to zero": (0x8000, "subnormal"),
    "denormals are zero": (0x0040, "subnormal"),
    "fast-math": (0x8040, "subnormal"),
    "downward": (0x2000, "round to nearest"),
    "upward": (0x4000, "round to nearest"),
    "toward zero": (0x6000, "round to nearest"),
}


@contextmanager
def floating_point_mode(bits):
    if (platform.machine(), platform.libc_ver()[0]) != ("x86_64", "glibc"):
        pytest.skip("the mode is set through glibc on x86-64")
    libm, environment = ctypes.CDLL("libm.so.6"), (ctypes.c_uint32 * 8)()
    libm.fegetenv(environment)
    environment[7] |= bits
    libm.fesetenv(environment)
    try:
        yield
    finally:
        environment[7] &= ~bits
        libm.fesetenv(environment)


@pytest.mark.parametrize("mode", MODES)
def test_nothing_is_proved_in_another_floating_point_mode(mode):
    bits, cause = MODES[mode]
    table = [[3e-308, 1e-310], [1e-310, 2e-308]]
    model = certify.FactorGraph.from_tables([(pair, table) for pair in combinations(range(4), 2)])
    proved, weak = untimed.check(model), untimed.check(certify.torus(3, J=0.1))
    assert proved.verdict == "multiple"
    with floating_point_mode(bits):
        result = untimed.check(model)
        assert result.verdict == "unknown"
        assert cause in result.reason
        for claim in (
            lambda: certify.verify(model, proved.certificate),
            lambda: certify.belief_bounds(model),
            lambda: untimed.critical_temperature(model),
            weak.sweeps,
        ):
            with pytest.raises(certify.InvalidCertificate, match=cause):
                claim()


def test_branching_needs_a_finite_first_box():
    equal = [[1, 0], [0, 1]]
    checker = Checker(certify.FactorGraph.from_tables([((0, 1), equal)] * 3))
    witness = {
        "reference": indices([0, 0]),
        **{name: indices([0]) for name in ("logarithmic", "spins")},
        "sweeps": indices([5]),
        "lower": np.full(6, -1e-3),
        "upper": np.full(6, 1e-3),
        "axes": indices([-1]),
        "cuts": np.empty(0),
    }
    with pytest.raises(certify.InvalidCertificate, match="unbounded"):
        checker.accept(Part(indices([0]), Betas(1.0, 1.0), "exhaustive", witness))
