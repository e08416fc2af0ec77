"""Proves whether loopy belief propagation has one fixed point or several."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from certify.formats import as_model as as_model
    from certify.formats import read as read
    from certify.formats import sibling_evidence as sibling_evidence
    from certify.inference.beliefs import Beliefs as Beliefs
    from certify.inference.infer import infer as infer
    from certify.model.builders import grid as grid
    from certify.model.builders import ising as ising
    from certify.model.builders import lattice as lattice
    from certify.model.builders import potts as potts
    from certify.model.builders import torus as torus
    from certify.model.errors import ModelError as ModelError
    from certify.model.graph import FactorGraph as FactorGraph

# Names load on first use, so that nobody waits for a library they do not need.
_MODULES = {
    "formats": ["as_model", "read", "sibling_evidence"],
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
    if name not in _HOMES:
        raise AttributeError(f"module 'certify' has no attribute {name!r}")
    return getattr(import_module(f"certify.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
