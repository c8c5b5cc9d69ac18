"""Python environments: what one has installed, and how one with another build of a framework is made and cached."""

import base64
import csv
import functools
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import unquote, urlsplit

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from w2vbench.files.cache import cached_folder, cached_in_place
from w2vbench.frameworks.contract import Command, RunUntimed, UnavailableError
from w2vbench.masking import masked
from w2vbench.messages import Progress
from w2vbench.repositories.code import hash_of, sha256_of
from w2vbench.repositories.git import Repository

_PYTHON = os.fsencode(Path(sys.executable).resolve())
# Folders that are no part of a project's source.
_NOT_SOURCE = re.compile(r"\..+|__pycache__|.+\.egg-info")
_NOT_SOURCE_AT_TOP = {"build", "dist", "persistent"}
# Installed files that a trainer never runs: scripts, metadata, and TensorFlow's thousands of headers.
_NOT_RUN = re.compile(r"^\.\./|\.dist-info/|/include/")
# An exact version, or a commit. Any other requirement, such as a branch, may mean other code tomorrow.
_PINNED = re.compile(r"[\w.,\[\] -]+==[^*]+|.*git\+.+@[0-9a-f]{40}(#.*)?")


@dataclass(frozen=True)
class Package:
    """A Python package as an interpreter has it installed, found without importing it."""

    names: Sequence[str]  # of builds that serve equally; the first that is installed counts
    interpreter: Path | None = None  # by default our own

    def find(self) -> metadata.Distribution | None:
        path = import_path(self.interpreter)
        return next(
            (one for name in self.names for one in metadata.distributions(name=name, path=path)), None
        )

    def version(self, install: str) -> str:
        """Return its version, or raise `UnavailableError` with the advice to `pip install` this."""
        if found := self.find():
            return found.version
        pip = f"{self.interpreter} -m pip" if self.interpreter else "pip"
        raise UnavailableError(
            f"the {self.names[0]} package is not installed", f"run `{pip} install {install}`"
        )

    def dependencies(self) -> dict[str, str]:
        """Return the versions of the packages that it asks for, its extras aside."""
        package = self.find()
        return {
            canonicalize_name(asked.name): found.version
            for asked in map(Requirement, (package and package.requires) or [])
            if (not asked.marker or asked.marker.evaluate({"extra": ""}))
            and (found := Package([asked.name], self.interpreter).find())
        }

    def pins(self) -> str:
        """Return a constraints file that holds every other installed package to its version."""
        own = set(map(canonicalize_name, self.names))
        return "".join(
            f"{name}=={one}\n" for name, one in installed(self.interpreter).items() if name not in own
        )

    def editable_folder(self) -> Path | None:
        found = self.find()
        origin = _origin(found) if found else {}
        return _path_of(origin["url"]) if origin.get("dir_info", {}).get("editable") else None

    def files_hash(self) -> str:
        """Hash its installed files. The installer's own hashes serve for those that nobody has touched since."""
        found = self.find()
        hashes = {}
        rows = list(csv.reader(((found and found.read_text("RECORD")) or "").splitlines()))
        top = Path(str(found.locate_file(""))) if found else Path()
        record = next((top / row[0] for row in rows if row[0].endswith(".dist-info/RECORD")), top)
        installed = record.stat().st_mtime
        for name, noted, _ in rows:
            if noted and not _NOT_RUN.search(name):
                with suppress(OSError):
                    is_touched = (path := top / name).stat().st_mtime > installed
                    hashes[name] = _as_in_a_record(path) if is_touched else noted
        return hash_of(sorted(hashes.items()))

    def release(self) -> str | None:
        """Return a requirement for the same code, or None if it was installed from a folder, a file or a URL."""
        found = self.find()
        return f"{found.name}=={found.version}" if found and not _origin(found) else None


def installed(interpreter: Path | None) -> dict[str, str]:
    """Return the version of each package that an interpreter has. The first on its path counts."""
    found = reversed(list(metadata.distributions(path=import_path(interpreter))))
    return dict(sorted({str(canonicalize_name(one.name)): one.version for one in found if one.name}.items()))


def installed_from_folders(interpreter: Path) -> list[Path]:
    """Return the source folders from which an interpreter's packages were installed, editable or not."""
    origins = map(_origin, metadata.distributions(path=import_path(interpreter)))
    return [_path_of(origin["url"]) for origin in origins if "dir_info" in origin]


def _origin(package: metadata.Distribution) -> dict[str, Any]:
    """Return pip's note of the folder, file or URL that a package came from. One from an index has none."""
    return dict(json.loads(package.read_text("direct_url.json") or "{}"))


def _path_of(url: str) -> Path:
    return Path(unquote(urlsplit(url).path))


def _as_in_a_record(path: Path) -> str:
    return f"sha256={base64.urlsafe_b64encode(bytes.fromhex(sha256_of(path))).decode().rstrip('=')}"


