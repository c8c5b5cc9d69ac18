"""`Bench.run` with real children and no pytest session of its own, and a trainer's own parameters."""

import csv
import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest

import w2vbench
from tests.user import ANY_QUALITY, all_gone, hanging_pids, wait_until
from w2vbench.store.saved_run import read_run

SMALL = {"corpus": "planted:20k", "size": 8, "min_quality": {"heldout": 0}, "progress": False}
FLAGS = ("--corpus", "planted:20k", "--settings", "sg-hs", "--size", "8", "--rounds", "1", *ANY_QUALITY)
pytestmark = pytest.mark.usefixtures("_in_own_folder")


def costly(user, name, cpu_s=0.1, mib=10):
    return user.actor("costly", cpu_s, mib, 0, name=name)[1]


def test_a_run_races_chooses_saves_and_reports(user):
    sides = [costly(user, "slow", 0.8), costly(user, "quick"), user.actor("crash")[1]]
    run = w2vbench.Bench(**SMALL).run(sides, "sg-hs", rounds=1)
    assert (run.ok, run.exit_status, len(run.failures)) == (False, 1, 1)
    assert [result.status for result in run.results.values()] == ["ok", "ok", "crashed"]
    assert list(run.choices.values()) == ["quick"]
    assert read_run(run.path).records[0].name == "test_training[slow-sg-hs+size8-planted_20k]"
    assert run.report.exists()
    assert "Use quick" in repr(run)


def test_a_killed_run_goes_on_with_its_own_keywords(user):
    side = user.actor("hang-once", user.folder / "pids", "{seed}")[1]
    code = f"import w2vbench; w2vbench.Bench(**{SMALL}).run({str(side)!r}, 'sg-hs', rounds=3)"
    with subprocess.Popen([sys.executable, "-c", code]) as killed:
        pids = hanging_pids(user.folder / "pids")
        killed.kill()
    wait_until(lambda: all_gone(pids))
    run = w2vbench.Bench(progress=False).run(resume=True)
    (result,) = run.results.values()
    assert run.ok
    assert [one.seed for one in result.record.rounds] == [1, 2, 3]
    assert (user.folder / "seeds").read_text().split() == ["1", "2", "2", "3"]


def test_a_gate_fails_a_real_slowdown_and_shares_the_commands_history(user):
    assert user.run("--add-framework", costly(user, "mine"), "-m", "mine", *FLAGS).status == 0
    slower = costly(user, "mine", cpu_s=1.5)
    run = w2vbench.Bench(**SMALL).run(slower, "sg-hs", rounds=2, fail_on_regression=True, time_budget=1)
    (time,) = (one for one in run.findings if one.metric == "time")
    assert (run.exit_status, time.change > 1) == (1, True)


def test_each_test_of_the_suite_has_its_own_trainings_time(user):
    added = ["--add-framework", costly(user, "quick"), "--add-framework", costly(user, "slow", 0.8)]
    assert user.run(*added, "-m", "quick or slow", *FLAGS, "--junitxml", "junit.xml").status == 0
    cases = ElementTree.parse("junit.xml").iter("testcase")
    seconds = [record["rounds"][0]["wall_s"] for record in user.records().values()]
    assert [float(case.get("time")) for case in cases] == pytest.approx(seconds, abs=0.25)


@pytest.mark.slow
def test_those_that_reach_a_target_race_each_other(require):
    require("originalc")
    bench = w2vbench.Bench("planted:100k", size=16, workers=1, progress=False)
    run = bench.run(["simd", "originalc"], "sg-hs", target={"heldout": 0.55}, rounds=1, epochs=8)
    saved = {(one.framework, one.settings.epochs): one for one in read_run(run.path).records}
    finalists = [saved[one.record.framework, one.record.settings.epochs] for one in run.results.values()]
    assert [one.reaches_target for one in finalists] == [True, True]
    assert len({one.rounds[0].heat for one in finalists}) == 1


@pytest.fixture
def with_parameters(user):
    def toml_file(parameters, mib="{mib}"):
        path = costly(user, "mine", mib=mib)
        path.write_text(f"{path.read_text()}\n[parameters]\n{parameters}\n")
        return path

    return toml_file


def test_parameters_are_swept_saved_shown_and_exported(user, with_parameters):
    run = w2vbench.Bench(**SMALL).run(with_parameters("mib = [11, 97]"), "sg-hs", rounds=1)
    small, large = (one.record for one in run.results.values())
    assert list(run.results) == [f"mine-sg-hs+size8+mib{mib}-planted_20k" for mib in (11, 97)]
    assert (small.parameters, large.parameters) == ({"mib": "11"}, {"mib": "97"})
    assert large.median("memory") - small.median("memory") == pytest.approx(86, abs=10)
    assert "97" in large.command
    assert "0.1" not in large.command  # what is not declared stays masked
    (choice,) = run.choices.values()
    assert f"--parameters mib={choice.removeprefix('mine, mib ')}" in repr(run)
    assert user.call("report", "persistent", "--output", "all.csv").status == 0
    with (user.folder / "all.csv").open() as file:
        assert [row["parameter_mib"] for row in csv.DictReader(file)] == ["11", "97"]


def test_values_that_differ_only_in_their_signs_are_different_tasks(with_parameters):
    plan = w2vbench.Bench(
        **SMALL, add_framework=with_parameters('mib = ["+", "*", "語"]'), settings="sg-hs"
    ).plan
    assert len({task.id for task in plan.tasks() if task.framework.name == "mine"}) == 3


def test_a_run_with_another_value_is_not_compared(with_parameters):
    bench = w2vbench.Bench(**SMALL, rounds=1)
    bench.run(with_parameters("mib = 11"), "sg-hs")
    with pytest.raises(w2vbench.InputError, match="mib 11 → 12"):
        bench.run(with_parameters("mib = 11"), "sg-hs", parameters={"mib": 12}, fail_on_regression=True)


@pytest.mark.parametrize(
    ("parameters", "mib", "keywords", "message"),
    [
        ("mib = 1", "1", {}, "would change nothing"),
        ("size = 1", "1", {}, "cannot be a new placeholder"),
        ("mib = []", "{mib}", {}, "has no value"),
        ("", "{mib}", {}, r"declare it under \[parameters\]"),
        ("mib = 1", "{mib}", {"parameters": "mb=2"}, "--parameters mb=… changes nothing"),
        (f"mib = {json.dumps(list(range(201)))}", "{mib}", {}, "201 combinations"),
        ("mib = [1, 2]", "{mib}", {}, "make 2 trainings"),
    ],
    ids=lambda value: "",
)
def test_a_wrong_parameter_is_refused(with_parameters, parameters, mib, keywords, message):
    with pytest.raises(w2vbench.InputError, match=message):
        w2vbench.Bench(**SMALL).train(with_parameters(parameters, mib), "sg-hs", **keywords)
