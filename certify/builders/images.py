"""Labelling problems on the pixels of an image."""

import numpy as np
from numpy.typing import ArrayLike

from certify.builders.lattices import lattice
from certify.builders.spins import edges_of, pairwise
from certify.model.errors import ModelError
from certify.model.graph import FactorGraph
from certify.model.validation import real_array


def image_model(costs: ArrayLike, pair: ArrayLike) -> FactorGraph:
    """p(x) ∝ exp(−Σ costs[y, x, label] − Σ pair[label, neighbour's label]) on a 4-connected grid.

    `costs` has the shape (height, width, labels), and the pixel (y, x) is variable y · width + x.
    The rows of `pair` belong to the upper or left pixel. An infinite cost forbids.

    >>> image_model(np.ones((2, 3, 4)), 1 - np.eye(4))
    FactorGraph(6 variables, 13 factors)
    """
    costs, pair = real_array(costs, "costs"), real_array(pair, "pair")
    if costs.ndim != 3 or not costs.size:
        raise ModelError(f"costs must have the shape (height, width, labels), not {costs.shape}")
    height, width, labels = costs.shape
    if pair.shape != (labels, labels):
        raise ModelError(f"pair has shape {pair.shape}, but the costs have {labels} labels")
    for name, energies in (("costs", costs), ("pair", pair)):
        if not np.all(energies > -np.inf):
            raise ModelError(f"{name} has an entry that is NaN or -inf")
    _, neighbours, ones = edges_of(lattice(height, width))
    return pairwise(neighbours, ones, -pair, -costs.reshape(-1, labels), None)
