"""Python environments that hold another build of a framework. Each is built once, and cached by content."""

import hashlib
import os
import re
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from w2vbench.files.cache import cached_folder
from w2vbench.frameworks.contract import Command, RunUntimed
from w2vbench.progress import Progress

# Folders that are no part of a project's source.
_NOT_SOURCE = re.compile(r"\..+|__pycache__|.+\.egg-info")
_NOT_SOURCE_AT_TOP = {"build", "dist", "persistent"}


@dataclass(frozen=True)
class Environment:
    wanted: str | Path  # a requirement; or a source folder, a wheel or an sdist
    constraints: Path | None = None

    def interpreter(self, run: RunUntimed, progress: Progress) -> Path:
        progress(f"looking for an environment with {self.wanted}")
        digest = hashlib.sha256(os.fsencode(Path(sys.executable).resolve()))
        for source in filter(None, [self.wanted, self.constraints]):
            for part in _contents(source) if isinstance(source, Path) else [source.encode()]:
                digest.update(part)
        key = f"environments/{digest.hexdigest()[:24]}"
        return cached_folder(key, lambda folder: self._build(folder, run), progress) / "bin/python"

    def _build(self, folder: Path, run: RunUntimed) -> None:
        wanted, copy = self.wanted, folder / "source"
        name = wanted.name if isinstance(wanted, Path) else wanted
        run(f"creating an environment for {name}", Command([sys.executable, "-m", "venv", str(folder)]), None)
        if isinstance(wanted, Path) and wanted.is_dir():  # pip builds in place: not in the user's checkout
            top = wanted
            wanted = shutil.copytree(
                top, copy, symlinks=True, ignore=lambda at, names: _left_out(top, Path(at), names)
            )
        pins = ["--constraint", str(self.constraints)] if self.constraints else []
        install = [str(folder / "bin/python"), "-m", "pip", "install", *pins, "--", str(wanted)]
        run(f"installing {name}", Command(install), None)
        shutil.rmtree(copy, ignore_errors=True)


def _left_out(top: Path, folder: Path, names: list[str]) -> set[str]:
    return {
        name
        for name in names
        if (folder / name).is_dir()
        and (
            _NOT_SOURCE.fullmatch(name)
            or (folder == top and name in _NOT_SOURCE_AT_TOP)
            or (folder / name / "pyvenv.cfg").exists()
        )
    }


def _contents(top: Path) -> Iterator[bytes]:
    """What decides a build, so that an edit gives a new environment and a `touch` does not."""
    if top.is_file():
        yield top.read_bytes()
    for at, folders, files in os.walk(top):
        folders[:] = sorted(set(folders) - _left_out(top, Path(at), folders))
        for path in filter(Path.is_file, (Path(at, name) for name in sorted(files))):
            yield os.fsencode(path.relative_to(top)) + b"\0" + path.read_bytes()
