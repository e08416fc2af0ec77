"""The components that have loops."""

import numpy as np
import pytest

from certify.proof.reduce.prepared import Prepared
from tests.support.models import from_logs, ring, spin_model


def test_only_components_with_a_cycle_are_numbered_by_their_lowest_variable():
    # Variable 1 hangs on the later loop, and so makes it the first component.
    factors = spin_model([(0, 8), *ring(3, first=2), *ring(3, first=5), (1, 7)], np.arange(1, 9))
    core = Prepared(from_logs(factors)).core
    assert core.variable_component.tolist() == [-1, 0, 1, 1, 1, 0, 0, 0, -1]
    first = core.select(np.array([True, False]))
    assert (first.variables.tolist(), first.factors.tolist()) == ([1, 5, 6, 7], [4, 5, 6, 7])
    assert first.omega[first.edge_table] == pytest.approx([20, 20, 24, 24, 28, 28])
