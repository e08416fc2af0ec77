"""The three Ising grids of Section 8.3 and Figure 3, with J = 1 and nodes numbered row by row."""

from certify.builders.lattices import grid, lattice, torus
from certify.builders.spins import ising
from certify.model.graph import FactorGraph


def figure_3_grids() -> dict[str, FactorGraph]:
    two_loops = lattice(3).toarray()
    for i, j in ((0, 1), (7, 8)):
        two_loops[i, j] = two_loops[j, i] = 0
    return {"torus": torus(3), "open": grid(3), "two loops": ising(two_loops)}
