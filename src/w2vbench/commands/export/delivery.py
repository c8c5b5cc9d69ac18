"""Bring a finished export into the user's folder, which may be a mount on a disk that is full."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from w2vbench.files.writing import clear_leftovers, link_or_copy, scratch_path, writing_to
from w2vbench.messages import InputError


def require_deliverable(folder: Path) -> None:
    """Refuse, before the training, a folder that has files or cannot be written to."""
    with writing_to(folder):
        if folder.is_dir():
            clear_leftovers(folder)
        if os.path.lexists(folder) and (not folder.is_dir() or any(folder.iterdir())):
            raise InputError(
                f"{folder} has files, and export never replaces any; name a new or an empty folder"
            )
        folder.parent.mkdir(parents=True, exist_ok=True)
        with scratch_path(folder if folder.exists() else folder.parent, ".", ".partial") as trial:
            trial.mkdir()


def deliver(finished: Path, folder: Path, last_file: str) -> None:
    """Copy the files onto the folder's disk under a hidden name, and only then give them their own names."""
    advice = f"the whole export is in {finished}, so copy it from there"
    is_new = not folder.exists()
    try:
        with writing_to(folder, advice):
            folder.mkdir(exist_ok=True)
            if any(folder.iterdir()):
                raise InputError(f"{folder} got files during the training; {advice}")
            with scratch_path(folder, ".", ".partial") as partial:
                _copy_folder(finished, partial)
                for path in sorted(partial.iterdir(), key=lambda path: path.name == last_file):
                    path.rename(folder / path.name)
    except BaseException:
        if is_new:
            with suppress(OSError):
                folder.rmdir()
        raise
    shutil.rmtree(finished)


def _copy_folder(source: Path, target: Path) -> None:
    target.mkdir()
    for path in source.iterdir():
        (_copy_folder if path.is_dir() else link_or_copy)(path, target / path.name)
