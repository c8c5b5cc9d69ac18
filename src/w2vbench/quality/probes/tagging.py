"""Words with an IOB tag each, tagged by their own vectors and their two neighbours'."""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from w2vbench.errors import InputError, quoted
from w2vbench.files.reading import read_lines
from w2vbench.quality.probes.linear import Counts, Probe, f1_of, fit_and_predict, split
from w2vbench.quality.vectors import Matrix, fold_case

_TAG = re.compile(r"O|[BIES](-[^\s,]+)?")
_FORM = "write a word first and its tag last on each line, and a blank line after each sentence"

Chunk = tuple[str, int, int]  # its type, and its first and last word


class Tagged(NamedTuple):
    words: tuple[str, ...]
    tags: tuple[str, ...]


class Tagging(Probe[Tagged]):
    endings = ("", "_precision", "_recall")

    def rows(self, example: Tagged, row_of: Mapping[str, int]) -> list[int]:
        return [row_of.get(fold_case(word), -1) for word in example.words]

    def outcomes(self, features: Callable[[Tagged], Matrix]) -> Counts:
        def in_windows(sentences: Sequence[Tagged]) -> Matrix:
            padded = (np.pad(words, [(1, 1), (0, 0)]) for words in map(features, sentences))
            return np.concatenate([np.hstack([words[:-2], words[1:-1], words[2:]]) for words in padded])

        tags = [tag for sentence in self.training for tag in sentence.tags]
        predicted = iter(fit_and_predict(in_windows(self.training), tags, in_windows(self.test)))
        return np.array(
            [count_chunks(list(islice(predicted, len(one.tags))), one.tags) for one in self.test], float
        )

    def metrics(self, totals: Counts) -> dict[str, float]:
        hits, claimed, true = totals
        values = f1_of(hits, claimed, true), hits / max(claimed, 1), hits / max(true, 1)
        return dict(zip(self.endings, map(float, values), strict=True))


def count_chunks(predicted: Sequence[str], tags: Sequence[str]) -> tuple[int, int, int]:
    """Those that are right, those that were claimed, and those that there are."""
    claimed, true = _chunks(predicted), _chunks(tags)
    return len(claimed & true), len(claimed), len(true)


def _chunks(tags: Sequence[str]) -> set[Chunk]:
    """As CoNLL's scorer has it, an I with nothing to continue starts a chunk."""
    chunks: list[Chunk] = []
    open_type = None
    for at, tag in enumerate(tags):
        place, _, kind = tag.partition("-")
        if place in "IE" and kind == open_type:
            chunks[-1] = (kind, chunks[-1][1], at)
        elif place != "O":
            chunks.append((kind, at, at))
        open_type = kind if place in "BI" else None
    return set(chunks)


def read_tagging(paths: Sequence[Path], name: str, encoding: str | None) -> Tagging:
    parts = [_read(path, encoding) for path in paths]
    training, test = split(paths, parts, lambda one: one.words, lambda one: bool(_chunks(one.tags)))
    if len({tag for sentence in training for tag in sentence.tags}) < 2:
        raise InputError(f"{paths[0]} has only one tag, so there is nothing to learn; {_FORM}")
    if not (chunks := sum(len(_chunks(sentence.tags)) for sentence in test)):
        raise InputError(f"{paths[-1]} has no chunk to test on; add sentences with B- and I- tags")
    account = f"{len(training):,} sentences to learn from, {len(test):,} with {chunks:,} chunks to test on"
    return Tagging(name, training, test, account)


def _read(path: Path, encoding: str | None) -> list[Tagged]:
    sentences: list[list[tuple[str, str]]] = [[]]
    for number, line in read_lines(path, encoding):
        # Any other space may be a word.
        fields = re.split(" *\t+ *" if "\t" in line.strip() else " +", line.strip(" \t"))
        is_comment = line.startswith("# ") and not sentences[-1]  # inside a sentence, `#` is a word
        if not line.strip() or fields[0] == "-DOCSTART-":
            sentences.append([])
        elif len(fields) > 1 and _TAG.fullmatch(fields[-1].strip()):
            sentences[-1].append((fields[0], fields[-1].strip()))
        elif not is_comment:
            problem = (
                f"{quoted(fields[-1], 40)} is not O, B-TYPE or I-TYPE" if fields[1:] else "the tag is missing"
            )
            raise InputError(f"{path}, line {number}: {problem}; {_FORM}")
    if not any(sentences):
        raise InputError(f"{path} holds no sentences; {_FORM}")
    return [Tagged(*zip(*sentence, strict=True)) for sentence in sentences if sentence]
