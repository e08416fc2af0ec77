import numpy as np
import pytest

from certify.paper.boltzmann import figure_4, three_nodes
from certify.paper.hessian import hessian_alphas

pytestmark = pytest.mark.usefixtures("stopped_clock")


def test_figure_4():
    figure = figure_4([1, 0.6, 0.2])
    assert figure.strengths == pytest.approx([3.5255, 4.0806, 4.9696], rel=0.002)
    assert (figure.convergent.status, figure.oscillating.status) == ("converged", "cycled")
    assert np.ptp(figure.convergent.marginals[-50:]) < 0.02
    assert np.ptp(figure.oscillating.marginals[-50:]) > 0.3


def test_the_three_node_oscillation_decays():
    trace = three_nodes()
    assert np.ptp(trace.marginals[-50:]) > 0.3
    assert trace.status == "converged"
    assert trace.sweeps > 100_000


def test_the_hessian_crosses_at_the_true_critical_values():
    expected = {"torus": 2 / 3, "open": 0.788675, "two loops": 0.879918}
    assert hessian_alphas() == pytest.approx(expected, abs=1e-6)
