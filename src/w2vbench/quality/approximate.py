"""Find the neighbours of all words where an exact search would be too slow, with an index of faiss."""

import math
from typing import Any

import numpy as np

from w2vbench.messages import Progress
from w2vbench.quality.neighbours import Nearest, Search, best_first
from w2vbench.quality.vectors import Rows

MOST_FOR_AN_EXACT_SEARCH = 100_000  # words, which take about a minute on two cores
_ROWS_AT_ONCE = 2_048
_ROWS_TO_CHECK = 1_000
_ROWS_TO_LEARN_A_CLUSTER_FROM = 40
_CLUSTERS_TO_SEARCH = (8, 16, 32, 64, 128)
_WANTED_RECALL = 0.95
_CANDIDATES_FOR_A_NEIGHBOUR = 5  # since the index holds only four bits of each number
_SEED = 2017


def all_nearest(search: Search, count: int, progress: Progress) -> tuple[Nearest, float]:
    """Return every word's neighbours, and the recall: the share of the true ones that a sample of words got."""
    words = len(search.candidates)
    if words <= MOST_FOR_AN_EXACT_SEARCH:
        return search.nearest(np.arange(words), count, progress), 1.0
    return approximately(search, count, progress)


def approximately(search: Search, count: int, progress: Progress) -> tuple[Nearest, float]:
    words = len(search.candidates)
    random = np.random.default_rng(_SEED)
    index = _filled_index(search, random, progress)
    checked = random.permutation(words)[:_ROWS_TO_CHECK]
    true = search.nearest(checked, count, progress).rows
    for index.nprobe in _CLUSTERS_TO_SEARCH:
        found = _nearest_in(index, search, checked, count).rows
        if (recall := float((true[:, :, None] == found[:, None]).any(axis=2).mean())) >= _WANTED_RECALL:
            break
    nearest = Nearest(np.empty((words, count), np.intp), np.empty((words, count), np.float32))
    for start in range(0, words, _ROWS_AT_ONCE):
        progress(f"finding the nearest neighbours: {start / words:.0%}")
        rows = np.arange(start, min(words, start + _ROWS_AT_ONCE))
        nearest.rows[rows], nearest.scores[rows] = _nearest_in(index, search, rows, count)
    return nearest, recall


def _filled_index(search: Search, random: np.random.Generator, progress: Progress) -> Any:
    import faiss

    words, size = search.candidates.shape
    clusters = 2 * math.isqrt(words)
    index = faiss.index_factory(size, f"IVF{clusters},PQ{size}x4fs", faiss.METRIC_INNER_PRODUCT)
    progress(f"clustering {words:,} vectors")
    index.train(search.candidates[random.permutation(words)[: _ROWS_TO_LEARN_A_CLUSTER_FROM * clusters]])
    for start in range(0, words, _ROWS_AT_ONCE):
        progress(f"indexing the vectors: {start / words:.0%}")
        index.add(search.candidates[start : start + _ROWS_AT_ONCE])
    return index


def _nearest_in(index: Any, search: Search, rows: Rows, count: int) -> Nearest:
    """Let the index propose candidates, and score those exactly. A missing one has the score −∞."""
    asked = search.queries[rows]
    _, proposed = index.search(asked, 1 + _CANDIDATES_FOR_A_NEIGHBOUR * max(count, 10))
    scores = np.einsum("qd,qcd->qc", asked, search.candidates[proposed])
    scores[(proposed < 0) | (proposed == rows[:, None])] = -np.inf
    return best_first(Nearest(proposed, scores), count)
