"""Small models may be checked before numba is loaded. That must not change a single bit."""

import numpy as np
import pytest

import certify
from certify import _jit as kernels
from certify.proof.fingerprint import fingerprint
from certify.proof.kinds.spectral import spectral_gains
from certify.proof.reduce.prepared import Prepared
from tests.support.models import loopy_factors


@np.errstate(all="ignore")
def checker_inputs(factors, merge):
    model = certify.FactorGraph.from_tables([(scope, np.exp(table)) for scope, table in factors])
    core = Prepared(model.merged(merge)).core
    spread = spectral_gains(core, 0.3).spread(np.arange(1.0, len(core.edges) + 1))
    arrays = (core.lower, core.upper, core.edges, core.variable_component, core.omega, spread)
    return fingerprint(model), [array.tolist() for array in arrays]


@pytest.mark.parametrize("merge", ["none", "equal", "nested"])
def test_interpreted_and_compiled_kernels_agree(merge, monkeypatch):
    def interpreted(kernel, *arguments):
        return (kernel.function if kernel.light else kernel.compiled)(*arguments)

    def compiled(kernel, *arguments):
        return kernel.compiled(*arguments)

    options = {"variables": 8, "count": 10, "arities": (1, 2, 2, 3), "states": (2, 3, 3)}
    models = [loopy_factors(seed, zeros=0.04 * (seed % 2), **options) for seed in range(8)]
    monkeypatch.setattr(kernels._Kernel, "__call__", compiled)
    expected = [checker_inputs(factors, merge) for factors in models]
    monkeypatch.setattr(kernels._Kernel, "__call__", interpreted)
    assert [checker_inputs(factors, merge) for factors in models] == expected
