"""A side of an A/B comparison: a framework's name, a TOML file, or FRAMEWORK@SPEC for another build of it."""

import os
import re
from dataclasses import replace
from pathlib import Path

from w2vbench.errors import InputError, unknown_name
from w2vbench.frameworks.contract import AdapterOptions, Framework, RunUntimed
from w2vbench.frameworks.custom import CustomFramework
from w2vbench.frameworks.environments import Environment
from w2vbench.frameworks.originalc import OriginalC
from w2vbench.frameworks.python_trainer import PythonTrainer
from w2vbench.frameworks.registry import BUILT_IN, require_available
from w2vbench.progress import Progress

_ADAPTERS_IN_A_CHECKOUT = "src/w2vbench/frameworks"


def choose_side(text: str, options: AdapterOptions, run: RunUntimed, progress: Progress) -> Framework:
    adapters = {adapter.name: adapter for adapter in BUILT_IN}
    name, _, spec = text.partition("@")
    if name not in adapters:
        if not (text.endswith(".toml") or Path(text).is_file()):
            raise unknown_name("framework", name, adapters)
        return require_available(CustomFramework(Path(text), options))
    adapter = adapters[name]
    return require_available(adapter(_with_spec(adapter, spec, options, run, progress) if spec else options))


def _with_spec(
    adapter: type[Framework], spec: str, options: AdapterOptions, run: RunUntimed, progress: Progress
) -> AdapterOptions:
    path = Path(spec).expanduser().absolute()  # not resolved: an environment's interpreter is a link
    if adapter is OriginalC:
        return replace(options, originalc_binary=path)
    is_our_checkout = (path / _ADAPTERS_IN_A_CHECKOUT).is_dir()
    if is_our_checkout:
        options = replace(options, adapters_folder=path / _ADAPTERS_IN_A_CHECKOUT)
    if not issubclass(adapter, PythonTrainer):
        if is_our_checkout:
            return options
        raise InputError(
            f"{adapter.name} takes no @SPEC but a w2vbench checkout; describe your build in a .toml file"
        )
    if (path / "pyvenv.cfg").is_file():
        return replace(options, interpreter=path / "bin/python")
    if path.is_file() and os.access(path, os.X_OK) and not spec.endswith((".whl", ".gz", ".zip")):
        return replace(options, interpreter=path)
    if is_our_checkout:
        environment = Environment(adapter.distribution, path / "constraints.txt")
    else:
        environment = Environment(_wanted(adapter.distribution, spec, path))
    return replace(options, interpreter=environment.interpreter(run, progress))


def _wanted(distribution: str, spec: str, path: Path) -> str | Path:
    if path.exists() and spec != distribution:
        return path
    if spec.startswith(("/", ".", "~")):
        raise InputError(
            f"{spec} does not exist; after @, give a version, a requirement, a folder or an interpreter"
        )
    return f"{distribution}=={spec}" if re.fullmatch(r"\d[\w.*+]*", spec) else spec
