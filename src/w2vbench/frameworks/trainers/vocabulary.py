"""The vocabulary of a mini-batch trainer, and the tables that word2vec derives from its counts."""

import heapq
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.int32]
Floats = NDArray[np.float32]

_CHUNK_BYTES = 1 << 17


def read_chunks(corpus: Path) -> Iterator[bytes]:
    """Yield whole lines, a bounded amount at a time."""
    with corpus.open("rb") as file:
        while chunk := file.read(_CHUNK_BYTES):
            yield chunk + file.readline()


@dataclass(frozen=True)
class HuffmanPaths:
    """Each word's inner nodes up to the root, and the turn at each. Turn 0 pads the short paths."""

    nodes: Ids
    turns: NDArray[np.int8]  # +1 or −1


@dataclass(frozen=True)
class Vocabulary:
    """The words and their counts. A word's id is its rank."""

    words: list[bytes]
    counts: NDArray[np.int64]

    @classmethod
    def count(cls, corpus: Path, min_count: int) -> "Vocabulary":
        counter: Counter[bytes] = Counter()
        for chunk in read_chunks(corpus):
            counter.update(chunk.split())
        kept = {word: count for word, count in counter.most_common() if count >= min_count}
        return cls(list(kept), np.fromiter(kept.values(), np.int64))

    def keep_chances(self, sample: float) -> Floats:
        """Return the chance of each word to survive subsampling; over 1 for rare words."""
        if not sample:
            return np.ones(len(self.words), np.float32)
        ratio = sample * self.counts.sum() / self.counts
        return np.asarray(np.sqrt(ratio) + ratio, np.float32)

    def noise_table(self, exponent: float = 0.75) -> Ids:
        """Return ids in proportion to count^exponent, so that a uniform draw from them is a negative sample."""
        size = min(max(100 * len(self.words), 1_000_000), 100_000_000)
        weights = np.cumsum(self.counts ** float(exponent))
        ends = np.round(weights / weights[-1] * size).astype(np.int64)
        return np.arange(len(self.words), dtype=np.int32).repeat(np.diff(ends, prepend=0))

    def huffman_paths(self) -> HuffmanPaths:
        leaves = len(self.words)
        parent = np.zeros(2 * leaves - 1, np.int32)
        turn = np.zeros(2 * leaves - 1, np.int8)
        heap = [(count, node) for node, count in enumerate(self.counts.tolist())]
        heapq.heapify(heap)
        for inner in range(leaves, 2 * leaves - 1):
            (first_count, first), (second_count, second) = heapq.heappop(heap), heapq.heappop(heap)
            parent[first] = parent[second] = inner
            turn[first], turn[second] = 1, -1
            heapq.heappush(heap, (first_count + second_count, inner))
        parent[-1] = len(parent) - 1  # the root, where short paths wait with turn 0
        nodes, turns = [], []
        position: Ids = np.arange(leaves, dtype=np.int32)
        while turn[position].any():
            turns.append(turn[position])
            position = parent[position]
            nodes.append(position - leaves)
        return HuffmanPaths(np.stack(nodes, axis=1, dtype=np.int32), np.stack(turns, axis=1))

    def initial_vectors(self, size: int, seed: int) -> Floats:
        return (np.random.default_rng(seed).random((len(self.words), size), np.float32) - 0.5) / size
