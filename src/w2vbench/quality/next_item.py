"""Next-item prediction: is a session's held-out last item among the nearest to the item before it?

A basket's items are shuffled, so there the two are any two of its items.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from w2vbench.options import TOP_K
from w2vbench.quality.neighbours import Search
from w2vbench.quality.score import (
    Score,
    groups_of,
    half_of,
    influences_on_share,
    interval_around,
    is_applicable,
    share_interval,
)
from w2vbench.quality.vectors import Case, Rows, Vectors

HIT_RATE = "hit_rate"
NDCG = "ndcg"
_CANDIDATES_AT_ONCE = 1_024
_ROUNDING = 1e-6
_MOST_PAIRS_FOR_REACH = 10**9  # of a query and a candidate

# For each question, how many items come before the right one. From the list's length on, it is a miss.
Ranks = NDArray[np.intp]
Lists = Mapping[str, Sequence[str]]  # the items that are recommended for each query, best first


@dataclass(frozen=True)
class NextItems:
    name: ClassVar[str] = HIT_RATE
    case: ClassVar[Case] = Case.EXACT

    items: Sequence[tuple[str, str]]  # a query, and the item that followed it
    catalogue: Sequence[str]  # commonest first
    top_k: int = TOP_K
    are_baskets: bool = False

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

    @property
    def queries(self) -> list[str]:
        return list(dict.fromkeys(query for query, _ in self.items))

    def half(self, which: int) -> Self:
        return replace(self, items=half_of(self.items, which, frozenset))

    def score(self, vectors: Vectors) -> dict[str, Score]:
        return self.score_search(Search.by_cosine(vectors))

    def score_search(self, search: Search) -> dict[str, Score]:
        """Score hit rate and NDCG. An item without a vector is a miss, so that a small vocabulary earns nothing."""
        row_of = search.vectors.row_of(self.case)
        rows = np.array([[row_of[item] for item in pair] for pair in self.items], np.intp).reshape(-1, 2)
        known = rows.min(axis=1) >= 0
        if not is_applicable(covered := int(known.sum()), len(rows)):
            return dict.fromkeys((HIT_RATE, NDCG), Score(None, covered, len(rows)))
        ranks = np.full(len(rows), self.top_k)
        ranks[known] = _ranks_of(search, rows[known, 0], rows[known, 1], self.top_k)
        return self._scores(ranks, covered)

    def score_lists(self, lists: Lists) -> dict[str, Score]:
        covered = sum(bool(lists.get(query)) for query, _ in self.items)
        return self._scores(self._ranks_in(lists), covered)

    def reach(self, model: Lists | Search) -> float:
        """Return the share of the catalogue that is in some query's list. A large one gets fewer queries."""
        queries = self.queries[: 1 + _MOST_PAIRS_FOR_REACH // len(self.catalogue)]
        lists = model.lists(queries, self.top_k) if isinstance(model, Search) else model
        return len({item for query in queries for item in lists.get(query, ())}) / len(self.catalogue)

    def _ranks_in(self, lists: Lists) -> Ranks:
        tops = ((lists.get(query, ()), target) for query, target in self.items)
        return np.array([top.index(target) if target in top else self.top_k for top, target in tops], np.intp)

    @cached_property
    def _ranks_by_popularity(self) -> Ranks:
        popular = self.catalogue[: self.top_k + 1]
        return self._ranks_in({query: [one for one in popular if one != query] for query in self.queries})

    def _scores(self, ranks: Ranks, covered: int) -> dict[str, Score]:
        count = len(ranks)
        scores = {}
        for name in HIT_RATE, NDCG:
            value = float((gains := self._gains(name, ranks)).mean())
            moves = influences_on_share(groups_of(range(count)), gains)
            interval = share_interval(value, count) if name == HIT_RATE else interval_around(value, moves)
            floor = float(self._gains(name, self._ranks_by_popularity).mean())
            scores[name] = Score(value, covered, count, interval, floor=floor, influences=moves)
        return scores

    def _gains(self, score: str, ranks: Ranks) -> NDArray[np.float64]:
        return np.where(ranks < self.top_k, 1.0 if score == HIT_RATE else 1 / np.log2(ranks + 2), 0)


def _ranks_of(search: Search, queries: Rows, targets: Rows, top_k: int) -> Ranks:
    """Rank each target until it is a miss. Ties count against it, or equal vectors would be perfect."""
    asked = search.queries[queries]
    candidates = search.candidates
    to_beat = np.einsum("qd,qd->q", asked, candidates[targets]) - _ROUNDING
    ranks = np.zeros(len(queries), np.intp)
    for start in range(0, len(candidates), _CANDIDATES_AT_ONCE):
        left = np.flatnonzero(ranks < top_k)
        is_nearer = asked[left] @ candidates[start : start + _CANDIDATES_AT_ONCE].T >= to_beat[left, None]
        for own in queries[left] - start, targets[left] - start:
            here = np.flatnonzero((own >= 0) & (own < _CANDIDATES_AT_ONCE))
            is_nearer[here, own[here]] = False
        ranks[left] += np.count_nonzero(is_nearer, axis=1)
    return ranks
