"""From a gap to one of three answers."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial

from w2vbench.ranking.contestant import RATIOS
from w2vbench.ranking.gaps import Gap

# What a note may suggest: a number of rounds, or a multiple of the questions.
_ROUNDS, _TIMES = (3, 5, 10, 20, 50, 100), (2, 4, 10, 25, 100)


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
    def judged(margin: Callable[[float], float], change: float = gap.change) -> Lead:
        below, above = (risks.nearer, risks.further) if metric in RATIOS else (risks.further, risks.nearer)
        figures = [change, change - margin(below), change + margin(above)]
        if metric in RATIOS:  # the cap keeps a hopeless interval from overflowing
            figures = [math.expm1(min(value, 100)) for value in figures]
        change, low, high = figures
        verdict = Standing.AHEAD if (low > 0 if metric in RATIOS else high < 0) else Standing.UNKNOWN
        verdict = Standing.LEVEL if -limit <= low and high <= limit else verdict
        return Lead(benchmark, metric, leader, other, change, low, high, verdict)

    def is_settled(margin: Callable[[float], float], change: float = gap.change) -> bool:
        return judged(margin, change).verdict is not Standing.UNKNOWN

    if (lead := judged(gap.margin)).verdict is not Standing.UNKNOWN:
        return lead
    # Endless rounds would leave only the lasting noise, and would move the gap by about its standard error.
    moves = (-gap.error_of_rounds, 0, gap.error_of_rounds)
    if any(is_settled(gap.lasting.margin, gap.change + move) for move in moves):
        enough = (
            count for count in _ROUNDS if count > gap.rounds and is_settled(partial(gap.margin, rounds=count))
        )
        count = next(enough, None)
        note = (
            f"about {count} rounds would tell" if count else "it is close to the limit; more rounds may tell"
        )
        return replace(lead, note=note, needs_rounds=True)
    if not gap.is_paired:
        what = "they did not train in one race" if metric in RATIOS else "their answers cannot be paired"
        return replace(lead, note=f"{what}; a new run of both, on one machine and one vocabulary, may tell")
    times = next((times for times in _TIMES if is_settled(_narrowed(gap, times))), _TIMES[-1])
    return replace(
        lead,
        note=f"there are too few questions for more rounds to help; about {times} times as many would tell",
    )


def _narrowed(gap: Gap, times_the_questions: int) -> Callable[[float], float]:
    return lambda risk: gap.margin(risk) / math.sqrt(times_the_questions)
