"""Anyone's own command, described by a TOML file."""

import os
import re
import shutil
from collections.abc import Hashable, Iterable
from pathlib import Path
from string import Formatter
from typing import Literal

from packaging.utils import canonicalize_name
from pydantic import BaseModel, ConfigDict, Field, field_validator

from w2vbench.files.code import hash_of
from w2vbench.files.masking import MASK, UsersWord, allow_listed, filled, masked, slow_hash
from w2vbench.files.validation import read_toml
from w2vbench.files.writing import slug
from w2vbench.flags import as_word
from w2vbench.frameworks.contract import (
    AdapterOptions,
    Command,
    Device,
    Framework,
    Job,
    RunUntimed,
    UnavailableError,
    UntimedError,
)
from w2vbench.frameworks.environments import Environment, installed
from w2vbench.frameworks.named_code import code_of
from w2vbench.frameworks.scripts import write_shell_script
from w2vbench.messages import InputError, Progress, without_control_codes
from w2vbench.settings import Objective, Settings

_PLACEHOLDERS = ("corpus", "output", "folder", "seed", "hs", "cbow", *Settings.model_fields)
_PATH_OR_URL = re.compile(r"""(\w+://|(?<![\w.])/)[^\s'"]*/""")  # up to its last part
_OUR_MARKERS = {"cpu", "gpu", "benchmark", "scaling"}
_PYTEST_MARKERS = {"filterwarnings", "parametrize", "skip", "skipif", "usefixtures", "xfail"}


