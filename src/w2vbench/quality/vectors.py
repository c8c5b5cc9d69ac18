"""Word vectors in memory: how a word finds its row, and the checks that a training's vectors are valid."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

import numpy as np
from numpy.typing import NDArray

from w2vbench.messages import quoted
from w2vbench.prose import as_token, lower_case

Matrix = NDArray[np.float32]
Rows = NDArray[np.intp]  # numbers of a matrix's rows

# Valid trainings keep every value in the low tens. See docs/method.md.
_EXPLODED = 1_000
_WIDE_SPACE = re.compile(r"(?<=[^_])(_U\+[0-9A-F]{4}_|_)+(?=[^_])")  # as `as_token` writes it


def fold_case(word: str) -> str:
    """Return the word in upper case, as gensim does, so that our scores on the standard sets equal its scores."""
    return word.upper()


class Case(Enum):
    """The rule by which the words of a set find their vectors."""

    IGNORED = auto()  # of words that differ only in case, the commonest stands for all
    EXACT_FIRST = auto()  # the same, but only for a word that has no vector as it is written
    EXACT = auto()

    def fold(self, word: str) -> str:
        if self is Case.EXACT_FIRST:  # also for an accent or a wide letter that is encoded another way
            return lower_case(unicodedata.normalize("NFKC", word))
        return word if self is Case.EXACT else fold_case(word)

    def stored(self, word: str) -> str:
        """Return the word as a set stores it."""
        return fold_case(word) if self is Case.IGNORED else word


class RowOf(dict[str, int]):
    """The row of each word that is asked for, or −1 if it has none."""

    def __init__(self, words: Sequence[str], case: Case) -> None:
        self._case = case
        self._folded = {case.fold(words[row]): row for row in reversed(range(len(words)))}
        for row, word in enumerate(words):  # a classifier's ids have lost the width of their spaces
            if "__" in word or "_U+" in word:
                self._folded.setdefault(case.fold(_WIDE_SPACE.sub("_", word)), row)
        if case is Case.EXACT_FIRST:
            self.update((word, row) for row, word in enumerate(words))

    def __missing__(self, word: str) -> int:
        row = self._folded.get(self._case.fold(word), -1)
        if row < 0 and (token := as_token(word)) != word:  # a phrase
            row = self[token]
        self[word] = row  # sets ask for a word many times
        return row


def unit_rows(matrix: Matrix) -> Matrix:
    """Scale each row to length 1. A zero vector stays zero, which makes it equally far from everything."""
    return np.asarray(matrix / row_lengths(matrix), np.float32)


def row_lengths(matrix: Matrix) -> Matrix:
    """Return a column to divide the rows by: their lengths, or 1 for a zero vector."""
    lengths = np.sqrt(np.einsum("wd,wd->w", matrix, matrix))[:, None]  # `norm` would square a whole copy
    return np.where(lengths > 0, lengths, 1)


@dataclass(frozen=True)
class Vectors:
    """Words and their matrix, with one row per word, commonest word first."""

    words: Sequence[str]
    matrix: Matrix
    _lookups: dict[Case, RowOf] = field(default_factory=dict, init=False, repr=False, compare=False)

    def row_of(self, case: Case) -> RowOf:
        if case not in self._lookups:
            self._lookups[case] = RowOf(self.words, case)
        return self._lookups[case]

    def commonest(self, count: int) -> "Vectors":
        return self if count >= len(self.words) else Vectors(self.words[:count], self.matrix[:count])

    def in_order(self, words: Sequence[str]) -> "Vectors":
        rows = {word: row for row, word in enumerate(self.words)}
        return Vectors(words, self.matrix[[rows[word] for word in words]])

    def of_words(self, words: Sequence[str], case: Case) -> "Vectors":
        """Return a vector for each of these words, which is zero for an unknown one."""
        row_of = self.row_of(case)
        rows = np.array([row_of[word] for word in words], np.intp)
        matrix = self.matrix[rows]
        matrix[rows < 0] = 0
        return Vectors(words, matrix)


def vocabulary_problem(words: Collection[str], expected: Collection[str]) -> str | None:
    found = set(words)
    wanted = set(expected)
    differences = {
        "missing": [word for word in expected if word not in found],
        "unexpected": [word for word in words if word not in wanted],
    }
    problems = [
        f"{len(odd):,} {kind} (such as {', '.join(quoted(word, 40) for word in odd[:3])})"
        for kind, odd in differences.items()
        if odd
    ]
    return f"{len(found):,} words in place of {len(wanted):,}: {' and '.join(problems)}" if problems else None


def non_finite_problem(vectors: Vectors) -> str | None:
    broken = np.count_nonzero(~np.isfinite(vectors.matrix).all(axis=1))
    return f"{broken:,} of {len(vectors.words):,} vectors hold NaN or infinite values" if broken else None


def explosion_problem(vectors: Vectors) -> str | None:
    largest = np.abs(vectors.matrix).max()
    return f"the vectors exploded, with values up to {largest:.3g}" if largest > _EXPLODED else None
