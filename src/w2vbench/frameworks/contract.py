"""What the harness asks of a contestant's adapter, and how it follows a training's phases in its output."""

import re
import shutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import pairwise
from pathlib import Path
from typing import ClassVar, Literal, Self

from w2vbench.flags import as_word
from w2vbench.frameworks.scripts import with_environment, write_shell_script
from w2vbench.frameworks.trainers.protocol import PREFIX
from w2vbench.machine import gpu_names
from w2vbench.masking import FOLDERS, UsersWord, masked_words, shown_words
from w2vbench.messages import InputError, Progress
from w2vbench.options import TOP_K, Options, Topic, names_under
from w2vbench.repositories.code import hash_of, source_hash
from w2vbench.settings import OBJECTIVES, USUAL_NS_EXPONENT, Objective, Settings

# Names in the child's work folder. They are short and relative because the C tool overflows on long paths.
CORPUS_FILE, VECTORS_FILE = "corpus.txt", "vectors.txt"

Device = Literal["cpu", "gpu"]
PHASES = ("startup", "vocabulary", "training", "saving")
# A key of `Command.details`, for work that goes on outside the child's tree.
PARTLY_MEASURED = "memory and CPU time"
OUR_OWN = "w2vbench's own"  # the detail `trainer`, where the project wrote the training itself

WORD2VEC = "word2vec"  # as a method
WITH_OUTPUT = "+output"  # after a framework's name: it ranks items with its output matrix too


class Answer(Enum):
    """What a contestant can give."""

    WORD_VECTORS = auto()
    TEXT_VECTORS = auto()
    LISTS = auto()  # a ranking of items for each item
    PAIR_SCORES = auto()


class UntimedError(InputError):
    """A build, an install or a warm-up failed."""

    def __init__(self, message: str, last_lines: Sequence[str]) -> None:
        super().__init__(message)
        self.last_lines = last_lines  # of its log


class UnavailableError(Exception):
    """The reason why a framework cannot run here, and what to do about it."""

    def __init__(self, reason: str, advice: str) -> None:
        super().__init__(f"{reason}; {advice}")


class AdapterOptions(Options):
    """The options for single frameworks, with what adapters know of the machine and of their build."""

    has_gpu: bool = False
    interpreter: Path | None = None  # for a Python trainer; by default our own
    adapters_folder: Path = Path(__file__).parent  # holds the trainers; another checkout's, in `ab`

    @classmethod
    def of(cls, options: Options) -> Self:
        """Leave out all other options, so that a change in those never looks like another build."""
        return cls(**options.model_dump(include={*names_under(Topic.FRAMEWORK)}), has_gpu=bool(gpu_names()))

    def changed(self, **values: Path) -> Self:
        return self.model_copy(update=values)


@dataclass(frozen=True)
class Job:
    settings: Settings
    seed: int
    corpus: Path
    corpus_sha256: str
    distinct_words: int
    vocabulary_size: int
    # For methods other than word2vec.
    questions: Path | None = None  # a folder
    top_k: int = TOP_K
    are_baskets: bool = False

    @property
    def matrix_bytes(self) -> int:
        return 4 * self.vocabulary_size * self.settings.size

    @property
    def arguments(self) -> dict[str, object]:
        """The arguments of our own trainers, by the names of their flags."""
        files = {"corpus": CORPUS_FILE, "output": VECTORS_FILE}
        return {**files, "seed": self.seed, **self.settings.stated}


@dataclass(frozen=True)
class Command:
    """A command to run in a fresh folder that holds `CORPUS_FILE` and the `links`. It writes `VECTORS_FILE` there."""

    argv: Sequence[str]
    environment: Mapping[str, str] = field(default_factory=dict)
    links: Mapping[str, Path] = field(default_factory=dict)
    # Choices that shape the result but are not settings, such as a heap size. They are saved and shown.
    details: Mapping[str, str] = field(default_factory=dict)

    def copy_links_into(self, folder: Path) -> None:
        for name, source in self.links.items():
            shutil.copytree(source, folder / name, ignore=shutil.ignore_patterns("__pycache__"))

    @property
    def portable_argv(self) -> list[str]:
        """The command, fit to be shared: each absolute path is cut to its last part, and secrets are masked."""
        if users := [word for word in self.argv if isinstance(word, UsersWord)]:
            return masked_words(shown_words(users))
        return masked_words(FOLDERS.sub("", word) for word in self.argv)


