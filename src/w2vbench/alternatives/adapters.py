"""How each alternative is started, what it answers, and what it is expected to need."""

import sys
from collections.abc import Hashable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import ClassVar, NamedTuple

from packaging.version import Version

from w2vbench import __version__
from w2vbench.alternatives.methods.protocol import LISTS, QUESTIONS
from w2vbench.files.cache import cached_folder
from w2vbench.files.finding import from_here, printable, require_file
from w2vbench.frameworks.contract import (
    VECTORS_FILE,
    AdapterOptions,
    Answer,
    Command,
    Contestant,
    Job,
    RunUntimed,
    UnavailableError,
    as_flags,
)
from w2vbench.frameworks.environments import Package
from w2vbench.frameworks.scripts import how_to_install, write_shell_script
from w2vbench.messages import Progress
from w2vbench.repositories.code import hash_of, source_hash
from w2vbench.settings import Settings

_METHODS = Path(__file__).with_name("methods")
_ALL_SETTINGS = frozenset({"seed", *Settings.model_fields})


class Sizes(NamedTuple):
    """Of the data that an alternative is about to be given."""

    tokens: int
    distinct_words: int
    vocabulary: int
    longest_line: int
    settings: Settings


class Needs(NamedTuple):
    """Rough estimates for two cores, meant to be high. They only decide whether it is skipped."""

    memory_bytes: float
    seconds: float

    def plus(self, memory_bytes: float, seconds: float) -> "Needs":
        return Needs(self.memory_bytes + memory_bytes, self.seconds + seconds)


class Alternative(Contestant):
    title: ClassVar[str]  # in a sentence
    module: ClassVar[str]
    requirement: ClassVar[str] = "scipy"
    uses: ClassVar[Sequence[str]] = ()  # the settings that it takes from the run's first setting
    is_floor: ClassVar[bool] = False  # it knows nothing of what belongs together
    is_pretrained: ClassVar[bool] = False
    is_random: ClassVar[bool] = False  # its model starts from random numbers
    must_learn = False
    keeps_vocabulary = True

    def __init__(self, options: AdapterOptions) -> None:
        super().__init__(options)
        self.method = type(self).name
        self.ignores = _ALL_SETTINGS.difference(self.uses)

    def needs(self, data: Sizes) -> Needs:
        """Estimate what it needs. By default that is what reading the text takes."""
        return Needs(
            30 * data.tokens + 300 * data.distinct_words, 3e-7 * data.tokens + 2e-6 * data.distinct_words
        )

    def version(self) -> str:
        Package([self.requirement]).version(self.requirement)
        return __version__

    def dependencies(self) -> dict[str, str]:
        return {
            name: Package([name]).version(name)
            for name in dict.fromkeys([self.requirement, "numpy", "scipy"])
        }

    def prepare(self, job: Job, run: RunUntimed, progress: Progress) -> None:
        # A first import compiles byte code, which must not be timed. Once for each installation is enough.
        key = f"warm/{hash_of([sys.executable, self.module, self.code_sha256()])[:16]}"
        cached_folder(key, lambda _: run(f"warming up {self.name}", self._child(["--help"]), None), progress)

    def command(self, job: Job) -> Command:
        values = {name: job.arguments[name] for name in self.uses}
        values |= {"top_k": job.top_k} if Answer.LISTS in self.answers else {}
        return self._child([*as_flags(values), *self._own_flags(job)], job.questions)

    def write_script(self, job: Job, folder: Path) -> None:
        command = self.command(replace(job, questions=None))  # unasked, it answers for every item
        command.copy_links_into(folder)
        needs = how_to_install([f"{name}=={version}" for name, version in self.dependencies().items()], [])
        result = LISTS if Answer.LISTS in self.answers else VECTORS_FILE
        write_shell_script(folder, job.corpus_sha256, needs, command.portable_argv, result=result)

    def _own_flags(self, job: Job) -> list[str]:
        return []

    def _child(self, arguments: Sequence[str], questions: Path | None = None) -> Command:
        links = {_METHODS.name: _METHODS} | ({QUESTIONS: questions} if questions else {})
        return Command([sys.executable, "-m", f"{_METHODS.name}.{self.module}", *arguments], links=links)

    def _code(self) -> list[object]:
        return [source_hash(_METHODS), sorted(self.dependencies().items())]


class Tfidf(Alternative):
    name = "tfidf"
    title = "TF-IDF"
    module = "tfidf"
    requirement = "scikit-learn"
    answers = frozenset({Answer.TEXT_VECTORS})

    def needs(self, data: Sizes) -> Needs:
        return Needs(0, 0)  # it reads only the sets, which the probe holds in memory anyway


class PpmiSvd(Alternative):
    name = "ppmi-svd"
    title = "PPMI with SVD"
    module = "ppmi_svd"
    requirement = "scikit-learn"
    uses = ("size", "window", "min_count", "sample", "seed")
    is_random = True

    def needs(self, data: Sizes) -> Needs:
        size = data.settings.size
        pairs = data.tokens * min(data.settings.window, data.longest_line)
        entries = min(pairs / 2, data.vocabulary**2)
        numbers = data.vocabulary * size
        seconds = 5e-8 * pairs + 6e-9 * entries * size + (4e-7 + 2e-9 * size) * numbers
        return super().needs(data).plus(40 * entries + 32 * numbers, seconds)


