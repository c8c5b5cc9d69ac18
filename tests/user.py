"""Drives the product as a user does: real commands, in a folder of their own."""

import json
import multiprocessing
import os
import re
import runpy
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

CHECKOUT = Path(__file__).parent.parent
# About a second of real training for the C tool.
QUICK = ("--corpus", "planted:100k", "--settings", "sg-hs", "--size", "16", "--rounds", "1")
ANY_QUALITY = ("--min-quality", "heldout=0")
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["tests.warm_start"])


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

    def start(self, *words, module="w2vbench", cwd=None, stdout=subprocess.PIPE):
        return subprocess.Popen(
            [sys.executable, "-m", module, *map(str, words)],
            cwd=cwd or self.folder,
            env=_environment(),
            stdout=stdout,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )

    def call(self, *words, module="w2vbench", cwd=None):
        """Run a command to its end. Unlike `start`, it forks a process that has imported much, which saves seconds."""
        with TemporaryDirectory() as scratch:
            outputs = Path(scratch, "out"), Path(scratch, "err")
            command = module, list(map(str, words)), cwd or self.folder, _environment(), outputs
            (process := _FORKS.Process(target=_run_module, args=command)).start()
            try:
                process.join(600)
            finally:
                process.kill()
            return _checked(Outcome(process.exitcode, *(path.read_text("utf-8") for path in outputs)))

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
    return _checked(Outcome(process.returncode, out or "", err))


def _checked(outcome):
    assert "Traceback (most recent call last)" not in outcome.err, outcome.err
    assert "INTERNALERROR" not in outcome.out, outcome.out
    return outcome


def _environment():
    return {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}


def _run_module(module, words, folder, environment, outputs):
    """Do what `python -m` does."""
    for descriptor, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), descriptor)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv, sys.path = [module, *words], [str(folder), *(one for one in sys.path if one != str(CHECKOUT))]
    for name in [name for name in sys.modules if name.partition(".")[0] == "tests"]:
        del sys.modules[name]  # a user's process has none of ours
    runpy.run_module(module, run_name="__main__", alter_sys=True)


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
