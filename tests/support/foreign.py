"""What the tests of the adapters share."""

import importlib
import inspect
import pkgutil
import warnings

import numpy as np
import pytest

import certify
from tests.support.references.enumeration import joint


def assignments(model):
    """Each cell of the joint table, with its state names."""
    for cell, value in np.ndenumerate(joint(model)):
        yield {v: model.states(v)[n] for v, n in zip(model.variables, cell, strict=True)}, value


def refused(source, message, **options):
    with pytest.raises(certify.ModelError, match=message) as caught:
        certify.as_model(source, **options)
    assert "\n" not in str(caught.value)


def classes_in(package):
    """Every class that a package of the installed library defines, by name."""
    found = {}
    with warnings.catch_warnings(action="ignore"):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            members = inspect.getmembers(importlib.import_module(module.name), inspect.isclass)
            found |= {kind.__name__: kind for _, kind in members if kind.__module__ == module.name}
    return found
