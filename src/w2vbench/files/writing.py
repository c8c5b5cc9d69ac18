"""Write files whole or not at all, through scratch paths that a killed run cannot leave behind for good."""

import os
import re
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock

from w2vbench.messages import InputError

# A file with this ending proves that its namesake is ours. While it is locked, that is in use.
_LOCK = ".w2vbench-lock"
OWNER_ONLY = 0o600  # for logs, since a child may print a secret that we do not know


class WriteError(InputError):
    """A failure of the disk, and not of what we were doing."""


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    with writing_to(path):
        if path.exists() and not path.is_file():  # a rename would replace /dev/stdout or a pipe
            with path.open("wb") as stream:
                yield stream
            return
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        with scratch_path(target.parent, ".", ".partial") as unfinished:
            with unfinished.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            unfinished.replace(target)


@contextmanager
def writing_to(path: Path, advice: str = "choose another place") -> Iterator[None]:
    """Turn a full disk or a missing permission into a message."""
    try:
        yield
    except OSError as error:
        raise WriteError(f"cannot write to {path} ({error.strerror or error}); {advice}") from error


def link_or_copy(source: Path, target: Path) -> None:
    """Give a file a second name, or if that is on another disk, copy it there with its permissions."""
    with suppress(OSError):
        target.hardlink_to(source)
        return
    mode = source.stat().st_mode & 0o777
    with source.open("rb") as old, open(target, "xb", opener=partial(os.open, mode=mode)) as new:
        shutil.copyfileobj(old, new)
        new.flush()
        os.fsync(new.fileno())


def free_or_ours(path: Path, is_ours: Callable[[Path], bool]) -> Path:
    """Return a name of our choosing, or the like of `report.2.html` if a file that is not ours has it."""

    def may_be_written(one: Path) -> bool:
        with suppress(OSError):
            return not os.path.lexists(one) or (one.is_file() and is_ours(one))
        return False

    others = (path.with_name(f"{path.stem}.{number}{path.suffix}") for number in count(2))
    return next(filter(may_be_written, chain([path], others)))


def starts_with(pattern: bytes, path: Path) -> bool:
    with path.open("rb") as file:
        return bool(re.match(pattern, file.read(1 << 16), re.DOTALL))


def slug(label: str) -> str:
    """Turn a user's label into part of a file name or a test id."""
    return re.sub(r"[^A-Za-z0-9_.-]+", "_", label)[:60].strip("._-") or "unnamed"


@contextmanager
def scratch_path(folder: Path, prefix: str = "", suffix: str = "") -> Iterator[Path]:
    """Yield a free name in the folder. Whatever still has that name afterwards is removed."""
    clear_leftovers(folder)
    path = folder / f"{prefix}{secrets.token_hex(6)}{suffix}"
    with FileLock(f"{path}{_LOCK}"):
        try:
            yield path
        finally:
            _remove(path)


def clear_leftovers(folder: Path) -> None:
    for lock in folder.glob(f"?*{_LOCK}"):
        with suppress(OSError):  # it is in use, or another user's
            # A lock without its namesake may be new, and about to be taken.
            if (path := lock.with_suffix("")).exists():
                with FileLock(lock, blocking=False):
                    _remove(path)


def _remove(path: Path) -> None:
    with suppress(OSError):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
        Path(f"{path}{_LOCK}").unlink()
