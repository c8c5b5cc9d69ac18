"""Recommending by counting, without vectors: the items that follow an item, or that share its baskets."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_LINES_AT_ONCE = 5_000
_QUERIES_AT_ONCE = 256

Sessions = Iterable[Sequence[str]]
# For each query, its best items with their counts, best first. An item goes by its place among the commonest.
Lists = dict[int, dict[int, float]]


class Counting(NamedTuple):
    """A way of counting. It is the one floor that looks at the query."""

    name: str
    # Is given the queries, the training text, the items that may be recommended and the length of a list.
    best: Callable[[Iterable[int], Sessions, Sequence[str], int], Lists]


def _commonest_successors(
    queries: Iterable[int], sessions: Sessions, commonest: Sequence[str], top_k: int
) -> Lists:
    from scipy.sparse import coo_array, csr_array

    asked = sorted(set(queries) - {-1})
    counts = csr_array(shape := (len(commonest),) * 2, dtype=np.int64)
    for rows, ends in _as_rows(sessions, commonest):
        before = rows[:-1]
        after = rows[1:]
        counted = np.isin(before, asked) & (after >= 0) & (before != after)
        counted[ends[:-1] - 1] = False  # the next session does not follow
        ones = np.ones(counted.sum(), np.int64)
        counts += coo_array((ones, (before[counted], after[counted])), shape).tocsr()
    return dict(_best_of(asked, counts[asked], top_k))


def _bought_together(
    queries: Iterable[int], baskets: Sessions, commonest: Sequence[str], top_k: int
) -> Lists:
    """Count each shared basket as one over its size, or a few wholesale orders would outvote all others."""
    from scipy.sparse import csr_array, diags_array, vstack

    parts = []
    sizes = []
    for rows, ends in _as_rows(baskets, commonest):
        sizes.append(np.diff(ends, prepend=0))
        part = csr_array(
            (np.float32(rows >= 0), rows.clip(0).astype(np.int32), np.append(0, ends).astype(np.int32)),
            (len(ends), len(commonest)),
        )
        parts.append(part)
    items_of_baskets = vstack(parts, format="csr")
    items_of_baskets.eliminate_zeros()
    baskets_of_items = items_of_baskets.T.tocsr()
    weights = diags_array(1 / np.concatenate(sizes))
    asked = sorted(set(queries) - {-1})
    best = Lists()
    for start in range(0, len(asked), _QUERIES_AT_ONCE):
        some = asked[start : start + _QUERIES_AT_ONCE]
        best.update(_best_of(some, (baskets_of_items[some] @ weights @ items_of_baskets).tocsr(), top_k))
    return best


def _as_rows(sessions: Sessions, commonest: Sequence[str]) -> Iterator[tuple[NDArray[Any], NDArray[Any]]]:
    """Yield some sessions at a time: their items' places or −1, and where each session ends."""
    row_of = {item: row for row, item in enumerate(commonest)}
    sessions = iter(sessions)
    while some := list(islice(sessions, _LINES_AT_ONCE)):
        rows = array("q", (row_of.get(item, -1) for session in some for item in session))
        yield np.frombuffer(rows, np.int64), np.cumsum(list(map(len, some)))


def _best_of(
    queries: Sequence[int], counts: "csr_array", top_k: int
) -> Iterator[tuple[int, dict[int, float]]]:
    """Yield each query's best other items, from its row of the counts. Of equals, the commoner item comes first."""
    for query, start, end in zip(queries, counts.indptr, counts.indptr[1:], strict=False):
        items = counts.indices[start:end]
        times = counts.data[start:end].round(9)
        top = [at for at in np.lexsort((items, -times))[: top_k + 1] if items[at] != query][:top_k]
        yield query, dict(zip(items[top].tolist(), times[top].tolist(), strict=True))


SUCCESSORS = Counting("the commonest successors", _commonest_successors)
BOUGHT_TOGETHER = Counting("the items most often bought together", _bought_together)
WAYS_OF_COUNTING = (SUCCESSORS.name, BOUGHT_TOGETHER.name)


def counting_for(baskets: bool) -> Counting:
    return BOUGHT_TOGETHER if baskets else SUCCESSORS
