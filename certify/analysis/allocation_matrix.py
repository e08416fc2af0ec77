"""A certificate's allocation as the paper's matrix A, on the user's factors and variables."""

import numpy as np
from scipy import sparse

from certify.proof.certificate import Certificate, Verdict
from certify.proof.reduce.prepared import Prepared
from certify.search.method import allocating_methods


def allocation_matrix(
    prepared: Prepared, method: str | None, certificate: Certificate | None
) -> sparse.csr_array | None:
    """Pendant factors give all they have towards the loops, and constant ones to every variable."""
    if method not in allocating_methods() or certificate is None:
        return None
    if certificate.claim.verdict != Verdict.UNIQUE or any(
        "allocation" not in part.witness for part in certificate.parts
    ):
        return None
    model, sliced, core = prepared.model, prepared.sliced, prepared.core
    wiring = sliced.wiring
    varying = np.zeros(core.wiring.edge_count)
    varying[core.peeling.edges] = core.peeling.to_variable
    for part in certificate.parts:
        edges = core.edges[np.isin(core.edge_component, part.components)]
        varying[edges] = part.witness["allocation"]
    values = np.ones(wiring.edge_count)
    values[~sliced.constant[wiring.table_of][wiring.edge_factor]] = varying
    places = (wiring.edge_factor, sliced.variables[wiring.edge_variable])
    return sparse.csr_array((values, places), shape=(model.factor_count, model.variable_count))
