"""A stream of word2vec's training examples, in mini-batches, for any framework with tensors."""

import math
from argparse import Namespace
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .numbering import ABSENT, Text
from .protocol import FINAL_ALPHA_SHARE, show_progress
from .vocabulary import Floats, Ids

_PIECE_TOKENS, _BLOCK_EXAMPLES = 1 << 14, 1 << 16


class Examples(NamedTuple):
    """Examples that each predict `word` from its `inputs`: its whole window, or in a pair, one word of that."""

    inputs: Ids  # padded with ABSENT
    word: Ids
    rate: Floats  # 0 pads the last block


class Block(NamedTuple):
    """Many mini-batches, so that one call into the framework does much work. Axes: step, example, and more."""

    inputs: Ids
    targets: Ids  # output rows
    signs: NDArray[np.int8]  # +1 to pull towards a target, −1 to push away and 0 to leave it
    rate: Floats
    damping: tuple[Floats, Floats] | None  # the factors of the inputs' and the targets' updates

    def split(self, most_steps: int) -> Iterator["Block"]:
        """Yield its steps in parts of one length, a power of two like its own."""
        steps = 1 << (most_steps.bit_length() - 1)
        for some in (slice(start, start + steps) for start in range(0, len(self.rate), steps)):
            damped = self.damping and (self.damping[0][some], self.damping[1][some])
            yield Block(self.inputs[some], self.targets[some], self.signs[some], self.rate[some], damped)


class Batches:
    def __init__(self, job: Namespace, text: Text, in_pairs: bool) -> None:
        self._job, self._text, self._in_pairs = job, text, in_pairs
        steps = 1 << (max(1, _BLOCK_EXAMPLES // job.batch_size).bit_length() - 1)
        self._shape = (steps, job.batch_size, job.negative)
        self._chances = np.append(text.vocabulary.keep_chances(job.sample), np.float32(0))  # 0 for ABSENT
        self._paths = None if job.negative else text.vocabulary.huffman_paths()
        self._damping = (
            text.vocabulary.damping(job, self._paths) if self._paths and job.sg and not in_pairs else None
        )
        # Negatives are random stretches of a shuffled table, which costs far less than a draw for each.
        noise = text.vocabulary.noise_table(job.ns_exponent) if job.negative else np.zeros(1, np.int32)
        np.random.default_rng(job.seed + 1).shuffle(noise)
        self._noise = np.pad(noise, (0, math.prod(self._shape)), "wrap")

    def blocks(self, part: int = 0, parts: int = 1) -> Iterator[Block]:
        """Yield the blocks of one part of the text. They have one shape, so that a compiler runs once."""
        random = np.random.default_rng([self._job.seed, part + 1])
        steps, batch_size, _ = self._shape

        def in_steps(column: np.ndarray) -> np.ndarray:
            # Each place in the batch follows its own stretch of text, as a thread of the C tool does. Neighbouring
            # examples share words, and within one batch could not see each other's updates.
            return column.reshape(batch_size, steps, *column.shape[1:]).swapaxes(0, 1).copy()

        windows = self._windows(part, parts, random)
        for examples in _regrouped(map(_pairs, windows) if self._in_pairs else windows, steps * batch_size):
            inputs, word, rate = map(in_steps, examples)
            targets, signs = self._targets(word, random)
            damped = self._damping and (self._damping.words[inputs], self._damping.nodes[targets])
            yield Block(inputs, targets, signs, rate, damped)

    def _targets(self, word: Ids, random: np.random.Generator) -> tuple[Ids, NDArray[np.int8]]:
        if self._paths:
            return self._paths.nodes.take(word, axis=0), self._paths.turns.take(word, axis=0)
        start = random.integers(len(self._noise) - (wanted := math.prod(self._shape)))
        targets = np.concatenate(
            [word[..., None], self._noise[start : start + wanted].reshape(self._shape)], axis=2
        )
        signs = -(targets != word[..., None]).view(np.int8)
        signs[..., 0] = 1
        return targets, signs

    def _windows(self, part: int, parts: int, random: np.random.Generator) -> Iterator[Examples]:
        job = self._job
        for codes, before, after in self._text.pieces(_PIECE_TOKENS, job.epochs, part, parts):
            words, ends = self._text.ranks[codes >> 1], codes & 1
            (kept,) = np.nonzero(random.random(len(words), np.float32) < self._chances[words])
            done = before + (after - before) * kept / len(words)
            rates = (job.alpha * np.maximum(1 - done, FINAL_ALPHA_SHARE)).astype(np.float32)
            if not part and int(100 * after) > int(100 * before):
                show_progress(after)
            if len(kept):
                lines = (np.cumsum(ends, dtype=np.int32) - ends)[kept]
                yield _in_windows(words[kept], lines, rates, job.window, random)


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