# Runs an untimed command under supervision: what it is doing, the command, and the folder to run it in.
RunUntimed = Callable[[str, Command, Path | None], None]


class Contestant(ABC):
    """Anything that is measured: a word2vec framework, or another method."""

    name: str
    method: str
    device: Device = "cpu"
    answers: frozenset[Answer] = frozenset({Answer.WORD_VECTORS})
    # Its rule of validity, besides finite numbers.
    keeps_vocabulary: bool  # its vectors are those of exactly the words that occur `min_count` times
    must_learn: bool  # it fails under a threshold

    writes_clean_text: ClassVar[bool] = False  # as our trainers do, so an export can ship its very bytes
    warm_up_tokens: ClassVar[int] = 0  # that it trains on before it reaches its full speed, as a JVM does
    garbage_mib_per_epoch: ClassVar[float] = (
        0  # that piles up outside a JVM's heap, until there is a heap's size of it
    )
    # Settings, or `seed`, that it does not support.
    ignores: frozenset[str] = frozenset()
    # What it uses if it ignores `ns_exponent`. Where that is not known, it is taken to be the usual one.
    fixed_ns_exponent: float | None = None
    parameters: Mapping[str, str] = {}  # its own settings, which no other framework need have
    # What would puzzle someone who reads its command beside the settings. Reports show it.
    about_its_command: ClassVar[str] = ""

    # The line of output with which each phase starts, and the line that gives the percentage done.
    phase_patterns: Mapping[str, str] = {phase: f"^{PREFIX}phase {phase}$" for phase in PHASES[1:]}
    progress_pattern: ClassVar[str] = rf"^{PREFIX}progress (\d+)%"
    # True if it cannot say when saving starts, but creates no file before then.
    saving_starts_with_first_file: ClassVar[bool] = False

    def __init__(self, options: AdapterOptions) -> None:
        self.options = options
        self.built_from: str | None = None  # the side, if it names a TOML file or a source folder
        self.named_as: str | None = None  # the side, if it names another build
        self._code_sha256: str | None = None

    @property
    def is_word2vec(self) -> bool:
        return self.method == WORD2VEC

    def why_not_under(self, settings: Settings) -> str | None:
        """Say why it cannot train with these settings, if it cannot."""
        return None

    @property
    def varied_parameters(self) -> list[str]:
        """Those of its own parameters that a sweep or a flag has set, as NAME=VALUE words."""
        return []

    def variants(self) -> list[Self]:
        """Return it once for each combination of its own parameters."""
        return [self]

    def with_parameters(self, values: Mapping[str, str]) -> Self:
        return self

    @property
    def side(self) -> str:
        """The word that names this very build in a command."""
        return self.named_as or type(self).name

    @property
    def family(self) -> str:
        """The name that a CPU framework and its GPU twin share, for their marker and their thresholds."""
        return self.name.removesuffix("-gpu")

    @property
    def can_be_paused(self) -> bool:
        """Whether stopping its processes stops its work, which goes on in a GPU or a cluster."""
        return self.device == "cpu"

    def build_key(self, job: Job) -> Hashable:
        """Return a key that is equal for the frameworks and jobs that one `prepare` serves."""
        return self.name, repr(self.options)

    @abstractmethod
    def version(self) -> str | None:
        """Return the version at once, without importing the framework, or raise `UnavailableError`."""

    def runtime(self) -> str | None:
        """Return the name and version of what it runs on, other than Python."""
        return None

    def install(self, run: RunUntimed, progress: Progress) -> None:  # noqa: B027
        """Install the packages that it asks for. If that fails, `version` says why."""

    def require_gpu(self) -> None:  # noqa: B027
        """Raise `UnavailableError` if this build cannot use the machine's GPU."""

    def dependencies(self) -> dict[str, str]:
        """Return the versions of the packages that it depends on, where they are known."""
        return {}

    def prepare(self, job: Job, run: RunUntimed, progress: Progress) -> None:  # noqa: B027
        """Build and warm up, once per run and outside the timing."""

    @abstractmethod
    def command(self, job: Job) -> Command: ...

    def write_script(self, job: Job, folder: Path) -> None:
        """Write what repeats this training without w2vbench."""
        command = self._command_to_share(job)
        command.copy_links_into(folder)
        write_shell_script(
            folder,
            job.corpus_sha256,
            self._needs(),
            with_environment(command.environment, command.portable_argv),
        )

    def _command_to_share(self, job: Job) -> Command:
        return self.command(job)

    def _needs(self) -> str:
        return f"{self.name} {self.version() or ''}".strip()

    def code_sha256(self) -> str | None:
        """Return a hash of the code that its command runs, whichever folder that code lies in."""
        if not self._code_sha256 and (parts := self._code()):
            self._code_sha256 = hash_of(parts)
        return self._code_sha256

    def _code(self) -> list[object]:
        """Return what identifies its code: by default, the sources of our trainer for it, if there is one."""
        folder = self.options.adapters_folder / f"{self.name.partition('-')[0]}_trainer"
        return [self.version(), source_hash(folder)] if folder.is_dir() else []

    def source(self) -> str | None:
        """Return the side that names its TOML file or source folder, such as `gensim@/checkout`, if it has one."""
        return self.built_from

    def after_a_crash(self) -> list[str]:
        """Return likely causes of a crash that its log would not name."""
        return []

    def counted_epochs(self, settings: Settings) -> int:
        """Return the epochs that count as its work. If it ignores the setting, only one is certain."""
        return 1 if "epochs" in self.ignores else settings.epochs

    def ignored(self, settings: Settings) -> list[str]:
        """Return the names of the requested settings that it does not support."""
        asked = [*settings.model_dump(exclude_none=True), "seed"]
        own_exponent = USUAL_NS_EXPONENT if self.fixed_ns_exponent is None else self.fixed_ns_exponent
        if settings.hs or settings.ns_exponent == own_exponent:
            asked.remove("ns_exponent")
        return [name for name in asked if name in self.ignores]


