"""Find source code among a user's files, and hash it alike in every checkout."""

import hashlib
import os
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from w2vbench.files.cache import cache_root
from w2vbench.masking import SOURCE_FILE
from w2vbench.repositories.git import listed_files

_SOURCE = re.compile(SOURCE_FILE)
_NOT_SOURCE = re.compile(r"\..+|__pycache__|.+\.egg-info|node_modules|build|dist|target|persistent")
_MARKS_OF_OTHER_FOLDERS = ("pyvenv.cfg", "conda-meta", "CMakeCache.txt", ".lock")  # the last is a run's
# So that a TOML file in a home folder costs a second or so. What lies nearest comes first.
_MOST_FOLDERS, _MOST_FILES = 2_000, 5_000
_SOURCE_BYTES = 1 << 20
_PROGRAM_BYTES = 1 << 26


def hash_of(parts: Iterable[object]) -> str:
    return hashlib.sha256(ascii(list(parts)).encode()).hexdigest()


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def file_hash(path: Path, most_bytes: int = _PROGRAM_BYTES) -> str | None:
    """Hash a file's size and its bytes, or the start of a huge one. Return None if it cannot be read."""
    with suppress(OSError), path.open("rb") as file:
        return f"{path.stat().st_size}:{hashlib.sha256(file.read(most_bytes)).hexdigest()}"
    return None


def is_source(path: Path) -> bool:
    return bool(_SOURCE.fullmatch(path.name))


def is_compiled(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return b"\0" in file.read(1024)
    return False


def source_hash(folder: Path) -> str:
    """Hash the source code under a folder, but none that git ignores, and no data, logs or outputs."""
    paths = sorted(_sources(folder), key=lambda path: (len(path.parts), path))[:_MOST_FILES]
    return hash_of((str(path.relative_to(folder)), file_hash(path, _SOURCE_BYTES)) for path in paths)


def _sources(top: Path) -> Iterator[Path]:
    @cache
    def may_hold_source(folder: Path) -> bool:
        return folder == top or (may_hold_source(folder.parent) and not _holds_no_source(folder))

    if tracked := listed_files(top, "--cached", "--recurse-submodules"):
        new = listed_files(top, "--others", "--exclude-standard")
        found = [*tracked, *(path for path in new if is_source(path) and may_hold_source(path.parent))]
    else:
        found = list(_nearest_files(top))
    return (path for path in found if is_source(path) and os.path.isfile(path))  # noqa: PTH113 (never raises)


def _nearest_files(top: Path) -> Iterator[Path]:
    waiting = deque([top])
    room = _MOST_FOLDERS
    while waiting:
        with suppress(OSError), os.scandir(waiting.popleft()) as entries:
            for entry in sorted(entries, key=lambda entry: entry.name):
                if _SOURCE.fullmatch(entry.name) and entry.is_file():
                    yield Path(entry)
                elif room and entry.is_dir() and not _holds_no_source(Path(entry)):
                    waiting.append(Path(entry))
                    room -= 1


def _holds_no_source(folder: Path) -> bool:
    is_marked = any(os.path.lexists(folder / mark) for mark in _MARKS_OF_OTHER_FOLDERS)
    return is_marked or bool(_NOT_SOURCE.fullmatch(folder.name)) or folder == cache_root()
