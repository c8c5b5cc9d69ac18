"""A stream of word2vec's training examples, in mini-batches, for any framework with tensors."""

import math
from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

import numpy as np

from .protocol import FINAL_ALPHA_SHARE, show_progress
from .vocabulary import Floats, Ids, Vocabulary, read_chunks

ABSENT = -1
_LINE_END, _LINE_END_TOKEN = -2, b"</s>"  # a prepared corpus never holds this token
_BLOCK_EXAMPLES = 1 << 16


class Examples(NamedTuple):
    """Examples that each predict `word` from its `inputs`: its whole window, or in a pair, one word of that."""

    inputs: Ids  # padded with ABSENT
    word: Ids
    rate: Floats  # 0 pads the last block


class Block(NamedTuple):
    """Many mini-batches, so that one call into the framework does much work. Axes: step, example, and more."""

    inputs: Ids
    word: Ids
    rate: Floats
    negatives: Ids


def blocks(job: Namespace, vocabulary: Vocabulary, in_pairs: bool) -> Iterator[Block]:
    """Yield blocks of one shape, so that a compiler runs once. A second worker builds them ahead."""
    stream = _blocks(job, vocabulary, in_pairs)
    if job.workers == 1:
        yield from stream
        return
    with ThreadPoolExecutor(1) as builder:
        upcoming = builder.submit(next, stream, None)
        while (block := upcoming.result()) is not None:
            upcoming = builder.submit(next, stream, None)
            yield block


def _blocks(job: Namespace, vocabulary: Vocabulary, in_pairs: bool) -> Iterator[Block]:
    random = np.random.default_rng(job.seed + 1)
    steps = max(1, _BLOCK_EXAMPLES // job.batch_size)
    negatives = _negatives(job, vocabulary, steps, random)
    windows = _windows(job, vocabulary, random)
    for examples in _regrouped(map(_pairs, windows) if in_pairs else windows, steps * job.batch_size):
        # Each place in the batch follows its own stretch of text, as a thread of the C tool does. Neighbouring
        # examples share words, and within one batch could not see each other's updates.
        lanes = (
            part.reshape(job.batch_size, steps, *part.shape[1:]).swapaxes(0, 1).copy() for part in examples
        )
        yield Block._make([*lanes, next(negatives)])


def _negatives(
    job: Namespace, vocabulary: Vocabulary, steps: int, random: np.random.Generator
) -> Iterator[Ids]:
    """Yield negative samples as random stretches of a shuffled table, which costs far less than a draw for each."""
    shape = steps, job.batch_size, job.negative
    wanted = math.prod(shape)
    noise = random.permutation(vocabulary.noise_table(job.ns_exponent)) if wanted else np.zeros(1, np.int32)
    ring = np.resize(noise, len(noise) + wanted)
    while True:
        start = random.integers(len(noise))
        yield ring[start : start + wanted].reshape(shape)


def _chunks_as_ids(job: Namespace, vocabulary: Vocabulary) -> Iterator[Ids]:
    """Yield the ids of every epoch. Looking words up stops all other threads, so later epochs read them from disk."""
    id_of = {word: rank for rank, word in enumerate(vocabulary.words)} | {_LINE_END_TOKEN: _LINE_END}
    with TemporaryFile(dir=Path(job.output).parent) as kept:
        chunks = 0
        for chunk in read_chunks(Path(job.corpus)):
            tokens = chunk.replace(b"\n", b" " + _LINE_END_TOKEN + b" ").split()
            ids = np.fromiter(map(id_of.get, tokens, repeat(ABSENT)), np.int32, len(tokens))
            np.save(kept, ids)
            chunks += 1
            yield ids
        for _ in range(job.epochs - 1):
            kept.seek(0)
            yield from (np.load(kept) for _ in range(chunks))


def _windows(job: Namespace, vocabulary: Vocabulary, random: np.random.Generator) -> Iterator[Examples]:
    keep_chances = vocabulary.keep_chances(job.sample)
    done, total = 0, job.epochs * int(vocabulary.counts.sum())
    for ids in _chunks_as_ids(job, vocabulary):
        known = ids >= 0
        words, lines = ids[known], np.cumsum(ids == _LINE_END, dtype=np.int32)[known]
        (kept,) = np.nonzero(random.random(len(words), np.float32) < keep_chances[words])
        rates = (job.alpha * np.maximum(1 - (done + kept) / total, FINAL_ALPHA_SHARE)).astype(np.float32)
        if 100 * (done + len(words)) // total > 100 * done // total:
            show_progress((done + len(words)) / total)
        done += len(words)
        if len(kept):
            yield _in_windows(words[kept], lines[kept], rates, job.window, random)


def _in_windows(words: Ids, lines: Ids, rates: Floats, window: int, random: np.random.Generator) -> Examples:
    def around(values: Ids) -> Ids:
        padded = np.pad(values, window, constant_values=ABSENT)
        return np.lib.stride_tricks.sliding_window_view(padded, 2 * window + 1)

    distance = np.abs(np.arange(-window, window + 1))
    reach = random.integers(1, window + 1, size=(len(words), 1))
    in_window = (distance > 0) & (distance <= reach) & (around(lines) == lines[:, None])
    inputs, has_any = np.where(in_window, around(words), ABSENT)[:, distance > 0], in_window.any(axis=1)
    return Examples(inputs[has_any], words[has_any], rates[has_any])


def _pairs(windows: Examples) -> Examples:
    present = windows.inputs != ABSENT
    sizes = present.sum(axis=1)
    return Examples(windows.inputs[present][:, None], windows.word.repeat(sizes), windows.rate.repeat(sizes))


def _regrouped(stream: Iterator[Examples], size: int) -> Iterator[Examples]:
    pending = None
    for examples in stream:
        joined = (
            Examples._make(map(np.concatenate, zip(pending, examples, strict=True))) if pending else examples
        )
        whole = len(joined.word) - len(joined.word) % size
        for start in range(0, whole, size):
            yield Examples._make(part[start : start + size] for part in joined)
        pending = Examples._make(part[whole:] for part in joined)
    if pending and (missing := -len(pending.word) % size):
        yield Examples._make(
            np.concatenate([part, np.zeros((missing, *part.shape[1:]), part.dtype)]) for part in pending
        )
