"""Who leads in what, and the warnings beside it."""

import re

import pytest

from tests.made_up import MACHINE, SETTINGS, changed, raced, record, run
from tests.report.helpers import board
from w2vbench.report.notes import warnings_about
from w2vbench.report.summary import summarise
from w2vbench.report.wording import HELDOUT_RANKS_POORLY
from w2vbench.stats.copying import did_no_work, ignores_seed
from w2vbench.store.record import Status


def verdicts(leaderboard, *metrics):
    return [(lead.leader, lead.verdict, lead.other) for lead in leaderboard.ranking.leads(*metrics)]


def warnings(*runs):
    return list(warnings_about(board(*runs)))


@pytest.mark.parametrize(
    ("ours", "theirs", "verdict"),
    [
        ([10], [14], "unknown"),
        ([10], [21], "unknown"),
        ([10], [40], "ahead"),
        ([9.9, 10, 10.1], [11.9, 12, 12.1], "unknown"),
    ],
)
def test_trainings_that_did_not_race_may_differ_by_drift(ours, theirs, verdict):
    apart = board(run(record(theirs, framework="spark"), record(ours)))
    assert verdicts(apart, "time") == [("gensim", verdict, "spark")]
    assert verdict in summarise(apart).leaders[0].text


def test_a_race_sees_through_the_noise_that_its_trainings_share():
    race = board(run(*raced(record([8, 10, 15]), record([8.8, 11.1, 16.4], framework="spark"))))
    assert verdicts(race, "time") == [("gensim", "ahead", "spark")]


def test_a_steady_but_tiny_lead_is_level():
    race = board(run(*raced(record([10] * 3, memory=127), record([10.2] * 3, memory=128, framework="mine"))))
    assert verdicts(race, "time", "memory") == [("gensim", "level", "mine")] * 2


def test_what_is_not_valid_or_not_measured_never_leads():
    diverged = record(
        [1], memory=1, score=0.9, framework="mine", status=Status.DIVERGED, message="it diverged"
    )
    contended = record([2, 2, 2], memory=900, score=0.6, framework="dl4j", contended=True)
    only_driver = {"memory and CPU time": "of the driver alone"}
    remote = record([30, 30, 30], framework="spark", details=only_driver, ignored=["sample"])
    mixed = board(run(record(memory=500), diverged, contended, remote))
    assert verdicts(mixed, "time", "memory", "wordsim353") == [
        ("gensim", "ahead", "spark"),
        ("gensim", "ahead", "dl4j"),
        ("dl4j", "ahead", "gensim"),
        ("dl4j", "ahead", "spark"),
    ]
    summary = summarise(mixed)
    assert [one.heading for one in summary.leaders] == ["Fastest", "Least memory", "Best wordsim353"]
    assert "ignores --sample" in summary.leaders[0].text
    assert [one.text for one in summary.unranked] == ["mine."]


def test_machines_meet_on_one_board_whatever_their_workers():
    large = record([360] * 3, settings=changed(SETTINGS, workers=64))
    both = board(
        run(record([3600] * 3), platform="small", price_per_hour=0.1),
        run(large, platform="large", price_per_hour=4, machine=changed(MACHINE, usable_cores=64)),
    )
    assert verdicts(both, "time", "cost") == [
        ("gensim on large", "ahead", "gensim on small"),
        ("gensim on small", "ahead", "gensim on large"),
    ]
    assert "0.100 a training" in dict(summarise(both).leaders)["Cheapest"]


def test_a_sound_board_has_no_warning():
    assert summarise(board(run(record(), record(framework="mine")))).warnings() == []


def test_a_training_that_nothing_checked_gets_a_severe_warning():
    (note,) = warnings(run(record(thresholds={})))
    assert note.is_severe
    assert "gensim" in note.text


def test_records_of_different_runs_put_the_times_in_doubt():
    (note,) = warnings(run(record()), run(record(framework="mine"), day=1))
    assert (note.metric, note.is_severe) == ("time", False)
    assert "run0 and run1" in note.advice


def test_a_slow_start_puts_the_times_in_doubt():
    slow_start = record(framework="spark")
    for finished in slow_start.rounds:
        finished.phases_s |= {"startup": 4, "training": 4}
    (note,) = warnings(run(record(), slow_start))
    assert note.metric == "time"
    assert "spark" in note.text


@pytest.mark.parametrize(("hit_rate", "count"), [(0.7, 0), (0.06, 1)])
def test_vectors_that_may_not_have_learned_get_a_severe_warning(hit_rate, count):
    one = record(thresholds={}, chance={"hit_rate": 0.05})
    for finished in one.rounds:
        finished.quality, finished.intervals = {"hit_rate": hit_rate}, {"hit_rate": (hit_rate - 0.02, 1)}
    assert sum(note.is_severe for note in warnings(run(one))) == count


def test_a_level_rival_with_the_better_median_is_named_first():
    pair = raced(record(score=[0.500, 0.500, 0.505]), record(score=[0.501, 0.501, 0.495], framework="other"))
    assert summarise(board(run(*pair))).leaders[-1].text == "other (0.501) and gensim (0.500) are level."


def test_the_choice_says_why_it_passes_over_a_faster_one():
    poor = record([12] * 3, score=0.2, framework="poor")
    summary = summarise(board(run(*raced(record(), poor, record([30] * 3, framework="slow")))))
    assert "its time. poor is faster than slow, but scores lower." in str(summary.conclusion)


def test_a_lead_that_is_not_proved_is_not_called_fastest():
    ours = record([10], framework="tensorflow", details={"trainer": "w2vbench's own"})
    others = record([11.4]), record([12.2], framework="pytorch")
    text = str(summarise(board(run(*raced(ours, *others)))).conclusion)
    assert "the fastest" not in text
    assert re.search(r"whether gensim and pytorch are as fast: they took 1.14× \(.*\) and 1.22× \(", text)
    assert "Its trainer is w2vbench's own" in text
    assert "This rests on one round" in text


def test_a_ranking_by_heldout_alone_gets_a_warning():
    only_heldout = board(run(record(score=None), record(score=None, framework="mine")))
    assert summarise(only_heldout).notes == [HELDOUT_RANKS_POORLY]


@pytest.mark.parametrize(
    ("seconds", "files", "is_idle"), [(0.02, "aaa", True), (0.02, "abc", False), (5, "aaa", False)]
)
def test_a_trainer_that_copies_a_file_is_warned_of_and_not_chosen(seconds, files, is_idle):
    mine = record([seconds] * 3, framework="mine")
    for finished, digest in zip(mine.rounds, files, strict=True):
        finished.vectors_sha256 = digest
    summary = summarise(board(run(*raced(mine, record()))))
    assert (did_no_work(mine), ignores_seed(mine)) == (is_idle, files == "aaa")
    assert ["no work" in note.text for note in summary.notes_of_table] == (
        [is_idle] if files == "aaa" else []
    )
    assert summary.choice.name == ("gensim" if is_idle else "mine")
