"""Judge a training against earlier runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean

from w2vbench.gate.estimates import between_runs
from w2vbench.gate.likeness import Result, differences, is_counterpart, results_of
from w2vbench.gate.methods import alike_values, allowance_for_turns
from w2vbench.gate.metrics import ANY_SCORE, Limits, metrics_of, values
from w2vbench.gate.verdicts import judge
from w2vbench.quality.scorer import shortfalls
from w2vbench.store.history import History
from w2vbench.store.record import COSTS, TIME, Finding, Record, Status, Verdict
from w2vbench.store.saved_run import read_run

_RUNS_FOR_DRIFT = 20
_USE_AB = "two runs may differ this much by themselves; `w2vbench ab` can tell"


@dataclass(frozen=True)
class Baseline:
    """Both lists are oldest first."""

    candidates: Sequence[Result]
    past: Sequence[Result]  # shows how much runs drift

    @classmethod
    def from_history(cls, history: History, name: str | None, warn: Callable[[str], None]) -> "Baseline":
        """The named run; or else the pinned one; or else, for each training, the latest that is sound."""
        marks = history.marks()
        sound = [
            Result(record, run.machine, run_name)
            for run_name, run in history.read(warn).items()
            for record in (run.records if run_name in marks.accepted else run.fit_for_baseline)
            if record.status is Status.OK
        ]
        if chosen := name or marks.pinned:
            path = history.find(chosen)
            return cls(results_of(read_run(path), path.stem), sound)
        return cls(sound, sound)

    def counterpart(self, head: Result) -> Result | None:
        """The latest of those most like it."""
        related = [base for base in reversed(self.candidates) if is_counterpart(base.record, head.record)]

        def unlikeness(base: Result) -> list[int]:
            return [len(differences(base, head, ANY_SCORE)), len(differences(base, head, TIME))]

        return min(related, key=unlikeness, default=None)

    def obstacle(self, head: Result, metric: str) -> str | None:
        """Why this metric cannot be compared. That is known before `head` has trained."""
        base = self.counterpart(head)
        if base is None:
            return "the baseline does not have it"
        if unlike := differences(base, head, metric):
            return "; ".join(unlike)
        return (
            None if base.record.status is Status.OK else f"it failed in the baseline ({base.record.status})"
        )

    def compare(self, head: Result, limits: Limits, risk: float) -> list[Finding]:
        base = self.counterpart(head)
        metrics = dict.fromkeys([*metrics_of(head.record), *(metrics_of(base.record) if base else [])])
        if base and head.record.status is not Status.OK and not self.obstacle(head, ANY_SCORE):
            return failure_findings(base.record, head.record)
        return [self._finding(base, head, metric, limits.of(metric), risk) for metric in metrics]

    def _finding(self, base: Result | None, head: Result, metric: str, limit: float, risk: float) -> Finding:
        name = head.record.name
        obstacle = self.obstacle(head, metric)
        if not obstacle and head.record.status is not Status.OK:
            obstacle = f"it failed ({head.record.status})"
        before, after = alike_values(base.record, head.record, metric) if base else ([], [])
        if obstacle or not (base and before and after):
            note = obstacle or "only one side has this score"
            return Finding(benchmark=name, metric=metric, verdict=Verdict.NOT_COMPARABLE, note=note)
        like = [
            alike_values(earlier.record, base.record, metric)[0]
            for earlier in self.past
            if is_counterpart(earlier.record, base.record)
            and earlier.record.framework_version == base.record.framework_version
            and not differences(earlier, base, metric)
        ]
        estimate = between_runs(metric, before, after, list(filter(None, like))[-_RUNS_FOR_DRIFT:])
        allowance = allowance_for_turns(base.record, head.record) if metric == TIME else 0
        finding = judge(name, metric, estimate, limit + allowance * (1 + limit), risk, "rounds on each side")
        if finding.verdict is Verdict.INCONCLUSIVE and metric == TIME:
            finding.note = _USE_AB
        if allowance:
            wider = f"only one of the two runs took turns, so the limit is {allowance:.0%} wider"
            finding.note = "; ".join(filter(None, [finding.note, wider]))
        return finding


def failure_findings(base: Record, head: Record) -> list[Finding]:
    """A training that used to work and now fails has regressed: in the scores that it missed, or else in all."""
    note = f"it used to work, and now fails ({head.status})"
    quality = head.rounds[-1].quality if head.status is Status.BELOW_THRESHOLD and head.rounds else {}
    missed = [
        name
        for name, least in head.thresholds.items()
        if name in quality and shortfalls(quality, {name: least})
    ]
    findings = []
    for metric in missed or metrics_of(base):
        before, after = values(base, metric), values(head, metric)
        change = fmean(after) - fmean(before) if before and after and metric not in COSTS else None
        findings.append(
            Finding(benchmark=head.name, metric=metric, change=change, verdict=Verdict.REGRESSED, note=note)
        )
    return findings
