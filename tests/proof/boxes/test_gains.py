"""The bound on how far a change spreads in one sweep."""

from fractions import Fraction

import numpy as np
from scipy import sparse

from certify.proof.boxes.gains import Gains


def test_the_spread_at_a_hub_keeps_small_terms_beside_a_large_one():
    v = np.array([1e-20] * 50 + [1.0] + [2.0**-53] * 50)
    gains = Gains(sparse.eye_array(len(v), format="csr") / 3, np.zeros(len(v), dtype=np.int32))
    total = sum(map(Fraction, v))
    for own, bound in zip(v, gains.spread(v).tolist(), strict=True):
        exact = Fraction(1 / 3) * (total - Fraction(own))
        assert exact <= bound <= exact * (1 + 1e-12)
