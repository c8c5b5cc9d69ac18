"""A score, and when there is too little evidence to give one."""

from collections.abc import Mapping
from dataclasses import dataclass, field

_MIN_COVERAGE = 0.05
_MIN_ITEMS = 30


@dataclass(frozen=True)
class Score:
    value: float | None  # None is "not applicable"
    covered: int
    total: int
    sections: Mapping[str, "Score"] = field(default_factory=dict)

    @property
    def coverage(self) -> float:
        return self.covered / self.total if self.total else 0.0


def is_applicable(covered: int, total: int) -> bool:
    """A set must be covered to 5% and to 30 items; of a set of under 60 items, half will do."""
    return covered > 0 and covered >= max(_MIN_COVERAGE * total, min(_MIN_ITEMS, total / 2))
