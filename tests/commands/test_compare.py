"""`w2vbench compare` and `w2vbench baseline`, on saved runs with chosen figures."""

import json
from pathlib import Path

import pytest

from tests.made_up import CORPUS, MACHINE, SETTINGS, changed, record, run
from w2vbench.cli import main
from w2vbench.frameworks.contract import PARTLY_MEASURED
from w2vbench.stats.baseline import Baseline
from w2vbench.store.history import History
from w2vbench.store.record import Finding, ScoringRules, Status
from w2vbench.store.saved_run import read_run

pytestmark = pytest.mark.usefixtures("_in_own_folder")
RESOURCES, EVERYTHING = ["time", "memory"], ["time", "memory", "heldout", "wordsim353"]
UNCHANGED = Finding(benchmark="it", metric="time", verdict="unchanged")


@pytest.fixture
def compare(capsys):
    def findings(head, *flags, base=None):
        Path("base.json").write_bytes((base or run(record())).to_json())
        Path("head.json").write_bytes(head.to_json())
        status = main(["compare", "base.json", "head.json", "--json", *flags])
        return status, {finding["metric"]: finding for finding in json.loads(capsys.readouterr().out)}

    return findings


def having(verdict, findings):
    return [metric for metric, finding in findings.items() if finding["verdict"] == verdict]


@pytest.mark.parametrize(
    ("head", "metric", "change"),
    [
        (record(times=[20, 20, 20]), "time", 1),
        (record(memory=110), "memory", 0.1),
        (record(score=0.3), "wordsim353", -0.2),
    ],
)
def test_slower_larger_or_worse_is_a_regression(compare, head, metric, change):
    status, findings = compare(run(head))
    assert (status, having("regressed", findings)) == (1, [metric])
    assert findings[metric]["low"] < findings[metric]["change"] == pytest.approx(change)
    assert compare(run(head), "--limit", "time=150%", "memory=20%", "score=0.3")[0] == 0


@pytest.mark.parametrize(
    ("seconds", "flags", "status"),
    [
        (11, [], 1),
        (11, ["--allow-inconclusive"], 0),
        (10.3, [], 0),
        (9, [], 0),
        (10.3, ["--fail-on-inconclusive"], 1),
    ],
)
def test_an_unproved_change_fails_if_it_is_over_its_limit(compare, seconds, flags, status):
    found, findings = compare(run(record(times=[seconds] * 3)), *flags)
    assert (found, findings["time"]["verdict"]) == (status, "inconclusive")
    assert set(findings["time"]) == {"benchmark", "metric", "change", "low", "high", "verdict", "note"}


def test_a_score_that_has_become_undefined_is_a_regression(compare):
    status, findings = compare(run(record(score=[None] * 3)))
    assert (status, having("regressed", findings)) == (1, ["wordsim353"])


def test_a_crash_has_a_status_of_its_own(monkeypatch, capsys):
    monkeypatch.setattr(History, "find", lambda *_: 1 / 0)
    assert main(["compare", "1", "2"]) == 3
    assert "ZeroDivisionError" in capsys.readouterr().err


def test_a_training_that_now_fails_is_a_regression(compare):
    status, findings = compare(run(record(times=[], status=Status.CRASHED)))
    assert (status, having("regressed", findings)) == (1, EVERYTHING)


@pytest.mark.parametrize(
    ("head", "unlike", "note"),
    [
        (run(record(framework_version="2"), machine=changed(MACHINE, python_version="3.11.9")), [], None),
        (run(record(), platform="elsewhere", machine=changed(MACHINE, memory_gib=15.5)), [], None),
        (run(record(), machine=changed(MACHINE, cpu_model="Other")), RESOURCES, "cpu_model Some CPU → Other"),
        (run(record(contended=True)), ["time"], "under -n"),
        (run(record(scoring=ScoringRules(version=1, analogy_limit=9))), EVERYTHING[2:], "300000 → 9"),
        (run(record(settings=changed(SETTINGS, size=300))), EVERYTHING, "size 100 → 300"),
        (run(record(corpus=changed(CORPUS, sha256="cd" * 32))), EVERYTHING, "corpus abab"),
        (run(record(details={PARTLY_MEASURED: "of the driver alone"})), EVERYTHING, "unset → of the driver"),
        (run(record(device="gpu")), RESOURCES, "gpus unset → "),
    ],
)
def test_only_like_is_compared_with_like(compare, head, unlike, note):
    status, findings = compare(head)
    assert having("not_comparable", findings) == unlike
    assert all(note in findings[metric]["note"] for metric in unlike)
    assert status == (2 if "memory" in unlike else 0)  # only -n leaves time out on purpose


