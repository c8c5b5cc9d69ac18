"""Races of real children."""

import json
import re

import pytest

import w2vbench
from tests.made_up import raced, record
from tests.made_up import run as saved_run
from tests.user import ANY_QUALITY
from w2vbench.commands.leaderboard import leaving_time_to_confirm
from w2vbench.report.boards import Board
from w2vbench.run import race as engine
from w2vbench.stats.choice import choose
from w2vbench.store.saved_run import read_run

SMALL = ("--corpus", "planted:20k", "--settings", "sg-hs", "--size", "8", *ANY_QUALITY)
pytestmark = pytest.mark.usefixtures("_in_own_folder")


@pytest.fixture
def bench():
    return w2vbench.Bench("planted:20k", size=8, min_quality={"heldout": 0}, progress=False)


def costly(user, name, cpu_s=0.2, mib=20, sleep_s=0):
    return user.actor("costly", cpu_s, mib, sleep_s, name=name)[1]


def test_a_race_from_python_shares_seeds_and_ends_with_a_choice(user, bench):
    race = bench.race([costly(user, "large", 0.6, mib=90), costly(user, "small")], "sg-hs", rounds=3, seed=5)
    large, small = (race.results[name].record.rounds for name in ("large", "small"))
    assert [(one.seed, one.heat) for one in large] == [(one.seed, one.heat) for one in small]
    assert [(one.seed, one.paced) for one in large] == [(5, False), (6, True), (7, True)]
    verdicts = {one.metric: (one.leader, one.other, one.verdict) for one in race.verdicts}
    assert verdicts["memory"] == ("small", "large", "ahead")
    assert verdicts["mean_score"][2] == "level"
    assert race.choice == verdicts["time"][0]
    assert str(race).splitlines()[-1].startswith(f"Use {race.choice}: ")


def test_a_crash_and_a_time_out_spoil_nobody_elses_result(user, bench):
    sides = [user.actor("crash")[1], user.actor("hang", user.folder / "pids")[1], costly(user, "fine")]
    race = bench.race(sides, "sg-hs", rounds=2, train_timeout=2.5)
    assert {name: result.status for name, result in race.results.items()} == {
        "crash": "crashed",
        "hang": "timed_out",
        "fine": "ok",
    }
    assert [one.turn_s for one in race.results["fine"].record.rounds] == [engine.TURN_S] * 2


def test_too_little_memory_for_all_at_once_means_whole_runs(user, bench, monkeypatch):
    monkeypatch.setattr(engine, "free_memory_bytes", lambda: 200 << 20)
    race = bench.race([costly(user, name, 0.4, mib=100) for name in "ab"], "sg-hs", rounds=2)
    assert [one.turn_s for result in race.results.values() for one in result.record.rounds] == [None] * 4
    assert "memory" in race.results["a"].record.why_whole_runs


def test_one_framework_may_race_itself_and_a_sweep(user, bench):
    side = costly(user, "mine", cpu_s=0)
    race = bench.race([side, side], "sg-hs", size=[4, 8], rounds=1)
    assert list(race.results) == ["mine, size 4", "mine-2, size 4", "mine, size 8", "mine-2, size 8"]
    assert len({result.vectors for result in race.results.values()}) == 4


def test_a_trainer_that_copies_a_cached_file_is_not_the_choice(user, bench):
    honest = costly(user, "honest")
    command = json.dumps(["cp", str(bench.train(honest, "sg-hs", rounds=1).vectors), "{output}"])
    (user.folder / "copy.toml").write_text(f'name = "copy"\nobjectives = ["sg-hs"]\ncommand = {command}\n')
    race = bench.race(["copy.toml", honest], "sg-hs", rounds=1)
    assert race.choice == "honest"
    assert "copy may have done no work" in str(race)
    copy = race.results["copy"].record
    assert [one.seed for one in (*copy.rounds, *copy.confirming_rounds)] == [1, 2]


def test_a_failure_with_the_second_seed_is_a_failure(user, bench):
    sides = [user.actor("later-crash", "{seed}")[1], costly(user, "fine", 0.15)]
    race = bench.race(sides, "sg-hs", rounds=1, epochs=10_000)  # so many that both are implausibly fast
    assert [result.status for result in race.results.values()] == ["crashed", "ok"]


@pytest.mark.parametrize("waiver", [{}, {"heldout": 0}])
def test_a_corpus_too_small_to_judge_gets_a_choice_only_if_the_user_waives_the_check(user, waiver):
    (user.folder / "tiny.txt").write_text("one two three four five\n" * 1_000)
    bench = w2vbench.Bench(fname="tiny.txt", size=8, workers=1, min_quality=waiver, progress=False)
    race = bench.race([costly(user, name, 0.15) for name in "ab"], "sg-hs", rounds=1)
    assert [result.status for result in race.results.values()] == ["ok", "ok"]
    assert bool(race.choice) == bool(choose(Board(read_run(bench.save()).records).ranking)) == bool(waiver)


