"""Find each word's nearest neighbours exactly."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from w2vbench.messages import Progress, silent
from w2vbench.quality.vectors import Case, Matrix, Rows, Vectors, row_lengths

_QUERIES_AT_ONCE = 256
_CANDIDATES_AT_ONCE = 32_768
_COLUMNS_IN_A_GROUP = 32


class Nearest(NamedTuple):
    """A line for each query, with its best rows first."""

    rows: Rows
    scores: Matrix


@dataclass(frozen=True)
class UnitRows:
    """A matrix whose rows are scaled to length 1 as they are taken, which saves a copy of it."""

    matrix: Matrix
    scales: Matrix  # a column

    @classmethod
    def of(cls, matrix: Matrix) -> Self:
        return cls(matrix, np.reciprocal(row_lengths(matrix)))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.matrix.shape

    def __len__(self) -> int:
        return len(self.matrix)

    def __getitem__(self, rows: Rows | slice) -> Matrix:
        return self.matrix[rows] * self.scales[rows]


@dataclass(frozen=True)
class Search:
    """A way to rank words: the best candidate has the largest dot product with the query."""

    vectors: Vectors
    queries: Matrix | UnitRows
    candidates: Matrix | UnitRows

    @classmethod
    def by_cosine(cls, vectors: Vectors) -> Self:
        units = UnitRows.of(vectors.matrix)
        return cls(vectors, units, units)

    @classmethod
    def by_prediction(cls, vectors: Vectors, outputs: Matrix, noise: ArrayLike) -> Self:
        """Rank as word2vec itself predicts. It learns each word's odds against `noise`, so that is added back."""
        queries = np.pad(vectors.matrix, [(0, 0), (0, 1)], constant_values=1)
        return cls(vectors, queries, np.column_stack([outputs, np.log(noise).astype(np.float32)]))

    def nearest(self, rows: Rows, count: int, progress: Progress = silent) -> Nearest:
        """Find the best other words for each of these rows."""
        count = min(count, len(self.candidates) - 1)
        found = Nearest(np.empty((len(rows), count), np.intp), np.empty((len(rows), count), np.float32))
        for start in range(0, len(rows), _QUERIES_AT_ONCE):
            progress(f"finding the nearest neighbours: {start / len(rows):.0%}")
            some = slice(start, start + _QUERIES_AT_ONCE)
            found.rows[some], found.scores[some] = self._nearest_of_few(rows[some], count)
        return found

    def lists(self, words: Sequence[str], count: int, progress: Progress = silent) -> dict[str, list[str]]:
        """Return the best other words for those of these that have a vector."""
        row_of = self.vectors.row_of(Case.EXACT)
        known = [word for word in words if row_of[word] >= 0]
        best = self.nearest(np.array([row_of[word] for word in known], np.intp), count, progress).rows
        names = self.vectors.words
        return {word: [names[row] for row in rows] for word, rows in zip(known, best.tolist(), strict=True)}

    def _nearest_of_few(self, rows: Rows, count: int) -> Nearest:
        asked = self.queries[rows]
        parts = []
        for start in range(0, len(self.candidates), _CANDIDATES_AT_ONCE):
            scores = asked @ self.candidates[start : start + _CANDIDATES_AT_ONCE].T
            is_here = (rows >= start) & (rows < start + _CANDIDATES_AT_ONCE)
            scores[is_here, rows[is_here] - start] = -np.inf
            columns = _columns_that_may_be_best(scores, count)
            parts.append(best_first(Nearest(columns + start, np.take_along_axis(scores, columns, 1)), count))
        return best_first(Nearest(*map(np.hstack, zip(*parts, strict=True))), count)


def best_first(found: Nearest, count: int) -> Nearest:
    order = np.argsort(-found.scores, axis=1, kind="stable")[:, :count]
    return Nearest(np.take_along_axis(found.rows, order, 1), np.take_along_axis(found.scores, order, 1))


def _columns_that_may_be_best(scores: Matrix, count: int) -> Rows:
    """Return the columns of the groups with the highest maxima. A maximum costs far less than a partial sort."""
    lines, width = scores.shape
    groups = width // _COLUMNS_IN_A_GROUP
    if groups <= count:
        return np.broadcast_to(np.arange(width), scores.shape)
    grouped = groups * _COLUMNS_IN_A_GROUP
    maxima = scores[:, :grouped].reshape(lines, _COLUMNS_IN_A_GROUP, groups).max(axis=1)
    best_groups = np.argpartition(maxima, -count, axis=1)[:, -count:]
    members = (best_groups[:, :, None] + np.arange(0, grouped, groups)).reshape(lines, -1)
    return np.hstack([members, np.broadcast_to(np.arange(grouped, width), (lines, width - grouped))])
