"""One line for each step, with its output in a log that is shown if it fails."""

import os
import shlex
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str]
_TITLE_WIDTH, _LINES_SHOWN = 60, 25


@dataclass(frozen=True)
class Step:
    name: str
    title: str
    commands: Sequence[Command]
    is_optional: bool = False  # the benchmarks can run without it


def run_step(step: Step, log: Path, variables: Mapping[str, str], meanwhile: Command | None = None) -> bool:
    """Return whether it succeeded. The command for `meanwhile` only saves time later, so it may fail."""
    log.parent.mkdir(parents=True, exist_ok=True)
    title, started = f"{step.title} ".ljust(_TITLE_WIDTH, "."), time.monotonic()
    print(title, end="", flush=True)
    with ThreadPoolExecutor() as pool:
        work = [pool.submit(_run, step.commands, log, variables)]
        if meanwhile:
            work.append(pool.submit(_run, [meanwhile], log.with_suffix(".meanwhile.log"), {}))
        while wait(work, timeout=1).not_done:
            if sys.stdout.isatty():
                print(f"\r{title}{time.monotonic() - started:4.0f} s", end="", flush=True)
    succeeded = work[0].result()
    ending = f"{time.monotonic() - started:4.0f} s" if succeeded else " FAILED"
    print(f"\r{title}" * sys.stdout.isatty() + ending, flush=True)
    if not succeeded:
        _explain(step, log)
    return succeeded


def _run(commands: Sequence[Command], log: Path, variables: Mapping[str, str]) -> bool:
    with log.open("w", encoding="utf-8") as file:
        for command in commands:
            print("$", shlex.join(command), file=file, flush=True)
            environment = {**os.environ, **variables}
            if subprocess.run(command, env=environment, stdout=file, stderr=file).returncode:
                return False
    return True


def _explain(step: Step, log: Path) -> None:
    lines = log.read_text(encoding="utf-8", errors="replace").splitlines()[-_LINES_SHOWN:]
    print(f"Its log, {log}, ends:", *(f"  {line}" for line in lines), sep="\n", file=sys.stderr)
    if step.is_optional:
        print(
            f"{step.name} will be skipped. To try again, delete {log.with_suffix('.done')}.", file=sys.stderr
        )
