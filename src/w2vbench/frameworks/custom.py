"""Anyone's own command, described by a TOML file."""

import math
import os
import re
import shutil
from collections.abc import Hashable, Iterable, Iterator, Mapping
from copy import copy
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Self

from packaging.utils import canonicalize_name

from w2vbench.files.finding import from_here
from w2vbench.flags import as_word
from w2vbench.frameworks.contract import (
    AdapterOptions,
    Command,
    Framework,
    Job,
    RunUntimed,
    UnavailableError,
    UntimedError,
)
from w2vbench.frameworks.environments import Environment, Package, installed
from w2vbench.frameworks.framework_file import FrameworkFile, placeholders_in
from w2vbench.frameworks.named_code import code_of
from w2vbench.frameworks.python_imports import PythonCommand, module_hash
from w2vbench.frameworks.scripts import how_to_install, write_shell_script
from w2vbench.masking import allow_listed, filled, masked, slow_hash, with_whole_paths
from w2vbench.messages import InputError, Progress, without_control_codes
from w2vbench.repositories.code import hash_of, is_source
from w2vbench.settings import MOST_SETTINGS, Settings
from w2vbench.validation import read_toml

_QUESTIONS = "questions"
_PATH_OR_URL = re.compile(r"""(\w+://|(?<![\w.])/)[^\s'"]*/""")  # up to its last part
_ITS_FOLDER = (
    "./w2vbench-folder"  # stands for {folder} while a command is masked, as a path that is no secret
)


def _given_parameters(words: Iterable[str], declared: Mapping[str, list[str]]) -> dict[str, list[str]]:
    """Read the values that --parameters gives to the declared names."""
    given: dict[str, list[str]] = {}
    for name, _, text in (word.partition("=") for word in words):
        if name in declared:
            values = [text] if text in declared[name] else text.split(",")
            given[name] = list(dict.fromkeys([*given.get(name, ()), *values]))
    return given


@dataclass
class _Installation:
    """What installing and building a trainer gave. All variants of one trainer share it."""

    interpreter: Path | None = None
    error: UnavailableError | None = None
    code: str | None = None  # its hash


