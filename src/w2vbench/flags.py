"""The flags of a run, for pytest and the command line alike. Values stay text: `plan` checks them."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

ANALOGY_LIMIT = 300_000
TIME_BUDGET_S = 600
MOST_EPOCHS = 32

_ONE_OR_MORE = {"nargs": "+", "action": "extend"}
_SWEEP = {"nargs": "+"}
_PATHS = {**_ONE_OR_MORE, "type": Path}
_TWO_PATHS = {"nargs": 2, "action": "append", "type": Path}


class Flag(NamedTuple):
    name: str
    placeholder: str | None  # None for a switch
    help: str
    keywords: Mapping[str, Any] = {}  # for argparse


ENCODING = Flag("encoding", "NAME", "of text that is not UTF-8, such as cp1252")
READING_FLAGS = [
    Flag("text-column", "NAME", "of CSV, TSV or JSON Lines, or its number (default: text)"),
    Flag("group-by", "NAME", "with one event a row: the column of its session"),
    Flag("separator", "CHARS", "what separates tokens besides spaces, such as , or '|'"),
    Flag("tokenize", None, "lower-case raw prose and strip its punctuation"),
    Flag("plain-text", None, "read it as words, even if it looks like a table or a dump"),
    ENCODING,
]
PRICE = Flag("price-per-hour", "PRICE", "what the machine costs, to turn time into money")
SET_FLAGS = [
    Flag("word-pairs", "PATH", "files or folders: two words and a rating a line", _PATHS),
    Flag("download-word-pairs", None, "the 12 similarity sets of the 2017 comparison"),
    Flag("analogies", "PATH", "files or folders: four words a line", _PATHS),
    Flag("classify", "PATH", "a sentence and its label a line, for a linear probe", _PATHS),
    Flag("classify-split", "FILE", "the same, with your own training file and test file", _TWO_PATHS),
    Flag("tag", "PATH", "words and IOB tags in CoNLL columns, for a linear probe", _PATHS),
    Flag("tag-split", "FILE", "the same, with your own training file and test file", _TWO_PATHS),
]

RUN_FLAGS = {
    "what to run": [
        Flag(
            "frameworks",
            "NAME",
            "see `w2vbench doctor` (default: all ready ones but gensim-iter)",
            _ONE_OR_MORE,
        ),
        Flag(
            "add-framework",
            "FILE.toml",
            "also run the command that this file describes",
            {"action": "append"},
        ),
        Flag(
            "settings",
            "NAME",
            "of sg-ns cbow-ns sg-hs cbow-hs classic (default: the first three)",
            _ONE_OR_MORE,
        ),
        Flag("corpus", "NAME", "wiki-sample (the default), text8, or planted[:TOKENS[:SEED]]"),
        Flag("fname", "PATH", "your own corpus: a file or a folder, plain or compressed"),
    ],
    "reading your corpus": READING_FLAGS,
    "training (laid over --settings, or else over classic; several values make a sweep)": [
        Flag("epochs", "N", "passes over the corpus", _SWEEP),
        Flag("size", "N", "dimensions of a vector", _SWEEP),
        Flag("window", "N", "greatest distance to a context word", _SWEEP),
        Flag("min_count", "N", "keep words that occur at least this often", _SWEEP),
        Flag("negative", "N", "negative samples; 0 means hierarchical softmax", _SWEEP),
        Flag("sample", "SHARE", "subsample words commoner than this; 0 turns it off", _SWEEP),
        Flag("sg", "0|1", "1 is skip-gram, 0 is CBOW", _SWEEP),
        Flag("alpha", "RATE", "starting learning rate", _SWEEP),
        Flag("workers", "N", "threads (default: the cores that this process may use)", _SWEEP),
        Flag("batch_size", "N", "for frameworks that train in mini-batches (default: their own)", _SWEEP),
    ],
    "measuring and checking": [
        Flag("rounds", "N", "trainings per framework and setting (default: 3)"),
        Flag("seed", "N", "the first round's seed; each round adds one (default: 1)"),
        Flag("train-timeout", "SECONDS", "fail a training that takes longer (default: no limit)"),
        Flag("holdout", "SHARE", "text kept out of training for the heldout score (default: 0.02)"),
        Flag(
            "min-quality",
            "NAME=VALUE",
            "fail a training that scores lower, such as heldout=0.6",
            _ONE_OR_MORE,
        ),
        Flag(
            "analogy-limit", "N", f"answer analogies among the N commonest words (default: {ANALOGY_LIMIT})"
        ),
    ],
    "more scores": SET_FLAGS,
    "output": [
        Flag("output-dir", "FOLDER", "for saved runs, logs and vectors (default: persistent)"),
        Flag("platform", "LABEL", "your name for this machine, saved with the run (default: local)"),
        PRICE,
    ],
    "single frameworks": [
        Flag("originalc-binary", "PATH", "your own build of word2vec.c"),
        Flag("jvm-heap", "SIZE", "heap for Spark and DL4J, such as 4g (default: sized from the job)"),
        Flag("spark-master", "URL", "a cluster to train on (default: local[workers])"),
        Flag("spark-partitions", "N", "partitions that train apart in each epoch (default: workers)"),
        Flag("spark-conf", "KEY=VALUE", "any Spark setting; may be repeated", _ONE_OR_MORE),
        Flag("spark-stage", "URI", "a folder that executors can read, to copy the corpus into"),
    ],
}


LIMIT = Flag(
    "limit",
    "METRIC=VALUE",
    "the largest change that passes (default: time=5%% memory=5%% score=0.03)",
    _ONE_OR_MORE,
)

# These are for the suite only; `w2vbench ab` shares those above.
SUITE_FLAGS = {
    "time to quality": [
        Flag(
            "target",
            "NAME=VALUE",
            f"find the fewest epochs that reach it, up to --epochs or {MOST_EPOCHS}",
            _ONE_OR_MORE,
        ),
    ],
    "history (with pytest-benchmark's --benchmark-compare[=RUN])": [
        Flag("fail-on-regression", None, "fail a training that is slower, larger or worse than the baseline"),
        LIMIT,
        Flag("resume", None, "go on with the latest unfinished run, and train only what is missing"),
    ],
}


def add_flags(flags: Iterable[Flag], add_argument: Callable[..., object]) -> None:
    for name, placeholder, help_text, keywords in flags:
        spellings = [name, name.replace("_", "-"), *(["file"] if name == "fname" else [])]
        shown = {"metavar": placeholder} if placeholder else {"action": "store_true"}
        add_argument(*(f"--{one}" for one in dict.fromkeys(spellings)), help=help_text, **shown, **keywords)
