"""Paired runs: a race of two sides, which goes on until the gate's verdict is clear."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Self

from w2vbench.gate.comparison import failure_findings
from w2vbench.gate.estimates import LOOKS, paired
from w2vbench.gate.metrics import Limits, metrics_of, values
from w2vbench.gate.verdicts import FAMILY_RISK, judge
from w2vbench.messages import Progress
from w2vbench.options import RunOptions
from w2vbench.runner.race import Race
from w2vbench.runner.training import Training
from w2vbench.store.record import Finding, Record, Status, Verdict

FEWEST_PAIRS = LOOKS[0]  # whatever the budget: fewer would pass any change as inconclusive


@dataclass(frozen=True)
class Rules:
    limits: Limits
    budget_s: float
    fewest_pairs: int
    comparisons: int  # in this whole command, which share one family's risk
    only_metric: str | None = None

    @classmethod
    def of(cls, options: RunOptions, comparisons: int = 1) -> Self:
        fewest_pairs = max(2, options.rounds) if "rounds" in options.model_fields_set else FEWEST_PAIRS
        return cls(Limits.parse(options.limit), options.time_budget / comparisons, fewest_pairs, comparisons)


@dataclass(frozen=True)
class Pairing:
    base: Training
    head: Training
    findings: list[Finding]
    why_whole_runs: str | None

    @property
    def is_unsettled(self) -> bool:
        return is_unsettled(self.findings)


def run_pairs(
    new_sides: Callable[[], tuple[Training, Training]],
    why_whole_runs: str | None,
    rules: Rules,
    progress: Progress,
) -> Pairing:
    """Add pairs until the verdict is clear or the budget is spent."""
    base, head = sides = new_sides()
    race = Race(sides, why_whole_runs)
    add_rounds(race, rules, lambda: not is_unsettled(judge_pairs(base.record, head.record, rules)), progress)
    if base.record.status is not Status.OK or head.record.status is not Status.OK:
        return Pairing(base, head, _after_failure(base.record, head.record), race.why_whole_runs)
    return Pairing(base, head, judge_pairs(base.record, head.record, rules), race.why_whole_runs)


def add_rounds(race: Race, rules: Rules, is_clear: Callable[[], bool], progress: Progress) -> None:
    """Until a look finds them clear, the budget is spent, or a side fails."""
    sides, started = race.trainings, race.clock.now()

    def show(side: Training, status: str) -> None:
        number = len(side.record.rounds) + 1
        # These run even if they overrun the budget.
        fewest = f" of at least {rules.fewest_pairs}" * (number <= rules.fewest_pairs)
        progress(f"round {number}{fewest}: {status}")

    for pairs in count(1):
        pair_started = race.clock.now()
        race.run_round(pairs, sides, show)
        if any(side.record.status is not Status.OK for side in sides):
            return
        now = race.clock.now()
        is_last = now + (now - pair_started) - started > rules.budget_s or pairs >= LOOKS[-1]
        if pairs >= rules.fewest_pairs and (is_last or (pairs in LOOKS and is_clear())):
            return


def is_unsettled(findings: Sequence[Finding]) -> bool:
    verdicts = {finding.verdict for finding in findings}
    return Verdict.INCONCLUSIVE in verdicts and Verdict.REGRESSED not in verdicts


def judge_pairs(base: Record, head: Record, rules: Rules) -> list[Finding]:
    pairs = len(head.rounds)
    metrics = [
        name
        for name in metrics_of(base)
        if rules.only_metric in (None, name) and len(values(base, name)) == len(values(head, name)) == pairs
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
