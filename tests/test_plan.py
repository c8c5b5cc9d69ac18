import pytest

from tests.made_up_logs import communities, sessions
from tests.user import CHECKOUT
from w2vbench.corpus.sources import built_in_corpus
from w2vbench.messages import InputError, silent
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


@pytest.fixture
def plan(tmp_path):
    """Plans sg-ns on a log of 150 items, with a session a line or, given `group_by`, an event a row."""
    made = sessions(500, items=150)
    (tmp_path / "log.txt").write_text("".join(" ".join(one) + "\n" for one in made))
    rows = (f"{number},{item},{item}\n" for number, one in enumerate(made) for item in one)
    (tmp_path / "log.csv").write_text("".join(["session,item,text\n", *rows]))

    def of(**flags):
        usual = {
            "keep_order": "group_by" in flags,
            "fname": tmp_path / ("log.csv" if "group_by" in flags else "log.txt"),
            "settings": ["sg-ns"],
        }
        return Plan(usual | flags, CHECKOUT / "benchmarks")

    return of


@pytest.mark.parametrize(
    ("flags", "sample"),
    [
        ({"next_item": True}, 0.002),
        ({"group_by": "session", "text_column": "item"}, 0.002),
        ({"next_item": True, "settings": ["sg-hs"]}, 0),
        ({"next_item": True, "sample": 1e-4}, 1e-4),  # given, though it is the named one
        ({"next_item": True, "sample": 0}, 0),
        ({}, 1e-4),
        ({"group_by": "session"}, 1e-4),
        ({"group_by": "session", "text_column": "item", "separator": " "}, 1e-4),
        ({"fname": None, "corpus": "planted:20k", "next_item": True}, 1e-4),
    ],
)
def test_only_a_log_without_a_given_sample_gets_a_fitted_one(plan, flags, sample):
    assert plan(**flags).tasks()[0].job().settings.sample == sample


def test_a_small_graph_gets_a_fitted_sample(plan, tmp_path):
    (tmp_path / "edges.csv").write_text("".join(f"{a},{b}\n" for a, b in communities(120)))
    assert plan(fname=None, edges=tmp_path / "edges.csv", walks=2).tasks()[0].setting.values.sample == 0.002


def test_a_logs_ids_are_known_without_reading_it_and_its_parts_share_its_sample(plan, tmp_path):
    planned = plan(next_item=True, frameworks=["gensim"], workers=2)
    hidden = (tmp_path / "log.txt").rename(tmp_path / "hidden")
    tasks = planned.scaling_tasks()
    ids = [task.id for task in tasks if not task.skip_reason]
    hidden.rename(tmp_path / "log.txt")
    assert [task.setting.values.sample for task in tasks] == [0.002] * len(ids) != []
    assert [task.setting.label for task in tasks] == [task.planned.label for task in tasks]


def test_the_fitted_sample_is_the_default_that_a_tuning_starts_from(plan):
    start = plan(next_item=True).tasks()[0]
    assert start.changed(**start.setting.values.model_dump()).id == start.id
    assert start.changed(epochs=1).setting.values.sample == 0.002
    assert start.changed(sample=1e-4).setting.label == "sg-ns+sample0.0001"


def test_a_corpus_that_no_score_applies_to_says_how_much_text_is_needed(plan):
    with pytest.raises(InputError, match="about 100,000 tokens"):
        plan().tasks()[0].require_large_enough()
    for flags in {"min_quality": ["heldout=0"]}, {"next_item": True}, {"fname": None, "corpus": "planted"}:
        plan(**flags).tasks()[0].require_large_enough()
