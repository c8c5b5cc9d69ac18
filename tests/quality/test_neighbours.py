import numpy as np
import pytest
from sklearn.metrics.pairwise import cosine_similarity

from w2vbench.messages import silent
from w2vbench.quality import neighbours
from w2vbench.quality.approximate import approximately
from w2vbench.quality.neighbours import Search
from w2vbench.quality.vectors import Vectors


def search_of(count):
    draw = np.random.default_rng(0)
    matrix = draw.normal(size=(40, 12))[draw.integers(40, size=count)] + draw.normal(0, 0.5, (count, 12))
    return Search.by_cosine(Vectors(list(map(str, range(count))), np.float32(matrix)))


def by_sorting(search, count):
    cosines = cosine_similarity(search.vectors.matrix)
    np.fill_diagonal(cosines, -np.inf)
    return -np.sort(-cosines, axis=1)[:, : min(count, len(cosines) - 1)], cosines


@pytest.mark.parametrize("count", [2, 7, 11, 400, 1_003])
def test_the_exact_search_equals_sorting_all_cosines(count, monkeypatch):
    monkeypatch.setattr(neighbours, "_CANDIDATES_AT_ONCE", 500)
    search = search_of(count)
    best, cosines = by_sorting(search, 10)
    found = search.nearest(np.arange(count), 10)
    assert found.scores == pytest.approx(best, abs=1e-5)
    assert np.take_along_axis(cosines, found.rows, 1) == pytest.approx(best, abs=1e-5)


def test_the_approximate_search_knows_its_recall():
    search = search_of(4_000)
    found, recall = approximately(search, 10, silent)
    best, cosines = by_sorting(search, 10)
    assert np.take_along_axis(cosines, found.rows, 1) == pytest.approx(found.scores, abs=1e-5)
    assert recall == pytest.approx((found.scores >= best[:, -1:] - 1e-6).mean(), abs=0.01)
    assert recall >= 0.95
