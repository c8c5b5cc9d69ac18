"""Word vectors in memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float32]


def fold_case(word: str) -> str:
    """The case rule of every labelled set. It is gensim's, so that our scores equal its scores."""
    return word.upper()


def unit_rows(matrix: Matrix) -> Matrix:
    """A zero vector stays zero, which makes it equally far from everything."""
    lengths = np.linalg.norm(matrix, axis=1, keepdims=True)
    return np.asarray(matrix / np.where(lengths > 0, lengths, 1), np.float32)


@dataclass(frozen=True)
class Vectors:
    """One row per word, commonest word first."""

    words: Sequence[str]
    matrix: Matrix

    @cached_property
    def row_by_folded_word(self) -> dict[str, int]:
        """Of words that differ only in case, the commonest stands for all."""
        rows: dict[str, int] = {}
        for row, word in enumerate(self.words):
            rows.setdefault(fold_case(word), row)
        return rows

    def commonest(self, count: int) -> "Vectors":
        return self if count >= len(self.words) else Vectors(self.words[:count], self.matrix[:count])

    def in_order(self, words: Sequence[str]) -> "Vectors":
        rows = {word: row for row, word in enumerate(self.words)}
        return Vectors(words, self.matrix[[rows[word] for word in words]])
