"""What `critical_temperature` returns."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from certify.analysis.allocation_matrix import allocation_matrix
from certify.analysis.displayed import Displayed
from certify.analysis.strengths import strengths
from certify.model.graph import FactorGraph
from certify.proof.certificate import Betas, Certificate


@dataclass(frozen=True, eq=False, repr=False)
class Bracket(Displayed):
    """`multiple_at` ≤ T* ≤ `unique_above`, where above T* the fixed point is always unique."""

    model: FactorGraph
    method: str
    unique_above: float  # unique here and at every higher temperature; inf if nothing is proved
    multiple_at: float | None  # several fixed points here; None if none were found
    unique_certificate: Certificate | None
    multiple_certificate: Certificate | None
    reason: str  # what stopped the search

    @staticmethod
    def of(
        model: FactorGraph,
        method: str,
        unique: Certificate | None,
        multiple: Certificate | None,
        reason: str,
    ) -> "Bracket":
        above = math.inf if unique is None else _coldest(unique.claim.betas)
        at = None if multiple is None else _coldest(multiple.claim.betas)
        return Bracket(model, method, above, at, unique, multiple, reason if above else "")

    @property
    def certificates(self) -> tuple[Certificate, ...]:
        """The proofs that exist: that of `unique_above`, then that of `multiple_at`."""
        both = (self.unique_certificate, self.multiple_certificate)
        return tuple(certificate for certificate in both if certificate is not None)

    @cached_property
    def allocation(self) -> sparse.csr_array | None:
        """The matrix A at `unique_above`, from `convexity`, `heskes` and `sharp`."""
        return allocation_matrix(self.model, self.method, self.unique_certificate)

    def alpha(self, temperature: float | None = None) -> float | None:
        """The α of Heskes's Section 8.3 at `unique_above`, or at another temperature.

        None unless the model is binary and pairwise, with couplings of one size.
        """
        temperature = self.unique_above if temperature is None else temperature
        wiring = self.model.wiring
        if np.any(wiring.cardinalities != 2) or np.any(wiring.arities > 2):
            return None
        omega = strengths(self.model).omega
        omega = omega[omega > 0]
        if not len(omega) or not omega.max() <= (1 + 1e-9) * omega.min() < math.inf:
            return None
        return 1 / (1 + math.exp(-omega.mean() / 2 / temperature)) if temperature else 1.0


def _coldest(betas: Betas) -> float:
    """The lowest float temperature whose reciprocal is at most `betas.high`."""
    temperature = math.nextafter(1 / betas.high, 0)
    while temperature and Betas.at(temperature).high > betas.high:
        temperature = math.nextafter(temperature, math.inf)
    return temperature
