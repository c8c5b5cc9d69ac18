"""The gate's findings on a change: from rounds that ran in pairs, or against earlier runs."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any, Self

from w2vbench.messages import counted
from w2vbench.options import Options
from w2vbench.quality.score import score_names
from w2vbench.quality.scorer import shortfalls
from w2vbench.settings import Settings
from w2vbench.stats.comparison import Comparison
from w2vbench.stats.estimate import LOOKS, between_runs, last_step, paired
from w2vbench.stats.metric import ANY_SCORE, Limits, Metric
from w2vbench.store.history import History
from w2vbench.store.record import CPU_TIME, MEMORY, RESOURCES, TIME, Finding, Record, Round, Status, Verdict
from w2vbench.store.saved_run import read_run

# The chance that any comparison of one command reports a regression that is not there.
FAMILY_RISK = 0.01
_RUNS_FOR_DRIFT = 20
_RUNS_OF_A_START = 3  # a level is the mean of its first runs
_RISK_OF_USUAL_NOISE = 0.01
# Turns cost most frameworks a little, and make some faster. docs/method.md has the measurements.
_MOST_COST_OF_TURNS, _MOST_COST_OF_WHOLE_RUNS = 0.10, 0.30
# A write that two cores share costs one to three of a core's own, and nine once the host has moved them apart.
_DISTANT, _MORE_DISTANT, _MOST_COST_OF_DISTANCE = 4, 1.4, 2.2
_LEAST_DRIFT = 0.05


def gated_metrics(record: Record) -> list[str]:
    scores = (name for one in record.rounds for name, value in one.quality.items() if value is not None)
    return [*RESOURCES, *dict.fromkeys(scores)]


def as_finding(benchmark: str, comparison: Comparison, unit: str = "pairs") -> Finding:
    """Apply the gate's rule. `unit` is what a note calls the rounds that would tell."""
    metric = comparison.metric
    low, high = comparison.interval
    verdict = comparison.verdict
    figures = {"change": comparison.change, "low": low, "high": high}
    finding = Finding(benchmark=benchmark, metric=metric.name, verdict=verdict, **figures)
    if verdict is Verdict.INCONCLUSIVE:
        finding.is_over_limit = metric.loss(comparison.change) > metric.limit
        finding.note = _what_would_tell(comparison, unit)
    return finding


def _what_would_tell(comparison: Comparison, unit: str) -> str:
    def is_decided(later: Comparison) -> bool:
        return later.verdict is not Verdict.INCONCLUSIVE

    if rounds := comparison.rounds_needed(is_decided):
        return f"about {rounds} {unit} would tell"
    if any(is_decided(comparison.supposing(one)) for one in comparison.estimate.after_endless_rounds()):
        return f"more {unit} may tell, and a wider --limit would"
    return "two runs may differ this much by themselves; `w2vbench ab` can tell"


def not_comparable(benchmark: str, metric: str, note: str) -> Finding:
    return Finding(benchmark=benchmark, metric=metric, verdict=Verdict.NOT_COMPARABLE, note=note)


def no_longer_trains(benchmark: str, reason: str) -> list[Finding]:
    """Judge a training that was measured before and is skipped now: it has regressed."""
    note = f"it used to be measured, and now cannot be: {reason}"
    return [
        Finding(benchmark=benchmark, metric=name, verdict=Verdict.REGRESSED, note=note) for name in RESOURCES
    ]


def is_unsettled(findings: Iterable[Finding]) -> bool:
    verdicts = {finding.verdict for finding in findings}
    return Verdict.INCONCLUSIVE in verdicts and Verdict.REGRESSED not in verdicts


def failing(findings: Iterable[Finding], options: Options) -> list[Finding]:
    """Return the findings that fail a gate. A change that is over its limit fails unless it is shown not to be."""

    def fails(finding: Finding) -> bool:
        if finding.verdict is Verdict.INCONCLUSIVE:
            return options.fail_on_inconclusive or (finding.is_over_limit and not options.allow_inconclusive)
        return finding.verdict is Verdict.REGRESSED

    return list(filter(fails, findings))


