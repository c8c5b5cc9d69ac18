"""What a report concludes, from runs with chosen figures."""

import pytest

from tests.made_up import CORPUS, MACHINE, SETTINGS, changed, raced, record, run
from w2vbench.report.answer import answers
from w2vbench.report.html.page import sections
from w2vbench.report.html.trade_off import frontier
from w2vbench.report.overview import Overview
from w2vbench.report.rows import rows_of_run
from w2vbench.report.tables import all_tables
from w2vbench.store.record import Finding, Status


def overview(*runs):
    return Overview.of_rows(
        [row for number, one in enumerate(runs) for row in rows_of_run(one, f"run{number}")]
    )


def sentences(*runs):
    (answer,) = answers(overview(*runs))
    return dict(sentence.split(": ", 1) for sentence in answer.sentences)


def columns(table):
    return {title: [row[index].text for row in table.rows] for index, title in enumerate(table.columns)}


@pytest.mark.parametrize(
    ("ours", "theirs", "fastest"),
    [
        ([10], [14], "gensim (10.0 s). Its lead over spark (14.0 s) is unknown."),
        ([10], [21], "gensim (10.0 s), ahead of spark (21.0 s)."),
        ([9.9, 10, 10.1], [11.9, 12, 12.1], "gensim (10.0 s). Its lead over spark (12.0 s) is unknown."),
    ],
)
def test_trainings_that_did_not_race_may_differ_by_drift(ours, theirs, fastest):
    assert sentences(run(record(theirs, framework="spark"), record(ours)))["Fastest"] == fastest


def test_a_race_sees_through_the_noise_that_its_contestants_share():
    said = sentences(run(*raced(record([8, 10, 15]), record([8.8, 11.1, 16.4], framework="spark"))))
    assert said["Fastest"] == "gensim (10.0 s), ahead of spark (11.1 s)."


def test_a_steady_but_tiny_lead_is_level():
    said = sentences(
        run(*raced(record([10] * 3, memory=127), record([10.2] * 3, memory=128, framework="mine")))
    )
    assert said["Fastest"] == "gensim (10.0 s), level with mine (10.2 s)."
    assert said["Leanest"] == "gensim (127 MiB), level with mine (128 MiB)."


def test_what_is_not_valid_or_not_measured_never_leads():
    said = sentences(
        run(
            record(memory=500),
            record(
                [1], memory=1, score=0.9, framework="mine", status=Status.DIVERGED, message="mine diverged"
            ),
            record([2, 2, 2], memory=900, score=0.6, framework="dl4j", contended=True),
            record(
                [30, 30, 30],
                framework="spark",
                details={"memory and CPU time": "of the driver alone"},
                ignored=["sample"],
            ),
        )
    )
    assert said == {
        "Fastest": "gensim (10.0 s), ahead of spark (30.0 s; it ignores sample).",
        "Leanest": "gensim (500 MiB), ahead of dl4j (900 MiB).",
        "Best wordsim353": "dl4j (0.600), ahead of gensim (0.500) and 1 other.",
        "Failed, and not ranked": "mine.",
    }


def notes(*runs):
    return [sentence for sentence in answers(overview(*runs))[0].sentences if sentence.startswith("Note")]


def test_what_undermines_a_ranking_is_said_beside_it():
    assert notes(run(record(), record(framework="mine"))) == []
    assert notes(run(record(thresholds={}))) == [
        "Note: no threshold applied, so nothing checked that gensim learned anything."
    ]
    (drift,) = notes(run(record()), run(record(framework="mine"), day=1))
    assert "may have changed between them; the runs are run0 and run1" in drift
    _, verdicts = all_tables(overview(run(*raced(record([10]), record([11], framework="mine")))))[:2]
    assert verdicts.notes[0] == "time of mine: about 3 rounds would tell"
    slow_start = record(framework="spark")
    for finished in slow_start.rounds:
        finished.phases_s |= {"startup": 4, "training": 4}
    (overhead,) = notes(run(record(), slow_start))
    assert "spark spent over a third of the time outside training" in overhead


def test_the_frontier_does_not_climb_by_noise():
    records = [
        record([seconds], score=score, framework=name)
        for name, seconds, score in [("a", 1, 0.50), ("b", 2, 0.55), ("c", 3, 0.7)]
    ]
    for one in records:
        one.rounds[0].intervals["wordsim353"] = (0.4, 0.6)
    assert [row.framework for row in frontier(overview(run(*records)).current, "wordsim353")] == ["a", "c"]


def test_machines_meet_on_one_board_whatever_their_workers():
    large = record([360] * 3, settings=changed(SETTINGS, workers=64))
    runs = (
        run(record([3600] * 3), platform="small", price_per_hour=0.1),
        run(large, platform="large", price_per_hour=4, machine=changed(MACHINE, usable_cores=64)),
    )
    assert sentences(*runs)["Fastest"] == "gensim on large (360.0 s), ahead of gensim on small (3,600.0 s)."
    assert sentences(*runs)["Cheapest"].startswith(
        "gensim on small (0.100 a training), ahead of gensim on large (0.400"
    )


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
    merged = overview(scored_on("a", mine="11"), scored_on("b", mine="22"))
    assert [answer.sentences[-1] for answer in answers(merged)] == [
        "Note: scored on mine with hash 11.",
        "Note: scored on mine with hash 22.",
    ]


