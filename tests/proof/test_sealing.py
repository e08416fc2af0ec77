"""A search can write to nothing that the checker reads."""

import contextlib
import math
import pickle

import numpy as np
import pytest
from scipy import sparse

import certify
from certify.model.sealing import lazy, sealed
from certify.proof.bounds.beliefs import BeliefChecker
from certify.proof.certificate import Betas
from certify.proof.checker import Checker
from certify.proof.reduce.prepared import Prepared
from certify.proof.time_limit import Deadline
from certify.search.inquiry import Inquiry
from certify.search.methods.spectral.search import spectral
from certify.search.schedule import schedule

NEVER = Deadline(math.inf)


def reachable(start, seen=None):
    """Every object that attributes and items lead to, with all lazy properties computed."""
    seen = {} if seen is None else seen
    if id(start) in seen:
        return seen
    seen[id(start)], inside = start, []
    if isinstance(start, np.ndarray):
        inside = [start.base]
    elif isinstance(start, dict):
        inside = list(start.values())
    elif isinstance(start, list | tuple | set):
        inside = list(start)
    elif type(start).__module__.startswith("certify.") or sparse.issparse(start):
        kinds = lazy | property if type(start).__name__ in ("Core", "Wiring") else ()
        computed = [name for name, value in vars(type(start)).items() if isinstance(value, kinds)]
        inside = [getattr(start, name) for name in computed] + [getattr(start, "__dict__", None)]
    for item in inside:
        reachable(item, seen)
    return seen


def arrays(start):
    return [item for item in reachable(start).values() if isinstance(item, np.ndarray)]


def can_write(array):
    with contextlib.suppress(ValueError):
        array.setflags(write=True)
    return array.flags.writeable


def mixed(log):
    """Two components, with evidence, merging, a zero, a constant table and a pendant variable."""
    rng = np.random.default_rng(0)
    scopes = [(0, 1, 2), (0, 1), (2, 3), (3, 0), (1, 3), (3, 4), (4, 5), (6, 7), (7, 8), (8, 6)]
    factors = [(scope, rng.uniform(1, 2, (3,) * len(scope))) for scope in [*scopes, (6, 7, 9)]]
    factors[2][1][0, 1] = 0
    factors.append(((0, 6), np.ones((3, 3))))
    model = certify.FactorGraph.from_tables(factors, log=log)
    return model.observe({5: 1}).merged("nested")


MODELS = {
    "ferromagnet": lambda: certify.torus(3),
    "fields": lambda: certify.torus(3, J=0.2, h=0.1),
    "potentials": lambda: mixed(False),
    "logarithms": lambda: mixed(True),
}


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("method", certify.METHODS)
def test_every_array_that_a_search_shares_with_the_checker_is_sealed(name, method):
    checker, given = Checker(MODELS[name]()), []

    def watched(search):
        def run(task):
            given.extend([task, search(task)])
            return given[-1]

        return run

    stages = [stage._replace(search=watched(stage.search), work=20) for stage in schedule("auto")]
    if method != "auto":
        stages = [s._replace(search=watched(s.search), work=20) for s in schedule(method)] + stages
    inquiry = Inquiry(checker, Betas(1.0, 1.0), "clarabel")
    inquiry.run(stages, NEVER)
    assert inquiry.conclusion() is not None
    assert id(checker) not in reachable(given)
    read = arrays([checker, inquiry.parts])
    shared = [a for a in arrays(given) if any(np.may_share_memory(a, b) for b in read)]
    # A search on only some of the components gets copies.
    assert len(shared) > 20 or checker.core.component_count > 1
    assert not any(map(can_write, shared))


def test_scaling_the_strengths_proves_nothing():
    def cheat(task):
        task.core.omega[:] *= 0.1
        return spectral(task)

    inquiry = Inquiry(Checker(certify.torus(3)), Betas(1.0, 1.0), "clarabel")
    with pytest.raises(ValueError, match="read-only"):
        inquiry.run([schedule("spectral")[-1]._replace(search=cheat)], NEVER)
    inquiry.run(schedule("auto"), NEVER)
    assert inquiry.conclusion().claim.verdict == "multiple"


def test_a_part_cannot_be_changed_once_it_is_accepted():
    weak, strong = (J * certify.lattice(3, periodic=True) for J in (0.1, 1.0))
    checker = Checker(certify.ising(sparse.block_diag([weak, strong])))
    [proved] = certify.check(certify.ising(weak)).certificate.parts
    proposed = pickle.loads(pickle.dumps(proved))
    accepted = checker.accept(proposed)
    proposed.components[0] = 1
    assert accepted.components.tolist() == [0]
    assert checker.conclude((proposed, accepted), Betas(1.0, 1.0)) is None


def test_the_graph_for_belief_bounds_is_sealed():
    folded = BeliefChecker(Prepared(mixed(False)), Betas(1.0, 1.0)).folded
    assert not any(map(can_write, arrays(folded)))


def test_pickling_breaks_no_seal():
    result = certify.check(mixed(False))
    assert result.sweeps()
    copy = pickle.loads(pickle.dumps(result))
    assert not any(map(can_write, arrays([copy.model, copy._prepared.core])))


def test_a_view_is_copied_before_it_is_sealed():
    owner = np.arange(4.0)
    view = sealed(owner[:2])
    owner[0] = 9
    assert view.tolist() == [0, 1]