def exit_status(findings: Sequence[Finding], options: Options) -> int:
    if failing(findings, options):
        return 1
    has_compared = any(finding.verdict is not Verdict.NOT_COMPARABLE for finding in findings)
    return 0 if has_compared and not any(finding.leaves_time_unjudged for finding in findings) else 2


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
    names = dict.fromkeys([*gated_metrics(base), *gated_metrics(head)]) if only is None else [only]
    risk = FAMILY_RISK / (races * len(names) * len(LOOKS))
    findings = []
    for metric in map(limits.metric, names):
        estimate = paired(metric.paired_values(base), metric.paired_values(head))
        findings.append(as_finding(benchmark, Comparison(metric, estimate, risk)))
        if missing := len(head.rounds) - len(head.figures(metric.name)):
            lost = f"the head has no such score in {counted(missing, 'round')}, which counts as 0"
            findings[-1] = findings[-1].with_note(lost)
    return findings


def pairs_are_judged(
    base: Record, head: Record, limits: Limits, races: int = 1, only: str | None = None
) -> bool:
    """Tell whether the pairs so far show a regression, or give every metric a clear verdict."""
    return not is_unsettled(judge_pairs("", base, head, limits, races, only))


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
            return _failure_findings(head.name, base, head)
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
        return like[last_step(metric, _alike_values(metric, like)) :]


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
    after, *of_runs = _alike_values(metric, [head, *bases, *level[-_RUNS_FOR_DRIFT:]])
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


def allowance_for_turns(base: Record, head: Record) -> float:
    """Return the share by which the head may be slower because only one of the two mostly took turns."""
    before, after = (
        2 * sum(bool(one.turn_s) for one in side.rounds) > len(side.rounds) for side in (base, head)
    )
    if before == after:
        return 0
    return _MOST_COST_OF_TURNS if after else _MOST_COST_OF_WHOLE_RUNS


def allowance_for_the_machine(bases: Sequence[Record], head: Record) -> float:
    """Return the share by which the head's CPU time rose, as far as the machine's own speed can explain it."""
    before = [one for base in bases for one in base.rounds]
    after = head.rounds
    if not (before and after and all(one.own_write_ns and one.cpu_s for one in (*before, *after))):
        return 0

    def rise(figure: Callable[[Round], float | None]) -> float:
        return fmean(figure(one) or 0 for one in after) / fmean(figure(one) or 0 for one in before)

    def distance(one: Round) -> float:
        return (one.shared_write_ns or 1) / (one.own_write_ns or 1)

    factor = max(1, rise(lambda one: one.own_write_ns))
    if (
        head.settings.workers > 1
        and max(map(distance, after)) >= _DISTANT
        and rise(distance) >= _MORE_DISTANT
    ):
        factor *= _MOST_COST_OF_DISTANCE
    share = min(factor, rise(lambda one: one.cpu_s)) - 1
    return share if share >= _LEAST_DRIFT else 0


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


def _alike_values(metric: Metric, records: Sequence[Record]) -> list[list[float]]:
    """Return each record's values. If one left out the pages that it shares with other programs, all do."""
    if metric.name == MEMORY and any(
        one.shared_files_mib is None for record in records for one in record.rounds
    ):
        return [
            metric.scaled(
                peak - (one.shared_files_mib or 0) for one in record.rounds if (peak := one.peak_memory_mib)
            )
            for record in records
        ]
    return list(map(metric.paired_values, records))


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
        before = base.figures(metric)
        after = head.figures(metric)
        change = fmean(after) - fmean(before) if before and after and metric not in RESOURCES else None
        findings.append(
            Finding(benchmark=benchmark, metric=metric, change=change, verdict=Verdict.REGRESSED, note=note)
        )
    return findings
