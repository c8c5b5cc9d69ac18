"""The vocabulary of our own trainers, and the tables that word2vec derives from its counts."""

import heapq
from argparse import Namespace
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.int32]
Floats = NDArray[np.float32]

# Measured: see docs/frameworks.md.
_MOST_RATE_AT_ONCE, _FEWEST_WORDS_EACH = 2, 100
_MOST_NODE_UPDATES, _MOST_WORD_UPDATES = 8, 32


@dataclass(frozen=True)
class HuffmanPaths:
    """Each word's inner nodes up to the root, and the turn at each. Turn 0 pads the short paths."""

    nodes: Ids
    turns: NDArray[np.int8]  # +1 or −1


class Damping(NamedTuple):
    words: Floats
    nodes: Floats


@dataclass(frozen=True)
class Vocabulary:
    """The words and their counts. A word's id is its rank."""

    words: list[bytes]
    counts: NDArray[np.int64]

    def keep_chances(self, sample: float) -> Floats:
        """Return the chance of each word to survive subsampling; over 1 for rare words."""
        if not sample:
            return np.ones(len(self.words), np.float32)
        ratio = sample * self.counts.sum() / self.counts
        return np.asarray(np.sqrt(ratio) + ratio, np.float32)

    def kept_counts(self, sample: float) -> NDArray[np.float64]:
        """Return how often each word is expected in an epoch, after subsampling."""
        return np.asarray(self.counts * np.minimum(self.keep_chances(sample), 1), float)

    def safe_concurrency(self, job: Namespace) -> int:
        """Return how many examples may be trained at once. What diverges is the summed rate on the busiest row."""
        shares = (kept := self.kept_counts(job.sample)) / kept.sum()
        noise = self.counts ** float(job.ns_exponent)
        # With the tree, every example goes through its root.
        as_output = (shares + job.negative * noise / noise.sum()).max() if job.negative else 1
        as_input = shares.max() * (1 if job.sg else job.window + 1)
        safe = _MOST_RATE_AT_ONCE / (job.alpha * max(as_output, as_input))
        return max(1, int(min(safe, kept.sum() / _FEWEST_WORDS_EACH)))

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

    def damping(self, job: Namespace, paths: HuffmanPaths) -> Damping:
        """Return a factor of 1 or less for each word and each node, for skip-gram on many whole windows at once.

        Every pair updates the tree's root, and many update the commonest words. Summed without seeing each other, so
        many updates overshoot. So the few rows that expect more than a limit get only that limit's worth.
        """
        kept = self.kept_counts(job.sample)
        pairs = kept / kept.sum() * job.batch_size * (job.window + 1)  # of each word, in a batch
        passing = np.bincount(paths.nodes.ravel(), (np.abs(paths.turns) * pairs[:, None]).ravel())
        of_words = np.minimum(_MOST_WORD_UPDATES / pairs, 1, dtype=np.float32)
        return Damping(of_words, np.minimum(_MOST_NODE_UPDATES / passing, 1, dtype=np.float32))

    def initial_vectors(self, size: int, seed: int) -> Floats:
        return (np.random.default_rng(seed).random((len(self.words), size), np.float32) - 0.5) / size
