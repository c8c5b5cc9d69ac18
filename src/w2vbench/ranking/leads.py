"""From a gap to one of three answers."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial

from w2vbench.gate.estimates import as_share
from w2vbench.ranking.contestant import RATIOS
from w2vbench.ranking.gaps import Gap

# What a note may suggest: a number of rounds, or a multiple of the questions.
_ROUNDS, _TIMES = (3, 5, 10, 20, 50, 100), (2, 4, 10, 25, 100)

Margin = Callable[[float], float]  # for a risk


class Standing(StrEnum):
    AHEAD = "ahead"
    LEVEL = "level"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Lead:
    """The leader against one other. The change is the other's: a share of time, memory or cost, or a difference."""

    benchmark: str
    metric: str
    leader: str
    other: str
    change: float
    low: float
    high: float
    verdict: Standing
    note: str | None = None  # what would settle it
    needs_rounds: bool = False


@dataclass(frozen=True)
class Risks:
    """The chances that a true gap lies beyond each end of its interval."""

    nearer: float  # to the leader, which would make `ahead` wrong
    further: float  # which would make `level` wrong


def judge_lead(
    benchmark: str, metric: str, leader: str, other: str, gap: Gap, limit: float, risks: Risks
) -> Lead:
    def judged(margin: Margin, change: float = gap.change) -> Lead:
        below, above = (risks.nearer, risks.further) if metric in RATIOS else (risks.further, risks.nearer)
        figures = [change, change - margin(below), change + margin(above)]
        change, low, high = map(as_share, figures) if metric in RATIOS else figures
        return Lead(benchmark, metric, leader, other, change, low, high, _standing(metric, low, high, limit))

    def would_tell(margin: Margin, change: float) -> bool:
        return judged(margin, change).verdict is not Standing.UNKNOWN

    if (lead := judged(gap.margin)).verdict is not Standing.UNKNOWN:
        return lead
    if note := _rounds_that_would_tell(gap, would_tell):
        return replace(lead, note=note, needs_rounds=True)
    return replace(lead, note=_what_else_would_tell(metric, gap, would_tell))


def _standing(metric: str, low: float, high: float, limit: float) -> Standing:
    if -limit <= low and high <= limit:
        return Standing.LEVEL
    is_worse = low > 0 if metric in RATIOS else high < 0
    return Standing.AHEAD if is_worse else Standing.UNKNOWN


def _rounds_that_would_tell(gap: Gap, would_tell: Callable[[Margin, float], bool]) -> str | None:
    for count in _ROUNDS:
        if count > gap.rounds and would_tell(partial(gap.margin, rounds=count), gap.change):
            return f"about {count} rounds would tell"
    # Endless rounds would leave only the lasting noise, and would move the gap by about its standard error.
    moves = (-gap.error_of_rounds, 0, gap.error_of_rounds)
    if any(would_tell(gap.lasting.margin, gap.change + move) for move in moves):
        return "more rounds may tell, and a wider --limit would"
    return None


def _what_else_would_tell(metric: str, gap: Gap, would_tell: Callable[[Margin, float], bool]) -> str:
    def with_questions(times: int) -> Margin:
        return lambda risk: gap.margin(risk) / math.sqrt(times)

    if gap.is_paired:
        times = next((times for times in _TIMES if would_tell(with_questions(times), gap.change)), _TIMES[-1])
        return f"there are too few questions for more rounds to help; about {times} times as many would tell"
    if metric in RATIOS:
        return "they did not train in one race; a run of both on one machine would tell"
    return "they cannot be compared question by question; a new run of both, with one --min_count, may tell"
