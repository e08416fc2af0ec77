"""One file a format or foreign library, each producing a `FactorGraph`."""

from certify.formats.evidence import sibling_evidence
from certify.formats.reading import as_model, read

__all__ = ["as_model", "read", "sibling_evidence"]