class Framework(Contestant):
    """An implementation of word2vec. All are given the same work."""

    method = WORD2VEC
    keeps_vocabulary = True
    must_learn = True
    objectives: Sequence[Objective] = OBJECTIVES
    runs_by_default: ClassVar[bool] = True
    is_our_kernel: ClassVar[bool] = False  # no outside framework does its arithmetic

    def why_not_under(self, settings: Settings) -> str | None:
        if settings.objective in self.objectives:
            return None
        model, loss = (first := self.objectives[0]).split("-")
        flags = f"--sg {int(model == 'sg')} --negative {0 if loss == 'hs' else 5}"
        return f"{self.name} has only {', '.join(self.objectives)}; include it with --settings {first}, or {flags}"


def as_flags(arguments: Mapping[str, object], dashes: str = "--") -> list[str]:
    return [word for name, value in arguments.items() for word in (dashes + name, as_word(value))]


class Timeline:
    """The start of each phase of a training, and its progress, as read from its output."""

    def __init__(self, framework: Contestant) -> None:
        self._awaited = {phase: re.compile(pattern) for phase, pattern in framework.phase_patterns.items()}
        self._progress = re.compile(framework.progress_pattern)
        self.starts: dict[str, float] = {}
        self.status = "running"
        self.share_done = 0.0

    def read(self, line: str, when: float) -> None:
        if match := self._progress.search(line):
            self.status = f"training {match[1]}%"
            self.share_done = int(match[1]) / 100
        for phase, pattern in self._awaited.items():
            if phase not in self.starts and pattern.search(line):
                self.starts[phase] = when
                self.status = phase

    def durations(self, started: float, wall_s: float) -> dict[str, float | None]:
        """Return each phase's seconds until the next starts, or None if either start is missing or out of order."""
        ended = started + wall_s
        # A line may be read a moment after its writer has exited.
        starts = {"startup": started} | {phase: min(when, ended) for phase, when in self.starts.items()}
        edges = [*map(starts.get, PHASES), ended]
        return {
            phase: end - start if start is not None and end is not None and start <= end else None
            for phase, (start, end) in zip(PHASES, pairwise(edges), strict=True)
        }
