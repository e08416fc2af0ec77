"""Proves whether loopy belief propagation has one fixed point or several."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from certify.analysis.batch import check_many as check_many
    from certify.analysis.belief_bounds import belief_bounds as belief_bounds
    from certify.analysis.bracket import Bracket as Bracket
    from certify.analysis.check import check as check
    from certify.analysis.critical import critical_temperature as critical_temperature
    from certify.analysis.crosscheck.hessian import Contradiction as Contradiction
    from certify.analysis.crosscheck.hessian import cross_check as cross_check
    from certify.analysis.crosscheck.hessian import hessian as hessian
    from certify.analysis.infer import infer as infer
    from certify.analysis.phase_diagram import phase_diagram as phase_diagram
    from certify.analysis.result import Result as Result
    from certify.analysis.scan import scan as scan
    from certify.analysis.strengths import strengths as strengths
    from certify.analysis.thresholds import thresholds as thresholds
    from certify.builders.spins import grid as grid
    from certify.builders.spins import ising as ising
    from certify.builders.spins import lattice as lattice
    from certify.builders.spins import potts as potts
    from certify.builders.spins import torus as torus
    from certify.builders.supernodes import group_variables as group_variables
    from certify.formats import EvidenceWarning as EvidenceWarning
    from certify.formats import as_model as as_model
    from certify.formats import read as read
    from certify.formats import sibling_evidence as sibling_evidence
    from certify.formats import write as write
    from certify.inference.beliefs import Beliefs as Beliefs
    from certify.model.errors import ModelError as ModelError
    from certify.model.graph import FactorGraph as FactorGraph
    from certify.proof.certificate import Certificate as Certificate
    from certify.proof.certificate import InvalidCertificate as InvalidCertificate
    from certify.proof.certificate import Verdict as Verdict
    from certify.proof.checker import verify as verify
    from certify.report import plot as plot
    from certify.search.schedule import METHODS as METHODS

# Names load on first use, so that nobody waits for a library they do not need.
_MODULES = {
    "builders.supernodes": ["group_variables"],
    "formats": ["EvidenceWarning", "as_model", "read", "sibling_evidence", "write"],
    "analysis.batch": ["check_many"],
    "analysis.thresholds": ["thresholds"],
    "analysis.phase_diagram": ["phase_diagram"],
    "analysis.scan": ["scan"],
    "analysis.bracket": ["Bracket"],
    "analysis.belief_bounds": ["belief_bounds"],
    "search.schedule": ["METHODS"],
    "analysis.strengths": ["strengths"],
    "analysis.critical": ["critical_temperature"],
    "analysis.crosscheck.hessian": ["Contradiction", "cross_check", "hessian"],
    "analysis.check": ["check"],
    "proof.certificate": ["Certificate", "InvalidCertificate", "Verdict"],
    "proof.checker": ["verify"],
    "analysis.result": ["Result"],
    "inference.beliefs": ["Beliefs"],
    "analysis.infer": ["infer"],
    "builders.spins": ["grid", "ising", "lattice", "potts", "torus"],
    "model.errors": ["ModelError"],
    "model.graph": ["FactorGraph"],
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("bp-certify")
    if name == "plot":
        return import_module("certify.report.plot")
    if name not in _HOMES:
        raise AttributeError(f"module 'certify' has no attribute {name!r}")
    return getattr(import_module(f"certify.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "plot"]
