"""Models from couplings, lattices and groups of variables."""