def test_a_close_pair_alone_gets_whole_runs_which_are_saved_in_its_records(user, bench):
    # The limit is so tight that the two are never level.
    sides = [costly(user, "a", 0.3), costly(user, "b", 0.3), costly(user, "slow", 0.7)]
    race = bench.race(sides, "sg-hs", rounds=2, workers=2, limit="time=0.0001%")
    records = read_run(bench.save()).records
    choice = choose(Board(records).ranking)
    whole = {one.framework: [(it.seed, it.turn_s) for it in one.confirming_rounds] for one in records}
    assert whole == {name: [] for name in race.results} | {name: [(3, None), (4, None)] for name in "ab"}
    assert choice.time_lead.whole_runs
    assert not choice.unconfirmed_pair
    assert sorted(user.folder.glob("persistent/vectors/*")) == sorted(
        one.vectors for one in race.results.values()
    )


@pytest.mark.parametrize(
    ("rival_s", "budget_s", "goes_on"), [(12, 150, False), (12, 250, True), (20, 150, True)]
)
def test_a_budget_keeps_time_for_the_whole_runs_of_a_close_pair(rival_s, budget_s, goes_on):
    records = saved_run(*raced(record([10] * 4), record([rival_s] * 4, framework="mine"))).records
    rule = leaving_time_to_confirm(engine.everyone, engine.Budget(1, budget_s), lambda: 4 * (10 + rival_s))
    assert bool(rule(records)) == goes_on


@pytest.mark.parametrize(
    ("sides", "keywords", "message"),
    [([], {}, "a race needs frameworks"), (["gensim"], {"limit": "speed=5%"}, "unknown metric in --limit")],
)
def test_an_unusable_race_is_refused(bench, sides, keywords, message):
    with pytest.raises(w2vbench.InputError, match=message):
        bench.race(sides, "sg-hs", **keywords)


def run(user, sides, *flags):
    added = [word for side in sides for word in ("--add-framework", side)]
    return user.run(*SMALL, *added, "--frameworks", *(side.stem for side in sides), *flags)


@pytest.mark.slow
def test_each_training_is_a_test_and_selection_decides_who_races(user):
    sides = [costly(user, "one"), user.actor("crash")[1], costly(user, "two"), costly(user, "left-out")]
    outcome = run(user, sides, "--rounds", "2", "-k", "not left-out", "--verbose")
    assert "1 failed, 2 passed, 1 deselected" in outcome.out
    assert "a race of 3, in turns of" in outcome.out
    heats = {name: [one["heat"] for one in record["rounds"]] for name, record in user.records().items()}
    assert heats == {"one": heats["two"], "two": heats["one"], "crash": []}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sleep_s", "flags", "why"), [(0, ["--whole-runs"], "of --whole-runs"), (0.8, [], "a side mostly waits")]
)
@pytest.mark.heavy
def test_whole_runs_rotate_and_say_why(user, sleep_s, flags, why):
    sides = [costly(user, "a", 0), costly(user, "b", 0, sleep_s=sleep_s)]
    outcome = run(user, sides, "--rounds", "3", "--verbose", *flags)
    assert f"because {why}" in outcome.out
    assert re.findall(r"\[\d/6\] (\w) ", outcome.out)[-6:] == list("abbaab")
    assert {(one["timing"], len(one["rounds"])) for one in user.records().values()} == {("whole_runs", 3)}


@pytest.mark.slow
def test_a_run_with_a_budget_ends_at_the_first_look_that_settles_it(user):
    sides = [costly(user, "a", 0), costly(user, "b", 0, mib=200)]
    outcome = run(user, sides, "--time-budget", "600", "--limit", "time=1000000%")
    assert [len(record["rounds"]) for record in user.records().values()] == [4, 4], outcome.text
    assert user.call("report", "1", "--output", "out.json").status == 0
    saved = json.loads((user.folder / "out.json").read_text())
    assert {one["verdict"] for one in saved if one["metric"] == "time"} == {"level"}  # by the run's own limit


def test_a_budget_that_is_spent_leaves_one_round_and_a_warning(user, bench):
    race = bench.race(
        [costly(user, name, 0) for name in "ab"], "sg-hs", time_budget=0.001, limit="memory=0.5%"
    )
    assert [len(result.record.rounds) for result in race.results.values()] == [1, 1]
    assert any("--time-budget" in warning for warning in bench.open_run.warnings)
