import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def corpus():
    """The folder of public models."""
    folder = os.environ.get("CERTIFY_CORPUS")
    if not folder:
        pytest.skip("CERTIFY_CORPUS is not set")
    return Path(folder)
