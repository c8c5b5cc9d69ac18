"""`w2vbench baseline`: list the saved runs, and choose which one later runs are judged against."""

from argparse import Namespace

from w2vbench.messages import InputError, counted
from w2vbench.report.console import warn
from w2vbench.store.history import History
from w2vbench.store.saved_run import read_run


def main(arguments: Namespace) -> int:
    history = History(arguments.history)
    if arguments.action == "unpin":
        with history.changing_marks() as marks:
            marks.pinned = None
    elif arguments.action:
        _mark(history, arguments.run, pin=arguments.action == "pin")
    _list(history)
    return 0


def _mark(history: History, name: str | None, pin: bool) -> None:
    if not history.paths():
        raise InputError(f"no run is saved in {history.folder}; run the suite first, or give --history")
    path = history.find(name) if name else history.paths()[-1]
    if not history.holds(path):
        raise InputError(f"{path} is not in {history.folder}; compare with it by --benchmark-compare={path}")
    read_run(path)
    with history.changing_marks() as marks:
        if path.stem not in marks.accepted:
            marks.accepted.append(path.stem)
        if pin or marks.pinned:
            marks.pinned = path.stem


def _list(history: History) -> None:
    marks = history.marks()
    for name, run in history.read(warn).items():
        is_doubted = run.fit_for_baseline != run.records
        labels = {
            "regressed": run.regressed,
            "inconclusive": not run.regressed and any(record.failed_gate for record in run.records),
            "interrupted": run.interrupted,
            "partly judged": is_doubted and bool(run.fit_for_baseline),
            "accepted": is_doubted and name in marks.accepted,
            "pinned": name == marks.pinned,
        }
        said = "".join(f", {label}" for label, applies in labels.items() if applies)
        print(f"{name}  {run.started:%Y-%m-%d %H:%M} UTC, {counted(len(run.records), 'benchmark')}{said}")
    print(
        f"baseline: {marks.pinned or 'the latest run of each training that finished and passed, or was accepted'}"
    )