class FastRp(Alternative):
    name = "fastrp"
    title = "FastRP"
    module = "fastrp"
    uses = ("size", "min_count", "seed")
    is_random = True

    def needs(self, data: Sizes) -> Needs:
        numbers = data.vocabulary * data.settings.size
        return super().needs(data).plus(24 * numbers, 6e-7 * numbers + 1e-7 * data.tokens)


class Cooccurrence(Alternative):
    name = "cooccurrence"
    title = "counting co-occurrences"
    module = "counting"
    uses = ("min_count",)
    answers = frozenset({Answer.LISTS})

    def needs(self, data: Sizes) -> Needs:
        return super().needs(data).plus(100 * data.tokens, 1e-6 * data.tokens)

    def _own_flags(self, job: Job) -> list[str]:
        return ["--baskets"] if job.are_baskets else []


class Successors(Cooccurrence):
    name = "successors"
    title = "counting successors"

    def _own_flags(self, job: Job) -> list[str]:
        return ["--successors"]


class Ease(Alternative):
    name = "ease"
    title = "EASE"
    module = "ease"
    answers = frozenset({Answer.LISTS})
    uses = ("min_count", "seed")

    def needs(self, data: Sizes) -> Needs:
        """It inverts a dense matrix of all items by all items, about four times."""
        return (
            super()
            .needs(data)
            .plus(32 * data.vocabulary**2, 1e-10 * data.vocabulary**3 + 2e-7 * data.vocabulary**2)
        )


class Als(Alternative):
    name = "als"
    title = "ALS"
    module = "als"
    requirement = "implicit"
    answers = frozenset({Answer.LISTS, Answer.WORD_VECTORS})
    uses = ("size", "min_count", "seed", "workers")
    is_random = True

    def needs(self, data: Sizes) -> Needs:
        most_sessions = data.tokens / 2
        numbers = (most_sessions + 3 * data.vocabulary) * data.settings.size
        return super().needs(data).plus(4 * numbers, 1e-6 * numbers)


class RandomVectors(Alternative):
    name = "random"
    title = "random vectors"
    module = "random_vectors"
    uses = ("size", "min_count", "seed")
    is_random = True
    is_floor = True


class Popularity(Alternative):
    name = "popularity"
    title = "the most popular items"
    module = "popularity"
    answers = frozenset({Answer.LISTS})
    is_floor = True


class Degrees(Alternative):
    name = "degrees"
    title = "the nodes' degrees"
    module = "degrees"
    answers = frozenset({Answer.PAIR_SCORES})
    is_floor = True


class Pretrained(Alternative):
    """A model that was trained elsewhere, which the user names after a colon."""

    placeholder: ClassVar[str]
    is_pretrained = True
    keeps_vocabulary = False

    def __init__(self, options: AdapterOptions, source: str) -> None:
        super().__init__(options)
        self.source_of_model = source
        is_local = Path(source).is_absolute()
        # A run saves no folders.
        self.name = f"{self.method}:{printable(Path(source).name) if is_local else source}"
        self.named_as = f"{self.method}:{from_here(Path(source)) if is_local else source}"

    def needs(self, data: Sizes) -> Needs:
        return Needs(0, 0)

    def build_key(self, job: Job) -> Hashable:
        return self.source_of_model

    def write_script(self, job: Job, folder: Path) -> None:
        """Write no script, since nothing was trained."""


class PretrainedVectors(Pretrained):
    name = "vectors"
    title = "pretrained vectors"
    placeholder = "PATH"

    def version(self) -> str:
        if not Path(self.source_of_model).is_dir():
            require_file(Path(self.source_of_model))
        return __version__

    def prepare(self, job: Job, run: RunUntimed, progress: Progress) -> None:
        """Do nothing, since this process has imported all that the child will."""

    def command(self, job: Job) -> Command:
        argv = [sys.executable, "-m", "w2vbench.alternatives.pretrained", "--vectors", self.source_of_model]
        return Command(argv, links={QUESTIONS: job.questions} if job.questions else {})


class Encoder(Pretrained):
    name = "encoder"
    title = "a pretrained encoder"
    placeholder = "NAME"
    module = "encoder"
    requirement = "sentence-transformers"
    answers = frozenset({Answer.TEXT_VECTORS, Answer.WORD_VECTORS})

    def version(self) -> str:
        if Version(Package([self.requirement]).version(self.requirement)).major < 6:
            raise UnavailableError(
                f"{self.requirement} before version 6 runs the code in a model's folder",
                f"run `pip install --upgrade {self.requirement}`",
            )
        return __version__

    def prepare(self, job: Job, run: RunUntimed, progress: Progress) -> None:
        run(f"fetching {self.name}", self._child([*self._own_flags(job), "--fetch"]), None)

    def _own_flags(self, job: Job) -> list[str]:
        return ["--model", self.source_of_model]
