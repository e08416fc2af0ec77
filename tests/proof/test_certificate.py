"""The interval of 1/T that a claim is about."""

import math
from fractions import Fraction

import numpy as np

from certify.proof.certificate import Betas


def test_the_interval_of_a_temperature_holds_its_exact_reciprocal():
    for temperature in [1.0, 0.25, *(10 ** np.random.default_rng(5).uniform(-149, 149, 200))]:
        low, high = Betas.at(temperature)
        assert low <= 1 / Fraction(temperature) <= high <= math.nextafter(low, math.inf)
