"""A copy of today's suite, to which a user has added."""

import shutil

import pytest

from tests.plugin.test_own_repository import ORDINARY
from tests.user import ANY_QUALITY, CHECKOUT, QUICK

pytestmark = pytest.mark.slow


@pytest.fixture
def run(user):
    for name in ("benchmarks", "fixtures"):
        shutil.copytree(CHECKOUT / name, user.folder / name)
    for name in ("conftest.py", "pytest.ini"):
        shutil.copy(CHECKOUT / name, user.folder)
    flags = ("benchmarks", *QUICK, *ANY_QUALITY, *user.actor("random"), "--frameworks", "random")
    return lambda *more: user.start(*flags, *more, module="pytest").communicate()


@pytest.mark.heavy
def test_an_ordinary_benchmark_keeps_its_table_its_saved_result_and_its_check(user, run):
    (user.folder / "benchmarks/test_more.py").write_text(ORDINARY.replace("option.size", "option.platform"))
    out, _ = run("--benchmark-autosave")
    assert "\ntest_ordinary " in out
    assert "\ntest_training[" not in out, "the leaderboard has it"
    assert [one["name"][:13] for one in user.saved()["benchmarks"]] == ["test_training", "test_ordinary"]
    gate = ("--benchmark-compare", "--benchmark-compare-fail", "min:10", "--platform", "20")
    for _ in "ab":  # the run that failed does not become the baseline
        assert "test_ordinary (0001_unversi) - Field 'min' has failed" in run(*gate)[1]


def test_what_its_fixtures_return_is_what_is_trained_and_asserted(user, run):
    (user.folder / "benchmarks/conftest.py").write_text(
        "import pytest\n"
        "@pytest.fixture\n"
        "def corpus(): return __import__('w2vbench').Bench('planted:100k:5').prepare_corpus()\n"
        "@pytest.fixture\n"
        "def thresholds(): return {'planted_similarity': 0.75}\n"
    )
    out, _ = run("--junitxml", "junit.xml")
    record = user.records()["random"]
    assert (record["corpus"]["name"], record["status"]) == ("planted:100k:5", "below_threshold")
    score = record["rounds"][0]["quality"]["planted_similarity"]
    for shown in (out, (user.folder / "junit.xml").read_text().replace("&gt;", ">")):
        assert (
            f"planted_similarity should reach its threshold in every round\nassert {score} >= 0.75" in shown
        )
