"""The flags of a run, for pytest and the command line alike. Values stay text: `plan` checks them."""

from collections.abc import Callable
from typing import Any

ANALOGY_LIMIT = 300_000

_ONE_OR_MORE = {"nargs": "+", "action": "extend"}

# Group title, then each flag's name, placeholder, help and any further argparse keywords.
RUN_FLAGS: dict[str, list[tuple[str, str, str, dict[str, Any]]]] = {
    "what to run": [
        ("frameworks", "NAME", "default: all that are installed (see `w2vbench doctor`)", _ONE_OR_MORE),
        ("add-framework", "FILE.toml", "also run your own command; may be repeated", {"action": "append"}),
        ("settings", "NAME", "sg-ns cbow-ns sg-hs (the default), cbow-hs, classic", _ONE_OR_MORE),
        ("corpus", "NAME", "wiki-sample (the default), text8, or planted[:TOKENS[:SEED]]", {}),
        ("fname", "FILE", "your own corpus: words separated by spaces, plain or compressed", {}),
    ],
    "training (these override --settings; alone, they make one setting on top of classic)": [
        ("epochs", "N", "passes over the corpus", {}),
        ("size", "N", "dimensions of a vector", {}),
        ("window", "N", "greatest distance to a context word", {}),
        ("min_count", "N", "keep words that occur at least this often", {}),
        ("negative", "N", "negative samples; 0 means hierarchical softmax", {}),
        ("sample", "SHARE", "subsample words commoner than this; 0 turns it off", {}),
        ("sg", "0|1", "1 is skip-gram, 0 is CBOW", {}),
        ("alpha", "RATE", "starting learning rate", {}),
        ("workers", "N", "threads (default: the cores that this process may use)", {}),
        ("batch_size", "N", "for frameworks that train in mini-batches (default: their own)", {}),
    ],
    "measuring and checking": [
        ("rounds", "N", "trainings per framework and setting (default: 3)", {}),
        ("seed", "N", "the first round's seed; each round adds one (default: 1)", {}),
        ("train-timeout", "SECONDS", "fail a training that takes longer (default: no limit)", {}),
        ("holdout", "SHARE", "text kept out of training for the heldout score (default: 0.02)", {}),
        ("min-quality", "NAME=VALUE", "fail a training that scores lower, such as heldout=0.6", _ONE_OR_MORE),
        (
            "analogy-limit",
            "N",
            f"answer analogies among the N commonest words (default: {ANALOGY_LIMIT})",
            {},
        ),
    ],
    "output": [
        ("output-dir", "FOLDER", "for saved runs, logs and vectors (default: persistent)", {}),
        ("platform", "LABEL", "your name for this machine, saved with the run (default: local)", {}),
    ],
    "single frameworks": [
        ("originalc-binary", "PATH", "your own build of word2vec.c", {}),
        ("jvm-heap", "SIZE", "heap for Spark and DL4J, such as 4g (default: sized from the job)", {}),
        ("spark-master", "URL", "a cluster to train on (default: local[workers])", {}),
        ("spark-partitions", "N", "partitions that train apart in each epoch (default: workers)", {}),
        ("spark-conf", "KEY=VALUE", "any Spark setting; may be repeated", _ONE_OR_MORE),
        ("spark-stage", "URI", "a folder that executors can read, to copy the corpus into", {}),
    ],
}


def add_flags(title: str, add_argument: Callable[..., object]) -> None:
    for name, placeholder, help_text, keywords in RUN_FLAGS[title]:
        spellings = [name, name.replace("_", "-"), *(["file"] if name == "fname" else [])]
        flags = [f"--{spelling}" for spelling in dict.fromkeys(spellings)]
        add_argument(*flags, metavar=placeholder, help=help_text, **keywords)
