"""`w2vbench check`: the conformance suite, on any framework."""

import shutil
import sys
import tempfile
from argparse import Namespace
from pathlib import Path

from w2vbench.conformance.checks import Outcome, check_framework
from w2vbench.conformance.trials import Trials
from w2vbench.frameworks.contract import Options
from w2vbench.frameworks.sides import choose_side
from w2vbench.measure.gpu import gpu_names
from w2vbench.report.console import StatusLine, plain_console
from w2vbench.runner.launch import untimed_runner

_STYLES = {Outcome.FAILED: "red", Outcome.UNKNOWN: "yellow", Outcome.IGNORED: "dim"}


def main(arguments: Namespace) -> int:
    status, console = StatusLine(plain_console(sys.stderr)), plain_console()
    folder = Path(tempfile.mkdtemp(prefix="w2vbench-check-"))
    failed = []
    try:
        options = Options(has_gpu=bool(gpu_names()))
        framework = choose_side(
            arguments.framework, options, untimed_runner(folder, status.show), status.show
        )
        for check in check_framework(framework, Trials(folder, status.show)):
            status.clear()
            console.print(
                f"{check.outcome:8} {check.subject:11} {check.detail}", style=_STYLES.get(check.outcome)
            )
            failed += [check.subject] * (check.outcome is Outcome.FAILED)
    finally:
        status.clear()
        if not any(folder.iterdir()):
            folder.rmdir()
    if failed:
        console.print(f"\n{framework.name} fails: {', '.join(failed)}. The logs and vectors are in {folder}")
        return 1
    shutil.rmtree(folder)
    console.print(f"\n{framework.name} passes")
    return 0
