"""Gains of several sweeps at once. Terms can cancel there that add up in those of one sweep."""

import numpy as np
from scipy import sparse

from certify.proof.boxes.gains import Gains
from certify.proof.numerics.elimination import DENSE_SPEED
from certify.proof.numerics.interval import Ball
from certify.proof.numerics.rounding import EPSILON, TINY, dot_up, up
from certify.proof.time_limit import costed

MAX_SQUARINGS, MAX_SIZE = 8, 3000


def squared(matrices: Ball) -> Ball:
    """Holds the product of any two matrices in the ball."""
    return costed(6 * len(matrices.centre) ** 3 / DENSE_SPEED, _squared, matrices)


def _squared(matrices: Ball) -> Ball:
    (centre, radius), size = matrices, len(matrices.centre)
    # The computed product is within `size` · EPSILON of the product of the magnitudes.
    doubt = up(radius + up(np.abs(centre) * (size * EPSILON)))
    # Raising tiny entries keeps the products out of the slow subnormal range.
    magnitude, doubt = (np.maximum(part, 1e-100) for part in (np.abs(centre), doubt))
    spread = dot_up(magnitude @ doubt + doubt @ up(magnitude + doubt), 2 * size)
    return Ball(centre @ centre, up(spread + size * TINY))


def magnitudes(matrices: Ball) -> Gains:
    return Gains(sparse.csr_array(up(np.abs(matrices.centre) + matrices.radius)), None)
