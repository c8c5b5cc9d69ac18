"""Turn scores into each query's list, and choose a parameter by the hits of such lists."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from .protocol import Best
from .text import Text

# Is given some queries' ids, and returns a row of scores for each. In a sparse row, only its entries are candidates.
Scorer = Callable[[NDArray[np.intp]], "NDArray[Any] | csr_array"]
_MOST_SCORES_AT_ONCE = 1 << 24
_MOST_SESSIONS_ASKED = 10_000
_SHARE_ASKED = 0.5


def best_items(scores_of: Scorer, queries: NDArray[np.intp], items: int, top_k: int) -> Iterator[Best]:
    """Yield each query's best other items. Of equals, the commoner item comes first."""
    at_once = max(256, _MOST_SCORES_AT_ONCE // items)
    for start in range(0, len(queries), at_once):
        some = queries[start : start + at_once]
        for query, (ids, scores) in zip(some, _rows(scores_of(some)), strict=True):
            if len(ids) > top_k + 1:
                may_be_best = scores >= np.partition(scores, -top_k - 1)[-top_k - 1]
                ids, scores = ids[may_be_best], scores[may_be_best]
            order = np.lexsort((ids, -scores))
            order = order[ids[order] != query][:top_k]
            yield int(query), ids[order], scores[order]


def _rows(scores: "NDArray[Any] | csr_array") -> Iterator[tuple[NDArray[Any], NDArray[Any]]]:
    if isinstance(scores, np.ndarray):
        ids = np.arange(scores.shape[1])
        yield from ((ids, row) for row in scores)
    else:
        for start, end in zip(scores.indptr, scores.indptr[1:], strict=False):
            yield scores.indices[start:end], scores.data[start:end].astype(float).round(6)


def best_parameter(
    fit: Callable[[Text, float], Scorer], values: Sequence[float], text: Text, top_k: int, seed: int
) -> float:
    """Hold out the last item of some training sessions, and climb from the middle value while more are found."""
    is_last = np.append(text.lines[1:] != text.lines[:-1], True)
    has_query = np.append(False, (text.lines[1:] == text.lines[:-1]) & (text.tokens[1:] != text.tokens[:-1]))
    askable = np.flatnonzero(is_last & has_query)
    count = min(_MOST_SESSIONS_ASKED, int(_SHARE_ASKED * len(askable)))
    held = np.random.default_rng(seed).choice(askable, count, replace=False)
    rest = text.only(~np.isin(np.arange(len(text.tokens)), held))
    queries, answers = text.tokens[held - 1], text.tokens[held]

    @cache
    def hits(at: int) -> int:
        best = best_items(fit(rest, values[at]), np.unique(queries).astype(np.intp), len(text.words), top_k)
        lists = {query: ids.tolist() for query, ids, _ in best}
        return sum(
            answer in lists[query] for query, answer in zip(queries.tolist(), answers.tolist(), strict=True)
        )

    middle = at = len(values) // 2
    for step in 1, -1:
        while 0 <= at + step < len(values) and hits(at + step) > hits(at):
            at += step
        if at != middle:
            break
    return values[at]