class CustomFramework(Framework):
    def __init__(self, path: Path, options: AdapterOptions, is_built: bool = False) -> None:
        super().__init__(options)
        self.path = path.absolute()
        self.built_from = str(self.path)
        self._file = read_toml(path, FrameworkFile)
        self._needs_build = bool(self._file.build) and not is_built
        self.name = self._file.name
        self.device = self._file.device
        self.objectives = self._file.objectives
        self.method = self._file.method
        self.keeps_vocabulary = self.is_word2vec
        self.ignores = frozenset({"seed", *Settings.model_fields} - self._supported_settings())
        self.fixed_ns_exponent = self._file.fixed_ns_exponent
        self.phase_patterns = {
            **self.phase_patterns,
            **{name: one.pattern for name, one in self._file.phases.items()},
        }
        self._choices = self._file.parameters | _given_parameters(options.parameters, self._file.parameters)
        self.parameters = {name: values[0] for name, values in self._choices.items() if not values[1:]}
        self._installation = _Installation()

    def _supported_settings(self) -> set[str]:
        used = placeholders_in(self._file.command, self._file.parameters)
        if not self.is_word2vec:
            return used
        models, losses = map(set, zip(*(objective.split("-") for objective in self.objectives), strict=True))
        # A setting without a placeholder is still supported if the objectives leave no other choice.
        if "cbow" in used or len(models) == 1:
            used.add("sg")
        if losses == {"hs"}:
            used.add("negative")
        return used

    def why_not_under(self, settings: Settings) -> str | None:
        return super().why_not_under(settings) if self.is_word2vec else None

    @property
    def varied_parameters(self) -> list[str]:
        declared = self._file.parameters
        return [f"{name}={value}" for name, value in self.parameters.items() if [value] != declared[name]]

    def variants(self) -> list[Self]:
        choices = self._choices | {name: [value] for name, value in self.parameters.items()}
        if (count := math.prod(map(len, choices.values()))) > MOST_SETTINGS:
            raise InputError(
                f"the parameters of {self.path.name} make {count:,} combinations, and the limit is {MOST_SETTINGS}; "
                "give fewer values"
            )
        return [
            self.with_parameters(dict(zip(choices, values, strict=True)))
            for values in product(*choices.values())
        ]

    def with_parameters(self, values: Mapping[str, str]) -> Self:
        parameters = {**self.parameters, **values}
        parameters = {name: parameters[name] for name in self._choices if name in parameters}
        if parameters == self.parameters:
            return self
        variant = copy(self)
        variant.parameters = parameters
        return variant

    @property
    def side(self) -> str:
        return self.named_as or from_here(self.path)

    def build_key(self, job: Job) -> Hashable:
        return self.path

    def version(self) -> str | None:
        if self._installation.error:
            raise self._installation.error
        if not self._needs_build and (self._installation.interpreter or not self._file.requires):
            self._require_program()
        if self._file.version:
            return without_control_codes(self._file.version)
        first = re.split(r"[^\w.-]", "".join(self._file.requires[:1]))[0]
        return self.dependencies().get(canonicalize_name(first))

    def install(self, run: RunUntimed, progress: Progress) -> None:
        if not self._file.requires or self._installation.interpreter or self._installation.error:
            return
        try:
            self._installation.interpreter = Environment(self._requirements).interpreter(run, progress)
        except UntimedError as error:
            complaints = [line for line in error.last_lines if line.lower().startswith("error")]
            reason = _PATH_OR_URL.sub("", masked("".join((complaints or error.last_lines)[-1:])))
            self._installation.error = UnavailableError(
                f'its packages cannot be installed, and pip says "{reason}"',
                f"fix `requires` in {self.path.name}",
            )

    @property
    def _requirements(self) -> list[str | Path]:
        words = map(self._beside_file, self._file.requires)
        return [Path(one) if one.startswith("/") else one for one in words]

    def dependencies(self) -> dict[str, str]:
        found = installed(self._installation.interpreter) if self._installation.interpreter else {}
        return {name: version for name, version in found.items() if name != "pip"}

    @property
    def _environment(self) -> dict[str, str]:
        if not self._installation.interpreter:
            return {}
        programs = self._installation.interpreter.parent
        return {
            "PATH": os.pathsep.join([str(programs), *os.get_exec_path()]),
            "VIRTUAL_ENV": str(programs.parent),
        }

    def what_it_runs(self, job: Job) -> tuple[object, ...]:
        """Return what is equal for two files that run the same code. A link to an interpreter is another one."""
        return self._installation.interpreter, *map(os.path.normpath, self.command(job).argv)

    def prepare(self, job: Job, run: RunUntimed, progress: Progress) -> None:
        self.build(run, progress)
        self._installation.code = None  # the build may have made a script

    def code_sha256(self) -> str | None:
        self._installation.code = self._installation.code or hash_of(self._code())
        return self._installation.code

    def _code(self) -> list[object]:
        file = self._file
        build = [file.build] if isinstance(file.build, str) else file.build or []
        code = [*code_of(file.command, build, self.path.parent, self._environment.get("PATH"))]
        code += map(module_hash, self._code_from_elsewhere())
        return [
            slow_hash(hash_of([file.command, build, file.batch_size, file.device, *code, *file.requires]))
        ]

    def _code_from_elsewhere(self) -> Iterator[Path]:
        """Yield its local packages and the user's modules that it imports, unless they are sources beside its file."""
        places = [one for one in self._requirements if isinstance(one, Path)]
        if not self._file.requires and (command := self.python_command()):
            places += command.own_modules()
        folder = self.path.parent.resolve()
        for place in places:
            is_beside = place.resolve().is_relative_to(folder) and "site-packages" not in place.parts
            if not (is_beside and (place.is_dir() or is_source(place))):
                yield place

    def python_command(self) -> PythonCommand | None:
        return PythonCommand.of(list(map(self._in_folder, self._file.command)), self._environment.get("PATH"))

    def build(self, run: RunUntimed, progress: Progress, label: str = "") -> None:
        """Run the file's build command in its folder. Whether anything is out of date is for that command to say."""
        if not (self._needs_build and (build := self._file.build)):
            return
        self.install(run, progress)
        if self._installation.error:
            raise InputError(f"{self.name} cannot be built: {self._installation.error}")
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
        values = self._values(job)
        words = [self._beside_file(word.format_map(values)) for word in self._file.command]
        command = self._with_secrets(words, self._marked(values, folder="."))
        return replace(command, links={_QUESTIONS: job.questions}) if job.questions else command

    def _values(self, job: Job) -> dict[str, object]:
        settings = job.settings
        if swept := [name for name in self._choices if name not in self.parameters]:
            raise InputError(
                f"{swept[0]} has several values in {self.path.name}, and this command trains with one; "
                f"choose it, as in --parameters {swept[0]}={self._choices[swept[0]][0]}"
            )
        return job.arguments | {
            **self.parameters,
            "folder": self.path.parent,
            "words": f"{_QUESTIONS}/words.txt",
            "hs": settings.hs,
            "cbow": settings.cbow,
            "ns_exponent": as_word(settings.ns_exponent),
            "batch_size": settings.batch_size or self._file.batch_size,
        }

    def _marked(self, values: Mapping[str, object], folder: str) -> list[str]:
        """Return the words of its command, with marks around the values that we filled in."""
        marks = {name: filled(value) for name, value in values.items()} | {"folder": folder}
        return [word.format_map(marks) for word in self._file.command]

    def write_script(self, job: Job, folder: Path) -> None:
        """Write its command, with the paths that its files have here. They are the user's, and are not copied."""
        masked_words = with_whole_paths(self._marked(self._values(job), _ITS_FOLDER))
        words = [self._beside_file(word.replace(_ITS_FOLDER, str(self.path.parent))) for word in masked_words]
        releases = {
            name: Package([name], self._installation.interpreter).release() for name in self.dependencies()
        }
        packages = how_to_install(
            list(filter(None, releases.values())), [name for name, release in releases.items() if not release]
        )
        needs = ", and ".join(filter(None, [f"the files of {self.path.name}", packages]))
        self.command(job).copy_links_into(folder)
        write_shell_script(folder, job.corpus_sha256, needs, words)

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
