"""The earlier runs that a training is judged against, and the gate's findings against them."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from w2vbench.quality.score import score_names
from w2vbench.settings import Settings
from w2vbench.stats.allowances import allowance_for_the_machine, allowance_for_turns
from w2vbench.stats.comparison import Comparison
from w2vbench.stats.estimate import between_runs, last_step
from w2vbench.stats.gate import as_finding, failure_findings, gated_metrics, not_comparable
from w2vbench.stats.metric import ANY_SCORE, Limits, Metric
from w2vbench.store.history import History
from w2vbench.store.migrations import comparable_peaks
from w2vbench.store.record import CPU_TIME, MEMORY, RESOURCES, TIME, Finding, Record, Verdict
from w2vbench.store.saved_run import read_run

_RUNS_FOR_DRIFT = 20
_RUNS_OF_A_START = 3  # a level is the mean of its first runs
_RISK_OF_USUAL_NOISE = 0.01


@dataclass(frozen=True)
class Baseline:
    """The records that a training may be judged against. Both lists are oldest first."""

    candidates: Sequence[Record]
    past: Sequence[Record]  # shows how much runs drift
    accepted: Collection[str] | None = None  # the names of runs; None if the user chose the baseline
    retired: Collection[Record] = ()  # a later run skipped them, and the user accepted that

    @classmethod
    def from_history(cls, history: History, name: str | None, warn: Callable[[str], None]) -> Self:
        """Take the named run; or else the pinned one; or else, for each training, the runs that passed."""
        marks = history.marks()
        runs = history.read(warn)
        passed = [
            record
            for run in runs
            for record in (run.records if run.name in marks.accepted else run.fit_for_baseline)
            if record.is_valid
        ]
        if chosen := name or marks.pinned:
            return cls(read_run(history.find(chosen)).records, passed)
        retired = [
            record
            for run in runs
            if run.name in marks.accepted
            for record in passed
            if record.origin.started < run.started and any(skip.stands_for(record) for skip in run.skips)
        ]
        return cls(passed, passed, marks.accepted, retired)

    def last_measured(
        self, framework: str, settings: Settings, corpus_id: str, parameters: Mapping[str, str]
    ) -> Record | None:
        """Find the latest record of this work in the suite, on any hardware, unless the user has retired it."""
        wanted = (framework, None), settings.learning, corpus_id, parameters
        alike = (
            one
            for one in self.candidates
            if (one.trainer, one.settings.learning, one.corpus.id, one.parameters) == wanted
        )
        return next((one for one in reversed(list(alike)) if one.is_valid and one not in self.retired), None)

    def counterpart(self, head: Record) -> Record | None:
        """Find the latest of the records that are most like this one."""

        def unlikeness(base: Record) -> list[int]:
            return [len(differences(base, head, metric)) for metric in (ANY_SCORE, TIME)]

        related = (base for base in reversed(self.candidates) if is_counterpart(base, head))
        return min(related, key=unlikeness, default=None)

    def obstacle(self, head: Record, metric: str) -> str | None:
        """Say why this metric cannot be compared. That is known before `head` has trained."""
        if not (base := self.counterpart(head)):
            return "the baseline does not have it"
        if unlike := differences(base, head, metric):
            return "; ".join(unlike)
        return None if base.is_valid else f"it failed in the baseline ({base.status})"

    def judge(self, head: Record, limits: Limits, risk: float) -> list[Finding]:
        base = self.counterpart(head)
        if base and not head.is_valid and not self.obstacle(head, ANY_SCORE):
            return failure_findings(head.name, base, head)
        names = dict.fromkeys([*gated_metrics(head), *(gated_metrics(base) if base else [])])
        return [self._finding(base, head, limits.metric(name), risk) for name in names]

    def references(self, head: Record) -> list[Record]:
        """Return the records whose builds it must match: the baseline, and the first run since the last step."""
        if not (base := self.counterpart(head)):
            return []
        first = self._level(base, Metric.named(TIME))[:1] if self.accepted is not None else []
        return list(dict.fromkeys([base, *first]))

    def _finding(self, base: Record | None, head: Record, metric: Metric, risk: float) -> Finding:
        obstacle = self.obstacle(head, metric.name) or (
            None if head.is_valid else f"it failed ({head.status})"
        )
        if obstacle or not base or not base.figures(metric.name):
            finding = not_comparable(
                head.name, metric.name, obstacle or "the baseline does not have this score"
            )
            finding.leaves_time_unjudged = bool(base) and metric.is_time and not head.contended
            return finding
        level = self._level(base, metric)
        finding = _against_runs([base], head, level, metric, risk)
        # Each run becomes the next one's baseline, so small losses would add up unseen without this.
        if self.accepted is not None and (start := level[: min(_RUNS_OF_A_START, len(level) // 2)]):
            since_start = _against_runs(start, head, level, metric, risk)
            if severity(since_start) > severity(finding):
                advice = "`w2vbench baseline accept` lets this run start a new level"
                since_start.note = (
                    f"this is the change since {start[0].origin.name}, in smaller steps; {advice}"
                )
                return since_start
        return finding

    def _level(self, base: Record, metric: Metric) -> list[Record]:
        """Return the runs that are like this one, since the last that was accepted or that was a step."""
        like = [
            one
            for one in self.past
            if is_counterpart(one, base)
            and one.figures(metric.name)
            and not differences(one, base, metric.name)
        ]
        accepted = [at for at, one in enumerate(like) if one.origin.name in (self.accepted or ())]
        like = like[max(accepted, default=0) :]
        return like[last_step(metric, _comparable_values(metric, like)) :]


def _against_runs(
    bases: Sequence[Record], head: Record, level: Sequence[Record], metric: Metric, risk: float
) -> Finding:
    """Judge it against these runs. Where other programs slowed any of them, CPU time shows what the clock hides."""
    finding = _on_one_metric(bases, head, level, metric, risk)
    runs = [*bases, head]
    has_cpu_times = all(one.figures(CPU_TIME) for one in (*runs, *level))
    if not (metric.is_time and any(one.busy for one in runs) and has_cpu_times):
        return finding
    of_cpu = _on_one_metric(bases, head, level, replace(metric, name=CPU_TIME), risk)
    is_only_the_load = head.busy and not severity(of_cpu) and all(is_same_code(base, head) for base in bases)
    if severity(of_cpu) > severity(finding) or is_only_the_load:
        return of_cpu.with_note("this is CPU time, since the machine was busy").model_copy(
            update={"metric": TIME}
        )
    return finding


def _on_one_metric(
    bases: Sequence[Record], head: Record, level: Sequence[Record], metric: Metric, risk: float
) -> Finding:
    kind = TIME if metric.is_time else metric.name
    after, *of_runs = _comparable_values(metric, [head, *bases, *level[-_RUNS_FOR_DRIFT:]])
    before = [value for run in of_runs[: len(bases)] for value in run]
    of_level = of_runs[len(bases) :]
    allowance = max(allowance_for_turns(base, head) for base in bases) if metric.is_time else 0
    has_same_code = all(is_same_code(base, head) for base in bases)
    # Changed code gets no such benefit of the doubt. It is raced instead.
    of_the_machine = allowance_for_the_machine(bases, head) if metric.is_time and has_same_code else 0
    wider = (1 + allowance) * (1 + of_the_machine) - 1
    metric = replace(metric, limit=metric.limit + wider * (1 + metric.limit))
    estimate = between_runs(kind, before, after, of_level)
    finding = as_finding(head.name, Comparison(metric, estimate, risk), "rounds on each side")
    if finding.is_over_limit and has_same_code:
        as_seen = between_runs(kind, before, after, of_level, assume_drift=False)
        if as_seen.is_measured and not Comparison(metric, as_seen, _RISK_OF_USUAL_NOISE).is_worse:
            finding.is_over_limit = False
            finding.note = (
                "its code is unchanged, and its runs on this machine differ this much by themselves"
            )
    if of_the_machine:
        finding = finding.with_note(
            f"its code is unchanged and the machine is slower now, so the limit is {of_the_machine:.0%} wider"
        )
    if allowance:
        return finding.with_note(
            f"only one of the two runs took turns, so the limit is {allowance:.0%} wider"
        )
    return finding


def severity(finding: Finding) -> int:
    return 2 if finding.verdict is Verdict.REGRESSED else int(finding.is_over_limit)


def is_same_code(base: Record, head: Record) -> bool:
    """Tell whether all that is known of the two trainers is the same."""
    old, new = (
        (one.code_sha256, one.commit, one.framework_version, one.dependencies) for one in (base, head)
    )
    return bool(head.code_sha256) and old == new


def is_counterpart(base: Record, head: Record) -> bool:
    """Tell whether one would be expected to compare with the other, like or not."""
    is_same_setting = base.named_setting == head.named_setting or base.settings == head.settings
    return base.trainer == head.trainer and is_same_setting


def changed(before: Mapping[str, Any], after: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    """Describe each value that differs."""
    return (
        f"{prefix}{name} {before.get(name, 'unset')} → {after.get(name, 'unset')}"
        for name in {**before, **after}
        if before.get(name) != after.get(name)
    )


def differences(base: Record, head: Record, metric: str) -> list[str]:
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


def _comparable_values(metric: Metric, records: Sequence[Record]) -> list[list[float]]:
    if metric.name == MEMORY:
        return list(map(metric.scaled, comparable_peaks(records)))
    return list(map(metric.paired_values, records))
