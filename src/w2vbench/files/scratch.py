"""Files and folders that last only for a while, and are cleared later if their process is killed."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

# A file with this ending proves that its namesake is ours. While it is locked, that is in use.
_LOCK = ".w2vbench-lock"


@contextmanager
def scratch_path(folder: Path, prefix: str = "", suffix: str = "") -> Iterator[Path]:
    """A free name in the folder. Whatever still has that name afterwards is removed."""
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
