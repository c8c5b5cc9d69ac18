"""Things that are slow to make and made once: prepared corpora, downloads, builds."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout
from platformdirs import user_cache_path

from w2vbench.files.scratch import scratch_path
from w2vbench.files.writing import writing_to
from w2vbench.progress import Progress


def cache_root() -> Path:
    return Path(os.environ.get("W2VBENCH_CACHE") or user_cache_path("w2vbench")).absolute()


def cached_folder(key: str, build: Callable[[Path], object], progress: Progress) -> Path:
    """Return the folder for `key`, which `build` fills on first use. It appears whole or not at all."""
    folder = cache_root() / key
    if folder.is_dir():
        return folder
    with writing_to(folder.parent, "set W2VBENCH_CACHE to another folder"):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with _locked(FileLock(f"{folder}.lock"), lambda: progress(f"waiting for another run to make {key}")):
            if not folder.is_dir():
                _build_aside(folder, build)
    return folder


def _locked(lock: BaseFileLock, on_wait: Callable[[], None]) -> AbstractContextManager[object]:
    while True:
        try:
            return lock.acquire(timeout=1)
        except Timeout:
            on_wait()


def _build_aside(folder: Path, build: Callable[[Path], object]) -> None:
    with scratch_path(folder.parent, f"{folder.name}.", ".partial") as partial:
        partial.mkdir()
        build(partial)
        partial.rename(folder)
