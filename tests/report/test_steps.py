"""What a report says of a step in the history."""

import shlex

import pytest

from tests.made_up import MACHINE, changed, record, run
from tests.report.helpers import named, overview
from w2vbench.report.exports import as_markdown
from w2vbench.report.history import steps_of
from w2vbench.report.overview import Overview
from w2vbench.report.page import as_html, sections

OTHER_MACHINE = changed(MACHINE, cpu_model="Other CPU")


def twelve_runs(before, after, commits=True, later_machine=MACHINE):
    return [
        run(
            record(**(before if day < 6 else after)),
            day=day,
            commit={"id": f"abc{day}"} if commits else {},
            machine=MACHINE if day < 6 else later_machine,
        )
        for day in range(12)
    ]


def commands(step):
    return [
        command.partition(" --fname text --corpus-sha256 abababababab --settings sg-ns --epochs 5 ")[0]
        for command in step.commands.values()
    ]


def test_a_slowdown_is_listed_and_marked_with_the_command_that_finds_it():
    merged = overview(*twelve_runs({"framework": "mine"}, {"framework": "mine", "times": [12]}))
    (step,) = steps_of(merged)
    assert (step.benchmark, step.metric.name, step.size) == ("mine, sg-ns on text", "time", "+20.0%")
    assert step.record.origin.name == "run6"
    assert (step.changes, step.other_causes) == (["commit abc5 → abc6"], [])
    assert commands(step) == ["w2vbench bisect abc5 abc6 --side mine.toml --metric time"]
    for report in as_markdown(merged), as_html(merged):
        assert step.title in report
        assert all(command in report for command in step.commands.values())
    mark = sections(merged)[-1].charts[0].data[-1]
    assert (mark["name"], mark["x"], mark["y"]) == ("step for the worse", [6], [12])


def test_a_new_version_is_tried_on_the_same_dependencies():
    new = {"score": 0.4, "framework_version": "2.0", "dependencies": {"numpy": "2", "scipy": "1"}}
    (step,) = steps_of(
        overview(*twelve_runs({"dependencies": {"numpy": "1", "scipy": "1"}}, new, commits=False))
    )
    assert (step.metric.name, step.size, step.is_worse) == ("wordsim353", "-0.100", True)
    assert step.changes == ["gensim 1.0 → 2.0", "numpy 1 → 2"]
    assert commands(step) == ["w2vbench ab gensim@1.0 gensim@2.0 --same-dependencies"]


def test_a_gain_is_not_bisected():
    (step,) = steps_of(overview(*twelve_runs({}, {"memory": 50})))
    assert commands(step) == ["git log --oneline abc5..abc6"]


@pytest.mark.parametrize("machine", [OTHER_MACHINE, changed(MACHINE, system="Linux 7")])
def test_a_new_machine_may_be_the_cause(machine):
    runs = named(twelve_runs({}, {"times": [20]}, later_machine=machine))
    for merged in overview(*runs), Overview.of_run(runs[-1], runs):
        assert len(merged.everything) == 12
        (step,) = steps_of(merged)
        assert step.other_causes == ["The machine changed"]


def test_machines_that_alternate_keep_their_own_histories():
    runs = [
        run(record([20]), day=day, machine=OTHER_MACHINE) if day // 6 % 2 else run(record(), day=day)
        for day in range(24)
    ]
    assert steps_of(overview(*runs)) == []


@pytest.mark.parametrize(
    "unfair", [{"contended": True}, {"status": "diverged", "message": "gensim diverged"}]
)
def test_times_that_mean_nothing_make_no_step(unfair):
    assert steps_of(overview(*twelve_runs({}, {"times": [30], **unfair}))) == []


def test_a_name_stays_one_word_of_a_command_and_one_line_of_markdown():
    name = {"framework": "a  b # `c`; rm"}
    merged = overview(*twelve_runs(name, name | {"times": [20]}))
    (command,) = steps_of(merged)[0].commands.values()
    assert f"{name['framework']}.toml" in shlex.split(command)
    assert "\n# " not in as_markdown(merged)
