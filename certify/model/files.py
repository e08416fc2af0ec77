"""Writing a file so that it is either complete or untouched."""

import os
import uuid
from pathlib import Path

from certify.model.errors import ModelError


def write_atomically(path: str | os.PathLike[str], data: bytes) -> None:
    target = Path(os.path.realpath(path))
    if os.path.exists(target) and not os.path.isfile(target):
        raise ModelError(f"cannot write {os.fspath(path)!r}: it is not a regular file")
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("xb") as stream:
            try:
                stream.write(data)
                stream.flush()
                os.fsync(stream.fileno())
                stream.close()
                draft.replace(target)
            finally:
                draft.unlink(missing_ok=True)
    except OSError as error:
        raise ModelError(f"cannot write {os.fspath(path)!r}: {error.strerror}") from None
