import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

FOLDER = Path(__file__).parents[1] / "notebooks"


def outputs(notebook):
    """For each code cell, the kinds of output that it has."""
    cells = (cell for cell in notebook.cells if cell.cell_type == "code")
    return [{kind for output in cell.outputs for kind in output.get("data", ())} for cell in cells]


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_runs_and_is_stored_with_its_outputs(path, tmp_path, monkeypatch):
    """The notebooks assert their own conclusions."""
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    stored, fresh = (nbformat.read(path, as_version=4) for _ in range(2))
    NotebookClient(fresh, timeout=300, resources={"metadata": {"path": FOLDER}}).execute()
    assert outputs(fresh) == outputs(stored)
    assert not re.search(r"site-packages|Warning:", nbformat.writes(fresh))
