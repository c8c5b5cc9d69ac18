"""Link prediction: do the vectors tell a graph's held-out edges from pairs of nodes that have none?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from w2vbench.quality.linear import odds_of_each_label
from w2vbench.quality.score import (
    Score,
    groups_of,
    half_of,
    influences_on_share,
    interval_around,
    is_applicable,
)
from w2vbench.quality.vectors import Case, Matrix, Rows, Vectors, unit_rows

LINK_AUC = "link_auc"

Pair = tuple[str, str]
Questions = Sequence[tuple[Pair, Pair]]  # an edge, and a pair that is none


@dataclass(frozen=True)
class Links:
    name: ClassVar[str] = LINK_AUC
    case: ClassVar[Case] = Case.EXACT

    summary: str
    training: Questions
    test: Questions
    degrees: Mapping[str, int]

    @property
    def content(self) -> object:
        return self.training, self.test

    @property
    def pairs(self) -> list[Pair]:
        return [pair for both in self.test for pair in both]

    def half(self, which: int) -> Self:
        return replace(self, test=half_of(self.test, which, lambda both: frozenset(both[0])))

    def score(self, vectors: Vectors) -> dict[str, Score]:
        """Score a linear model of the element-wise product of two nodes' vectors, as in the node2vec paper."""
        row_of = vectors.row_of(self.case)

        def rows(questions: Questions) -> Rows:
            nodes = [node for both in questions for pair in both for node in pair]
            return np.array([row_of[node] for node in nodes], np.intp).reshape(-1, 2)

        training = rows(self.training)
        test = rows(self.test)
        known = int((test.min(axis=1) >= 0).sum())
        if not (len(training) and is_applicable(known, len(test))):
            return {LINK_AUC: Score(None, known, len(test))}
        units = np.pad(unit_rows(vectors.matrix), [(0, 1), (0, 0)])  # an unknown node's row, −1, is zero

        def products(pairs: Rows) -> Matrix:
            return units[pairs[:, 0]] * units[pairs[:, 1]]

        is_edge = np.arange(len(training))[:, None] % 2 == 0
        odds = odds_of_each_label(products(training), is_edge, products(test), is_tuned=False)
        return self.score_pairs(odds, known)

    def score_pairs(self, odds: ArrayLike, known: int | None = None) -> dict[str, Score]:
        """Score a number for each of `pairs`, which should be higher for an edge."""
        shares = _shares_won(odds)
        auc = float(shares.mean())
        # A question moves the area by the wins of its edge and by the losses of its non-edge.
        moves = influences_on_share(groups_of(range(len(shares))), shares.sum(axis=1))
        floor = float(_shares_won([self.degrees[a] * self.degrees[b] for a, b in self.pairs]).mean())
        total = 2 * len(shares)
        interval = interval_around(auc, moves)
        return {LINK_AUC: Score(auc, known or total, total, interval, floor=floor, influences=moves)}


def _shares_won(odds: ArrayLike) -> NDArray[np.float64]:
    """Return each question's share of non-edges below its edge, and of edges above its non-edge (DeLong)."""

    def share_below(values: NDArray[np.float64], others: NDArray[np.float64]) -> NDArray[np.float64]:
        ordered = np.sort(others)
        twice_below = ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")
        return twice_below / (2 * len(others))

    edges, non_edges = np.reshape(odds, (-1, 2)).astype(float).T
    return np.stack([share_below(edges, non_edges), 1 - share_below(non_edges, edges)], axis=1)
