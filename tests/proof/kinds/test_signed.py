"""The matrices that a proof of the kind `signed` factorises."""

from itertools import product

import numpy as np
import pytest

import certify
from certify.proof.certificate import Betas
from certify.proof.checker import Checker
from certify.proof.kinds.signed import shifted_matrix
from tests.support.models import sherrington_kirkpatrick


@pytest.mark.parametrize("betas", [Betas(0.0, 0.3), Betas(0.2, 0.9), Betas(0.5, 0.55)], ids=str)
def test_the_chord_of_the_shifted_matrices_stays_below_the_true_matrix(betas):
    for seed, share in product(range(10), np.linspace(0, 1, 7)):
        J = 2 * sherrington_kirkpatrick(3 + seed % 3, seed)
        core = Checker(certify.ising(J)).core
        first, last = (shifted_matrix(core, betas, beta).toarray() for beta in betas)
        true = np.eye(len(J)) - np.tanh(2 * J * np.interp(share, [0, 1], betas)) / 2
        assert np.linalg.eigvalsh(true - (1 - share) * first - share * last).min() >= 0
