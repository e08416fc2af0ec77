"""Section 9: what the paper's conditions say of its four-node machine, and what is true."""

from collections.abc import Sequence

from certify.analysis.check import Result, check
from certify.analysis.critical import critical_temperature
from certify.paper.boltzmann import machine


def footnote_7() -> dict[str, float]:
    """The strength ω up to which Theorem 8.1 and Corollary 8.3 hold."""
    return {
        method: 1 / critical_temperature(machine(1), method).unique_above
        for method in ("heskes", "tatikonda-jordan")
    }


def conjecture(strengths: Sequence[float] = (6, 10, 20)) -> dict[float, Result]:
    """The verdict at strengths where BP does not converge, however much it is damped."""
    return {strength: check(machine(strength), "exhaustive") for strength in strengths}
