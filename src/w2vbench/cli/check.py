"""`w2vbench check`: the conformance suite, on any framework."""

import shutil
import tempfile
from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from w2vbench.conformance.checks import Check, Outcome, check_framework
from w2vbench.conformance.trials import Trials
from w2vbench.library.bench import Bench
from w2vbench.report.console import StatusLine, plain_console, status_on_stderr

_STYLES = {Outcome.FAILED: "red", Outcome.UNKNOWN: "yellow", Outcome.IGNORED: "dim"}


def main(arguments: Namespace) -> int:
    folder = Path(tempfile.mkdtemp(prefix="w2vbench-check-"))
    try:
        with status_on_stderr() as status:
            bench = Bench(output_dir=folder, progress=status)
            framework = bench.run.framework(arguments.framework, bench.plan)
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
        + (f". These could not be checked: {', '.join(unknown)}" if unknown else "")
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
