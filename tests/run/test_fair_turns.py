"""Where turns would give another time than a whole run, a race notices. Where they would not, it keeps them."""

import json
import os
import shlex
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from w2vbench import Bench
from w2vbench.frameworks.custom import CustomFramework
from w2vbench.measure import load
from w2vbench.run.race import Budget, everyone, race
from w2vbench.run.training import Training
from w2vbench.store.record import Timing

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")

PYTHON = f"{shlex.quote(sys.executable)} -I -S"
ACTOR = shlex.quote(str(Path(__file__).parents[1] / "actor.py"))
WORK = f"{PYTHON} {ACTOR} costly $1 $2 $3 $4 0.2 0 0"
LONG_WORK = WORK.replace("0.2 0 0", "0.8 0 0")  # a rival that pauses the other for much of its wait


def python(code):
    """A script whose `work` is the command of the work."""
    return f"{PYTHON} -c {shlex.quote(f'import subprocess, sys, threading, time; work = sys.argv[1:]; {code}')} {WORK}"


def described(folder, name, script):
    command = json.dumps(["sh", "-c", script, "sh", "{corpus}", "{output}", "{size}", "{min_count}"])
    (path := folder / f"{name}.toml").write_text(
        f'name = "{name}"\ncommand = {command}\nobjectives = ["sg-ns"]'
    )
    return path


@pytest.fixture
def raced(tmp_path):
    """Races a shell script against plain work for one round, and returns its record."""

    def raced(script, rival=WORK):
        bench = Bench("planted:4k", size=4, output_dir=tmp_path / "out", progress=False)
        scripts = {"mine": script, "plain": rival}
        tasks = [bench.task(described(tmp_path, name, own), "sg-ns") for name, own in scripts.items()]
        bench.open_run.prepare(tasks)
        race(trainings := [Training(bench.open_run, task) for task in tasks], everyone, Budget(rounds=1))
        assert [one.record.status for one in trainings] == ["ok", "ok"]
        return trainings[0].record

    return raced


@pytest.mark.slow
@pytest.mark.parametrize(
    "script",
    [
        f"sleep 1.5 & {WORK}; wait",
        python("threading.Timer(1.5, int).start(); subprocess.run(work)"),
    ],
    ids=["a process", "a thread"],
)
def test_a_wait_beside_the_work_counts_in_full(raced, script, monkeypatch):
    monkeypatch.setattr("w2vbench.run.training._LEAST_CPU_SHARE", 0)  # or that rule might notice first
    record = raced(script, LONG_WORK)
    assert record.timing is Timing.WHOLE_RUNS
    assert record.rounds[0].wall_s >= 1.5


@pytest.mark.slow
def test_a_try_alone_that_outlasted_the_wait_is_made_again(raced, tmp_path, monkeypatch):
    monkeypatch.setattr("w2vbench.run.training._LEAST_CPU_SHARE", 0)
    runs = shlex.quote(str(tmp_path / "runs"))
    # Its second run, the first try, works for as long as the wait lasts, as it would under heavy load.
    slowed = f"echo >> {runs}; [ $(wc -l < {runs}) = 2 ] && while kill -0 $!; do :; done"
    assert raced(f"sleep 3 & {WORK}; {slowed}; wait", LONG_WORK).timing is Timing.WHOLE_RUNS


@pytest.mark.parametrize(
    ("script", "most_runs"),
    [
        (f"{WORK} | cat & wait", 1),
        (python("(one := threading.Thread(target=subprocess.run, args=[work])).start(); one.join()"), 4),
        (python("subprocess.run(work, timeout=600)"), 4),
    ],
    ids=["a shell", "Python", "Python that polls"],
)
def test_a_wrapper_that_only_waits_for_its_work_takes_turns(raced, tmp_path, script, most_runs):
    record = raced(f"echo run >> {shlex.quote(str(tmp_path / 'runs'))}; {script}")
    assert record.timing is Timing.TURNS
    assert 1 <= len((tmp_path / "runs").read_text().split()) <= most_runs


def test_one_that_would_be_throttled_alone_does_not_spend_its_rivals_quota(raced, monkeypatch):
    monkeypatch.setattr(load, "cpu_limit", lambda: 0.02, raising=False)
    assert "CPU quota" in raced(WORK).why_whole_runs


@pytest.fixture
def set_quota():
    """Moves this process into a new cgroup, under its own, and returns a function that sets the quota in cores."""
    lines = (line.split(":") for line in Path("/proc/self/cgroup").read_text().split())
    own = next((group for _, names, group in lines if "cpu" in names.split(",")), "/none")
    group = Path(f"/sys/fs/cgroup/cpu{own}/w2vbench-test-{os.getpid()}")
    try:
        group.mkdir()
    except OSError:
        pytest.skip("needs the right to make a cgroup, of version 1")
    try:
        (group / "cgroup.procs").write_text(str(os.getpid()))
        yield lambda cores: (group / "cpu.cfs_quota_us").write_text(str(round(cores * 100_000)))
    finally:
        (group.parent / "cgroup.procs").write_text(str(os.getpid()))
        with suppress(OSError):  # something that was started meanwhile lives on in it
            (group / "cpu.cfs_quota_us").write_text("-1")
            group.rmdir()


@pytest.mark.slow
@pytest.mark.parametrize(("cores", "timing"), [(0.15, Timing.WHOLE_RUNS), (1.5, Timing.TURNS)])
def test_a_real_quota_ends_turns_only_if_it_binds(raced, set_quota, cores, timing):
    set_quota(cores)
    assert raced(WORK).timing is timing


def test_a_row_that_cannot_be_paused_runs_after_the_turns_of_the_others(tmp_path, monkeypatch):
    monkeypatch.setattr(CustomFramework, "can_be_paused", property(lambda own: own.name != "remote"))
    bench = Bench("planted:4k", size=4, output_dir=tmp_path / "out", progress=False)
    events = shlex.quote(str(tmp_path / "events"))
    tasks = [
        bench.task(
            described(tmp_path, name, f"echo {name} >> {events}; {WORK}; echo {name} >> {events}"), "sg-ns"
        )
        for name in ("remote", "first", "second")
    ]
    bench.open_run.prepare(tasks)
    race(trainings := [Training(bench.open_run, task) for task in tasks], everyone, Budget(rounds=2))
    assert [one.record.timing for one in trainings] == [Timing.WHOLE_RUNS, Timing.TURNS, Timing.TURNS]
    events = (tmp_path / "events").read_text().split()
    for start in 0, 6:
        assert set(events[start : start + 2]) == {"first", "second"}
        assert events[start + 4 : start + 6] == ["remote", "remote"]
