"""Writes that leave the whole file or none of it, and names that are safe as paths."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from w2vbench.errors import InputError
from w2vbench.files.scratch import scratch_path


class WriteError(InputError):
    """The disk is at fault, not what we were doing."""


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    with writing_to(path):
        if path.exists() and not path.is_file():  # a rename would replace /dev/stdout or a pipe
            with path.open("wb") as stream:
                yield stream
            return
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        with scratch_path(target.parent, ".", ".partial") as partial:
            with partial.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)


@contextmanager
def writing_to(path: Path, remedy: str = "choose another place") -> Iterator[None]:
    """Turn a full disk or a missing permission into a message."""
    try:
        yield
    except OSError as error:
        raise WriteError(f"cannot write to {path} ({error.strerror or error}); {remedy}") from error


def slug(label: str) -> str:
    """A user's label as part of a file name or a test id."""
    return re.sub(r"[^A-Za-z0-9_.-]+", "_", label)[:60].strip("._-") or "unnamed"