def test_runs_with_nothing_in_common_do_not_pass(compare):
    assert compare(run(record(framework="other")))[0] == 2


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[:200], "is damaged: it is not whole JSON"),
        (lambda text: text.replace("15.6", "NaN"), "is damaged: machine.memory_gib should be a finite"),
        (
            lambda text: text.replace('_hour": null', '_hour": -1'),
            "is damaged: price_per_hour should be greater",
        ),
        (
            lambda text: text.replace('"wall_s": 10.0', '"wall_s": "slow"'),
            "is damaged: records.0.rounds.0.wall_s",
        ),
        (
            lambda text: text.replace('"schema": 1', '"schema": 2'),
            "has schema 2, but this w2vbench reads up to 1",
        ),
        (
            lambda text: text.replace('"heldout": 0.7', '"heldout": 1e308'),
            "is damaged: records.0.rounds.0.quality",
        ),
        (lambda text: "[]", "is not a run saved by w2vbench"),
    ],
)
def test_an_unusable_file_is_named(capsys, spoil, message):
    Path("bad.json").write_text(spoil(run(record()).to_json().decode()))
    assert main(["compare", "bad.json", "bad.json"]) == 2
    assert f"bad.json {message}" in capsys.readouterr().err


def test_a_saved_run_opens_whole():
    saved = run(record(), record(times=[], framework="other", status=Status.CRASHED, message="died"))
    Path("run.json").write_bytes(saved.to_json())
    assert read_run(Path("run.json")).model_dump() == saved.model_dump() | {"name": "run"}


class TestChoiceOfBaseline:
    history = History(Path("persistent/history"))
    regressed = record(findings=[Finding(benchmark="it", metric="time", verdict="regressed")])

    def chosen(self, name=None, warn=pytest.fail):
        (head,) = run(record()).records
        return Baseline.from_history(self.history, name, warn).counterpart(head).origin.name

    def save(self, *records):
        return [self.history.add(run(one), "ci") for one in records]

    def test_it_is_the_latest_sound_and_like_run(self):
        unlike = record(settings=changed(SETTINGS, size=300))
        self.save(
            record(), record(), self.regressed, record(contended=True), unlike, record(framework="other")
        )
        assert (self.chosen(), self.chosen("1"), self.chosen("0003")) == ("0002_ci", "0001_ci", "0003_ci")

    def test_a_regressed_run_can_be_accepted(self, capsys):
        self.save(record(), self.regressed)
        assert main(["baseline", "accept"]) == 0
        assert self.chosen() == "0002_ci"
        assert "regressed, accepted" in capsys.readouterr().out

    @pytest.mark.parametrize(
        ("doubted", "label"),
        [
            (run(record(), interrupted=True), "interrupted"),
            (run(record(failed_gate=True)), "inconclusive"),
            (run(record(), record(framework="other", findings=[UNCHANGED])), "partly judged"),
        ],
    )
    def test_a_run_that_may_hide_a_regression_counts_only_when_accepted(self, capsys, doubted, label):
        self.save(record())
        self.history.add(doubted, "ci")
        assert self.chosen() == "0001_ci"
        assert main(["baseline", "accept"]) == 0
        assert self.chosen() == "0002_ci"
        assert f"{label}, accepted" in capsys.readouterr().out

    def test_a_pin_holds_until_it_is_taken_out(self):
        self.save(record())
        assert main(["baseline", "pin", "1"]) == 0
        self.save(record())
        assert self.chosen() == "0001_ci"
        assert main(["baseline", "unpin"]) == 0
        assert self.chosen() == "0002_ci"

    def test_a_damaged_file_is_named_and_left_alone(self):
        _, damaged = self.save(record(), record())
        damaged.write_text("{")
        warnings = []
        assert self.chosen(warn=warnings.append) == "0001_ci"
        assert "0002_ci.json is damaged" in warnings[0]
        assert (self.save(record())[0].name, damaged.read_text()) == ("0003_ci.json", "{")
