"""Word vectors in memory."""

import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

import numpy as np
from numpy.typing import NDArray

from w2vbench.files.prose import lower_case
from w2vbench.messages import quoted

Matrix = NDArray[np.float32]


def fold_case(word: str) -> str:
    """As gensim does, so that our scores on the standard sets equal its scores."""
    return word.upper()


class Case(Enum):
    """How the words of a set find their vectors."""

    IGNORED = auto()  # of words that differ only in case, the commonest stands for all
    EXACT_FIRST = auto()  # the same, but only for a word that has no vector as it is written
    EXACT = auto()

    def fold(self, word: str) -> str:
        if self is Case.EXACT_FIRST:  # also for an accent or a wide letter that is encoded another way
            return lower_case(unicodedata.normalize("NFKC", word))
        return word if self is Case.EXACT else fold_case(word)

    def kept(self, word: str) -> str:
        """What a set holds for it."""
        return fold_case(word) if self is Case.IGNORED else word


class RowOf(dict[str, int]):
    """The row of each word that is asked for, or −1 if it has none."""

    def __init__(self, words: Sequence[str], case: Case) -> None:
        self.case = case
        self.folded = {case.fold(words[row]): row for row in reversed(range(len(words)))}
        if case is Case.EXACT_FIRST:
            self.update((word, row) for row, word in enumerate(words))

    def __missing__(self, word: str) -> int:
        return self.folded.get(self.case.fold(word), -1)


def unit_rows(matrix: Matrix) -> Matrix:
    """A zero vector stays zero, which makes it equally far from everything."""
    lengths = np.linalg.norm(matrix, axis=1, keepdims=True)
    return np.asarray(matrix / np.where(lengths > 0, lengths, 1), np.float32)


@dataclass(frozen=True)
class Vectors:
    """One row per word, commonest word first."""

    words: Sequence[str]
    matrix: Matrix
    _lookups: dict[Case, RowOf] = field(default_factory=dict, init=False, repr=False, compare=False)

    def row_of(self, case: Case) -> RowOf:
        if case not in self._lookups:
            self._lookups[case] = RowOf(self.words, case)
        return self._lookups[case]

    @property
    def row_by_folded_word(self) -> dict[str, int]:
        return self.row_of(Case.IGNORED).folded

    def commonest(self, count: int) -> "Vectors":
        return self if count >= len(self.words) else Vectors(self.words[:count], self.matrix[:count])

    def in_order(self, words: Sequence[str]) -> "Vectors":
        rows = {word: row for row, word in enumerate(self.words)}
        return Vectors(words, self.matrix[[rows[word] for word in words]])


# Sound trainings keep every value in the low tens. See docs/method.md.
EXPLODED = 1_000


def vocabulary_fault(words: Collection[str], expected: Collection[str]) -> str | None:
    found, wanted = set(words), set(expected)
    differences = {
        "missing": [word for word in expected if word not in found],
        "unexpected": [word for word in words if word not in wanted],
    }
    faults = [
        f"{len(odd):,} {kind} (such as {', '.join(quoted(word, 40) for word in odd[:3])})"
        for kind, odd in differences.items()
        if odd
    ]
    return f"{len(found):,} words in place of {len(wanted):,}: {' and '.join(faults)}" if faults else None


def non_finite_fault(vectors: Vectors) -> str | None:
    broken = np.count_nonzero(~np.isfinite(vectors.matrix).all(axis=1))
    return f"{broken:,} of {len(vectors.words):,} vectors hold NaN or infinite values" if broken else None


def explosion_fault(vectors: Vectors) -> str | None:
    largest = np.abs(vectors.matrix).max()
    return f"the vectors exploded, with values up to {largest:.3g}" if largest > EXPLODED else None
