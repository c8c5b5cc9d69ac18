"""A change with its confidence interval, and the two rules that make a verdict of it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from statistics import fmean

from w2vbench.stats.estimate import Estimate
from w2vbench.stats.metric import Metric
from w2vbench.store.record import Verdict

_ROUNDS_TO_SUGGEST = (3, 5, 10, 20, 50, 100)
_SURE_ENOUGH = 0.93  # a little over nine in ten, since the prediction is coarse


class Standing(StrEnum):
    """Of a leaderboard's leader, against one other."""

    AHEAD = "ahead"
    LEVEL = "level"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Comparison:
    """The head against the base. For time, memory and cost a change is a share; for a score, a difference."""

    metric: Metric
    estimate: Estimate
    risk: float  # that the head is truly better than the interval says
    risk_of_worse: float | None = None  # that it is truly worse; by default the same

    @property
    def change(self) -> float:
        return self.metric.as_change(self.estimate.difference)

    @cached_property
    def interval(self) -> tuple[float, float]:
        better = self.risk
        worse = self.risk_of_worse or self.risk
        below, above = map(
            self.estimate.margin, (better, worse) if self.metric.kind.less_is_better else (worse, better)
        )
        difference = self.estimate.difference
        return self.metric.as_change(difference - below), self.metric.as_change(difference + above)

    @property
    def is_worse(self) -> bool:
        """Whether the whole interval is for the worse."""
        return min(map(self.metric.loss, self.interval)) > 0

    @property
    def is_better(self) -> bool:
        return max(map(self.metric.loss, self.interval)) < 0

    @property
    def exceeds_limit(self) -> bool:
        """Whether the change is over the limit as measured, proved or not."""
        return abs(self.change) > self.metric.limit

    @property
    def is_within_limit(self) -> bool:
        """Whether the whole interval is."""
        return max(map(abs, self.interval)) <= self.metric.limit

    @property
    def verdict(self) -> Verdict:
        """The gate's rule: a change must be both large and significant."""
        if self.exceeds_limit and (self.is_worse or self.is_better):
            return Verdict.REGRESSED if self.is_worse else Verdict.IMPROVED
        return Verdict.UNCHANGED if self.is_within_limit else Verdict.INCONCLUSIVE

    @property
    def standing(self) -> Standing:
        """The leaderboard's rule, with the leader as the base: any significant lead counts, unless it is level."""
        if self.is_within_limit:
            return Standing.LEVEL
        return Standing.AHEAD if self.is_worse else Standing.UNKNOWN

    def supposing(self, estimate: Estimate) -> "Comparison":
        return replace(self, estimate=estimate)

    def rounds_needed(self, is_decided: Callable[["Comparison"], bool]) -> int | None:
        """Return a number of rounds that would decide it nine times in ten, if there is one to be known."""

        def chance(rounds: int) -> float:
            return fmean(
                is_decided(self.supposing(replace(later, difference=difference)))
                for later, differences in self.estimate.outcomes_after(rounds)
                for difference in differences
            )

        more = [
            count
            for count in _ROUNDS_TO_SUGGEST
            if count > self.estimate.rounds and self.estimate.is_measured
        ]
        if not more or chance(more[-1]) < _SURE_ENOUGH:
            return None
        return next(count for count in more if chance(count) >= _SURE_ENOUGH)
