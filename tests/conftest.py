import os
from pathlib import Path

import pytest

import certify


@pytest.fixture(scope="session")
def corpus():
    """The folder of public models."""
    folder = os.environ.get("CERTIFY_CORPUS")
    if not folder:
        pytest.skip("CERTIFY_CORPUS is not set")
    return Path(folder)


@pytest.fixture
def load(tmp_path):
    """Reads text or bytes as the file `model<ending>`."""

    def read(content, ending, **options):
        path = tmp_path / f"model{ending}"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return certify.read(path, **options)

    return read


@pytest.fixture
def stopped_clock(monkeypatch):
    """No time passes in this process, so no default or built-in time limit is ever reached."""
    for module in ("certify.proof.time_limit", "certify.search.inquiry"):
        monkeypatch.setattr(f"{module}.clock", lambda: 0.0)
