"""A few tiny jobs that between them call every kernel, so that all compile in one go."""

import math

import numpy as np

from certify.analysis.belief_bounds import belief_bounds
from certify.analysis.check import Inquiry
from certify.analysis.infer import infer
from certify.analysis.strengths import strengths
from certify.builders.spins import ising
from certify.formats import uai
from certify.inference.newton import newton
from certify.inference.simplified import Simplified
from certify.model.graph import FactorGraph
from certify.model.topology import pendant_depth
from certify.proof.certificate import Betas
from certify.proof.checker import Checker
from certify.search.budget import Deadline
from certify.search.schedule import SCHEDULES
from certify.search.tools.convex_programs import DEFAULT_SOLVER


@np.errstate(all="ignore")
def warm_up() -> None:
    """It starts no thread, since its caller may hold a lock."""
    rng = np.random.default_rng(0)
    sizes = (2, 2, 2, 3, 3, 2)
    scopes = [(0, 1, 2), (0, 1), (1, 0), (2, 3), (3, 4), (0, 3, 4), (1, 4), (4, 5)]
    tables = [(scope, 1 + rng.random([sizes[i] for i in scope])) for scope in scopes]
    mixed = FactorGraph.from_tables([*tables, ((3,), [0, 1, 1])])
    spins = ising(np.ones((4, 4)) - 2 * np.eye(4, k=2) - 2 * np.eye(4, k=-2), h=0.1)
    for model, beta in ((mixed, 1.0), (mixed.merged("nested"), 1.0), (spins, 0.2), (spins, 1.0)):
        checker = Checker(model)
        for method in ("spectral", "enclosure", "exhaustive"):
            inquiry = Inquiry(checker, Betas(beta, beta), DEFAULT_SOLVER)
            inquiry.run(SCHEDULES[method], Deadline(math.inf))
        pendant_depth(checker.core.wiring, checker.core.peeling)
        strengths(model)
        belief_bounds(model)
        newton(Simplified(model).problem)
        for algorithm in ("bp", "double-loop"):
            _ = infer(model, algorithm).log_z
    uai.parse(b"MARKOV 1 2 1 1 0 2 1 3")
