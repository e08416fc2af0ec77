"""Belief propagation against pyGMs and PGMax, and `infer` on awkward shapes.

The baselines go into an environment of their own, beside this project:

    pip install --editable . pyGMs==0.4.1 jax==0.4.30 jaxlib==0.4.30
    pip install --no-deps pgmax==0.6.1
    python -m benchmarks bp

Our time runs from the arrays to the marginals. A baseline's time leaves out building its model and
compiling, and its marginals must agree with ours.
"""

from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec

import numpy as np
from scipy import sparse

import certify
from benchmarks.timing import Row, best_of, corpus
from certify.model.arrays import Floats, Indices, indices, starts
from certify.model.wiring import Wiring

SWEEPS = 100
Marginals = Callable[[], Floats]


def spin_glass(side: int, scale: float) -> tuple[sparse.csr_array, Floats]:
    rng = np.random.default_rng(0)
    upper = sparse.triu(certify.lattice(side), format="csr")
    upper.data = rng.normal(0, scale, upper.nnz)
    return upper + upper.T, rng.normal(0, 0.1, side**2)


def pair_model(pairs: Indices, tables: Floats) -> certify.FactorGraph:
    count, states, _ = tables.shape
    wiring = Wiring(
        indices(np.full(pairs.max() + 1, states)),
        starts(np.full(count, 2)),
        pairs.ravel(),
        indices(np.arange(count)),
        starts(np.full(count, states**2)),
    )
    return certify.FactorGraph(wiring, tables.ravel(), logarithmic=True)


def ours(build: Callable[[], certify.FactorGraph]) -> Floats:
    beliefs = certify.infer(build(), "bp", max_sweeps=SWEEPS, tolerance=0)
    if beliefs.sweeps != SWEEPS:
        raise RuntimeError(f"BP ended after {beliefs.sweeps} sweeps, which spoils the comparison")
    return beliefs.probabilities


def pygms(J: sparse.csr_array, h: Floats) -> Marginals:
    from pygms import ising

    model = ising.Ising()
    model.L, model.h, model.dims = sparse.csr_matrix(J), h, np.full(len(h), 2)

    def marginals() -> Floats:
        up = ising.LBP(model, maxIter=SWEEPS)[1]
        return np.column_stack([1 - up, up]).ravel()

    return marginals


def pgmax(pairs: Indices, tables: Floats, fields: Floats) -> Marginals:
    import jax
    from pgmax import fgraph, fgroup, infer, vgroup

    variables = vgroup.NDVarArray(num_states=fields.shape[1], shape=(len(fields),))
    graph = fgraph.FactorGraph(variable_groups=variables)
    scopes = [[variables[i], variables[j]] for i, j in pairs.tolist()]
    graph.add_factors(
        fgroup.PairwiseFactorGroup(variables_for_factors=scopes, log_potential_matrix=tables)
    )
    bp = infer.build_inferer(graph.bp_state, backend="bp")
    start = bp.init(evidence_updates={variables: fields})
    sweep = jax.jit(partial(bp.run, num_iters=SWEEPS, damping=0.0, temperature=1.0))
    return lambda: np.ravel(infer.get_marginals(bp.get_beliefs(sweep(start)))[variables])


def race(
    job: str,
    build: Callable[[], certify.FactorGraph],
    library: str,
    baseline: Callable[[], Marginals],
) -> Row:
    seconds = best_of(lambda: ours(build))
    messages = SWEEPS * 2 * np.count_nonzero(build().wiring.arities == 2)
    note = f"{seconds / messages * 1e9:.1f} ns a message"
    if find_spec(library) is None:
        return Row(job, seconds, note=f"{note}; {library} is not installed")
    theirs = baseline()
    difference = np.abs(theirs() - ours(build)).max()
    if not difference < 1e-3:
        raise RuntimeError(f"the marginals of {library} differ from ours by {difference:.2g}")
    return Row(job, seconds, best_of(theirs), f"{note}; marginals agree to {difference:.0e}")


def races() -> Iterator[Row]:
    J, h = spin_glass(300, 0.4)
    upper, spins = sparse.triu(J, format="coo"), np.array([-1.0, 1.0])
    arrays = (
        indices(np.column_stack(upper.coords)),
        np.multiply.outer(upper.data, np.outer(spins, spins)),
        np.outer(h, spins),
    )
    job, build = f"{SWEEPS} sweeps, 300×300 Ising", partial(certify.ising, J, h)
    yield race(f"{job}, against pyGMs", build, "pygms", partial(pygms, J, h))
    yield race(f"{job}, against PGMax", build, "pgmax", partial(pgmax, *arrays))

    pairs = indices(np.column_stack(sparse.triu(certify.lattice(100), format="coo").coords))
    tables = np.random.default_rng(0).standard_normal((len(pairs), 8, 8))
    yield race(
        f"{SWEEPS} sweeps, 100×100 grid, 8 states, against PGMax",
        partial(pair_model, pairs, tables),
        "pgmax",
        partial(pgmax, pairs, tables, np.zeros((100**2, 8))),
    )


def shapes() -> Iterator[tuple[str, certify.FactorGraph]]:
    for side in (316, 1000, 3162):
        yield f"{side}×{side} grid", certify.ising(*spin_glass(side, 0.25))
    rng = np.random.default_rng(0)
    yield "chain of 10⁶", certify.grid(1, 10**6, J=4, h=rng.normal(0, 0.01, 10**6))
    leaves = np.arange(1, 10**5 + 1)
    star = sparse.coo_array((rng.normal(size=10**5), (0 * leaves, leaves)), shape=(10**5 + 1,) * 2)
    yield "star with 10⁵ leaves", certify.ising(star + star.T, 0.1)
    yield "100×100 spin glass, by the double loop", certify.ising(*spin_glass(100, 2))
    if folder := corpus():
        yield "Grids_18, by the double loop", certify.read(folder / "uai/grids/Grids_18.uai")


def to_convergence(name: str, model: certify.FactorGraph) -> Row:
    notes = []

    def solve() -> None:
        beliefs = certify.infer(model)
        notes.append(f"{beliefs.status} after {beliefs.sweeps} sweeps, log Z = {beliefs.log_z:.6g}")

    return Row(f"infer, {name}", best_of(solve, repeats=2), note=notes[-1])


def run() -> Iterator[Row]:
    yield from races()
    for name, model in shapes():
        yield to_convergence(name, model)