class FrameworkFile(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    name: str
    command: list[str] = Field(min_length=1)
    objectives: list[Objective] = Field(min_length=1)
    build: list[str] | str | None = Field(default=None, min_length=1)  # words, or a line for the shell
    requires: list[str] = []
    version: str | None = None
    phases: dict[Literal["vocabulary", "training", "saving"], re.Pattern[str]] = {}
    device: Device = "cpu"
    batch_size: int = Field(default=256, ge=1)
    fixed_ns_exponent: float | None = Field(default=None, allow_inf_nan=False)

    @field_validator("name")
    @classmethod
    def _is_usable_in_ids(cls, name: str) -> str:
        if slug(name) != name:
            raise ValueError(
                f"use up to 60 ASCII letters and digits, joined by - _ or . (such as {slug(name)})"
            )
        if name in _OUR_MARKERS | _PYTEST_MARKERS:  # each framework's name becomes a marker
            raise ValueError("pytest gives that name a meaning of its own; choose another")
        return name

    @field_validator("command")
    @classmethod
    def _has_known_placeholders(cls, command: list[str]) -> list[str]:
        _placeholders_in(command)
        return command


def _placeholders_in(command: Iterable[str]) -> set[str]:
    names = set()
    for number, word in enumerate(command, 1):  # not quoted, since it may be a secret
        try:
            fields = [parts[1:] for parts in Formatter().parse(word) if parts[1] is not None]
        except ValueError:
            raise ValueError(f"word {number} has a lone brace; write {{{{ and }}}} for braces") from None
        for name, specification, conversion in fields:
            if name not in _PLACEHOLDERS or specification or conversion:
                known = ", ".join(f"{{{known}}}" for known in _PLACEHOLDERS)
                raise ValueError(
                    f"word {number} has an unknown placeholder; use {known}, or {{{{ }}}} for braces"
                )
            names.add(name)
    return names


class CustomFramework(Framework):
    def __init__(self, path: Path, options: AdapterOptions, is_built: bool = False) -> None:
        super().__init__(options)
        self.path = path.absolute()
        self.built_from = str(self.path)
        self._file = read_toml(path, FrameworkFile)
        self._needs_build = bool(self._file.build) and not is_built
        self.name, self.device, self.objectives = self._file.name, self._file.device, self._file.objectives
        self.ignores = frozenset({"seed", *Settings.model_fields} - self._supported_settings())
        self.fixed_ns_exponent = self._file.fixed_ns_exponent
        self.phase_patterns = {
            **self.phase_patterns,
            **{name: one.pattern for name, one in self._file.phases.items()},
        }
        self._interpreter: Path | None = None  # of its own environment, once that is installed
        self._install_error: UnavailableError | None = None

    def _supported_settings(self) -> set[str]:
        used = _placeholders_in(self._file.command)
        models, losses = map(set, zip(*(objective.split("-") for objective in self.objectives), strict=True))
        # A setting without a placeholder is still supported if the objectives leave no other choice.
        if "cbow" in used or len(models) == 1:
            used.add("sg")
        if losses == {"hs"}:
            used.add("negative")
        return used

    @property
    def build_key(self) -> Hashable:
        return self.path

    def version(self) -> str | None:
        if self._install_error:
            raise self._install_error
        if not self._needs_build and (self._interpreter or not self._file.requires):
            self._require_program()
        if self._file.version:
            return without_control_codes(self._file.version)
        first = re.split(r"[^\w.-]", "".join(self._file.requires[:1]))[0]
        return self.dependencies().get(canonicalize_name(first))

    def install(self, run: RunUntimed, progress: Progress) -> None:
        if not self._file.requires or self._interpreter or self._install_error:
            return
        paths = [self._beside_file(one) for one in self._file.requires]
        wanted = [Path(one) if one.startswith("/") else one for one in paths]
        try:
            self._interpreter = Environment(wanted).interpreter(run, progress)
        except UntimedError as error:
            complaints = [line for line in error.last_lines if line.lower().startswith("error")]
            reason = _PATH_OR_URL.sub("", masked("".join((complaints or error.last_lines)[-1:])))
            self._install_error = UnavailableError(
                f'its packages cannot be installed, and pip says "{reason}"',
                f"fix `requires` in {self.path.name}",
            )

    def dependencies(self) -> dict[str, str]:
        found = installed(self._interpreter) if self._interpreter else {}
        return {name: version for name, version in found.items() if name != "pip"}

    @property
    def _environment(self) -> dict[str, str]:
        if not self._interpreter:
            return {}
        programs = self._interpreter.parent
        return {
            "PATH": os.pathsep.join([str(programs), *os.get_exec_path()]),
            "VIRTUAL_ENV": str(programs.parent),
        }

    def what_it_runs(self, job: Job) -> tuple[object, ...]:
        """Return what is equal for two files that run the same code. A link to an interpreter is another one."""
        return self._interpreter, *map(os.path.normpath, self.command(job).argv)

    def prepare(self, job: Job, run: RunUntimed, progress: Progress) -> None:
        self.build(run, progress)
        self._code_sha256 = None  # the build may have made a script

    def _code(self) -> list[object]:
        file = self._file
        build = [file.build] if isinstance(file.build, str) else file.build or []
        code = code_of(file.command, build, self.path.parent, self._environment.get("PATH"))
        return [
            slow_hash(hash_of([file.command, build, file.batch_size, file.device, *code, *file.requires]))
        ]

    def build(self, run: RunUntimed, progress: Progress, label: str = "") -> None:
        """Run the file's build command in its folder. Whether anything is out of date is for that command to say."""
        if not (self._needs_build and (build := self._file.build)):
            return
        self.install(run, progress)
        if self._install_error:
            raise InputError(f"{self.name} cannot be built: {self._install_error}")
        folder = self.path.parent
        words = ["sh", "-c", build] if isinstance(build, str) else [self._in_folder(word) for word in build]
        marked = words if isinstance(build, str) else [word.replace("{folder}", ".") for word in build]
        run(f"building {self.name} {label}".strip(), self._with_secrets(words, marked), folder)
        try:
            self._require_program()
        except UnavailableError as error:
            raise InputError(f"after the build of {self.name}, {error}") from None

    def _require_program(self) -> None:
        program = self._in_folder(self._file.command[0])
        if not shutil.which(program, path=self._environment.get("PATH")) or (
            "/" in program and not Path(program).is_absolute()
        ):
            raise UnavailableError(
                f"{self._file.command[0]} is not an executable program",
                f"build it, or fix `command` in {self.path.name} (./ starts a path beside that file)",
            )

    def _in_folder(self, word: str) -> str:
        return self._beside_file(word.replace("{folder}", str(self.path.parent)))

    def command(self, job: Job) -> Command:
        settings = job.settings
        values = job.arguments | {
            "folder": self.path.parent,
            "hs": settings.hs,
            "cbow": settings.cbow,
            "ns_exponent": as_word(settings.ns_exponent),
            "batch_size": settings.batch_size or self._file.batch_size,
        }
        words = [self._beside_file(word.format_map(values)) for word in self._file.command]
        marks = {name: filled(value) for name, value in values.items()} | {"folder": "."}
        return self._with_secrets(words, [word.format_map(marks) for word in self._file.command])

    def write_script(self, job: Job, folder: Path) -> None:
        """Write its command, with the paths that its files have here. They are the user's, and are not copied."""
        words = [_without_secrets(word) for word in self.command(job).argv]
        pins = " ".join(f"{name}=={version}" for name, version in self.dependencies().items())
        packages = f", and `pip install {pins}`" if pins else ""
        write_shell_script(folder, f"the files of {self.path.name}{packages}", words)

    def _with_secrets(self, words: list[str], marked: list[str]) -> Command:
        argv = allow_listed(words, marked)
        for word in argv:  # the name of a file is no secret, and a log that names it helps
            word.secrets = {one for one in word.secrets if not os.path.lexists(self.path.parent / one)}
        return Command(argv, self._environment)

    def after_a_crash(self) -> list[str]:
        bare = (word for word in self._file.command[1:] if not word.startswith(("/", "./", "../")))
        return [
            f"If {word} means the file beside {self.path.name}, write ./{word}"
            for word in bare
            if os.path.isfile(self.path.parent / word)  # noqa: PTH113 (unlike Path's, it does not raise)
        ]

    def _beside_file(self, word: str) -> str:
        return str(self.path.parent / word) if word.startswith(("./", "../")) else word


def _without_secrets(word: str) -> str:
    for secret in sorted(word.secrets if isinstance(word, UsersWord) else (), key=len, reverse=True):
        word = word.replace(secret, MASK)
    return word
