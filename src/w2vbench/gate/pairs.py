"""Paired runs: a race of two sides, which goes on until the gate's verdict is clear."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from w2vbench.gate.comparison import failure_findings
from w2vbench.gate.estimates import LOOKS, paired
from w2vbench.gate.metrics import Limits, metrics_of, values
from w2vbench.gate.verdicts import FAMILY_RISK, judge
from w2vbench.progress import Progress
from w2vbench.results.record import Finding, Record, Status, Verdict
from w2vbench.runner.race import TURN_S as TURN_S
from w2vbench.runner.race import Race
from w2vbench.runner.training import Training

FEWEST_PAIRS = LOOKS[0]  # whatever the budget: fewer would pass any change as inconclusive


@dataclass(frozen=True)
class Rules:
    limits: Limits
    budget_s: float
    fewest_pairs: int
    comparisons: int  # in this whole command, which share one family's risk


@dataclass(frozen=True)
class Pairing:
    base: Training
    head: Training
    findings: list[Finding]
    why_whole_runs: str | None

    @property
    def is_unsettled(self) -> bool:
        return _is_unsettled(self.findings)


def run_pairs(
    new_sides: Callable[[], tuple[Training, Training]],
    why_whole_runs: str | None,
    rules: Rules,
    progress: Progress,
) -> Pairing:
    """Add pairs until the verdict is clear or the budget is spent."""
    base, head = sides = new_sides()
    race = Race(sides, why_whole_runs)
    started = race.clock.now()
    while True:
        pairs, pair_started = len(head.record.rounds) + 1, race.clock.now()
        race.run_round(
            pairs, sides, lambda side, status: progress(f"pair {len(side.record.rounds) + 1}: {status}")
        )
        if base.record.status is not Status.OK or head.record.status is not Status.OK:
            return Pairing(base, head, _after_failure(base.record, head.record), race.why_whole_runs)
        now = race.clock.now()
        is_last = now + (now - pair_started) - started > rules.budget_s or pairs >= LOOKS[-1]
        if pairs >= rules.fewest_pairs and (is_last or pairs in LOOKS):
            findings = _judge_pairs(base.record, head.record, rules)
            if is_last or not _is_unsettled(findings):
                return Pairing(base, head, findings, race.why_whole_runs)


def _is_unsettled(findings: Sequence[Finding]) -> bool:
    verdicts = {finding.verdict for finding in findings}
    return Verdict.INCONCLUSIVE in verdicts and Verdict.REGRESSED not in verdicts


def _judge_pairs(base: Record, head: Record, rules: Rules) -> list[Finding]:
    pairs = len(head.rounds)
    metrics = [
        name for name in metrics_of(base) if len(values(base, name)) == len(values(head, name)) == pairs
    ]
    risk = FAMILY_RISK / (rules.comparisons * len(metrics) * len(LOOKS))
    return [
        judge(
            head.name,
            name,
            paired(values(base, name), values(head, name)),
            rules.limits.of(name),
            risk,
            "pairs",
        )
        for name in metrics
    ]


def _after_failure(base: Record, head: Record) -> list[Finding]:
    if base.status is Status.OK:
        return failure_findings(base, head)
    note = f"the base fails ({base.status})"
    return [
        Finding(benchmark=head.name, metric=name, verdict=Verdict.NOT_COMPARABLE, note=note)
        for name in metrics_of(head)
    ]
