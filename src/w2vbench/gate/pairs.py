"""Paired runs: two sides share each seed and take turns on the CPU, so that both meet the same noise."""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from w2vbench.gate.comparison import failure_findings
from w2vbench.gate.estimates import paired
from w2vbench.gate.metrics import Limits, metrics_of, values
from w2vbench.gate.verdicts import FAMILY_RISK, judge
from w2vbench.measure.child import take_turns
from w2vbench.measure.load import share_of_a_core
from w2vbench.progress import Progress
from w2vbench.results.record import Finding, Record, Status, Verdict
from w2vbench.runner.training import Training

TURN_S = 0.05
# The data are looked at only after these numbers of pairs, and each look gets an equal share of the risk.
# The look when time runs out takes the place of the next one.
_LOOKS = (4, 6, 9, 13, 19, 28, 42, 64, 100, 150)
FEWEST_PAIRS = _LOOKS[0]  # whatever the budget: fewer would pass any change as inconclusive
# A child that keeps less than this share of one core busy would get its waiting done in the other's turns.
_LEAST_CPU_SHARE = 0.5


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
    started = time.monotonic()
    base, head = sides = new_sides()
    while True:
        pairs, pair_started = len(head.record.rounds) + 1, time.monotonic()
        # The side that starts first comes out a little faster, so they alternate.
        _train_pair(sides if pairs % 2 else sides[::-1], not why_whole_runs, _of_pair(pairs, progress))
        if base.record.status is not Status.OK or head.record.status is not Status.OK:
            return Pairing(base, head, _after_failure(base.record, head.record), why_whole_runs)
        if pairs == 1 and not why_whole_runs and any(_mostly_waits(side.record) for side in sides):
            return run_pairs(new_sides, "a side mostly waits", rules, progress)
        now = time.monotonic()
        is_last = now + (now - pair_started) - started > rules.budget_s or pairs >= _LOOKS[-1]
        if pairs >= rules.fewest_pairs and (is_last or pairs in _LOOKS):
            findings = _judge_pairs(base.record, head.record, rules)
            if is_last or not _is_unsettled(findings):
                return Pairing(base, head, findings, why_whole_runs)


def _is_unsettled(findings: Sequence[Finding]) -> bool:
    verdicts = {finding.verdict for finding in findings}
    return Verdict.INCONCLUSIVE in verdicts and Verdict.REGRESSED not in verdicts


def _of_pair(number: int, progress: Progress) -> Progress:
    return lambda status: progress(f"pair {number}: {status}")


def _train_pair(sides: Sequence[Training], in_turns: bool, progress: Progress) -> None:
    with ExitStack() as rounds:  # neither is scored before both have ended
        turn_s = TURN_S if in_turns else math.inf
        take_turns([rounds.enter_context(side.next_round(progress, turn_s)) for side in sides])


def _mostly_waits(record: Record) -> bool:
    first = record.rounds[0]
    return first.cpu_s < _LEAST_CPU_SHARE * share_of_a_core() * first.wall_s


def _judge_pairs(base: Record, head: Record, rules: Rules) -> list[Finding]:
    pairs = len(head.rounds)
    metrics = [
        name for name in metrics_of(base) if len(values(base, name)) == len(values(head, name)) == pairs
    ]
    risk = FAMILY_RISK / (rules.comparisons * len(metrics) * len(_LOOKS))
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
