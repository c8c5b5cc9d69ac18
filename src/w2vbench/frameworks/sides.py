"""A side of an A/B comparison: a framework's name, a TOML file, or FRAMEWORK@SPEC for another build of it."""

import hashlib
import os
import re
import shutil
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from w2vbench.errors import InputError, unknown_name
from w2vbench.files.cache import cached_folder
from w2vbench.frameworks.contract import Command, Framework, Options, RunUntimed
from w2vbench.frameworks.custom import CustomFramework
from w2vbench.frameworks.originalc import OriginalC
from w2vbench.frameworks.python_trainer import PythonTrainer
from w2vbench.frameworks.registry import BUILT_IN, require_available
from w2vbench.progress import Progress

# Folders that are no part of a project's source.
_NOT_SOURCE = re.compile(r"\..+|__pycache__|.+\.egg-info")
_NOT_SOURCE_AT_TOP = {"build", "dist", "persistent"}


def choose_side(text: str, options: Options, run: RunUntimed, progress: Progress) -> Framework:
    adapters = {adapter.name: adapter for adapter in BUILT_IN}
    name, _, spec = text.partition("@")
    if name not in adapters:
        if not (text.endswith(".toml") or Path(text).is_file()):
            raise unknown_name("framework", name, adapters)
        return require_available(CustomFramework(Path(text), options))
    adapter = adapters[name]
    if spec and adapter is OriginalC:
        options = replace(options, originalc_binary=Path(spec).expanduser())
    elif spec and issubclass(adapter, PythonTrainer):
        options = replace(options, interpreter=_interpreter(adapter.distribution, spec, run, progress))
    elif spec:
        raise InputError(f"{name} takes no @SPEC; describe your build of it in a .toml file")
    return require_available(adapter(options))


def _interpreter(distribution: str, spec: str, run: RunUntimed, progress: Progress) -> Path:
    path = Path(spec).expanduser().absolute()  # not resolved: an environment's interpreter is a link
    if (path / "pyvenv.cfg").is_file():
        return path / "bin/python"
    if path.is_file() and os.access(path, os.X_OK) and not spec.endswith((".whl", ".gz", ".zip")):
        return path
    if not path.exists() and spec.startswith(("/", ".", "~")):
        raise InputError(
            f"{spec} does not exist; after @, give a version, a requirement, a folder or an interpreter"
        )
    is_local = path.exists() and ("/" in spec or spec != distribution)
    requirement = f"{distribution}=={spec}" if re.fullmatch(r"\d[\w.*+]*", spec) else spec

    def build(folder: Path) -> None:
        run(f"creating an environment for {spec}", Command([sys.executable, "-m", "venv", str(folder)]), None)
        copy = folder / "source"  # pip builds in place, and must not write into the user's checkout
        if is_local and path.is_dir():
            shutil.copytree(
                path, copy, symlinks=True, ignore=lambda at, names: _left_out(path, Path(at), names)
            )
        wanted = str(copy if path.is_dir() else path) if is_local else requirement
        run(
            f"installing {spec}",
            Command([str(folder / "bin/python"), "-m", "pip", "install", "--", wanted]),
            None,
        )
        shutil.rmtree(copy, ignore_errors=True)

    progress(f"looking for an environment with {spec}")
    digest = hashlib.sha256(os.fsencode(Path(sys.executable).resolve()))
    for part in _contents(path) if is_local else [requirement.encode()]:
        digest.update(part)
    return cached_folder(f"environments/{digest.hexdigest()[:24]}", build, progress) / "bin/python"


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
