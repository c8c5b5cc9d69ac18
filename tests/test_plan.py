import pytest

from tests.user import CHECKOUT
from w2vbench.corpus.sources import built_in_corpus
from w2vbench.messages import silent
from w2vbench.plan import Plan

THRESHOLDS = """
[planted.sg-ns]
heldout = 0.7
planted_analogy = 0.9
frameworks.gensim.planted_analogy = 0.8
"""


@pytest.fixture
def thresholds(tmp_path):
    (tmp_path / "settings.toml").symlink_to(CHECKOUT / "benchmarks/settings.toml")
    (tmp_path / "thresholds.toml").write_text(THRESHOLDS)

    def under(task=0, **flags):
        return Plan({"settings": ["sg-ns"], "corpus": "planted"} | flags, tmp_path).tasks()[task].thresholds

    return under


def test_a_frameworks_exception_is_its_own(thresholds):
    assert thresholds(task=0) == {"heldout": 0.7, "planted_analogy": 0.8}
    assert thresholds(task=1) == {"heldout": 0.7, "planted_analogy": 0.9}


def test_only_overrides_that_change_the_learning_drop_named_thresholds(thresholds):
    assert thresholds(workers=["1"], batch_size=["8"]) == thresholds()
    assert thresholds(epochs=["1"]) == {"heldout": 0.53}


def test_the_users_minimums_win(thresholds):
    assert thresholds(min_quality=["heldout=0.1"]) == {"heldout": 0.1, "planted_analogy": 0.8}


def test_without_held_out_text_there_is_no_floor(thresholds):
    assert thresholds(holdout="0") == {"planted_analogy": 0.8}


def test_a_users_file_never_gets_a_built_in_corpus_thresholds(thresholds, tmp_path):
    (tmp_path / "planted").symlink_to(built_in_corpus("planted").fetch(silent).text)
    assert thresholds(corpus=None, fname=tmp_path / "planted") == {"heldout": 0.53}
