"""Recommend by counting: what shares a basket with an item, what is near it in a session, or what follows it."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import diags_array

from .protocol import Best, argument_parser, write_lists
from .ranking import Scorer, best_items
from .text import Text

_REACH = 5


def bought_together(text: Text) -> Scorer:
    """Count each shared basket as one over its size, or a few wholesale orders would outvote all others."""
    baskets = text.sessions(float)
    weighted = (diags_array(1 / np.maximum(1, baskets.sum(axis=1))) @ baskets).tocsr()
    baskets_of_items = baskets.T.tocsr()
    return lambda queries: baskets_of_items[queries] @ weighted


def near_in_a_session(text: Text) -> Scorer:
    counts = text.near([1 / distance for distance in range(1, _REACH + 1)])
    return lambda queries: counts[queries]


def successors(text: Text) -> Scorer:
    counts = text.following([1])
    return lambda queries: counts[queries]


def counted_lists(
    text: Text, counts: Scorer, queries: NDArray[np.intp], min_count: int, top_k: int
) -> Iterator[Best]:
    """Yield the lists. A rare item is in none, but still adds to a basket's size and to a distance."""
    kept = int(np.count_nonzero(text.counts >= min_count))
    return best_items(lambda some: counts(some)[:, :kept], queries[queries < kept], kept, top_k)


def main() -> None:
    parser = argument_parser()
    parser.add_argument("--successors", action="store_true")
    job = parser.parse_args()
    text = Text.read(job.corpus)
    count = successors if job.successors else bought_together if job.baskets else near_in_a_session
    write_lists(text.words, counted_lists(text, count(text), text.queries(), job.min_count, job.top_k))


if __name__ == "__main__":
    main()
