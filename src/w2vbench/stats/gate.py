"""The gate's findings on a change: from rounds that ran in pairs, or against earlier runs."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any, Self

from w2vbench.quality.score import score_names
from w2vbench.quality.scorer import shortfalls
from w2vbench.stats.comparison import Comparison
from w2vbench.stats.estimate import LOOKS, between_runs, paired
from w2vbench.stats.metric import ANY_SCORE, Limits, Metric
from w2vbench.store.history import History
from w2vbench.store.record import MEMORY, RESOURCES, TIME, Finding, Record, Status, Verdict
from w2vbench.store.saved_run import read_run

# The chance that any comparison of one command reports a regression that is not there.
FAMILY_RISK = 0.01
_RUNS_FOR_DRIFT = 20
# Turns cost most frameworks a little, and make some faster. docs/verdicts.md has the measurements.
_MOST_COST_OF_TURNS, _MOST_COST_OF_WHOLE_RUNS = 0.10, 0.30


def gated_metrics(record: Record) -> list[str]:
    scores = (name for one in record.rounds for name, value in one.quality.items() if value is not None)
    return [*RESOURCES, *dict.fromkeys(scores)]


def as_finding(benchmark: str, comparison: Comparison, unit: str = "pairs") -> Finding:
    """Apply the gate's rule. `unit` is what a note calls the rounds that would tell."""
    note, (low, high) = None, comparison.interval
    if (verdict := comparison.verdict) is Verdict.INCONCLUSIVE:
        note = f"at this noise, even 100 {unit} may not tell; use a wider --limit or a larger corpus"
        if rounds := comparison.rounds_needed(lambda later: later.verdict is not Verdict.INCONCLUSIVE):
            note = f"about {rounds} {unit} would tell"
    figures = {"change": comparison.change, "low": low, "high": high}
    return Finding(benchmark=benchmark, metric=comparison.metric.name, verdict=verdict, note=note, **figures)


def not_comparable(benchmark: str, metric: str, note: str) -> Finding:
    return Finding(benchmark=benchmark, metric=metric, verdict=Verdict.NOT_COMPARABLE, note=note)


def is_unsettled(findings: Iterable[Finding]) -> bool:
    verdicts = {finding.verdict for finding in findings}
    return Verdict.INCONCLUSIVE in verdicts and Verdict.REGRESSED not in verdicts


def exit_status(findings: Iterable[Finding], fail_on_inconclusive: bool = False) -> int:
    verdicts = {finding.verdict for finding in findings}
    if Verdict.REGRESSED in verdicts or (fail_on_inconclusive and Verdict.INCONCLUSIVE in verdicts):
        return 1
    return 0 if verdicts - {Verdict.NOT_COMPARABLE} else 2


def judge_pairs(
    benchmark: str, base: Record, head: Record, limits: Limits, races: int = 1, only: str | None = None
) -> list[Finding]:
    """Judge two sides that trained every round together. The `races` of one command share the risk."""
    if not base.is_valid:
        return [
            not_comparable(benchmark, name, f"the base fails ({base.status})") for name in gated_metrics(head)
        ]
    if not head.is_valid:
        return _failure_findings(benchmark, base, head)
    metrics = [
        limits.metric(name)
        for name in gated_metrics(base)
        if only in (None, name) and len(base.figures(name)) == len(head.figures(name)) == len(head.rounds)
    ]
    risk = FAMILY_RISK / (races * len(metrics) * len(LOOKS))
    comparisons = (Comparison(one, paired(one.values(base), one.values(head)), risk) for one in metrics)
    return [as_finding(benchmark, comparison) for comparison in comparisons]


