"""The methods and solvers that tests run over."""

from importlib.util import find_spec

import pytest

SIX_METHODS = ("convexity", "heskes", "tatikonda-jordan", "heskes-simple", "sharp", "spectral")
WITH_THRESHOLD = SIX_METHODS[1:]
NO_ECOS = pytest.mark.skipif(find_spec("ecos") is None, reason="ECOS is not installed")
SOLVERS = ["clarabel", pytest.param("ecos", marks=NO_ECOS)]
