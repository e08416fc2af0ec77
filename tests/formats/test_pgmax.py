import dataclasses
import warnings

import numpy as np
import pytest

import certify
from tests.formats.samples import joint

with warnings.catch_warnings(action="ignore"):
    pytest.importorskip("pgmax", reason="`make test` installs PGMax")
    import jax.extend.backend
    from pgmax import factor, fgraph, fgroup, infer, vgroup


def test_marginals_on_a_tree_equal_those_of_pgmax(monkeypatch):
    # PGMax asks jax for its backend at a place that jax has since given up.
    monkeypatch.setattr(jax.lib, "xla_bridge", jax.extend.backend, raising=False)
    random = np.random.default_rng(0)
    bits = vgroup.NDVarArray(num_states=2, shape=(2, 4))
    named = vgroup.VarDict(variable_names=("p", "q"), num_states=np.array([3, 4]))
    graph = fgraph.FactorGraph([named, bits])
    configs = np.array([[2, 0], [0, 1], [1, 3], [1, 0], [2, 2]])
    graph.add_factors(
        [
            fgroup.ORFactorGroup([[bits[0, 1], bits[0, 0], bits[0, 2]]]),
            factor.ANDFactor([bits[0, 2], bits[1, 0], bits[0, 3]]),
            fgroup.PoolFactorGroup([[bits[1, 1], bits[1, 2], bits[0, 3]]]),
            fgroup.PairwiseFactorGroup(
                [[named["p"], bits[1, 3]], [named["p"], bits[0, 0]]], random.normal(size=(2, 3, 2))
            ),
            factor.EnumFactor(
                variables=[named["p"], named["q"]],
                factor_configs=configs,
                log_potentials=random.normal(size=5),
            ),
        ]
    )
    with warnings.catch_warnings(action="ignore"):
        bp = infer.build_inferer(graph.bp_state, backend="bp")
        arrays = bp.init(evidence_updates={bits: random.normal(size=(2, 4, 2))})
        arrays = dataclasses.replace(arrays, log_potentials=2 * arrays.log_potentials)
        finished = bp.run(arrays, num_iters=20, damping=0.0, temperature=1.0)
        expected = infer.get_marginals(bp.get_beliefs(finished))
    model = certify.as_model((graph, arrays))
    table = joint(model) / joint(model).sum()
    for number, (group, key) in enumerate(model.variables):
        marginal = np.einsum(table, range(table.ndim), [number])
        theirs = expected[graph.variable_groups[group]][key]
        np.testing.assert_allclose(marginal, theirs[: len(marginal)], atol=1e-5)


def test_a_graph_alone_keeps_float64_and_shares_its_table():
    spins = vgroup.NDVarArray(num_states=2, shape=(3,))
    graph, table = fgraph.FactorGraph(spins), np.array([[0.1, 0.2], [0.3, -1e9]])
    graph.add_factors(
        fgroup.PairwiseFactorGroup([[spins[2], spins[0]], [spins[0], spins[1]]], table)
    )
    model = certify.as_model(graph)
    assert [model.scope(0), model.scope(1)] == [(2, 0), (0, 1)]
    assert model.entries.tolist() == table.ravel().tolist()
    with pytest.raises(certify.ModelError, match="belong to another graph"):
        certify.as_model((graph, infer.BPArrays(np.zeros(8), np.zeros(8), np.zeros(4))))


def test_a_wide_logical_factor_is_refused_at_once():
    spins = vgroup.NDVarArray(num_states=2, shape=(40,))
    graph = fgraph.FactorGraph(spins)
    graph.add_factors(factor.ORFactor(spins[:]))
    with pytest.raises(certify.ModelError, match="exceed the limit"):
        certify.as_model(graph)
