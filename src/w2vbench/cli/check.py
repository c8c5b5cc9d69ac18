"""`w2vbench check`: the conformance suite, on any framework."""

import shutil
import tempfile
from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from w2vbench.conformance.checks import Check, Outcome, check_framework
from w2vbench.conformance.trials import Trials
from w2vbench.frameworks.contract import AdapterOptions
from w2vbench.frameworks.sides import choose_side
from w2vbench.machine.gpus import gpu_names
from w2vbench.report.console import StatusLine, plain_console, status_on_stderr
from w2vbench.runner.launch import untimed_runner

_STYLES = {Outcome.FAILED: "red", Outcome.UNKNOWN: "yellow", Outcome.IGNORED: "dim"}


def main(arguments: Namespace) -> int:
    folder = Path(tempfile.mkdtemp(prefix="w2vbench-check-"))
    try:
        with status_on_stderr() as status:
            options, run_untimed = (
                AdapterOptions(has_gpu=bool(gpu_names())),
                untimed_runner(folder, status.show),
            )
            framework = choose_side(arguments.framework, options, run_untimed, status.show)
            subjects = _print_checks(check_framework(framework, Trials(folder, status.show)), status)
    finally:
        if not any(folder.iterdir()):
            folder.rmdir()
    if failed := subjects[Outcome.FAILED]:
        print(f"\n{framework.name} fails: {', '.join(failed)}. The logs and vectors are in {folder}")
        return 1
    shutil.rmtree(folder)
    unknown = subjects[Outcome.UNKNOWN]
    print(
        f"\n{framework.name} passes"
        + (f", but for what could not be told: {', '.join(unknown)}" if unknown else "")
    )
    print("This shows that each setting has an effect, not that its exact value is kept.")
    return 0


def _print_checks(checks: Iterable[Check], status: StatusLine) -> dict[Outcome, list[str]]:
    """Each as it comes. Return their subjects."""
    console, subjects = plain_console(), defaultdict(list)
    for check in checks:
        status.clear()
        console.print(
            f"{check.outcome:8} {check.subject:11} {check.detail}", style=_STYLES.get(check.outcome)
        )
        subjects[check.outcome].append(check.subject)
    return subjects
