"""The prepared text as numbers, and the sparse matrices that are counted from it."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array

from .protocol import asked, start_phase

Ids = NDArray[np.int32]
_TOKENS_AT_ONCE = 1 << 22


@dataclass(frozen=True)
class Text:
    """A word's id is its rank, commonest first."""

    words: list[str]
    counts: NDArray[np.int64]
    tokens: Ids
    lines: Ids  # the number of each token's line

    @classmethod
    def of_lines(cls, lines: Iterable[Sequence[str]]) -> Self:
        codes: dict[str, int] = defaultdict(count().__next__)
        tokens = array("i")
        lengths = array("i")
        for line in lines:
            tokens.extend(map(codes.__getitem__, line))
            lengths.append(len(line))
        counts = np.bincount(np.asarray(tokens))
        by_rank = np.argsort(-counts, kind="stable")
        words = list(codes)
        return cls(
            [words[code] for code in by_rank],
            counts[by_rank],
            np.argsort(by_rank).astype(np.int32)[np.asarray(tokens)],
            np.arange(len(lengths), dtype=np.int32).repeat(lengths),
        )

    @classmethod
    def read(cls, path: Path, min_count: int | None = None) -> Self:
        start_phase("vocabulary")
        with path.open(encoding="utf-8", newline="\n") as file:
            text = cls.of_lines(map(str.split, file))
        start_phase("training")
        return text.without_rare_words(min_count) if min_count else text

    def without_rare_words(self, min_count: int) -> Self:
        kept = int(np.count_nonzero(self.counts >= min_count))
        return replace(self.only(self.tokens < kept), words=self.words[:kept], counts=self.counts[:kept])

    def only(self, is_kept: NDArray[np.bool_]) -> Self:
        return replace(self, tokens=self.tokens[is_kept], lines=self.lines[is_kept])

    def ids_of(self, words: Iterable[str]) -> NDArray[np.intp]:
        """Return each word's id, or −1."""
        ids = {word: at for at, word in enumerate(self.words)}
        return np.array([ids.get(word, -1) for word in words], np.intp)

    def queries(self) -> NDArray[np.intp]:
        """Return the ids of the items whose lists are wanted."""
        if (words := asked("queries")) is None:
            return np.arange(len(self.words))
        return (ids := self.ids_of(words))[ids >= 0]

    def following(self, weights: Sequence[float]) -> csr_array:
        """Count how often each word is followed by each other in a line, with a weight for each distance."""
        shape = (len(self.words),) * 2
        total = csr_array(shape, dtype=np.float32)
        for start in range(0, len(self.tokens), _TOKENS_AT_ONCE):
            of_this_part = csr_array(shape, dtype=np.float32)
            for distance, weight in enumerate(weights, 1):
                later = slice(start + distance, start + distance + _TOKENS_AT_ONCE)
                earlier = slice(start, start + len(self.tokens[later]))
                in_one_line = self.lines[earlier] == self.lines[later]
                pairs = self.tokens[earlier][in_one_line], self.tokens[later][in_one_line]
                of_this_part += coo_array((np.full(len(pairs[0]), weight, np.float32), pairs), shape).tocsr()
            total += of_this_part
        return total

    def near(self, weights: Sequence[float]) -> csr_array:
        """Count the same on both sides of each word."""
        following = self.following(weights)
        return (following + following.T).tocsr()

    def sessions(self, dtype: Any = np.float32) -> csr_array:
        """Return a row for each line, with a 1 for each of its items."""
        shape = self.lines.max(initial=0) + 1, len(self.words)
        matrix = coo_array((np.ones(len(self.tokens), dtype), (self.lines, self.tokens)), shape).tocsr()
        matrix.data[:] = 1
        return matrix
