import numpy as np
import pytest
from gensim.models import KeyedVectors
from scipy.stats import binomtest

from w2vbench.files.finding import gensim_data
from w2vbench.quality.evaluation import Evaluation
from w2vbench.quality.score import share_interval
from w2vbench.quality.vector_files import read_vectors
from w2vbench.quality.vectors import Vectors
from w2vbench.quality.word_pairs import WordPairs, read_word_pairs


@pytest.fixture(scope="module")
def vector_file(tmp_path_factory):
    """Most words of the three sets, some in two cases, with the analogies planted under noise."""
    random = np.random.default_rng(0)
    *pair_sets, analogies = Evaluation.standard(300_000).standard_sets
    rows = {}

    def noise(scale=1.0):
        return scale * random.standard_normal(24)

    for questions in analogies.items.values():
        offset = noise()
        for first, second, *_ in questions:
            rows.setdefault(second, rows.setdefault(first, noise()) + offset + noise(0.6))
    for pairs in pair_sets:
        for first, second, rating in pairs.items:
            rows.setdefault(second, rating / 5 * rows.setdefault(first, noise()) + noise())
    rows = {word.lower(): row for word, row in rows.items() if random.random() < 0.8}
    rows |= {word.title(): row + noise(0.3) for word, row in rows.items() if random.random() < 0.3}
    words = list(random.permutation(list(rows)))
    vectors = KeyedVectors(24)
    vectors.add_vectors(words, [rows[word] for word in words])
    path = tmp_path_factory.mktemp("vectors") / "vectors.txt"
    vectors.save_word2vec_format(path)
    return path


@pytest.mark.parametrize("limit", [300_000, 1_800])
def test_analogies_equal_gensims(vector_file, limit):
    ours = Evaluation.standard(limit).score(read_vectors(vector_file))
    oracle = KeyedVectors.load_word2vec_format(vector_file)
    total, sections = oracle.evaluate_word_analogies(gensim_data("questions-words.txt"), restrict_vocab=limit)
    tally = {
        one["section"]: (len(one["correct"]), len(one["correct"] + one["incorrect"])) for one in sections[:-1]
    }
    assert 0.1 < total < 0.9
    assert ours["analogy"].value == total
    for name, score in ours["analogy"].sections.items():
        right, asked = tally[name]
        assert score.covered == asked
        assert score.value == right / asked if asked >= max(30, score.total / 20) else score.value is None
    for half, syntactic in ("analogy_semantic", False), ("analogy_syntactic", True):
        right, asked = np.sum(
            [pair for name, pair in tally.items() if name.startswith("gram") == syntactic], 0
        )
        assert ours[half].value == right / asked


@pytest.mark.parametrize(("name", "file"), [("wordsim353", "wordsim353.tsv"), ("simlex999", "simlex999.txt")])
def test_word_pairs_equal_gensims(vector_file, name, file):
    ours = Evaluation.standard(300_000).score(read_vectors(vector_file))[name]
    _, spearman, unknown_percent = KeyedVectors.load_word2vec_format(vector_file).evaluate_word_pairs(
        gensim_data(file)
    )
    assert ours.value == pytest.approx(spearman.statistic, abs=1e-4)  # float32 rounding can swap two ranks
    assert ours.coverage == pytest.approx(1 - unknown_percent / 100)


def test_a_set_with_little_coverage_is_not_applicable():
    words = ["tiger", "cat", "book", "paper", "love", "sex", "boy", "girl", "king", "queen"]
    matrix = np.random.default_rng(0).standard_normal((len(words), 4), np.float32)
    scores = Evaluation.standard(300_000).score(Vectors(words, matrix))
    assert {score.value for score in scores.values()} == {None}
    assert (scores["analogy"].covered, scores["analogy"].total) == (2, 19_544)


def test_a_small_set_is_scored_by_rank(tmp_path):
    path = tmp_path / "pairs.txt"
    path.write_text(
        "word1\tword2\tscore\r\nA\tb\t9\r\n\r\n# note\r\na c 5\r\na\td\t7\r\na\tunknown word\t1\r\n"
    )
    vectors = Vectors(list("abcd"), np.array([[1, 0], [1, 0.1], [1, 1], [0, 1]], np.float32))
    score = read_word_pairs(path, "pairs").score(vectors)["pairs"]
    assert (score.value, score.coverage) == (pytest.approx(0.5), 0.75)


@pytest.mark.parametrize(("right", "asked"), [(0, 30), (7, 40), (500, 500)])
def test_the_interval_of_a_share_is_wilsons(right, asked):
    expected = binomtest(right, asked).proportion_ci(method="wilson")
    assert share_interval(right / asked, asked) == pytest.approx(expected, abs=1e-4)


def test_the_interval_of_a_correlation_holds_that_of_all_pairs_19_times_in_20():
    random = np.random.default_rng(0)
    angles = random.uniform(0, 3, 20_000)
    vectors = Vectors(list(map(str, range(len(angles)))), np.float32([np.cos(angles), np.sin(angles)]).T)
    rated = [("0", str(row), random.normal(-abs(angle - angles[0]), 0.7)) for row, angle in enumerate(angles)]
    whole = WordPairs("all", rated, "").score(vectors)["all"].value
    samples = (WordPairs("some", rated[start : start + 50], "") for start in range(0, len(rated), 50))
    intervals = [sample.score(vectors)["some"].interval for sample in samples]
    assert 0.92 < np.mean([low <= whole <= high for low, high in intervals]) < 0.98
