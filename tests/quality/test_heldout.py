import numpy as np
import pytest

from w2vbench.corpus.prepared import prepare
from w2vbench.corpus.sources import built_in_corpus
from w2vbench.messages import silent
from w2vbench.quality.heldout import build_heldout, score_heldout
from w2vbench.quality.vectors import Vectors


def heldout_score(name, vectors_for):
    corpus = prepare(built_in_corpus(name).fetch(silent).text, name, 0.02)
    counts = corpus.vocabulary(5)
    vectors = Vectors(list(counts), np.asarray(vectors_for(counts), np.float32))
    return score_heldout(vectors, build_heldout(corpus.held_out(), counts)).value


@pytest.mark.parametrize("corpus", ["wiki-sample", "planted"])
@pytest.mark.parametrize("seed", range(3))
def test_random_vectors_score_chance(corpus, seed):
    noise = np.random.default_rng(seed).standard_normal
    assert heldout_score(corpus, lambda counts: noise((len(counts), 50))) == pytest.approx(0.5, abs=0.025)


def test_knowing_only_frequencies_earns_nothing():
    def by_frequency(counts):
        angles = np.log(list(counts.values())) / 3
        return np.c_[np.cos(angles), np.sin(angles)]

    assert heldout_score("wiki-sample", by_frequency) == pytest.approx(0.5, abs=0.02)


def test_equal_vectors_score_exactly_chance():
    assert heldout_score("planted", lambda counts: np.ones((len(counts), 8))) == 0.5


def test_knowing_the_true_groups_wins_every_contest_that_can_be_won():
    random = np.random.default_rng(0)
    groups = np.arange(1_000).reshape(50, 20)
    passages = [list(map(str, random.choice(groups[line % 50], 10))) for line in range(500)]
    counts = dict.fromkeys(map(str, range(1_000)), 5)
    vectors = Vectors(list(counts), np.eye(50, dtype=np.float32).repeat(20, axis=0))
    # A rival from the word's own group, 18 in 998, is a draw.
    assert score_heldout(vectors, build_heldout(passages, counts)).value == pytest.approx(0.991, abs=0.005)


def test_a_small_corpus_is_not_judged():
    assert heldout_score("planted:5k", lambda counts: np.ones((len(counts), 8))) is None


@pytest.mark.parametrize(
    "passages", [[], [["a"]], [["a", "b"]] * 10_000], ids=["none", "one word", "one pair"]
)
def test_repeating_a_pair_adds_no_evidence(passages):
    assert build_heldout(passages, {"a": 9, "b": 9}).independent_pairs <= 1
