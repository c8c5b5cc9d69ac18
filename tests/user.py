"""Drives the product as a user does: real commands, in a folder of their own."""

import json
import os
import re
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

CHECKOUT = Path(__file__).parent.parent
# About a second of real training for the C tool.
QUICK = ("--corpus", "planted:100k", "--settings", "sg-hs", "--size", "16", "--rounds", "1")
ANY_QUALITY = ("--min-quality", "heldout=0")


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err


@dataclass
class User:
    folder: Path

    def start(self, *words, module="w2vbench", cwd=None):
        environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
        return subprocess.Popen(
            [sys.executable, "-m", module, *map(str, words)],
            cwd=cwd or self.folder,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )

    def call(self, *words, **where):
        return finish(self.start(*words, **where))

    def run(self, *words):
        return self.call("run", *words)

    def actor(self, role, *extra, name=None):
        """Flags that add a framework played by actor.py."""
        script = str(Path(__file__).with_name("actor.py"))
        command = [
            sys.executable,
            script,
            role,
            "{corpus}",
            "{output}",
            "{size}",
            "{min_count}",
            *map(str, extra),
        ]
        path = self.folder / f"{name or role}.toml"
        path.write_text(f'name = "{name or role}"\ncommand = {json.dumps(command)}\nobjectives = ["sg-hs"]\n')
        return "--add-framework", path

    def saved_paths(self):
        return sorted(self.folder.glob("persistent/history/*/*.json"))

    def saved(self):
        return json.loads(self.saved_paths()[-1].read_text(), parse_constant=_refuse)

    def records(self):
        """The last run's records by framework, failures included."""
        run = self.saved()
        timed = [one["extra_info"] for one in run["benchmarks"] if one["options"]["timer"] == "child_clock"]
        everything = timed + run["w2vbench"]["failures"]
        return {record["framework"]: record for record in everything}


def code_blocks(page):
    """Each with its language."""
    return re.findall(r"```(\w+)\n(.*?)```", (CHECKOUT / "docs" / page).read_text(), re.DOTALL)


def finish(process):
    try:
        out, err = process.communicate(timeout=600)
    finally:
        process.kill()
    assert "Traceback (most recent call last)" not in err, err
    assert "INTERNALERROR" not in out, out
    return Outcome(process.returncode, out, err)


def _refuse(constant):
    raise AssertionError(f"{constant} is not JSON")


def wait_until(condition, timeout_s=90):
    deadline = time.monotonic() + timeout_s
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.05)


def hanging_pids(path):
    """The three processes of a hanging actor, once they are all there."""
    wait_until(lambda: path.exists() and len(path.read_text().split()) == 3)
    return [int(pid) for pid in path.read_text().split()]


def all_gone(pids):
    return not any(map(psutil.pid_exists, pids))
