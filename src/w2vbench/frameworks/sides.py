"""Build the sides of a comparison. A side is a framework's name, a TOML file, or FRAMEWORK@SPEC for another build."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from w2vbench.frameworks.contract import AdapterOptions, Contestant, Framework, RunUntimed
from w2vbench.frameworks.custom import CustomFramework
from w2vbench.frameworks.environments import Environment
from w2vbench.frameworks.originalc import OriginalC
from w2vbench.frameworks.python_trainer import PythonTrainer
from w2vbench.frameworks.registry import BY_NAME
from w2vbench.frameworks.sources import Source
from w2vbench.messages import InputError, Progress, unknown_name
from w2vbench.repositories.git import short

_ADAPTERS_IN_A_CHECKOUT = "src/w2vbench/frameworks"

# A name such as "gensim", the path of a TOML file, or another build such as "gensim@4.3.3".
Side = str | Path | Contestant
# Builds a side with these pins, which are the lines of a constraints file. With none, it is built as it asks.
Build = Callable[[str], Contestant]


class DependenciesClashError(InputError):
    pass


class Builds(NamedTuple):
    base: Contestant
    head: Contestant
    pins: str


def choose_side(
    text: str, options: AdapterOptions, run: RunUntimed, progress: Progress, pins: str = ""
) -> Framework:
    """Build the framework that `text` names. `pins` are the versions that its Python dependencies must have."""
    source = Source.of(text)
    framework = _built(text, source, options, run, progress, pins)
    framework.install(run, progress)
    framework.named_as = text if "@" in text else None
    if source and not (source.path / "pyvenv.cfg").exists():
        framework.built_from = str(source.pinned())
    return framework


def _built(
    text: str, source: Source | None, options: AdapterOptions, run: RunUntimed, progress: Progress, pins: str
) -> Framework:
    name, _, spec = text.partition("@")
    if source and source.ref:
        label = f"at {short(source.repository.commit(source.ref))}"
        if not source.framework:
            path = source.checked_out(
                lambda file: CustomFramework(file, options).build(run, progress, label), progress
            )
            return CustomFramework(path, options, is_built=True)
        spec = str(source.checked_out(lambda folder: None, progress))
    if name not in BY_NAME:
        if not (source or ".toml" in text):
            raise unknown_name("framework", name, BY_NAME)
        return CustomFramework(source.path if source else Path(text), options)
    adapter = BY_NAME[name]
    if spec:
        options = _with_spec(adapter, spec, options)
    if issubclass(adapter, PythonTrainer) and (environment := _environment(adapter(options), spec, pins)):
        trainer = adapter(options.changed(interpreter=environment.interpreter(run, progress)))
        if isinstance(folder := environment.wanted[0], Path) and folder.is_dir():
            trainer.package_source = folder
        return trainer
    return adapter(options)


def _with_spec(adapter: type[Framework], spec: str, options: AdapterOptions) -> AdapterOptions:
    path = Path(spec).expanduser().absolute()  # not resolved: an environment's interpreter is a link
    if (path / _ADAPTERS_IN_A_CHECKOUT).is_dir() and adapter is not OriginalC:
        return options.changed(adapters_folder=path / _ADAPTERS_IN_A_CHECKOUT)
    if adapter is OriginalC and not path.is_dir():
        return options.changed(originalc_binary=path)
    if not issubclass(adapter, PythonTrainer):
        takes = "a compiled program" if adapter is OriginalC else "a w2vbench checkout"
        raise InputError(f"{adapter.name} takes no @SPEC but {takes}; describe your build in a .toml file")
    if (path / "pyvenv.cfg").is_file():
        return options.changed(interpreter=path / "bin/python")
    if path.is_file() and os.access(path, os.X_OK) and not spec.endswith((".whl", ".gz", ".zip")):
        return options.changed(interpreter=path)
    return options


def _environment(framework: PythonTrainer, spec: str, pins: str) -> Environment | None:
    """Return the environment to build for it, or None if it runs where it is already installed."""
    path = Path(spec).expanduser().absolute()
    if spec and (path / _ADAPTERS_IN_A_CHECKOUT).is_dir():  # its pins are part of what is judged
        return Environment([framework.distribution], path / "constraints.txt")
    if spec and not framework.options.interpreter:
        return Environment([_wanted(framework.distribution, spec, path)], pins=pins)
    if not pins or pins == framework.package.pins():
        return None
    if not (release := framework.package.release()):
        raise InputError(
            f"this {framework.name} is not an installed release, so it cannot be installed again with other "
            f"dependencies; name its source, as in {framework.name}@./checkout"
        )
    return Environment([release], pins=pins)


def _wanted(distribution: str, spec: str, path: Path) -> str | Path:
    if path.exists() and spec != distribution:
        return path
    if spec.startswith(("/", ".", "~")):
        raise InputError(
            f"{spec} does not exist; after @, give a version, a requirement, a folder or an interpreter"
        )
    return f"{distribution}=={spec}" if re.fullmatch(r"\d[\w.*+]*", spec) else spec


def on_same_dependencies(build_base: Build, build_head: Build) -> Builds:
    """Build both sides with the base's dependencies, or with the head's if the head cannot take those."""
    pins = _pins_of(base := build_base(""))
    try:
        return Builds(base, build_head(pins), pins)
    except InputError as of_head:
        if not pins:
            raise
        pins = _pins_of(head := build_head(""))
        try:
            return Builds(build_base(pins), head, pins)
        except InputError as of_base:
            raise DependenciesClashError(
                f"neither side can be installed with the other's dependencies.\n"
                f"The head: {of_head}\nThe base: {of_base}"
            ) from None


def _pins_of(framework: Contestant) -> str:
    return framework.package.pins() if isinstance(framework, PythonTrainer) else ""
