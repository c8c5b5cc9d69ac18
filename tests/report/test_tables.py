"""Which records share a table, and what the tables hold."""

import pytest

from tests.made_up import CORPUS, MACHINE, SETTINGS, changed, raced, record, run
from tests.report.helpers import board, columns, overview
from w2vbench.report.page import sections
from w2vbench.report.reproducing import Reproduction
from w2vbench.report.scaling import by_workers
from w2vbench.report.summary import summarise
from w2vbench.report.tables import leaderboard, tables_of, time_to_quality
from w2vbench.store.record import Status


@pytest.mark.parametrize(
    "other", [{"corpus": changed(CORPUS, sha256="cd")}, {"settings": changed(SETTINGS, size=9)}]
)
def test_other_work_never_shares_a_board(other):
    merged = overview(run(record(), platform="a"), run(record(**other), platform="b"))
    assert len(merged.boards) == 2
    assert "Machines side by side" not in [section.title for section in sections(merged)]


def test_different_sets_of_one_name_never_share_a_board():
    def scored_on(platform, **sets):
        return run(record(scoring=changed(record().scoring, sets=sets)), platform=platform)

    assert len(overview(scored_on("a", mine="11"), scored_on("b", mine="11", more="33")).boards) == 1
    boards = overview(scored_on("a", mine="11"), scored_on("b", mine="22")).boards
    assert [note.text[-2:] for one in boards for note in summarise(one).notes_of_table] == ["11", "22"]


def test_two_machines_under_one_label_are_told_apart():
    both = board(run(record()), run(record([20]), machine=changed(MACHINE, cpu_model="Other")))
    assert columns(leaderboard(both))["framework"][1] == "gensim on local (Other, 4 cores, 15.6 GiB)"


def test_a_failure_has_its_whole_message_and_whatever_tells_it_apart():
    def crashed(platform):
        return run(record([], status=Status.CRASHED, message="gensim was killed"), platform=platform)

    assert leaderboard(board(crashed("a"))).failures == ["not ranked (crashed): gensim was killed"]
    assert "(gensim on b: crashed)" in leaderboard(board(crashed("a"), crashed("b"))).failures[1]


def test_a_contended_time_is_shown_but_not_compared():
    table = leaderboard(board(run(record([10]), record([5], framework="mine", contended=True))))
    assert (columns(table)["time s"], columns(table)["vs fastest"]) == (
        ["10.00", "5.00"],
        ["1.00×", "contended"],
    )
    assert [table.catalogue["time"].cell(one).is_comparable for one in table.items] == [True, False]


def test_an_unknown_verdict_says_what_would_tell():
    race = raced(record([10, 10, 10]), record([11.4, 12.4, 13.6], framework="mine"), budgeted=True)
    _, verdicts, _ = tables_of(board(run(*race)))
    assert verdicts.notes[0].metric == "time"
    assert "about 50 rounds" in verdicts.notes[0].text


def test_the_command_to_run_a_record_again_brings_its_framework_and_its_scoring():
    mine = record(framework="mine", scoring=changed(record().scoring, analogy_limit=30_000))
    ours, theirs = (Reproduction(one, "").rerun_command for one in run(record(), mine).records)
    assert ours.startswith(
        "w2vbench run --frameworks gensim --fname text --corpus-sha256 abababababab --settings "
    )
    assert "--add-framework mine.toml --frameworks mine " in theirs
    assert "--holdout 0.02 --analogy-limit 30000 --seed 1 --rounds 3" in theirs


def a_try(framework, epochs, seconds, score, alpha=0.05):
    settings = changed(SETTINGS, epochs=epochs, alpha=alpha)
    return record([seconds], score=score, framework=framework, settings=settings, target={"wordsim353": 0.5})


def test_a_search_is_won_by_the_cheapest_training_that_reaches_the_target():
    tries = [
        *(a_try("gensim", 1, 2, 0.3), a_try("gensim", 3, 7, 0.51), a_try("gensim", 4, 6.5, 0.55)),
        *(a_try("originalc", 8, 90, 0.5), a_try("originalc", 2, 36, 0.5, alpha=0.1)),
        *(a_try("dl4j", 16, 80, 0.48), a_try("dl4j", 32, 160, 0.45)),
    ]
    search = board(run(*tries, price_per_hour=1))
    shown = columns(time_to_quality(search))
    assert [shown[title] for title in ("framework", "epochs", "time s", "cost of 1,000", "result")] == [
        ["gensim", "originalc", "dl4j"],
        ["3", "2", "16"],
        ["7.00", "36.00", ""],
        ["1.94", "10.00", ""],
        ["reached", "reached", "not reached in 32 epochs"],
    ]
    assert summarise(search).unranked == [("Not reached", "dl4j.")]


def with_workers(times_by_workers):
    return [record(times, settings=changed(SETTINGS, workers=n)) for n, times in times_by_workers.items()]


def test_speed_up_and_efficiency():
    table = by_workers(board(run(*with_workers({4: [10], 1: [30], 2: [15]}))))
    shown = columns(table)
    assert (shown["speed-up"], shown["efficiency"]) == (["1.00×", "2.00×", "3.00×"], ["100%", "100%", "75%"])
    assert table.notes == []


def test_a_speed_up_beyond_the_workers_gets_a_warning():
    table = by_workers(board(run(*with_workers({1: [30], 2: [10]}))))
    assert [one.is_implausible for one in table.items] == [False, True]
    assert [note.metric for note in table.notes] == ["time"]


@pytest.mark.parametrize(
    ("two_workers", "verdict", "interval"),
    [
        ([5, 10, 15], "faster", "2.00–2.00"),
        ([10, 20, 30], "level", "1.00–1.00"),
        ([20, 40, 60], "slower", "0.50–0.50"),
        ([8, 25, 30], "unknown", "0.56–1.80"),
    ],
)
def test_a_speed_up_has_an_interval_and_a_verdict(two_workers, verdict, interval):
    shown = columns(by_workers(board(run(*raced(*with_workers({1: [10, 20, 30], 2: two_workers}))))))
    assert (shown["verdict"], shown["interval"]) == (["", verdict], ["", interval])
