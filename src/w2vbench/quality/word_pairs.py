"""Word pairs: Spearman's correlation between people's ratings and the vectors' cosines."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from w2vbench.quality.score import Z_95, Influences, Interval, Score, groups_of, influences, is_applicable
from w2vbench.quality.vectors import Case, Vectors, fold_case, unit_rows

_FEWEST_TO_RANK = 3


@dataclass(frozen=True)
class WordPairs:
    name: str
    items: Sequence[tuple[str, str, float]]
    account: str
    case: Case = Case.IGNORED

    @property
    def content(self) -> object:
        return [(fold_case(a), fold_case(b), rating) for a, b, rating in self.items]

    def half(self, which: int) -> Self:
        return replace(self, items=self.items[which::2])

    def score(self, vectors: Vectors) -> dict[str, Score]:
        rows = vectors.row_of(self.case)
        covered = [(rows[a], rows[b], rating) for a, b, rating in self.items if min(rows[a], rows[b]) >= 0]
        if len(covered) >= _FEWEST_TO_RANK and is_applicable(len(covered), len(self.items)):
            first, second, ratings = map(list, zip(*covered, strict=True))
            cosines = (unit_rows(vectors.matrix[first]) * unit_rows(vectors.matrix[second])).sum(axis=1)
            if np.ptp(cosines) > 0 and np.ptp(ratings) > 0:  # a constant has no ranks
                correlation = round(_spearman(ratings, cosines), 12)
                interval, moves = (
                    _interval(correlation, len(covered)),
                    _influences(np.array(ratings), cosines),
                )
                return {
                    self.name: Score(correlation, len(covered), len(self.items), interval, influences=moves)
                }
        return {self.name: Score(None, len(covered), len(self.items))}


def _spearman(ratings: ArrayLike, cosines: ArrayLike) -> float:
    return float(np.corrcoef(_ranks(ratings), _ranks(cosines))[0, 1])


def _influences(ratings: NDArray[np.float64], cosines: NDArray[np.float32]) -> Influences:
    groups = groups_of(range(len(ratings)))
    with np.errstate(invalid="ignore"):  # what remains of a tiny set may have no ranks
        return influences(
            [_spearman(ratings[groups != out], cosines[groups != out]) for out in np.unique(groups)]
        )


def _ranks(values: ArrayLike) -> NDArray[np.float64]:
    """Equal values share the mean of their ranks."""
    _, group, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(sizes) - (sizes - 1) / 2)[group])


def _interval(correlation: float, pairs: int) -> Interval:
    """Fisher's, with Bonett and Wright's variance for ranks."""
    if pairs == _FEWEST_TO_RANK:
        return -1, 1
    reach = math.tanh(Z_95 * math.sqrt((1 + correlation**2 / 2) / (pairs - 3)))
    low, high = ((correlation + step) / (1 + correlation * step) for step in (-reach, reach))
    return low, high
