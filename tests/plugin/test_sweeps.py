"""Sweeps, the scaling suite and the search for a target, with the C tool."""

import re

import pytest

from tests.user import QUICK

pytestmark = pytest.mark.slow

C_TOOL = (*QUICK, "--frameworks", "originalc")


@pytest.fixture(autouse=True)
def _needs_the_c_tool(require):
    require("originalc")


def records(user):
    return [benchmark["extra_info"] for benchmark in user.saved()["benchmarks"]]


def test_each_combination_is_a_benchmark_and_the_count_comes_first(user):
    outcome = user.run(*C_TOOL, "--epochs", "1", "--size", "8", "12", "--workers", "1", "2")
    assert outcome.out.index("4 benchmarks × 1 round = 4 trainings") < outcome.out.index("[4/4]")
    swept = [(one["settings"]["size"], one["settings"]["workers"]) for one in records(user)]
    assert swept == [(8, 1), (8, 2), (12, 1), (12, 2)]
    assert len({one["rounds"][0]["heat"] for one in records(user)}) == 1
    assert not list(user.folder.glob("persistent/*-report.json"))


def test_the_scaling_suite_runs_by_its_marker_only(user):
    assert "test_scaling" not in user.run(*C_TOOL, "--collect-only", "-q").out
    outcome = user.run(*C_TOOL, "-m", "scaling", "--workers", "3", "--epochs", "3")
    assert outcome.status == 0, outcome.text
    points = [(one["settings"]["workers"], round(one["corpus"]["tokens"], -3)) for one in records(user)]
    assert points == [(1, 98_000), (2, 98_000), (3, 98_000), (3, 24_000), (3, 48_000)]
    assert [one["timing"] for one in records(user)] == ["turns"] * 3 + ["alone"] * 2
    assert re.search(r"originalc +1 +[\d.]+ +1.00× +100%", outcome.out)
    assert "time by corpus size" in (user.folder / "persistent/report.html").read_text()


def test_a_search_ends_between_a_miss_and_a_success(user):
    flags = ("--workers", "1", "--alpha", "0.005", "--target", "planted_similarity=0.8")
    outcome = user.run(*C_TOOL, *flags, "--price-per-hour", "2", "--verbose")
    assert outcome.status == 0, outcome.text
    scores = {
        one["settings"]["epochs"]: one["rounds"][0]["quality"]["planted_similarity"] for one in records(user)
    }
    found = min(epochs for epochs, score in scores.items() if score >= 0.8)
    assert scores[found - 1] < 0.8
    assert re.search(rf"originalc +reached +[\d.]+ +1.00× +\d[\d.]+ +sg-hs +{found} ", outcome.out)


def test_not_reached_is_a_result_and_a_crash_is_not(user):
    outcome = user.run(*C_TOOL, *user.actor("random"), "--target", "heldout=0.99", "--epochs", "3")
    assert (outcome.status, re.findall("not reached(?: in 3 epochs)?", outcome.out)) == (
        0,
        ["not reached in 3 epochs", "not reached"],
    )  # the actor ignores epochs
    outcome = user.run(*QUICK, *user.actor("crash"), "-m", "crash", "--target", "heldout=0.6")
    assert outcome.status == 1
    assert "crashed): crash exited" in outcome.out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--target", "wordsim353=0.5"], "--target wordsim353 cannot be checked"),
        (["--target", "0.5"], "cannot use --target 0.5"),
        (["--target", "heldout=0.6", "--fail-on-regression"], "cannot be compared with a baseline"),
        (["--price-per-hour", "$3"], "--price-per-hour should be a valid number"),
    ],
)
def test_unusable_flags(user, flags, message):
    outcome = user.run(*C_TOOL, *flags)
    assert outcome.status == pytest.ExitCode.USAGE_ERROR
    assert message in outcome.err
