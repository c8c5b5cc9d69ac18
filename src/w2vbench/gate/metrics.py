"""The things that a gate watches, and how far each may move."""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from w2vbench.messages import InputError, unknown_name
from w2vbench.store.record import COSTS, MEMORY, TIME, Record

ANY_SCORE = "score"
_DEFAULT_LIMITS = {TIME: 0.05, MEMORY: 0.05, ANY_SCORE: 0.03}


def metrics_of(record: Record) -> list[str]:
    scores = (name for one in record.rounds for name, value in one.quality.items() if value is not None)
    return [*COSTS, *dict.fromkeys(scores)]


def values(record: Record, metric: str) -> list[float]:
    """Each round's figure. Costs are logarithms, since their noise and their changes are proportional."""
    if metric in COSTS:
        return [math.log(one.wall_s if metric == TIME else one.peak_memory_mib) for one in record.rounds]
    return [score for one in record.rounds if (score := one.quality.get(metric)) is not None]


@dataclass(frozen=True)
class Limits:
    given: Mapping[str, float]

    @classmethod
    def parse(cls, words: Iterable[str]) -> "Limits":
        given = {}
        for word in words:
            name, _, text = word.rpartition("=")
            try:
                given[name] = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
            except ValueError:
                given[name] = math.nan
            # A bare 5 could mean 5% or 500%.
            if not name or not 0 < given[name] < (math.inf if text.endswith("%") else 1):
                raise InputError(
                    f"cannot use --limit {word}; write it like time=5%, memory=0.05 or score=0.03"
                )
        return cls(given)

    def require_known(self, scores: Collection[str]) -> None:
        known = list(dict.fromkeys([*_DEFAULT_LIMITS, *scores]))
        for name in self.given:
            if name not in known:
                raise unknown_name("metric in --limit", name, known)

    def __str__(self) -> str:
        limits = (_DEFAULT_LIMITS | dict(self.given)).items()
        return ", ".join(
            f"{name} {100 * limit:g}%" if name in COSTS else f"{name} {limit:g}" for name, limit in limits
        )

    def of(self, metric: str) -> float:
        limits = _DEFAULT_LIMITS | dict(self.given)
        return limits.get(metric, limits[ANY_SCORE])
