"""Next-item prediction: is a session's held-out last item among the nearest to the item before it?

A basket's items are shuffled, so there the two are any two of its items.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from w2vbench.options import TOP_K
from w2vbench.quality.counting import counting_for
from w2vbench.quality.score import (
    Score,
    groups_of,
    half_of,
    influences_on_share,
    interval_around,
    is_applicable,
    share_interval,
)
from w2vbench.quality.vectors import Case, Matrix, Rows, Vectors, unit_rows

HIT_RATE = "hit_rate"
NDCG = "ndcg"
_CANDIDATES_AT_ONCE = 1_024
_ROUNDING = 1e-6

# For each question, how many items come before the right one. From the list's length on, it is a miss.
Ranks = NDArray[np.intp]


@dataclass(frozen=True)
class NextItems:
    name: ClassVar[str] = HIT_RATE
    case: ClassVar[Case] = Case.EXACT

    items: Sequence[tuple[str, str]]  # a query, and the item that followed it
    ranks_by_counting: Mapping[str, Ranks]
    top_k: int = TOP_K
    are_baskets: bool = False

    @classmethod
    def with_baselines(
        cls,
        questions: Sequence[tuple[str, str]],
        sessions: Iterable[Sequence[str]],
        commonest: Sequence[str],
        top_k: int = TOP_K,
        are_baskets: bool = False,
    ) -> Self:
        """Make the set with its counting baselines. `sessions` are the training text, and `commonest` all its items."""
        row_of = {item: row for row, item in enumerate(commonest)}
        queries, targets = np.array([[row_of.get(item, -1) for item in pair] for pair in questions]).T
        by_popularity = np.where(targets < 0, top_k, targets - ((queries >= 0) & (queries < targets)))
        counting = counting_for(are_baskets)
        best = counting.best(queries.tolist(), sessions, commonest, top_k)
        tops = zip((list(best.get(query, ())) for query in queries.tolist()), targets.tolist(), strict=True)
        by_counting = np.array([top.index(target) if target in top else top_k for top, target in tops])
        floors = {"the most popular items": by_popularity, counting.name: by_counting}
        return cls(questions, floors, top_k, are_baskets)

    @property
    def content(self) -> object:
        return self.items if self.top_k == TOP_K else (self.items, self.top_k)

    @property
    def summary(self) -> str:
        which = (
            "one item in each of {:,} baskets is"
            if self.are_baskets
            else "the last items of {:,} sessions are"
        )
        return f"{which.format(len(self.items))} held out, and sought in the top {self.top_k}"

    def half(self, which: int) -> Self:
        kept = half_of(range(len(self.items)), which, lambda at: frozenset(self.items[at]))
        counted = {way: ranks[kept] for way, ranks in self.ranks_by_counting.items()}
        return replace(self, items=[self.items[at] for at in kept], ranks_by_counting=counted)

    def score(self, vectors: Vectors) -> dict[str, Score]:
        """Score hit rate and NDCG. An item without a vector is a miss, so that a small vocabulary earns nothing."""
        row_of = vectors.row_of(self.case)
        count = len(self.items)
        rows = np.array([[row_of[item] for item in pair] for pair in self.items], np.intp).reshape(-1, 2)
        known = rows.min(axis=1) >= 0
        if not is_applicable(covered := int(known.sum()), count):
            return dict.fromkeys((HIT_RATE, NDCG), Score(None, covered, count))
        ranks = np.full(count, self.top_k)
        ranks[known] = _ranks_by_cosine(unit_rows(vectors.matrix), rows[known, 0], rows[known, 1], self.top_k)
        scores = {}
        for name in HIT_RATE, NDCG:
            value = float((gains := self._gains(name, ranks)).mean())
            moves = influences_on_share(groups_of(range(count)), gains)
            interval = share_interval(value, count) if name == HIT_RATE else interval_around(value, moves)
            floors = {
                way: float(self._gains(name, one).mean()) for way, one in self.ranks_by_counting.items()
            }
            scores[name] = Score(value, covered, count, interval, influences=moves, counting_floors=floors)
        return scores

    def _gains(self, score: str, ranks: Ranks) -> NDArray[np.float64]:
        return np.where(ranks < self.top_k, 1.0 if score == HIT_RATE else 1 / np.log2(ranks + 2), 0)


def _ranks_by_cosine(units: Matrix, queries: Rows, targets: Rows, top_k: int) -> Ranks:
    """Rank each target until it is a miss. Ties count against it, or equal vectors would be perfect."""
    asked = units[queries]
    to_beat = np.einsum("qd,qd->q", asked, units[targets]) - _ROUNDING
    ranks = np.zeros(len(queries), np.intp)
    for start in range(0, len(units), _CANDIDATES_AT_ONCE):
        left = np.flatnonzero(ranks < top_k)
        is_nearer = asked[left] @ units[start : start + _CANDIDATES_AT_ONCE].T >= to_beat[left, None]
        for own in queries[left] - start, targets[left] - start:
            here = np.flatnonzero((own >= 0) & (own < _CANDIDATES_AT_ONCE))
            is_nearer[here, own[here]] = False
        ranks[left] += np.count_nonzero(is_nearer, axis=1)
    return ranks
