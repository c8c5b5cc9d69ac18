"""How often the gate is right, counted over real trainings of the C tool. It gives docs/regressions.md its figures.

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
from typing import Any

WRAPPER = "import subprocess, sys; held = b'x' * int(sys.argv[1]); sys.exit(subprocess.call(sys.argv[2:]))"
Findings = dict[str, dict[str, Any]]


@dataclass(frozen=True)
class Side:
    corpus: str
    epochs: int
    size: int
    alpha: float = 0.05
    ballast_mib: float = 0

    def file(self, name: str) -> str:
        flags = (
            f"-iter {self.epochs} -alpha {self.alpha} -train {{corpus}} -output {{output}} -size {{size}} "
            "-min-count {min_count} -threads {workers} -cbow 1 -hs 1 -negative 0 -sample 0.001"
        )
        ballast, c_tool = int(self.ballast_mib * 2**20), Path(sys.executable).with_name("word2vec")
        command = [sys.executable, "-I", "-S", "-c", WRAPPER, str(ballast), str(c_tool), *flags.split()]
        Path(name).write_text(f'name = "c"\nobjectives = ["cbow-hs"]\ncommand = {json.dumps(command)}\n')
        return name

    def flags(self) -> list[str]:
        # Without thresholds, so that only the comparison can fail a run.
        text = f"--corpus {self.corpus} --settings cbow-hs --size {self.size} --workers 2 --min-quality heldout=0"
        return text.split()


WIKI = Side("wiki-sample", epochs=10, size=50)
SHORT = Side("planted:50k", epochs=100, size=16)  # 100 epochs, so that each one more is 1% more work
BRIEF = replace(
    SHORT, corpus="planted:10k"
)  # many brief pairs settle a small change sooner than a few long ones


def w2vbench(*words: str) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(
        [sys.executable, "-m", "w2vbench", *words], capture_output=True, text=True, check=False
    )
    if done.returncode > 1:
        raise SystemExit(done.stdout + done.stderr)
    return done


def run(side: Side, *flags: str) -> dict[str, Any]:
    w2vbench("run", "--add-framework", side.file("c.toml"), "-m", "c", *side.flags(), *flags)
    record: dict[str, Any] = json.loads(max(Path().glob("persistent/history/*/*")).read_text())
    return record["benchmarks"][0]["extra_info"]


def ab(base: Side, head: Side, *flags: str) -> tuple[Findings, float]:
    started = time.monotonic()
    sides = base.file("base.toml"), head.file("head.toml")
    done = w2vbench("ab", *sides, *base.flags(), "--time-budget", "110", "--json", *flags)
    findings, seconds = by_metric(json.loads(done.stdout)), time.monotonic() - started
    print(f"  time {findings['time']['verdict']}, {seconds:.0f} s", file=sys.stderr)
    return findings, seconds


def by_metric(findings: list[dict[str, Any]]) -> Findings:
    return {finding["metric"]: finding for finding in findings}


def regressed(findings: Findings) -> dict[str, float]:
    return {name: round(one["change"], 3) for name, one in findings.items() if one["verdict"] == "regressed"}


def report(title: str, trials: list[tuple[Findings, float]]) -> None:
    times, seconds = [findings["time"] for findings, _ in trials], [seconds for _, seconds in trials]
    print(
        f"{title}: {sum(bool(regressed(findings)) for findings, _ in trials)} of {len(trials)} failed; "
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


def history() -> None:
    first = run(WIKI)
    changes = [(f"unchanged {number}", WIKI) for number in range(1, 11)] + [
        ("doubled work", replace(WIKI, epochs=2 * WIKI.epochs)),
        ("10% more memory", larger(WIKI, first)),
        ("a tenth of the rate", replace(WIKI, alpha=WIKI.alpha / 10)),
    ]
    for title, side in changes:
        findings = by_metric(run(side, "--fail-on-regression")["findings"])
        print(
            f"history, {title}: time {findings['time']['change']:+.1%}; regressed {regressed(findings)}",
            flush=True,
        )


def identical(title: str = "ab, identical") -> None:
    report(title, [ab(BRIEF, BRIEF) for _ in range(15)])


def identical_beside_a_load() -> None:
    with load_that_comes_and_goes():
        identical("ab, identical, beside a load")


def slower() -> None:
    report("ab, 10% more work", [ab(SHORT, replace(SHORT, epochs=110)) for _ in range(10)])


def slightly_slower() -> None:
    report(
        "ab, 3% more work", [ab(BRIEF, replace(BRIEF, epochs=103), "--limit", "time=1%") for _ in range(10)]
    )


def larger_or_worse() -> None:
    changes = {
        "10% more memory": larger(WIKI, run(WIKI)),
        "a tenth of the rate": replace(WIKI, alpha=WIKI.alpha / 10),
    }
    for title, side in changes.items():
        findings, seconds = ab(WIKI, side)
        print(f"ab, {title}: regressed {regressed(findings)}; {seconds:.0f} s", flush=True)


TRIALS = {
    trial.__name__: trial
    for trial in (history, identical, identical_beside_a_load, slower, slightly_slower, larger_or_worse)
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(TRIALS):
        raise SystemExit(f"unknown trial {unknown.pop()}; choose from {', '.join(TRIALS)}")
    for name in sys.argv[1:] or TRIALS:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            TRIALS[name]()
