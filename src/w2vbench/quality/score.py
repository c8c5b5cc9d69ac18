"""A score, how sure it is, and when there is too little evidence to give one."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

_MIN_COVERAGE = 0.05
_MIN_ITEMS = 30
Z_95 = 1.96
_PARTS = ("semantic", "syntactic", "macro_f1", "precision", "recall")

Interval = tuple[float, float]


@dataclass(frozen=True)
class Score:
    value: float | None  # None is "not applicable"
    covered: int
    total: int
    interval: Interval | None = None  # 95%, had the set's items been others like them
    sections: Mapping[str, "Score"] = field(default_factory=dict, repr=False)
    floor: float | None = None  # what random vectors score
    influences: tuple[float, ...] = field(default=(), repr=False)
    share_of_words: float | None = None  # that are known, where an item has several
    counting_floors: Mapping[str, float] = field(default_factory=dict)  # what each way of counting scores

    @property
    def score(self) -> float | None:
        """This and the next two are spelled as `w2vbench evaluate --json` spells them."""
        return self.value

    @property
    def low(self) -> float | None:
        return self.interval[0] if self.interval else None

    @property
    def high(self) -> float | None:
        return self.interval[1] if self.interval else None

    @property
    def coverage(self) -> float:
        if self.share_of_words is not None:
            return self.share_of_words
        return self.covered / self.total if self.total else 0.0


def score_names(set_name: str) -> set[str]:
    """A set gives one score under its own name, and may give more under the others."""
    return {set_name, *(f"{set_name}_{part}" for part in _PARTS)}


def is_applicable(covered: int, total: int) -> bool:
    """A set must be covered to 5% and to 30 items; of a set of under 60 items, half will do."""
    return covered > 0 and covered >= max(_MIN_COVERAGE * total, min(_MIN_ITEMS, total / 2))


def share_interval(share: float, trials: float) -> Interval:
    """Wilson's. It is written out because importing scipy.stats takes longer than all the scoring."""
    pull = Z_95**2 / trials
    centre, margin = share + pull / 2, math.sqrt(pull * (share * (1 - share) + pull / 4))
    low, high = (centre - margin) / (1 + pull), (centre + margin) / (1 + pull)
    return max(0, min(share, low)), min(1, max(share, high))
