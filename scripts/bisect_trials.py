"""How often `bisect` is right, over real trainings of the C tool. It gives docs/method.md its figures.

python scripts/bisect_trials.py [TRIAL...]

Each search has a new repository of 30 commits, with one merge and one commit that does not build. One commit, drawn
at random, makes the trainer take 10% longer, hold 10% more memory, or learn more slowly. All runs on one core, as
the manual advises for a shared machine, and the load shares that core.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, nullcontext
from pathlib import Path

from gate_trials import load_that_comes_and_goes

TRAINER = """import subprocess, sys
from settings import ALPHA, BALLAST_MIB, EPOCHS
held = b"x" * (BALLAST_MIB << 20)
sys.exit(subprocess.call([*sys.argv[1:], "-iter", str(EPOCHS), "-alpha", str(ALPHA)]))
"""
FLAGS = "-train {corpus} -output {output} -size {size} -min-count {min_count} -threads {workers} -hs 1 -negative 0"
USUAL = {"EPOCHS": 17, "BALLAST_MIB": 10, "ALPHA": 0.05}
SLOWER = {"EPOCHS": 19}  # which is 10% of the whole time, start-up included
CHANGES = {
    "time": SLOWER,
    "load": SLOWER,
    "memory": {"BALLAST_MIB": 24},
    "quality": {"ALPHA": 0.0005},
    "none": {},
}
SEEDS = {"time": range(5), "load": range(5, 10)}
COMMITS, BRANCH, MERGE = 30, range(10, 16), 21


def git(*words: str) -> str:
    author = ("-c", "user.name=trial", "-c", "user.email=trial@example.invalid")
    return subprocess.check_output(["git", *author, *words], text=True, stderr=subprocess.DEVNULL).strip()


def write_settings(values: dict[str, float]) -> None:
    Path("settings.py").write_text("".join(f"{name} = {value}\n" for name, value in values.items()))


def make_repository(change: dict[str, float], draw: random.Random) -> tuple[str, str]:
    """Return the first commit and the one to blame."""
    culprit = draw.choice([number for number in range(2, COMMITS + 1) if number != MERGE])
    # Not just before the culprit, where the right answer would be a range.
    broken = draw.choice([number for number in (3, 6, 12, 18, 24, 27) if culprit - number not in (0, 1)])
    command = [
        sys.executable,
        "-S",
        "./train.py",
        str(Path(sys.executable).with_name("word2vec")),
        *FLAGS.split(),
    ]
    build = [sys.executable, "-m", "py_compile", "train.py", "settings.py"]
    git("init", "--initial-branch", "main")
    Path("mine.toml").write_text(
        f'name = "mine"\nobjectives = ["cbow-hs"]\nbuild = {json.dumps(build)}\ncommand = {json.dumps(command)}\n'
    )
    write_settings(USUAL)
    hashes = {}
    for number in range(1, COMMITS + 1):
        if number in (BRANCH.start, BRANCH.stop):
            git("switch", *(["--create", "feature"] if number in BRANCH else ["main"]))
        if number == MERGE:
            git("merge", "--no-commit", "feature")
        if number == culprit:
            write_settings(USUAL | change)
        Path("train.py").write_text(TRAINER + "(" * (number == broken))
        Path(f"note{number}").touch()
        git("add", "--all")
        git("commit", "--message", f"Change {number}")
        hashes[number] = git("rev-parse", "HEAD")
    return hashes[1], hashes[culprit]


def search(kind: str, seed: int) -> None:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        first, culprit = make_repository(CHANGES[kind], random.Random(seed))
        words = (
            f"bisect {first} main --side mine.toml --corpus planted:50k --settings cbow-hs --size 16 --json"
        )
        started = time.monotonic()
        with load_that_comes_and_goes() if kind == "load" else nullcontext():
            found = json.loads(subprocess.check_output([sys.executable, "-m", "w2vbench", *words.split()]))
    is_right = found["commits"] == [culprit] * (kind != "none")
    change = (
        ""
        if found["change"] is None
        else "{metric} {change:+.3f} ({low:+.3f} to {high:+.3f})".format(**found)
    )
    print(
        f"{kind} {seed}: {found['answer']}, {'right' if is_right else 'NOT RIGHT'}, "
        f"{len(found['skipped'])} skipped, {time.monotonic() - started:.0f} s, {change}",
        flush=True,
    )


if __name__ == "__main__":
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    for kind in sys.argv[1:] or CHANGES:
        for seed in SEEDS.get(kind, [10]):
            search(kind, seed)
