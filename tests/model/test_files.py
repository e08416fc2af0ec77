"""A written file is complete or untouched."""

import errno
import os

import pytest

from certify import ModelError
from certify.model.files import write_atomically


def test_writing_replaces_the_file_and_leaves_no_draft(tmp_path):
    target = tmp_path / "proof"
    target.write_bytes(b"a longer old text")
    write_atomically(target, b"new")
    assert target.read_bytes() == b"new"
    assert list(tmp_path.iterdir()) == [target]


def test_a_full_disk_leaves_the_old_file(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    target = tmp_path / "proof"
    target.write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(ModelError, match="No space left"):
        write_atomically(target, b"new")
    assert target.read_bytes() == b"old"
    assert list(tmp_path.iterdir()) == [target]


def test_writing_through_a_link_keeps_the_link(tmp_path):
    link = tmp_path / "latest"
    link.symlink_to(tmp_path / "proof")
    write_atomically(link, b"new")
    assert link.is_symlink()
    assert (tmp_path / "proof").read_bytes() == b"new"


@pytest.mark.parametrize("name", [".", "missing/proof", pytest.param("x" * 300, id="long name")])
def test_an_unusable_path_is_refused(tmp_path, name):
    with pytest.raises(ModelError, match="cannot write"):
        write_atomically(tmp_path / name, b"new")
    assert not list(tmp_path.iterdir())