def test_the_command_to_run_a_row_again_brings_its_framework_and_its_scoring():
    mine = record(framework="mine", scoring=changed(record().scoring, analogy_limit=30_000))
    ours, theirs = (row.rerun for row in overview(run(record(), mine)).current)
    assert ours.startswith("w2vbench run --frameworks gensim --fname text --epochs 5 ")
    assert "--add-framework mine.toml --frameworks mine " in theirs
    assert "--holdout 0.02 --analogy-limit 30000 --seed 1 --rounds 3" in theirs


def test_two_machines_under_one_label_are_told_apart():
    table, *_ = all_tables(
        overview(run(record()), run(record([20]), machine=changed(MACHINE, cpu_model="Other")))
    )
    assert columns(table)["framework"][1] == "gensim on local (Other, 4 cores, 15.6 GiB)"


def test_the_latest_timing_stands_and_history_marks_what_happened():
    slower = [Finding(benchmark="it", metric="time", verdict="regressed")]
    merged = overview(
        run(record([10]), commit={"id": "abc123"}),
        run(record([20], framework_version="2.0", findings=slower), day=1),
        run(record([99], framework_version="2.0", contended=True), day=2),
    )
    assert [row.seconds for row in merged.current] == [20]
    traces = {trace["name"]: trace for trace in sections(merged)[-1].charts[0].data}
    assert traces["gensim"]["y"] == [10, 20, None]
    assert traces["gensim"]["hovertext"][0] == "run0, 2026-01-01 00:00, 1.0, abc123"
    assert traces["regression"]["x"] == traces["new version"]["x"] == [1]


def a_try(framework, epochs, seconds, score, alpha=0.05):
    settings = changed(SETTINGS, epochs=epochs, alpha=alpha)
    return record([seconds], score=score, framework=framework, settings=settings, target={"wordsim353": 0.5})


def test_a_search_is_won_by_the_cheapest_training_that_reaches_the_target():
    tries = [
        *(a_try("gensim", 1, 2, 0.3), a_try("gensim", 3, 7, 0.51), a_try("gensim", 4, 6.5, 0.55)),
        *(a_try("originalc", 8, 90, 0.5), a_try("originalc", 2, 36, 0.5, alpha=0.1)),
        *(a_try("dl4j", 16, 80, 0.48), a_try("dl4j", 32, 160, 0.45)),
    ]
    merged = overview(run(*tries, price_per_hour=1))
    shown = columns(all_tables(merged)[0])
    assert [shown[title] for title in ("framework", "epochs", "time s", "cost of 1,000", "result")] == [
        ["gensim", "originalc", "dl4j"],
        ["3", "2", "16"],
        ["7.00", "36.00", ""],
        ["1.94", "10.00", ""],
        ["reached", "reached", "not reached in 32 epochs"],
    ]
    assert answers(merged)[0].sentences[-1] == "Not reached: dl4j."
    assert [row.seconds for row in frontier(merged.current, "wordsim353")] == [2, 6.5]


def table_by_workers(seconds_by_workers):
    records = [
        record([seconds], settings=changed(SETTINGS, workers=n)) for n, seconds in seconds_by_workers.items()
    ]
    return all_tables(overview(run(*records)))[-1]


def test_speed_up_and_efficiency():
    table = table_by_workers({4: 10, 1: 30, 2: 15})
    shown = columns(table)
    assert (shown["speed-up"], shown["efficiency"]) == (["1.00×", "2.00×", "3.00×"], ["100%", "100%", "75%"])
    assert table.notes == []


def test_a_speed_up_beyond_the_workers_is_doubted():
    (note,) = table_by_workers({1: 30, 2: 10}).notes
    assert note.startswith("gensim gained more than the workers explain")


@pytest.mark.parametrize(
    ("two_workers", "verdict", "interval"),
    [
        ([5, 10, 15], "faster", "2.00–2.00"),
        ([10, 20, 30], "level", "1.00–1.00"),
        ([20, 40, 60], "slower", "0.50–0.50"),
        ([8, 25, 30], "unknown", "0.60–1.66"),
    ],
)
def test_a_speed_up_has_an_interval_and_a_verdict(two_workers, verdict, interval):
    by_workers = {1: [10, 20, 30], 2: two_workers}
    records = [record(times, settings=changed(SETTINGS, workers=n)) for n, times in by_workers.items()]
    shown = columns(all_tables(overview(run(*raced(*records))))[-1])
    assert (shown["verdict"], shown["interval"]) == (["", verdict], ["", interval])
