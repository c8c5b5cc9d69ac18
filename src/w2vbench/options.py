"""Every option other than the training settings. It imports little, so that --help stays instant."""

import os
import re
from collections.abc import Callable, Collection, Mapping, Sized
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_origin

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from w2vbench.files.finding import from_here
from w2vbench.messages import InputError, unknown_name
from w2vbench.settings import Settings
from w2vbench.validation import describe, flag

ANALOGY_LIMIT = 300_000
TIME_BUDGET_S = 600
MOST_EPOCHS = 32
TOP_K = 10


class Topic(StrEnum):
    """The groups of options, by their titles in --help."""

    WHAT = "what to run"
    READING = "reading your corpus"
    LOG = "a click log"
    GRAPH = "a graph"
    TRAINING = "training"
    MEASURING = "measuring and checking"
    SCORES = "more scores"
    OUTPUT = "output"
    FRAMEWORK = "for one framework"
    RACING = "racing"
    TARGET = "time to quality"
    HISTORY = "verdicts and earlier runs"
    SIDES = "two sides"
    TUNING = "tuning"
    FORECAST = "forecasting"
    EXPORT = "exporting"
    VECTORS = "a file of vectors"
    PAPER = "LaTeX tables"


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


def _each_path(value: Any, change: Callable[[Path], object]) -> Any:
    if isinstance(value, list | tuple):
        return type(value)(_each_path(one, change) for one in value)
    return change(value) if isinstance(value, Path) else value


def _absolute(path: Path) -> Path:
    return path.expanduser().absolute()


def _with_absolute_source(alternative: str) -> str:
    """Anchor the file of vectors:PATH, or the folder of encoder:NAME."""
    kind, _, source = alternative.partition(":")
    path = _absolute(Path(source))
    return f"{kind}:{path}" if source and os.path.exists(path) else alternative  # noqa: PTH110 (it does not raise)


