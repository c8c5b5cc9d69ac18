"""The gate's rule, and its findings on a change whose two sides trained in pairs."""

from collections.abc import Iterable, Sequence
from statistics import fmean

from w2vbench.messages import counted
from w2vbench.options import Options
from w2vbench.quality.scorer import shortfalls
from w2vbench.stats.comparison import Comparison
from w2vbench.stats.estimate import LOOKS, paired
from w2vbench.stats.metric import Limits
from w2vbench.store.record import RESOURCES, Finding, Record, Status, Verdict

# The chance that any comparison of one command reports a regression that is not there.
FAMILY_RISK = 0.01


def gated_metrics(record: Record) -> list[str]:
    scores = (name for one in record.rounds for name, value in one.quality.items() if value is not None)
    return [*RESOURCES, *dict.fromkeys(scores)]


def plain_finding(benchmark: str, comparison: Comparison) -> Finding:
    """Return its figures and its verdict, with no advice on more rounds."""
    low, high = comparison.interval
    figures = {"change": comparison.change, "low": low, "high": high}
    return Finding(benchmark=benchmark, metric=comparison.metric.name, verdict=comparison.verdict, **figures)


def as_finding(benchmark: str, comparison: Comparison, unit: str = "pairs of trainings") -> Finding:
    """Apply the gate's rule. `unit` is what a note calls the rounds that would tell."""
    metric = comparison.metric
    finding = plain_finding(benchmark, comparison)
    if finding.verdict is Verdict.INCONCLUSIVE:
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
        return failure_findings(benchmark, base, head)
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


def failure_findings(benchmark: str, base: Record, head: Record) -> list[Finding]:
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