@dataclass(frozen=True)
class Baseline:
    """The records that a training may be judged against. Both lists are oldest first."""

    candidates: Sequence[Record]
    past: Sequence[Record]  # shows how much runs drift

    @classmethod
    def from_history(cls, history: History, name: str | None, warn: Callable[[str], None]) -> Self:
        """Take the named run; or else the pinned one; or else, for each training, the latest that passed."""
        marks = history.marks()
        passed = [
            record
            for run in history.read(warn)
            for record in (run.records if run.name in marks.accepted else run.fit_for_baseline)
            if record.is_valid
        ]
        chosen = name or marks.pinned
        return cls(read_run(history.find(chosen)).records if chosen else passed, passed)

    def counterpart(self, head: Record) -> Record | None:
        """Find the latest of the records that are most like this one."""

        def unlikeness(base: Record) -> list[int]:
            return [len(_differences(base, head, metric)) for metric in (ANY_SCORE, TIME)]

        related = (base for base in reversed(self.candidates) if is_counterpart(base, head))
        return min(related, key=unlikeness, default=None)

    def obstacle(self, head: Record, metric: str) -> str | None:
        """Say why this metric cannot be compared. That is known before `head` has trained."""
        if not (base := self.counterpart(head)):
            return "the baseline does not have it"
        if unlike := _differences(base, head, metric):
            return "; ".join(unlike)
        return None if base.is_valid else f"it failed in the baseline ({base.status})"

    def judge(self, head: Record, limits: Limits, risk: float) -> list[Finding]:
        base = self.counterpart(head)
        if base and not head.is_valid and not self.obstacle(head, ANY_SCORE):
            return _failure_findings(head.name, base, head)
        names = dict.fromkeys([*gated_metrics(head), *(gated_metrics(base) if base else [])])
        return [self._finding(base, head, limits.metric(name), risk) for name in names]

    def _finding(self, base: Record | None, head: Record, metric: Metric, risk: float) -> Finding:
        obstacle = self.obstacle(head, metric.name) or (
            None if head.is_valid else f"it failed ({head.status})"
        )
        before, after = _alike_values(metric, base, head) if base else ([], [])
        if obstacle or not (base and before and after):
            return not_comparable(head.name, metric.name, obstacle or "only one side has this score")
        like_runs = [
            values
            for earlier in self.past
            if is_counterpart(earlier, base)
            and earlier.framework_version == base.framework_version
            and not _differences(earlier, base, metric.name)
            and (values := _alike_values(metric, earlier, base)[0])
        ]
        estimate = between_runs(metric.name, before, after, like_runs[-_RUNS_FOR_DRIFT:])
        allowance = allowance_for_turns(base, head) if metric.is_time else 0
        metric = replace(metric, limit=metric.limit + allowance * (1 + metric.limit))
        finding = as_finding(head.name, Comparison(metric, estimate, risk), "rounds on each side")
        if finding.verdict is Verdict.INCONCLUSIVE and metric.is_time:
            finding.note = "two runs may differ this much by themselves; `w2vbench ab` can tell"
        if allowance:
            wider = f"only one of the two runs took turns, so the limit is {allowance:.0%} wider"
            finding.note = "; ".join(filter(None, [finding.note, wider]))
        return finding


def is_counterpart(base: Record, head: Record) -> bool:
    """Tell whether one would be expected to compare with the other, like or not."""
    is_same_setting = base.named_setting == head.named_setting or base.settings == head.settings
    return base.trainer == head.trainer and is_same_setting


def allowance_for_turns(base: Record, head: Record) -> float:
    """Return the share by which the head may be slower because only one of the two took turns."""
    before, after = ({bool(finished.turn_s) for finished in record.rounds} for record in (base, head))
    if len(before | after) < 2:
        return 0
    return _MOST_COST_OF_TURNS if after == {True} else _MOST_COST_OF_WHOLE_RUNS


def changed(before: Mapping[str, Any], after: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    """Describe each value that differs."""
    return (
        f"{prefix}{name} {before.get(name, 'unset')} → {after.get(name, 'unset')}"
        for name in {**before, **after}
        if before.get(name) != after.get(name)
    )


def _differences(base: Record, head: Record, metric: str) -> list[str]:
    """List what keeps this metric from being compared. A new version, host name or Python release does not."""

    def work(record: Record) -> dict[str, Any]:
        return record.work | {"corpus": record.corpus.id[:12]} | record.details

    def hardware(record: Record) -> dict[str, Any]:
        return {**record.origin.hardware, **({"gpus": record.origin.gpus} if record.device == "gpu" else {})}

    def scoring(record: Record) -> dict[str, Any]:
        own_set = next(
            (one for name, one in record.scoring.sets.items() if metric in score_names(name)), None
        )
        return record.scoring.model_dump(exclude={"sets"}) | {"set": own_set}

    found = list(changed(work(base), work(head)))
    if metric in RESOURCES:
        found += changed(hardware(base), hardware(head))
    else:
        found += changed(scoring(base), scoring(head), "scoring ")
    if metric == TIME and (base.contended or head.contended):
        found.append("timed beside other trainings, under -n")
    return found


def _alike_values(metric: Metric, base: Record, head: Record) -> list[list[float]]:
    """Return both sides' values. If either left out the pages that it shares with other programs, both do."""
    if metric.name == MEMORY and any(one.shared_files_mib is None for one in (*base.rounds, *head.rounds)):
        return [
            metric.scaled(
                peak - (one.shared_files_mib or 0) for one in side.rounds if (peak := one.peak_memory_mib)
            )
            for side in (base, head)
        ]
    return [metric.values(base), metric.values(head)]


def _failure_findings(benchmark: str, base: Record, head: Record) -> list[Finding]:
    """Judge a training that used to work and now fails: it has regressed in the scores that it missed, or in all."""
    note = f"it used to work, and now fails ({head.status})"
    quality = head.rounds[-1].quality if head.status is Status.BELOW_THRESHOLD and head.rounds else {}
    missed = [
        name
        for name, least in head.thresholds.items()
        if name in quality and shortfalls(quality, {name: least})
    ]
    findings = []
    for metric in missed or gated_metrics(base):
        before, after = base.figures(metric), head.figures(metric)
        change = fmean(after) - fmean(before) if before and after and metric not in RESOURCES else None
        findings.append(
            Finding(benchmark=benchmark, metric=metric, change=change, verdict=Verdict.REGRESSED, note=note)
        )
    return findings
