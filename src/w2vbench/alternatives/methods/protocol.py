"""What an alternative is asked, and the files in which it answers."""

import json
from argparse import ArgumentParser
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

QUESTIONS = "questions"  # a folder
VECTORS, LISTS, PAIR_SCORES, CHOSEN = "vectors.txt", "lists.jsonl", "pair-scores.npy", "chosen.json"
DENSE_TEXTS, SPARSE_TEXTS = "texts{}.npy", "texts{}.npz"  # for each set

Best = tuple[int, NDArray[Any], NDArray[Any]]  # a query's id, its best items' ids, and their scores


def argument_parser() -> ArgumentParser:
    parser = ArgumentParser()
    parser.add_argument("--corpus", type=Path, default="corpus.txt")
    for name in ("seed", "size", "window", "min_count", "workers", "top_k"):
        parser.add_argument(f"--{name}", type=int)
    parser.add_argument("--sample", type=float)
    parser.add_argument("--baskets", action="store_true")
    return parser


def asked(kind: str) -> Any:
    """Return the `texts`, `queries` or `pairs` that are asked about, or None if there is no such file."""
    path = Path(QUESTIONS, f"{kind}.json")
    return json.loads(path.read_bytes()) if path.exists() else None


def asked_words(kind: str) -> list[str]:
    path = Path(QUESTIONS, f"{kind}.txt")
    return path.read_text("utf-8").split() if path.exists() else []


def start_phase(phase: str) -> None:
    print(f"w2vbench: phase {phase}", flush=True)


def write_vectors(words: Sequence[str], matrix: NDArray[Any]) -> None:
    start_phase("saving")
    row_format = "%s" + " %.6g" * matrix.shape[1] + "\n"
    with Path(VECTORS).open("w", encoding="utf-8") as file:
        print(*matrix.shape, file=file)
        file.writelines(row_format % (word, *row.tolist()) for word, row in zip(words, matrix, strict=True))


def write_lists(words: Sequence[str], lists: Iterable[Best]) -> None:
    with Path(LISTS).open("w", encoding="utf-8") as file:
        for query, items, scores in lists:
            line = {
                "item": words[query],
                "neighbours": [words[one] for one in items],
                "scores": scores.tolist(),
            }
            print(json.dumps(line), file=file)


def write_pair_scores(scores: ArrayLike) -> None:
    np.save(PAIR_SCORES, np.asarray(scores, float))


def write_chosen(**parameters: float) -> None:
    """Note the parameters that were chosen on the training data."""
    Path(CHOSEN).write_text(json.dumps(parameters))
