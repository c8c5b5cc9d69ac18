"""Every option other than the training settings. It imports little, so that --help stays instant."""

import os
import re
from collections.abc import Mapping, Sized
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self, TypeVar, get_origin

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from w2vbench.files.columns import chosen_columns
from w2vbench.files.finding import unpacked_name
from w2vbench.files.validation import describe, flag
from w2vbench.messages import InputError, unknown_name
from w2vbench.store.output_folder import OutputFolder

if TYPE_CHECKING:
    from w2vbench.corpus.reading import Reading
    from w2vbench.frameworks.contract import AdapterOptions
    from w2vbench.quality.evaluation import SetFiles

ANALOGY_LIMIT = 300_000
TIME_BUDGET_S = 600
MOST_EPOCHS = 32

T = TypeVar("T")


def _looks_like(pattern: str, example: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"cannot read {text!r}; write it like {example}")
        return text

    return AfterValidator(check)


def _as_pairs(given: Any) -> Any:
    is_nested = isinstance(given, list | tuple) and all(isinstance(one, list | tuple) for one in given)
    pairs = given if is_nested else [given]
    if any(not isinstance(pair, Sized) or len(pair) != 2 for pair in pairs):
        raise ValueError("give a training file and a test file")
    return pairs


def _as_word(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


Split = tuple[Path, Path]  # a training file and a test file
Splits = Annotated[list[Split], BeforeValidator(_as_pairs)]


class Options(BaseModel):
    """A field is an option's one declaration. It gives the flag, the keyword, the help and the checks."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True)

    @field_validator("*", mode="before")
    @classmethod
    def _as_if_typed(cls, value: object, info: ValidationInfo) -> object:
        """From Python, one value may stand for a list of one, and a dict for NAME=VALUE words."""
        if isinstance(value, os.PathLike):
            value = os.fspath(value)
        if get_origin(cls.model_fields[str(info.field_name)].annotation) is not list:
            return value
        if isinstance(value, Mapping):
            return [f"{name}={_as_word(one)}" for name, one in value.items()]
        return [value] if isinstance(value, str) else value

    @classmethod
    def read(cls, given: object) -> Self:
        try:
            return cls.model_validate(given_flags(given, cls))
        except ValidationError as error:
            spelled = describe(error, lambda name: "--" + name.split(".")[0].replace("_", "-"))
            raise InputError(spelled) from error

    def _fill(self, shape: type[T], **more: object) -> T:
        """A lower layer's argument, whose fields are spelled as ours are."""
        return shape(**self.model_dump(include={field.name for field in fields(shape)}), **more)  # type: ignore[arg-type]


class ChoiceOptions(Options):
    frameworks: list[str] = flag(
        "NAME",
        "which to compare; `w2vbench doctor` lists them (default: all that are ready, except gensim-iter)",
        [],
    )
    add_framework: list[Path] = flag("FILE.toml", "add your own trainer, described in this file", [])
    settings: list[str] = flag(
        "NAME",
        "sg-ns, cbow-ns, sg-hs (the default three), cbow-hs or classic; sg is skip-gram, ns negative sampling, "
        "hs hierarchical softmax",
        [],
    )
    corpus: str | None = flag(
        "NAME", "a built-in corpus: wiki-sample (the default), text8, or planted[:TOKENS[:SEED]]"
    )
    fname: Path | None = flag("PATH", "your own corpus: a file or a folder, plain or compressed")


class GraphOptions(Options):
    edges: Path | None = flag(
        "FILE", "an edge list, two nodes a line; train on random walks and score link_auc"
    )
    walks: int = flag("N", "random walks from each node", 10, ge=1, le=10_000)
    walk_length: int = flag("N", "nodes in a walk", 40, ge=2, le=1_000)


class EncodingOptions(Options):
    encoding: str | None = flag("NAME", "for text that is not UTF-8, such as cp1252")


class CaseOptions(Options):
    keep_case: bool = flag(None, "keep capitals in your evaluation sets and with --tokenize", False)


class LogOptions(Options):
    group_by: str | None = flag("NAME", "the column that names each row's session")
    order_by: str | None = flag("NAME", "sort each session by this column of times or numbers")
    date_format: str | None = flag(
        "FORMAT", "how to read that column if its dates are ambiguous, such as %d/%m/%Y"
    )
    next_item: bool = flag(None, "hold out the sessions' last items, and score hit_rate and ndcg", False)


class ReadingOptions(EncodingOptions, CaseOptions, LogOptions):
    text_column: str | None = flag(
        "NAME", "the column to read in CSV, TSV or JSON Lines, by name or number (default: text)"
    )
    separator: str | None = flag("CHARS", "what separates tokens besides spaces, such as , or '|'")
    tokenize: bool = flag(None, "lower-case raw prose and strip its punctuation", False)
    plain_text: bool = flag(None, "read the corpus as words, even if it looks like a table or a dump", False)

    @property
    def reading(self) -> "Reading":
        from w2vbench.corpus.reading import Reading

        return replace(self._fill(Reading), keep_case=self.keep_case and self.tokenize)


class MeasuringOptions(Options):
    rounds: int = flag("N", "trainings per framework and setting", 3, ge=1, le=10_000)
    # With the rounds added, it fits a C int.
    seed: int = flag("N", "the first round's seed; each round adds one", 1, ge=0, le=1_000_000_000)
    train_timeout: float | None = flag("SECONDS", "fail a training that takes longer than this", gt=0)
    holdout: float = flag(
        "SHARE", "share of the text kept out of training, for the heldout score", 0.02, ge=0, le=0.5
    )
    min_quality: list[str] = flag("NAME=VALUE", "fail a training that scores lower, such as heldout=0.6", [])


_Columns = Annotated[str, _looks_like(r".+=.+,.+", "pairs=word1,word2,mean for pairs.csv, or pairs=2,3,5")]


class ScoringOptions(EncodingOptions, CaseOptions):
    word_pairs: list[Path] = flag("PATH", "similarity sets: two words and a rating a line", [])
    download_word_pairs: bool = flag(None, "add the 12 similarity sets of the 2017 comparison", False)
    analogies: list[Path] = flag("PATH", "analogy sets: four words a line", [])
    analogy_limit: int = flag("N", "answer analogies among the N commonest words", ANALOGY_LIMIT, ge=4)
    classify: list[Path] = flag(
        "PATH", "score a linear classifier on this data: a sentence and its label a line", []
    )
    classify_split: Splits = flag("FILE", "the same, with your own training file and test file", [])
    tag: list[Path] = flag(
        "PATH", "score a linear tagger on this data: words and IOB tags in CoNLL columns", []
    )
    tag_split: Splits = flag("FILE", "the same, with your own training file and test file", [])
    columns: list[_Columns] = flag(
        "STEM=A,B", "the columns to read in the file with that stem, by name or by number from 1", []
    )

    @property
    def set_files(self) -> "SetFiles":
        from w2vbench.quality.evaluation import SetFiles

        return self._fill(SetFiles)


class OutputOptions(Options):
    output_dir: Path = flag("FOLDER", "where to keep saved runs, logs and vectors", Path("persistent"))
    platform: str = flag("LABEL", "your name for this machine, saved with the run", "local", min_length=1)
    price_per_hour: float | None = flag("PRICE", "what the machine costs, to turn time into money", gt=0)

    @property
    def output(self) -> OutputFolder:
        return OutputFolder(self.output_dir.expanduser().absolute())


_Heap = Annotated[str, _looks_like(r"[1-9]\d*[mMgG]", "512m or 4g")]
_Master = Annotated[str, _looks_like(r"local.*|yarn|\w+://.+", "spark://HOST:7077")]
_SparkSetting = Annotated[str, _looks_like(r"[\w.-]+=.*", "spark.executor.cores=4")]
_Uri = Annotated[str, _looks_like(r"\w+://.+", "hdfs://NAMENODE:8020/tmp or file:///shared")]


class FrameworkOptions(Options):
    originalc_binary: Path | None = flag("PATH", "your own build of word2vec.c")
    jvm_heap: _Heap | None = flag("SIZE", "heap for Spark and DL4J, such as 4g (default: sized from the job)")
    spark_master: _Master | None = flag("URL", "a cluster to train on (default: local[workers])")
    spark_partitions: int | None = flag(
        "N", "parts that train separately in each epoch (default: workers)", ge=1
    )
    spark_conf: list[_SparkSetting] = flag("KEY=VALUE", "any Spark setting; may be repeated", [])
    spark_stage: _Uri | None = flag("URI", "a folder that executors can read, to copy the corpus into")

    def for_frameworks(self) -> "AdapterOptions":
        from w2vbench.frameworks.contract import AdapterOptions
        from w2vbench.machine import gpu_names

        return self._fill(AdapterOptions, has_gpu=bool(gpu_names()))


class TargetOptions(Options):
    target: list[str] = flag(
        "NAME=VALUE",
        f"find the fewest epochs that reach a score, such as wordsim353=0.4; tries up to --epochs, or {MOST_EPOCHS}",
        [],
    )


class LimitOptions(Options):
    limit: list[str] = flag(
        "METRIC=VALUE",
        "the largest gap that counts as level and passes a gate (default: time=5% memory=5% score=0.03)",
        [],
    )


class StrictOptions(Options):
    fail_on_inconclusive: bool = flag(None, "fail on an inconclusive verdict, as on a regression", False)


class GateOptions(StrictOptions, LimitOptions):
    fail_on_regression: bool = flag(
        None, "fail a training that is slower, larger or worse than in the earlier run", False
    )


class HistoryOptions(GateOptions):
    resume: bool = flag(None, "go on with the latest unfinished run, and train only what is missing", False)


class PairOptions(LimitOptions):
    time_budget: float = flag(
        "SECONDS", "add rounds until the verdicts are settled or the time is up", TIME_BUDGET_S, gt=0
    )
    whole_runs: bool = flag(None, "train one after another, instead of taking turns on the CPU", False)

    @property
    def why_whole_runs(self) -> str | None:
        return "of --whole-runs" if self.whole_runs else None

    @property
    def given_budget_s(self) -> float | None:
        """`ab` always has a budget. A race has one only on request."""
        return self.time_budget if "time_budget" in self.model_fields_set else None


class SideOptions(Options):
    same_dependencies: bool = flag(
        None, "install both sides with the same versions of all other packages", False
    )


class RunOptions(
    ChoiceOptions,
    GraphOptions,
    ReadingOptions,
    MeasuringOptions,
    ScoringOptions,
    OutputOptions,
    FrameworkOptions,
    TargetOptions,
    StrictOptions,
    PairOptions,
    SideOptions,
):
    """All that a `Bench` takes, beside the training settings."""

    @property
    def edge_columns(self) -> list[str]:
        return chosen_columns(self.columns).get(unpacked_name(self.edges.name).stem, []) if self.edges else []

    @property
    def set_files(self) -> "SetFiles":
        of_edges = self.edges and f"{unpacked_name(self.edges.name).stem}="
        columns = [word for word in self.columns if not (of_edges and word.startswith(of_edges))]
        return replace(super().set_files, columns=columns)


class TuneOptions(Options):
    max_train_time: float | None = flag("SECONDS", "that the winner may take to train", gt=0)
    max_memory: float | None = flag("MIB", "that the winner may need at its peak", gt=0)


_Renaming = Annotated[str, _looks_like(r"[^=]+=.+", 'mine=Ours or "wordsim353=Word similarity"')]


class PaperOptions(Options):
    table: list[str] = flag("LABEL", "write only these tables, such as sg-ns-on-text8", [])
    show: list[str] = flag(
        "COLUMN",
        "the columns, in order: time, training, speed, memory, cost or a score; "
        "time_gap and the like add the gap to the best, with its interval",
        [],
    )
    rename: list[_Renaming] = flag("NAME=TEXT", "what to call a framework, a column or a corpus", [])


def read_options(flags: object) -> RunOptions:
    return RunOptions.read(flags)


def given_flags(flags: object, *groups: type[BaseModel]) -> dict[str, Any]:
    """Those of the groups' fields that are set in keywords, or in parsed flags."""
    given = flags if isinstance(flags, Mapping) else vars(flags)
    return {
        name: given[name] for group in groups for name in group.model_fields if given.get(name) is not None
    }


def known_keywords(keywords: dict[str, Any], *groups: type[BaseModel] | set[str]) -> dict[str, Any]:
    known = sorted(
        {name for group in groups for name in (group if isinstance(group, set) else group.model_fields)}
    )
    for name in keywords:
        if name not in known:
            raise unknown_name("keyword", name, known)
    return keywords
