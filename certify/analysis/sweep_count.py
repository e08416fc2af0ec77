"""How many sweeps of BP are sure to reach a tolerance, where convergence is proved."""

import math

import numpy as np

from certify.model.arrays import Floats
from certify.model.errors import positive_number
from certify.model.graph import FactorGraph
from certify.model.topology import pendant_depth
from certify.proof.boxes.gains import Gains, spectral_gains
from certify.proof.certificate import Betas, Certificate, Part
from certify.proof.kinds.enclosure import replay
from certify.proof.numerics.rounding import require_ieee_arithmetic, up
from certify.proof.reduce.folding import fold
from certify.proof.reduce.slicing import slice_model
from certify.proof.reduce.strengths import correlation
from certify.proof.reduce.two_core import Core
from certify.search.budget import Deadline
from certify.search.tools.narrowing import Narrowing
from certify.search.tools.weights import contraction_weights
from certify.search.tools.workspace import midpoint, reference_states

_SECONDS = 10.0
# Entries of M that may be visited to follow the error bound sweep by sweep.
_FOLLOWING_WORK = 50_000_000


@np.errstate(all="ignore")
def guaranteed_sweeps(
    model: FactorGraph, temperature: float, certificate: Certificate, tolerance: float
) -> int | None:
    """None where the number depends on the start, or is too large to bound in floating point."""
    tolerance = positive_number("the tolerance", tolerance)
    require_ieee_arithmetic()
    sliced = slice_model(model)
    core, betas = Core.of(sliced), Betas.at(temperature)
    # A belief collects the errors of at most this many messages on loops, on both of two states.
    collected = 2 * core.degrees.max(initial=1) * float(core.edge_arity.max(initial=1))
    on_loops = 0.0
    for part in certificate.parts:
        chosen = core.select(core.listed(part.components))
        on_loops = max(on_loops, _on_loops(chosen, betas, part, tolerance / collected))
    if on_loops == math.inf:
        return None
    # Dead states and constant tables settle first. Pendant trees send inwards, and then receive.
    return sliced.pruning_sweeps + 1 + 2 * pendant_depth(core.wiring, core.peeling) + int(on_loops)


def _on_loops(core: Core, betas: Betas, part: Part, tolerance: float) -> float:
    deadline = Deadline.after(_SECONDS)
    if part.kind == "enclosure":
        enclosure = replay(core, part.betas, part.witness)
        bp, box, work = enclosure.bp, enclosure.box, enclosure.bp.work * len(enclosure.frames) ** 2
        # The certificate stops as soon as BP contracts at all. A smaller box has a better rate.
        for _ in range(min(10 * enclosure.sweeps + 200, _FOLLOWING_WORK // work)):
            if np.ptp(bp.log_bounds(box), axis=0).max() < max(tolerance, 1e-8):
                break
            enclosure.sweep()
        lower, upper = bp.log_bounds(box)
        return enclosure.sweeps + _until(
            tolerance, up(upper - lower), bp.gains(box), part.witness["weights"]
        )
    gains = spectral_gains(core, betas.high)
    weights = part.witness.get("weights")
    if weights is None:
        bounds = np.repeat(
            correlation(core.omega, betas.high)[core.edge_table], core.edge_arity - 1
        )
        gains.factors.data = np.minimum(gains.factors.data, bounds)
        weights = contraction_weights(gains, core.edge_component, deadline)[0]
    sweeps, errors = _first_errors(core, betas, deadline)
    return sweeps + _until(tolerance, errors, gains, weights)


def _first_errors(core: Core, betas: Betas, deadline: Deadline) -> tuple[int, Floats]:
    """After some sweeps, how far any two runs can be apart on each edge, in Hilbert's metric."""
    if core.positive.all():
        tables = core.wiring.table_starts[:-1]
        ranges = up(
            np.maximum.reduceat(core.upper, tables) - np.minimum.reduceat(core.lower, tables)
        )
        return 1, up(2 * betas.high * ranges)[core.edge_table]
    folded = fold(core, betas)
    narrowing = Narrowing(folded, reference_states(midpoint(folded), deadline), logs=True)
    while narrowing.moving.any() and not (np.isfinite(narrowing.bounds).all() or deadline.passed()):
        narrowing.advance(deadline)
    widths = up(narrowing.box[1] - narrowing.box[0])
    return narrowing.sweeps, 2 * np.maximum.reduceat(widths, folded.wiring.message_starts[:-1])


def _until(tolerance: float, errors: Floats, gains: Gains, weights: Floats) -> float:
    """Errors shrink as e ← Me, and in the end at least at the rate max (Mv)/v."""
    rate = float(up(gains.spread(weights) / weights).max())
    if not (rate < 1 and np.isfinite(errors).all()):
        return math.inf
    followed = 0
    while errors.max() > tolerance and followed < min(2000, _FOLLOWING_WORK // gains.factors.nnz):
        errors, followed = gains.spread(errors), followed + 1
    if errors.max() <= tolerance:
        return followed
    size = float((errors / weights).max() * weights.max())
    rest = math.log(size / tolerance) / -math.log(rate) * (1 + 1e-9)
    return followed + math.ceil(rest) if rest < math.inf else math.inf
