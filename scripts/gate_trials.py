"""How often the gate is right, counted over real trainings of the C tool. It gives docs/method.md its figures.

python scripts/gate_trials.py [TRIAL...]

Both sides are given the same settings. The changed one secretly trains for longer, holds more memory, or
learns more slowly.
"""

import json
import random
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

WRAPPER = """
import subprocess, sys
ballast, wasted_epochs, tool, _, epochs, *flags = sys.argv[1:]
held = b'x' * int(ballast)
for count in filter(int, [wasted_epochs, epochs]):
    subprocess.check_call([tool, '-iter', count, *flags])
"""
BUDGET = ("--time-budget", "110")
Findings = dict[str, dict[str, Any]]


class Trial(NamedTuple):
    has_failed: bool
    findings: Findings
    seconds: float


@dataclass(frozen=True)
class Side:
    corpus: str
    epochs: int
    size: int
    alpha: float = 0.05
    version: int = 0  # changes its code, and nothing that it does
    ballast_mib: float = 0
    wasted_epochs: int = 0  # of a training that is thrown away, so that only time can give it away

    def file(self, name: str) -> str:
        flags = (
            f"-iter {self.epochs} -alpha {self.alpha} -train {{corpus}} -output {{output}} -size {{size}} "
            "-min-count {min_count} -threads {workers} -cbow 1 -hs 1 -negative 0 -sample 0.001"
        )
        ballast, c_tool = int(self.ballast_mib * 2**20), Path(sys.executable).with_name("word2vec")
        wrapper = [sys.executable, "-I", "-S", "-c", f"{WRAPPER}# {self.version}"]
        command = [*wrapper, str(ballast), str(self.wasted_epochs), str(c_tool), *flags.split()]
        Path(name).write_text(f'name = "c"\nobjectives = ["cbow-hs"]\ncommand = {json.dumps(command)}\n')
        return name

    def flags(self) -> list[str]:
        # Without thresholds, so that only the comparison can fail a run.
        return f"--corpus {self.corpus} --settings cbow-hs --size {self.size} --min-quality heldout=0".split()


WIKI = Side("wiki-sample", epochs=10, size=50)
SHORT = Side("planted:50k", epochs=100, size=16)  # 100 epochs, so that each one more is 1% more work
ONE_SECOND = replace(SHORT, epochs=40)
MUCH_SLOWER = replace(ONE_SECOND, wasted_epochs=16)
# Many brief pairs settle a small change sooner than a few long ones.
BRIEF = replace(SHORT, corpus="planted:10k")


def w2vbench(*words: str) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(
        [sys.executable, "-m", "w2vbench", *words], capture_output=True, text=True, check=False
    )
    if done.returncode > 1:
        raise SystemExit(done.stdout + done.stderr)
    return done


def run(side: Side, *flags: str) -> tuple[bool, dict[str, Any]]:
    """Return whether the run failed, and its record. In a repository, the side is committed first."""
    side.file("c.toml")
    if Path(".git").exists():
        git("add", "c.toml")
        git("commit", "--allow-empty", "--message", "Change the trainer")
    done = w2vbench("run", "--add-framework", "c.toml", "-m", "c", *side.flags(), *flags)
    saved = json.loads(max(Path().glob("persistent/history/*/*")).read_text())
    return bool(done.returncode), saved["benchmarks"][0]["extra_info"]


def git(*words: str) -> None:
    identity = ["-c", "user.name=trial", "-c", "user.email=trial@example.org"]
    subprocess.run(["git", *identity, *words], capture_output=True, check=True)


def gate(side: Side) -> Trial:
    started = time.monotonic()
    has_failed, record = run(side, "--fail-on-regression")
    return ended(has_failed, record["findings"], started)


def ab(base: Side, head: Side, *flags: str) -> Trial:
    started = time.monotonic()
    sides = base.file("base.toml"), head.file("base.toml" if head == base else "head.toml")
    done = w2vbench("ab", *sides, *base.flags(), "--json", *flags)
    return ended(bool(done.returncode), json.loads(done.stdout), started)