@functools.cache
def import_path(interpreter: Path | None) -> list[str]:
    if interpreter is None:
        return sys.path
    ask = [str(interpreter), "-c", "import sys; print(*sys.path[1:], sep='\\n')"]
    try:
        return subprocess.run(ask, capture_output=True, text=True, check=True, timeout=60).stdout.splitlines()
    except (OSError, subprocess.SubprocessError) as error:
        raise UnavailableError(f"{interpreter} is not a Python interpreter", "check the path") from error


@dataclass(frozen=True)
class Environment:
    """A virtual environment with a build of a framework, or with a trainer's requirements. It is cached by content."""

    wanted: Sequence[str | Path]  # each is a requirement; or a source folder, a wheel or an sdist
    constraints: Path | None = None
    pins: str = ""  # more constraints, as text

    def interpreter(self, run: RunUntimed, progress: Progress) -> Path:
        progress(f"looking for an environment with {masked(self._name)}")
        digest = hashlib.sha256(_PYTHON)
        for source in filter(None, [*self.wanted, self.constraints, self.pins]):
            for part in _contents(source) if isinstance(source, Path) else [source.encode(), b"\0"]:
                digest.update(part)
        for folder in (one for one in self.wanted if isinstance(one, Path) and one.is_dir()):
            if repository := Repository.tracking(folder):  # a new tag may give the same files another version
                digest.update(repository.description().encode())
        for requirement in self._unpinned:
            digest.update(self._resolve(requirement, run, progress))
        key = f"environments/{digest.hexdigest()[:24]}"  # in place, since its scripts name their interpreter
        return cached_in_place(key, lambda folder: self._build(folder, run), progress) / "bin/python"

    @property
    def _name(self) -> str:
        return " ".join(one.name if isinstance(one, Path) else one for one in self.wanted)

    @property
    def _unpinned(self) -> list[str]:
        return [
            one
            for one in self.wanted
            if isinstance(one, str) and not (self.constraints or _PINNED.fullmatch(one))
        ]

    def _resolve(self, requirement: str, run: RunUntimed, progress: Progress) -> bytes:
        """Return the commit, or the file's hash, that pip would install today."""
        key = f"environments/pip-{hashlib.sha256(_PYTHON).hexdigest()[:24]}"  # ours may have no pip
        bare = cached_folder(key, lambda folder: _create(folder, "pip", run), progress)
        with TemporaryDirectory() as scratch:
            report = Path(scratch, "report.json")
            dry_run = ["--dry-run", "--no-deps", "--ignore-installed", "--report", str(report)]
            run(f"looking up {requirement}", self._pip_install(bare, dry_run, [requirement]), None)
            sources = [one["download_info"] for one in json.loads(report.read_bytes())["install"]]
        if sources and "dir_info" in sources[0]:
            return b"".join(_contents(_path_of(sources[0]["url"])))
        return json.dumps(sources, sort_keys=True).encode()

    def _pip_install(self, environment: Path, flags: list[str], wanted: Sequence[str | Path]) -> Command:
        fresh = ["--no-cache-dir"] if self._unpinned else []  # pip keeps an archive's wheel by its URL
        pip = [str(environment / "bin/python"), "-m", "pip", "--disable-pip-version-check"]
        return Command([*pip, "install", *fresh, *flags, "--", *map(str, wanted)])

    def _build(self, folder: Path, run: RunUntimed) -> None:
        _create(folder, self._name, run)
        wanted = [
            _copied(one, folder / "sources" / str(at)) if isinstance(one, Path) and one.is_dir() else one
            for at, one in enumerate(self.wanted)
        ]
        (pins := folder / "pins.txt").write_text(self.pins)
        flags = [f"--constraint={path}" for path in (self.constraints, pins) if path]
        run(f"installing {self._name}", self._pip_install(folder, flags, wanted), None)
        shutil.rmtree(folder / "sources", ignore_errors=True)


def _create(folder: Path, name: str, run: RunUntimed) -> None:
    run(f"creating an environment for {name}", Command([sys.executable, "-m", "venv", str(folder)]), None)


def _copied(project: Path, copy: Path) -> Path:
    """Copy a project, since pip builds in place. Its version may come from git, so the copy gets its history."""

    def left_out(folder: str, names: list[str]) -> set[str]:
        return {".git", *_not_source(project, Path(folder), names)}

    repository = Repository.tracking(project)
    place = copy / project.resolve().relative_to(repository.top) if repository else copy
    shutil.copytree(project, place, symlinks=True, ignore=left_out)
    if repository:
        repository.lend_history(copy)
    return place


def _not_source(top: Path, folder: Path, names: list[str]) -> set[str]:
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
    """Yield the bytes that decide a build, so that an edit gives a new environment and a `touch` does not."""
    if top.is_file():
        yield top.read_bytes()
    for at, folders, files in os.walk(top):
        folders[:] = sorted(set(folders) - _not_source(top, Path(at), folders))
        for path in filter(Path.is_file, (Path(at, name) for name in sorted(files))):
            yield os.fsencode(path.relative_to(top)) + b"\0" + path.read_bytes()
