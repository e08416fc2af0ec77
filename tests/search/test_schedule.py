"""Which method runs when, and how much work it gets."""

import math

import networkx
import numpy as np
import pytest
from scipy import sparse

import certify
from certify.proof.certificate import Betas
from certify.proof.checker import Checker
from certify.proof.kinds import KINDS
from certify.proof.time_limit import Deadline
from certify.search import scopes
from certify.search.inquiry import Inquiry
from certify.search.method import REGISTRY
from certify.search.methods import signed
from certify.search.schedule import schedule


def expander(count):
    graph = networkx.random_regular_graph(4, count, seed=0)
    return networkx.to_scipy_sparse_array(graph, nodelist=range(count), dtype=float)


def test_every_method_has_a_checker():
    assert {method.name for method in REGISTRY} <= set(KINDS)


def test_a_ferromagnet_is_not_factorised(monkeypatch):
    monkeypatch.setattr(signed, "cholesky", lambda _: pytest.fail("I − Q was factorised"))
    monkeypatch.setattr(signed, "costed", lambda _, function, *arguments: function(*arguments))
    result = certify.check(certify.ising(0.37 * expander(3000)), time_limit=math.inf)
    assert result.verdict == "multiple"
    assert {step.method: step.reason for step in result.steps}["signed"].endswith(
        "not positive definite"
    )


def test_a_dear_factorisation_waits_for_a_later_turn():
    upper = sparse.triu(expander(3000), format="csr")
    upper.data = np.random.default_rng(0).choice([-0.25, 0.25], upper.nnz)
    inquiry = Inquiry(Checker(certify.ising(upper + upper.T)), Betas(1.0, 1.0), "clarabel")
    inquiry.run(
        [stage for stage in schedule("auto") if stage.method == "signed"], Deadline(math.inf)
    )
    assert [step.outcome for step in inquiry.steps] == ["failed", "decided"]
    assert "too costly" in inquiry.steps[0].reason


@pytest.mark.parametrize(
    ("method", "J", "little", "words"),
    [
        ("enclosure", 0.36, 4, "still shrinking after 4 sweeps"),
        ("multiple", 0.2, 7, "7 starts"),
        ("exhaustive", 0.36, 1, "gave up"),
    ],
)
def test_work_is_counted_without_a_clock(method, J, little, words):
    upper = np.triu(np.random.default_rng(1).choice([-J, J], (9, 9)), 1)
    model = certify.ising(upper + upper.T) if method != "multiple" else certify.torus(3, J=J)
    inquiry = Inquiry(Checker(model), Betas(1.0, 1.0), "clarabel")
    stage = next(stage for stage in schedule(method) if stage.scope is scopes.ANY)
    inquiry.run([stage._replace(work=little)], Deadline(math.inf))
    [step] = inquiry.steps
    assert step.outcome == "failed"
    assert words in step.reason
