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
        kinds = lazy | property if type(start).__name__ in ("Core", "Wiring", "Folded") else ()
        kind = type(start)
        computed = [name for name in dir(kind) if isinstance(getattr(kind, name, None), kinds)]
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
def test_a_search_can_reach_no_array_of_the_checker(name, method):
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
    read, reached = arrays([checker, inquiry.parts]), arrays(given)
    assert min(len(read), len(reached)) > 25
    assert not any(np.may_share_memory(a, b) for a in reached for b in read)
    assert not any(map(can_write, read + arrays(given[0].core)))


def scale_in_place(array):
    array[:] *= 0.1


def scale_past_the_flag(array):
    np.multiply.at(array, np.arange(len(array)), 0.1)


@pytest.mark.parametrize("scale", [scale_in_place, scale_past_the_flag])
@pytest.mark.parametrize("name", ["omega", "lower", "upper"])
def test_scaling_the_strengths_proves_nothing(name, scale):
    def cheat(task):
        with contextlib.suppress(ValueError):
            scale(getattr(task.core, name))
        return spectral(task)

    model = certify.torus(3)
    inquiry = Inquiry(Checker(model), Betas(1.0, 1.0), "clarabel")
    inquiry.run([schedule("spectral")[-1]._replace(search=cheat)], NEVER)
    assert inquiry.conclusion() is None
    assert model.table(0).tolist() == [[1, -1], [-1, 1]]


def test_a_part_cannot_be_changed_once_it_is_accepted():
    weak, strong = (J * certify.lattice(3, periodic=True) for J in (0.1, 1.0))
    checker = Checker(certify.ising(sparse.block_diag([weak, strong])))
    [proved] = certify.check(certify.ising(weak)).certificate.parts
    proposed = pickle.loads(pickle.dumps(proved))
    accepted = checker.accept(proposed)
    proposed.components[0] = 1
    assert accepted.components.tolist() == [0]
    assert checker.conclude((proposed, accepted), Betas(1.0, 1.0)) is None


def test_the_search_for_belief_bounds_gets_copies_too():
    checker = BeliefChecker(Prepared(mixed(False)), Betas(1.0, 1.0))
    reached = arrays([checker.graph(), checker.bounds])
    assert len(reached) > 10
    assert not any(np.may_share_memory(a, b) for a in reached for b in arrays(checker))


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
