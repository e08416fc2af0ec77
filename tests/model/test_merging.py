"""Which factor a merged one goes into."""

import numpy as np

from certify.model.merging import hosts
from tests.support.models import from_logs


def test_a_chain_of_nested_scopes_goes_into_the_outermost():
    scopes = [(1, 0), (0, 1, 2), (0, 1), (3, 2, 1, 0), (0, 1, 2, 3), (3, 4), (0,)]
    wiring = from_logs([(scope, np.zeros((2,) * len(scope))) for scope in scopes]).wiring
    assert hosts(wiring, "nested").tolist() == [3, 3, 3, 3, 3, 5, 6]
    assert hosts(wiring, "equal").tolist() == [0, 1, 0, 3, 3, 5, 6]
