"""Python environments that hold another build of a framework. Each is built once, and cached by content."""

import hashlib
import json
import os
import re
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import unquote, urlsplit

from w2vbench.files.cache import cached_folder
from w2vbench.files.masking import masked
from w2vbench.frameworks.contract import Command, RunUntimed
from w2vbench.messages import Progress

_PYTHON = os.fsencode(Path(sys.executable).resolve())
# Folders that are no part of a project's source.
_NOT_SOURCE = re.compile(r"\..+|__pycache__|.+\.egg-info")
_NOT_SOURCE_AT_TOP = {"build", "dist", "persistent"}
# An exact version, or a commit. Any other requirement, such as a branch, may mean other code tomorrow.
_FIXED = re.compile(r"[\w.,\[\] -]+==[^*]+|.*git\+.+@[0-9a-f]{40}(#.*)?")


@dataclass(frozen=True)
class Environment:
    wanted: str | Path  # a requirement; or a source folder, a wheel or an sdist
    constraints: Path | None = None
    pins: str = ""  # more constraints, as text

    def interpreter(self, run: RunUntimed, progress: Progress) -> Path:
        progress(f"looking for an environment with {masked(str(self.wanted))}")
        digest = hashlib.sha256(_PYTHON)
        for source in filter(None, [self.wanted, self.constraints, self.pins]):
            for part in _contents(source) if isinstance(source, Path) else [source.encode()]:
                digest.update(part)
        if self._may_move:
            digest.update(self._meaning_today(run, progress))
        key = f"environments/{digest.hexdigest()[:24]}"
        return cached_folder(key, lambda folder: self._build(folder, run), progress) / "bin/python"

    @property
    def _may_move(self) -> bool:
        return isinstance(self.wanted, str) and not (self.constraints or _FIXED.fullmatch(self.wanted))

    def _meaning_today(self, run: RunUntimed, progress: Progress) -> bytes:
        """The commit, or the file's hash, that pip would install."""
        key = f"environments/pip-{hashlib.sha256(_PYTHON).hexdigest()[:24]}"  # ours may have no pip
        bare = cached_folder(key, lambda folder: _create(folder, "pip", run), progress)
        with TemporaryDirectory() as scratch:
            report = Path(scratch, "report.json")
            dry_run = ["--dry-run", "--no-deps", "--ignore-installed", "--report", str(report)]
            run(f"looking up {self.wanted}", self._pip_install(bare, dry_run, self.wanted), None)
            source = json.loads(report.read_bytes())["install"][0]["download_info"]
        if "dir_info" in source:
            return b"".join(_contents(Path(unquote(urlsplit(source["url"]).path))))
        return json.dumps(source, sort_keys=True).encode()

    def _pip_install(self, environment: Path, flags: list[str], wanted: str | Path) -> Command:
        fresh = ["--no-cache-dir"] if self._may_move else []  # pip keeps an archive's wheel by its URL
        return Command(
            [str(environment / "bin/python"), "-m", "pip", "install", *fresh, *flags, "--", str(wanted)]
        )

    def _build(self, folder: Path, run: RunUntimed) -> None:
        wanted, copy = self.wanted, folder / "source"
        name = wanted.name if isinstance(wanted, Path) else wanted
        _create(folder, name, run)
        if isinstance(wanted, Path) and wanted.is_dir():  # pip builds in place: not in the user's checkout
            top = wanted
            wanted = shutil.copytree(
                top, copy, symlinks=True, ignore=lambda at, names: _left_out(top, Path(at), names)
            )
        (pins := folder / "pins.txt").write_text(self.pins)
        flags = [f"--constraint={path}" for path in (self.constraints, pins) if path]
        run(f"installing {name}", self._pip_install(folder, flags, wanted), None)
        shutil.rmtree(copy, ignore_errors=True)


def _create(folder: Path, name: str, run: RunUntimed) -> None:
    run(f"creating an environment for {name}", Command([sys.executable, "-m", "venv", str(folder)]), None)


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
