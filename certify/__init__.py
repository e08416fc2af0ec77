"""Proves whether loopy belief propagation has one fixed point or several."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from certify.batch import check_many as check_many
    from certify.bracket import Bracket as Bracket
    from certify.comparison import thresholds as thresholds
    from certify.conditions.bounds import belief_bounds as belief_bounds
    from certify.conditions.registry import METHODS as METHODS
    from certify.conditions.strengths import strengths as strengths
    from certify.critical import critical_temperature as critical_temperature
    from certify.crosscheck import Contradiction as Contradiction
    from certify.crosscheck import cross_check as cross_check
    from certify.crosscheck import hessian as hessian
    from certify.decide import check as check
    from certify.formats import EvidenceWarning as EvidenceWarning
    from certify.formats import as_model as as_model
    from certify.formats import read as read
    from certify.formats import sibling_evidence as sibling_evidence
    from certify.formats import write as write
    from certify.inference.beliefs import Beliefs as Beliefs
    from certify.inference.infer import infer as infer
    from certify.model.builders import grid as grid
    from certify.model.builders import ising as ising
    from certify.model.builders import lattice as lattice
    from certify.model.builders import potts as potts
    from certify.model.builders import torus as torus
    from certify.model.errors import ModelError as ModelError
    from certify.model.graph import FactorGraph as FactorGraph
    from certify.model.supernodes import group_variables as group_variables
    from certify.phases import phase_diagram as phase_diagram
    from certify.proof.certificate import Certificate as Certificate
    from certify.proof.certificate import InvalidCertificate as InvalidCertificate
    from certify.proof.certificate import Verdict as Verdict
    from certify.proof.checker import verify as verify
    from certify.report import plot as plot
    from certify.result import Result as Result
    from certify.scanning import scan as scan

# Names load on first use, so that nobody waits for a library they do not need.
_MODULES = {
    "model.supernodes": ["group_variables"],
    "formats": ["EvidenceWarning", "as_model", "read", "sibling_evidence", "write"],
    "batch": ["check_many"],
    "comparison": ["thresholds"],
    "phases": ["phase_diagram"],
    "scanning": ["scan"],
    "bracket": ["Bracket"],
    "conditions.bounds": ["belief_bounds"],
    "conditions.registry": ["METHODS"],
    "conditions.strengths": ["strengths"],
    "critical": ["critical_temperature"],
    "crosscheck": ["Contradiction", "cross_check", "hessian"],
    "decide": ["check"],
    "proof.certificate": ["Certificate", "InvalidCertificate", "Verdict"],
    "proof.checker": ["verify"],
    "result": ["Result"],
    "inference.beliefs": ["Beliefs"],
    "inference.infer": ["infer"],
    "model.builders": ["grid", "ising", "lattice", "potts", "torus"],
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
