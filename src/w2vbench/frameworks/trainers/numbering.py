"""Read a prepared corpus once, as numbers. They are kept on disk, so memory follows the vocabulary and not the text."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from .vocabulary import Ids, Vocabulary

T = TypeVar("T")

ABSENT = -1
_CHUNK_BYTES = 1 << 18
_MOST_SLOT_BITS, _SLOT_BITS_SPARED = 19, 6  # a slot for each 64 bytes of text
_FIRST_BYTES = np.array([(1 << 8 * length) - 1 for length in range(9)], np.uint64)
_MIXERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F], np.uint64)


@dataclass(frozen=True)
class Text:
    """A corpus as a code for each token: twice its word's number, plus one if it ends a line."""

    vocabulary: Vocabulary
    length: int
    ranks: Ids  # in the vocabulary, by number; ABSENT for a rare word
    file: IO[bytes]

    def pieces(
        self, size: int, epochs: int, part: int = 0, parts: int = 1
    ) -> Iterator[tuple[Ids, float, float]]:
        """Yield the codes of one part for each epoch, cut at line ends, with the share done before and after them."""
        start, end = (self.length * edge // parts for edge in (part, part + 1))
        done, total = 0, epochs * (end - start)
        while done < total:
            at = start + done % (end - start)
            codes = np.frombuffer(os.pread(self.file.fileno(), 4 * min(size, end - at), 4 * at), np.int32)
            if at + len(codes) < end:
                codes = codes[: len(codes) - np.argmax(codes[:-1_001:-1] & 1)]  # no line is longer
            yield codes, done / total, (done := done + len(codes)) / total


def read_text(corpus: Path, min_count: int, folder: Path, workers: int = 1) -> Text:
    """Number the tokens and count them. With several workers, a second thread finds the next chunk's tokens."""
    file, counts = TemporaryFile(dir=folder), np.zeros(0, np.int64)  # noqa: SIM115 (it lasts as long as the process)
    numbering = _Numbering(corpus.stat().st_size)
    with corpus.open("rb") as source:
        chunks = map(numbering.split, iter(lambda: source.read(_CHUNK_BYTES) + source.readline(), b""))
        for tokens in ahead(chunks) if workers > 1 else chunks:
            codes = numbering.codes(tokens)
            if len(counts) < len(numbering.words):
                counts = np.pad(counts, (0, len(numbering.words)))
            np.add.at(counts, codes >> 1, 1)
            file.write(codes.data)
    file.flush()
    kept = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= max(1, min_count))]
    ranks, words = np.full(len(numbering.words), ABSENT, np.int32), list(numbering.words)
    ranks[kept] = np.arange(len(kept))
    return Text(
        Vocabulary([words[number] for number in kept.tolist()], counts[kept]), int(counts.sum()), ranks, file
    )


class _Tokens(NamedTuple):
    """A chunk of text, with an entry for each token in every array."""

    chunk: bytes
    starts: NDArray[np.intp]
    ends: NDArray[np.intp]
    head: NDArray[np.uint64]  # its first 8 bytes
    tail: NDArray[np.uint64]  # its next 8
    slots: NDArray[np.int64]
    ends_a_line: NDArray[np.bool_]


class _Numbering:
    """Numbers words as they first come. A table in numpy answers for most tokens, at a fraction of a dict's cost."""

    def __init__(self, text_bytes: int) -> None:
        self.words: dict[bytes, int] = defaultdict(count().__next__)
        bits = min(max(1, text_bytes.bit_length() - _SLOT_BITS_SPARED), _MOST_SLOT_BITS)
        self._shift = np.uint64(64 - bits)
        # A slot holds a word's first 8 bytes, its next 8, and its number.
        self._recent = np.zeros((1 << bits, 3), np.uint64)

    def split(self, chunk: bytes) -> _Tokens:
        data = np.frombuffer(chunk + bytes(16), np.uint8)
        ends = np.flatnonzero(data[: len(chunk)] <= ord(" "))
        starts = np.concatenate([[0], ends[:-1] + 1])
        lengths = ends - starts
        eight_from = np.ndarray(len(chunk) + 8, "<u8", data, strides=(1,))
        head = eight_from[starts] & _FIRST_BYTES.take(lengths, mode="clip")
        tail = eight_from[starts + 8] & _FIRST_BYTES.take(lengths - 8, mode="clip")
        slots = ((head * _MIXERS[0] + tail * _MIXERS[1]) >> self._shift).view(np.int64)
        return _Tokens(chunk, starts, ends, head, tail, slots, data[ends] == ord("\n"))

    def codes(self, tokens: _Tokens) -> Ids:
        chunk, starts, ends, head, tail, slots, ends_a_line = tokens
        found = self._recent.take(slots, axis=0)
        numbers = found[:, 2].astype(np.int32)
        missed = np.flatnonzero((found[:, 0] != head) | (found[:, 1] != tail))
        spans = zip(starts[missed].tolist(), ends[missed].tolist(), strict=True)
        numbers[missed] = [self.words[chunk[start:end]] for start, end in spans]
        # The key of a short word ends in a zero, so no longer word can match it.
        short = missed[ends[missed] - starts[missed] < 16]
        self._recent[slots[short]] = np.stack([head[short], tail[short], numbers[short].astype(np.uint64)], 1)
        codes: Ids = numbers << 1 | ends_a_line
        return codes


def ahead(items: Iterable[T]) -> Iterator[T]:
    """Yield these, while a thread makes the next."""
    stream = iter(items)
    with ThreadPoolExecutor(1) as maker:
        upcoming = maker.submit(next, stream, None)
        while (item := upcoming.result()) is not None:
            upcoming = maker.submit(next, stream, None)
            yield item
