"""`compare` and `baseline`: judge one saved run against another, and choose the one that later runs meet."""

from collections.abc import Iterator

from w2vbench.messages import InputError, counted
from w2vbench.report.console import warn
from w2vbench.stats.baseline import Baseline, is_counterpart
from w2vbench.stats.gate import FAMILY_RISK, gated_metrics, no_longer_trains, not_comparable
from w2vbench.stats.learning import require_learning
from w2vbench.stats.metric import Limits
from w2vbench.store.history import History
from w2vbench.store.record import RESOURCES, Finding
from w2vbench.store.saved_run import read_run


def compare(history: History, base_name: str, head_name: str, limits: Limits) -> list[Finding]:
    base_path = history.find(base_name)
    base = read_run(base_path)
    head = read_run(history.find(head_name))
    for run in base, head:
        run.records = [record for record in run.records if record.is_gated]
    for record in head.records:
        require_learning(record)
    rounds = (finished for record in (*base.records, *head.records) for finished in record.rounds)
    limits.require_known([name for finished in rounds for name in finished.quality])
    # Files from elsewhere are judged by themselves, whatever history lies here.
    past = Baseline.from_history(history, base_name, warn).past if history.holds(base_path) else []
    baseline = Baseline(base.records, [record for record in past if record.origin.name != head.name])
    risk = FAMILY_RISK / max(1, sum(len(gated_metrics(record)) for record in head.records))
    findings = [finding for record in head.records for finding in baseline.judge(record, limits, risk)]
    gone = (old for old in base.records if not any(is_counterpart(old, new) for new in head.records))
    for old in gone:
        if old.is_valid and (skip := next((one for one in head.skips if one.stands_for(old)), None)):
            findings += no_longer_trains(old.name, skip.reason)
        else:
            findings += (not_comparable(old.name, metric, "HEAD does not have it") for metric in RESOURCES)
    return findings


def accept(history: History, name: str | None, pin: bool) -> None:
    """Let a run, by default the latest, count as a baseline. It takes the place of a pinned one."""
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


def unpin(history: History) -> None:
    with history.changing_marks() as marks:
        marks.pinned = None


def list_runs(history: History) -> Iterator[str]:
    marks = history.marks()
    for run in history.read(warn):
        is_doubted = run.fit_for_baseline != run.records
        labels = {
            "regressed": run.regressed,
            "inconclusive": not run.regressed and any(record.failed_gate for record in run.records),
            "interrupted": run.interrupted,
            "partly judged": is_doubted and bool(run.fit_for_baseline),
            "accepted": is_doubted and run.name in marks.accepted,
            "pinned": run.name == marks.pinned,
        }
        said = "".join(f", {label}" for label, applies in labels.items() if applies)
        yield f"{run.name}  {run.started:%Y-%m-%d %H:%M} UTC, {counted(len(run.records), 'benchmark')}{said}"
    yield f"baseline: {marks.pinned or 'the latest run of each training that finished and passed, or was accepted'}"
