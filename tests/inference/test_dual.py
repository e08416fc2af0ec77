import numpy as np
import pytest

import certify
from certify.inference.dual import Dual, edge_allocation
from certify.inference.messages import cavities
from certify.inference.propagation import node_beliefs, propagate
from certify.proof.reduce.prepared import Prepared
from tests.support.models import from_scopes, problem_of, random_loopy
from tests.support.references.enumeration import differences


def uneven_dual(model, rng):
    sliced, shape = Prepared(model).sliced, (model.factor_count, model.variable_count)
    return Dual.of(sliced, 1.0, edge_allocation(sliced, rng.uniform(1, 2, shape), shape))


@pytest.mark.parametrize("seed", range(3))
def test_the_derivatives_match_differences_of_g(seed):
    rng = np.random.default_rng(seed)
    dual = uneven_dual(random_loopy(seed, variables=7, factors=5), rng)
    nodes, multipliers = rng.uniform(0.3, 1, len(dual.surplus)), rng.normal(size=len(dual.shares))

    def slope(q):
        return differences(lambda x: dual.value(x, multipliers), q, 1e-4)

    by_nodes, by_multipliers = dual.gradient(nodes, multipliers)
    np.testing.assert_allclose(by_nodes, slope(nodes), atol=1e-6)
    expected = differences(lambda x: dual.value(nodes, x), multipliers)
    np.testing.assert_allclose(by_multipliers, expected, atol=1e-8)
    hessian = dual.hessian(nodes, multipliers).toarray()
    np.testing.assert_allclose(hessian, differences(slope, nodes, 1e-4), atol=2e-5)


@pytest.mark.parametrize("seed", range(3))
def test_the_gradient_vanishes_at_a_fixed_point_for_an_uneven_allocation(seed):
    rng = np.random.default_rng(seed)
    model = from_scopes(rng, [(0, 1, 2), (1, 3), (3, 0), (2, 3), (3, 4), (1, 2)], [2, 3, 2, 3, 2])
    dual, problem = uneven_dual(model, rng), problem_of(model)
    messages = propagate(problem, step=0.8, tolerance=1e-13).messages
    beliefs = node_beliefs(problem, messages)
    point = np.exp(beliefs), cavities(problem, beliefs, messages)
    assert np.abs(np.concatenate(dual.gradient(*point))).max() < 1e-11
    assert -dual.value(*point) == pytest.approx(certify.infer(model).log_z)
    assert np.abs(np.concatenate(dual.gradient(point[0], 0.9 * point[1]))).max() > 1e-3
