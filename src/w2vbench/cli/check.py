"""`w2vbench check`: the conformance suite, on any framework."""

import shutil
import tempfile
from argparse import Namespace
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
            failed = _print_checks(check_framework(framework, Trials(folder, status.show)), status)
    finally:
        if not any(folder.iterdir()):
            folder.rmdir()
    if failed:
        print(f"\n{framework.name} fails: {', '.join(failed)}. The logs and vectors are in {folder}")
        return 1
    shutil.rmtree(folder)
    print(f"\n{framework.name} passes")
    return 0


def _print_checks(checks: Iterable[Check], status: StatusLine) -> list[str]:
    """Each as it comes. Return the subjects of those that failed."""
    console, failed = plain_console(), []
    for check in checks:
        status.clear()
        console.print(
            f"{check.outcome:8} {check.subject:11} {check.detail}", style=_STYLES.get(check.outcome)
        )
        if check.outcome is Outcome.FAILED:
            failed.append(check.subject)
    return failed