def ended(has_failed: bool, findings: list[dict[str, Any]], started: float) -> Trial:
    trial = Trial(has_failed, by_metric(findings), time.monotonic() - started)
    outcome, of_time = "failed" if has_failed else "passed", trial.findings["time"]
    print(
        f"  {outcome} in {trial.seconds:.0f} s: time {of_time['change']:+.1%}, {of_time['verdict']}",
        file=sys.stderr,
    )
    return trial


def by_metric(findings: list[dict[str, Any]]) -> Findings:
    return {finding["metric"]: finding for finding in findings}


def regressed(findings: Findings) -> dict[str, float]:
    return {name: round(one["change"], 3) for name, one in findings.items() if one["verdict"] == "regressed"}


def report(title: str, trials: list[Trial]) -> None:
    times, seconds = [one.findings["time"] for one in trials], [one.seconds for one in trials]
    print(
        f"{title}: {sum(one.has_failed for one in trials)} of {len(trials)} failed; "
        f"time {dict(Counter(one['verdict'] for one in times))}, median {median(one['change'] for one in times):+.1%}; "
        f"{median(seconds):.0f} s each, at most {max(seconds):.0f} s",
        flush=True,
    )


@contextmanager
def load_that_comes_and_goes() -> Iterator[None]:
    """One core's worth, on and off for 0.5 to 4 seconds at a time."""
    ended, lengths = threading.Event(), random.Random(1)

    def spin() -> None:
        while not ended.wait(lengths.uniform(0.5, 4)):
            until = time.monotonic() + lengths.uniform(0.5, 4)
            while time.monotonic() < until and not ended.is_set():
                pass

    threading.Thread(target=spin).start()
    try:
        yield
    finally:
        ended.set()


def larger(side: Side, record: dict[str, Any]) -> Side:
    return replace(side, ballast_mib=record["rounds"][0]["peak_memory_mib"] / 10)


def history_identical() -> None:
    run(ONE_SECOND)
    report("history, identical", [gate(ONE_SECOND) for _ in range(20)])


def history_of_harmless_commits() -> None:
    git("init")
    run(ONE_SECOND)
    report(
        "history, harmless commits", [gate(replace(ONE_SECOND, version=number)) for number in range(1, 11)]
    )


def history_slower(title: str = "history, 40% more work, beside a load") -> None:
    with load_that_comes_and_goes():
        run(ONE_SECOND)
        report(title, [gate(MUCH_SLOWER) for _ in range(10)])


def history_of_a_slower_commit() -> None:
    git("init")
    history_slower("history, a commit with 40% more work, beside a load")


def identical() -> None:
    report("ab, identical", [ab(ONE_SECOND, ONE_SECOND) for _ in range(20)])


def much_slower() -> None:
    with load_that_comes_and_goes():
        report("ab, 40% more work, beside a load", [ab(ONE_SECOND, MUCH_SLOWER) for _ in range(10)])


def slower() -> None:
    report("ab, 10% more work", [ab(SHORT, replace(SHORT, epochs=110), *BUDGET) for _ in range(10)])


def slightly_slower() -> None:
    head = replace(BRIEF, epochs=103)
    report("ab, 3% more work", [ab(BRIEF, head, "--limit", "time=1%", *BUDGET) for _ in range(10)])


def larger_or_worse() -> None:
    changes = {
        "10% more memory": larger(WIKI, run(WIKI)[1]),
        "a tenth of the rate": replace(WIKI, alpha=WIKI.alpha / 10),
    }
    for title, side in changes.items():
        for name, trial in ("history", gate(side)), ("ab", ab(WIKI, side, *BUDGET)):
            print(
                f"{name}, {title}: regressed {regressed(trial.findings)}; {trial.seconds:.0f} s", flush=True
            )


TRIALS = {
    trial.__name__: trial
    for trial in (
        *(history_identical, history_of_harmless_commits, history_slower, history_of_a_slower_commit),
        *(identical, much_slower, slower, slightly_slower, larger_or_worse),
    )
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(TRIALS):
        raise SystemExit(f"unknown trial {unknown.pop()}; choose from {', '.join(TRIALS)}")
    for name in sys.argv[1:] or TRIALS:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            TRIALS[name]()
