"""Where a regression lies, by paired rounds of a few commits. Each answer is None until it is clear."""

from collections.abc import Sequence
from dataclasses import dataclass

from w2vbench.gate.estimates import LOOKS, Estimate, as_share, paired
from w2vbench.gate.metrics import values
from w2vbench.gate.verdicts import FAMILY_RISK, judge
from w2vbench.store.bisection import Mark
from w2vbench.store.record import COSTS, Finding, Record

# Of one wrong answer at one look. A commit is named only after a check of its own, so a wrong step cannot name one.
_RISK = FAMILY_RISK / len(LOOKS)


@dataclass(frozen=True)
class Blame:
    regression: Finding  # between the ends of the search
    limit: float

    def mark(self, good: Record, middle: Record, bad: Record) -> Mark | None:
        """The good and the bad commit train beside the one between, so a slow spell moves all three."""
        of_good, of_middle, of_bad = map(self._badness, (good, middle, bad))
        before, after = paired(of_good, of_middle), paired(of_middle, of_bad)
        halfway = [(one + other) / 2 for one, other in zip(of_good, of_bad, strict=True)]
        past_halfway = paired(halfway, of_middle)
        if _low(past_halfway) > 0 or (_low(before) > 0 and self._size(before.change) > self.limit):
            return Mark.BAD
        if _high(past_halfway) < 0:
            return Mark.GOOD
        if _low(before) > 0 and _low(after) > 0:
            return Mark.GOOD if self._size(after.change) > self.limit else Mark.CREEP
        return None

    def is_step(self, before: Record, after: Record) -> bool | None:
        """A step is over the limit, or is most of the regression."""
        change = paired(self._badness(before), self._badness(after))
        least = min(self.limit, abs(self.regression.change or 0) / 2)
        if _low(change) > 0 and self._size(change.change) > least:
            return True
        return False if self._size(_high(change)) < least else None

    def across(self, before: Record, after: Record) -> Finding:
        metric = self.regression.metric
        estimate = paired(values(before, metric), values(after, metric))
        return judge(after.name, metric, estimate, self.limit, _RISK, "pairs")

    def _badness(self, record: Record) -> Sequence[float]:
        metric = self.regression.metric
        return [value if metric in COSTS else -value for value in values(record, metric)]

    def _size(self, change: float) -> float:
        return as_share(change) if self.regression.metric in COSTS else change


def _low(estimate: Estimate) -> float:
    return estimate.change - estimate.margin(_RISK)


def _high(estimate: Estimate) -> float:
    return estimate.change + estimate.margin(_RISK)