def _joined(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


Precision = Literal["float32", "float16", "int8", "binary"]
Split = tuple[Path, Path]  # a training file and a test file
_Splits = Annotated[list[Split], BeforeValidator(_as_pairs)]
_Columns = Annotated[str, _looks_like(r".+=.+,.+", "pairs=word1,word2,mean for pairs.csv, or pairs=2,3,5")]
_Parameter = Annotated[str, _looks_like(r"\w+=.*", "minn=3")]
_Renaming = Annotated[str, _looks_like(r"[^=]+=.+", 'mine=Ours or "wordsim353=Word similarity"')]
_Count = Annotated[int, BeforeValidator(float)]
_Sha256 = Annotated[str, _looks_like(r"[0-9a-f]{8,64}", "3f2a9c81d04e")]
_Heap = Annotated[str, _looks_like(r"[1-9]\d*[mMgG]", "512m or 4g")]
_Master = Annotated[str, _looks_like(r"local.*|yarn|\w+://.+", "spark://HOST:7077")]
_SparkSetting = Annotated[str, _looks_like(r"[\w.-]+=.*", "spark.executor.cores=4")]
_Uri = Annotated[str, _looks_like(r"\w+://.+", "hdfs://NAMENODE:8020/tmp or file:///shared")]


def _under(topic: Topic) -> "partial[Any]":
    return partial(flag, json_schema_extra={"topic": topic})


_what, _reading, _log, _graph = map(_under, (Topic.WHAT, Topic.READING, Topic.LOG, Topic.GRAPH))
_measuring, _scores, _output = map(_under, (Topic.MEASURING, Topic.SCORES, Topic.OUTPUT))
_framework, _racing, _target = map(_under, (Topic.FRAMEWORK, Topic.RACING, Topic.TARGET))
_history, _sides, _tuning, _paper = map(_under, (Topic.HISTORY, Topic.SIDES, Topic.TUNING, Topic.PAPER))
_export = _under(Topic.EXPORT)


class Options(BaseModel):
    """Each field is an option's one declaration. It gives the flag, the keyword, the help and the checks."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True)

    frameworks: list[str] = _what(
        "NAME",
        "which to compare; `w2vbench doctor` lists them (default: all that are ready, except gensim-iter)",
        [],
    )
    add_framework: list[Path] = _what("FILE.toml", "add your own trainer, described in this file", [])
    alternatives: list[str] = _what(
        "NAME",
        "other methods to compare with: tfidf, ppmi-svd, cooccurrence, successors, ease, als, fastrp, vectors:PATH, "
        "encoder:NAME, or none (default: those that suit your own task)",
        [],
    )
    settings: list[str] = _what(
        "NAME",
        "sg-ns, cbow-ns, sg-hs (the default three), cbow-hs or classic; sg is skip-gram, ns negative sampling, "
        "hs hierarchical softmax",
        [],
    )
    corpus: str | None = _what(
        "NAME", "a built-in corpus: wiki-sample (the default), text8, or planted[:TOKENS[:SEED]]"
    )
    fname: Path | None = _what("PATH", "your own corpus: a file or a folder, plain or compressed")
    corpus_sha256: _Sha256 | None = _what(
        "HASH", "refuse to train unless the SHA-256 of the prepared text starts with this"
    )

    keep_case: bool = _reading(None, "keep capitals in your evaluation sets and with --tokenize", False)
    encoding: str | None = _reading("NAME", "of your files, if they are not UTF-8, such as cp1252 or utf-16")
    text_column: str | None = _reading(
        "NAME",
        "the column to read in a table, JSON Lines or Parquet, by name or number (default: text); events.aid is a "
        "field in a list of objects, and 2- is all of a line but its first word",
    )
    where: str | None = _reading(
        "SQL", "keep only the rows of a table for which this is true, such as 'Quantity > 0'"
    )
    select: str | None = _reading(
        "SQL", "read the result of this DuckDB query over the table `rows`, in place of the file's own rows"
    )
    separator: str | None = _reading("CHARS", "what separates tokens besides spaces, such as , or '|'")
    tokenize: bool = _reading(None, "lower-case raw prose and strip its punctuation", False)
    plain_text: bool = _reading(
        None, "read the corpus as words, even if it looks like a table or a dump", False
    )

    group_by: str | None = _log("NAME", "the column that names each row's session")
    order_by: list[str] = _log(
        "NAME", "sort each session by this column of times or numbers; repeat it for a day and a clock", []
    )
    keep_order: bool = _log(
        None, "the rows are in their true order; beside --order-by, those that have the same time are", False
    )
    baskets: bool = _log(None, "the items of a session have no order, as in an invoice or a playlist", False)
    date_format: str | None = _log(
        "FORMAT", "how to read ambiguous dates, in the first --order-by and in your SQL, such as %d/%m/%Y"
    )
    next_item: bool = _log(
        None,
        "hold out the last item of each session, or any item of a basket, and score hit_rate and ndcg",
        False,
    )
    split_time: str | None = _log(
        "TIME", "train on what came before this time, and ask about what came after"
    )
    top_k: int = _log("N", "the length of each item's list of neighbours", TOP_K, ge=1, le=10_000)
    missing: str | None = _log(
        "A,B", "the values that mean a missing item, node, session or time (default: NULL, NA…)"
    )

    edges: Path | None = _graph(
        "FILE",
        "an edge list, a folder of them or another file of a graph; train on random walks and score link_auc",
    )
    bipartite: bool = _graph(
        None, "the two columns are different kinds of node, such as users and items", False
    )
    walks: int = _graph("N", "random walks from each node", 10, ge=1, le=10_000)
    walk_length: int = _graph("N", "nodes in a walk", 40, ge=2, le=1_000)

    rounds: int = _measuring("N", "trainings per framework and setting", 3, ge=1, le=10_000)
    # With the rounds added, it fits a C int.
    seed: int = _measuring("N", "the first round's seed; each round adds one", 1, ge=0, le=1_000_000_000)
    train_timeout: float | None = _measuring("SECONDS", "fail a training that takes longer than this", gt=0)
    holdout: float = _measuring(
        "SHARE", "share of the text kept out of training, for the heldout score", 0.02, ge=0, le=0.5
    )
    min_quality: list[str] = _measuring(
        "NAME=VALUE", "fail a training that scores lower, such as heldout=0.6", []
    )

    word_pairs: list[Path] = _scores("PATH", "similarity sets: two words and a rating a line", [])
    download_word_pairs: bool = _scores(None, "add the 12 similarity sets of the 2017 comparison", False)
    analogies: list[Path] = _scores("PATH", "analogy sets: four words a line, or two of one relation", [])
    analogy_limit: int = _scores("N", "answer analogies among the N commonest words", ANALOGY_LIMIT, ge=4)
    classify: list[Path] = _scores(
        "PATH", "score a linear classifier on this data: a sentence and its label a line", []
    )
    classify_split: _Splits = _scores("FILE", "the same, with your own training file and test file", [])
    tag: list[Path] = _scores(
        "PATH", "score a linear tagger on this data: words and IOB tags in CoNLL columns", []
    )
    tag_split: _Splits = _scores("FILE", "the same, with your own training file and test file", [])
    columns: list[_Columns] = _scores(
        "STEM=A,B", "the columns to read in the file with that stem, by name or by number from 1", []
    )

    output_dir: Path = _output("FOLDER", "where to keep saved runs, logs and vectors", Path("persistent"))
    platform: str = _output("LABEL", "your name for this machine, saved with the run", "local", min_length=1)
    price_per_hour: float | None = _output("PRICE", "what the machine costs, to turn time into money", gt=0)

    parameters: list[_Parameter] = _framework(
        "NAME=VALUE",
        "a value for one of a TOML file's [parameters]; several, as in minn=2,3, make a sweep",
        [],
    )
    originalc_binary: Path | None = _framework("PATH", "your own build of word2vec.c")
    jvm_heap: _Heap | None = _framework(
        "SIZE", "heap for Spark and DL4J, such as 4g (default: sized from the job)"
    )
    spark_master: _Master | None = _framework("URL", "a cluster to train on (default: local[workers])")
    spark_partitions: int | None = _framework(
        "N", "parts that train separately in each epoch (default: workers)", ge=1
    )
    spark_conf: list[_SparkSetting] = _framework("KEY=VALUE", "any Spark setting; may be repeated", [])
    spark_stage: _Uri | None = _framework("URI", "a folder that executors can read, to copy the corpus into")

    time_budget: float = _racing(
        "SECONDS", "add rounds until the verdicts are settled or the time is up", TIME_BUDGET_S, gt=0
    )
    whole_runs: bool = _racing(None, "train one after another, instead of taking turns on the CPU", False)

    target: list[str] = _target(
        "NAME=VALUE",
        f"find the fewest epochs that reach a score, such as wordsim353=0.4; tries up to --epochs, or {MOST_EPOCHS}",
        [],
    )

    limit: list[str] = _history(
        "METRIC=VALUE",
        "the largest gap that counts as level and passes a gate (default: time=5% memory=5% score=0.03)",
        [],
    )
    fail_on_inconclusive: bool = _history(
        None, "fail on any inconclusive verdict, even one within its limit", False
    )
    allow_inconclusive: bool = _history(
        None, "pass a change that is measured over its limit, but is not proved", False
    )
    fail_on_regression: bool = _history(
        None, "fail a training that is slower, larger or worse than in the earlier run", False
    )
    resume: bool = _history(
        None, "go on with the latest unfinished run, and train only what is missing", False
    )

    same_dependencies: bool = _sides(
        None, "install both sides with the same versions of all other packages", False
    )

    max_train_time: float | None = _tuning("SECONDS", "that the winner may take to train", gt=0)
    max_memory: float | None = _tuning("MIB", "that the winner may need at its peak", gt=0)

    tokens: _Count | None = flag(
        "N",
        "forecast a corpus of this size, such as 2e9, in place of the file's",
        ge=1_000,
        le=10**13,
        json_schema_extra={"topic": Topic.FORECAST},
    )

    with_corpus: bool = _export(
        None,
        "also write the prepared text and the reading flags, and let only you read the folder's files",
        False,
    )
    previous: Path | None = _export(
        "DIR",
        "the last export: judge the new data against it, and keep its coordinates and most of its neighbours",
    )
    accept_change: bool = _export(
        None, "export even if the data has changed far more than a new seed explains", False
    )
    label_column: str | None = _export("NAME", "the log's column of names, to show beside the items' ids")
    precision: Precision | None = _export(
        "TYPE", "also write vectors.npy, as float32, float16, int8 or binary"
    )

    words: Path | None = flag(
        "FILE",
        "the words of a matrix that has none, one a line in the order of its rows",
        json_schema_extra={"topic": Topic.VECTORS},
    )
    old_words: Path | None = flag(
        "FILE", "as --words, for OLD alone", json_schema_extra={"topic": Topic.VECTORS}
    )
    new_words: Path | None = flag(
        "FILE", "as --words, for NEW alone", json_schema_extra={"topic": Topic.VECTORS}
    )

    table: list[str] = _paper("LABEL", "write only these tables, such as sg-ns-on-text8", [])
    show: list[str] = _paper(
        "COLUMN",
        "the columns, in order: time, training, speed, memory, cost or a score; "
        "time_gap and the like add the gap to the best, with its interval",
        [],
    )
    rename: list[_Renaming] = _paper("NAME=TEXT", "what to call a framework, a column or a corpus", [])

    @field_validator("*", mode="before")
    @classmethod
    def _as_if_typed(cls, value: object, info: ValidationInfo) -> object:
        """Let one value stand for a list of one, and a dict for NAME=VALUE words."""
        if isinstance(value, os.PathLike):
            value = os.fspath(value)
        if get_origin(cls.model_fields[str(info.field_name)].annotation) is not list:
            return value
        if isinstance(value, Mapping):
            return [f"{name}={_joined(one)}" for name, one in value.items()]
        return [value] if isinstance(value, str | int) else value

    @model_validator(mode="after")
    def _has_one_strictness(self) -> Self:
        if self.allow_inconclusive and self.fail_on_inconclusive:
            raise InputError(
                "--allow-inconclusive and --fail-on-inconclusive contradict each other; give only one"
            )
        return self

    @classmethod
    def read(cls, values: Mapping[str, Any]) -> Self:
        """Check the options among these keywords or parsed flags."""
        try:
            return cls.model_validate(given(values, cls.model_fields))
        except ValidationError as error:
            spelled = describe(error, lambda name: "--" + name.split(".")[0].replace("_", "-"))
            raise InputError(spelled) from error

    def with_absolute_paths(self) -> Self:
        """Return the options with paths that hold in any working folder."""
        given_paths = {name: _each_path(value, _absolute) for name, value in self}
        given_paths["alternatives"] = list(map(_with_absolute_source, self.alternatives))
        copy = self.model_copy()
        vars(copy).update(given_paths)  # `model_copy(update=…)` would count them all as given
        return copy

    def as_typed(self, names: Collection[str]) -> dict[str, Any]:
        """Return those of these options that are not at their defaults, with paths as they are from here."""
        usual = Options().with_absolute_paths()
        return {
            name: _each_path(value, from_here)
            for name, value in self.with_absolute_paths()
            if name in names and value != getattr(usual, name)
        }

    def has(self, name: str) -> bool:
        """Tell whether the user gave this option, for those whose default depends on the command."""
        return name in self.model_fields_set


def names_under(*topics: Topic) -> list[str]:
    """List the options of these topics. The training settings are the topic `TRAINING`."""
    by_name = {name: field.json_schema_extra for name, field in Options.model_fields.items()}
    by_name |= {name: {"topic": Topic.TRAINING} for name in Settings.model_fields}
    return [name for topic in topics for name, extra in by_name.items() if extra == {"topic": topic}]


RUN_TOPICS = list(Topic)[: list(Topic).index(Topic.RACING)]  # those of every command that trains
SUITE_TOPICS = [*RUN_TOPICS, Topic.RACING, Topic.TARGET, Topic.HISTORY]
SOURCES = ("fname", "edges", "corpus")  # each of these chooses the corpus
# The options that decide what is read and prepared.
OF_THE_DATA = {
    *SOURCES,
    "corpus_sha256",
    "holdout",
    *names_under(Topic.READING, Topic.LOG, Topic.GRAPH, Topic.SCORES),
}
_OF_A_TRAINING = {*OF_THE_DATA, *names_under(Topic.TRAINING, Topic.MEASURING, Topic.FRAMEWORK)}
_OF_A_RACE = {*_OF_A_TRAINING, "time_budget", "whole_runs", "limit"}
# What each call of the library takes.
KEYWORDS = {
    "Bench": {*names_under(*SUITE_TOPICS, Topic.SIDES, Topic.TUNING, Topic.FORECAST, Topic.EXPORT)},
    "run": {*names_under(*SUITE_TOPICS), "benchmark_compare"} - {"output_dir", "platform", "price_per_hour"},
    "train": _OF_A_TRAINING,
    "race": {*_OF_A_RACE, "alternatives"},
    "search": {*_OF_A_TRAINING, "target"},
    "ab": {
        *_OF_A_RACE,
        "settings",
        "fail_on_inconclusive",
        "allow_inconclusive",
        "same_dependencies",
        "resume",
    },
    "bisect": {*_OF_A_RACE, "settings"},
    "tune": {*_OF_A_TRAINING, "settings", "alternatives", "time_budget", *names_under(Topic.TUNING)},
    "forecast": {*_OF_A_TRAINING, "settings", "whole_runs", "tokens", "max_memory", "price_per_hour"},
    "export": {*_OF_A_TRAINING, *names_under(Topic.EXPORT), "limit"} - {"rounds", "corpus_sha256"},
    "profile": {*_OF_A_TRAINING, "settings", "same_dependencies"},
    "evaluate": {*OF_THE_DATA, "words"},
    "diff": {*OF_THE_DATA, *names_under(Topic.VECTORS), "limit", "fail_on_inconclusive"},
}


def given(values: Mapping[str, Any], names: Collection[str]) -> dict[str, Any]:
    """Pick those of these names that are set in keywords, or in parsed flags."""
    return {name: value for name, value in values.items() if name in names and value is not None}


def require_known(call: str, keywords: Collection[str]) -> None:
    for name in keywords:
        if name not in KEYWORDS[call]:
            raise unknown_name("keyword", name, sorted(KEYWORDS[call]))
