"""What is compared: time, memory, cost or a score, with its unit, its direction and its limit."""

import math
from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean, median
from typing import NamedTuple, Self

from w2vbench.corpus import planted
from w2vbench.frameworks.contract import PARTLY_MEASURED
from w2vbench.messages import InputError, unknown_name
from w2vbench.quality.next_item import HIT_RATE, NDCG
from w2vbench.quality.similarity_sets import POOLS, SETS
from w2vbench.store.record import COST, CPU_TIME, MEMORY, RESOURCES, TIME, TRAINING_TIME, Record

ANY_SCORE = "score"
MEAN_SCORE = "mean_score"
# Of one model against an earlier one.
VOCABULARY_KEPT, NEIGHBOURS_KEPT, TOKENS_TRAINED = "vocabulary_kept", "neighbours_kept", "tokens_trained"
_STANDARD_SETS = ("wordsim353", "simlex999", "analogy")
_SETS_THAT_WE_BRING = {*SETS, *planted.SETS}
# Hit rates are often near 0.1, where the usual limit would call a quarter of the hits level.
_LIMIT_OF_HIT_RATES = 0.01


class Kind(NamedTuple):
    """How the figures of some metrics are written and compared."""

    name: str  # in --limit
    unit: str
    less_is_better: bool
    is_ratio: bool  # a change is a share of the base, and not a difference
    limit: float


_TIME = Kind(TIME, "s", less_is_better=True, is_ratio=True, limit=0.05)
_MEMORY = Kind(MEMORY, "MiB", less_is_better=True, is_ratio=True, limit=0.05)
_SCORE = Kind(ANY_SCORE, "", less_is_better=False, is_ratio=False, limit=0.03)
# Any other metric is a score.
_KINDS = {
    **dict.fromkeys((TIME, TRAINING_TIME, CPU_TIME), _TIME),
    COST: _TIME._replace(unit=""),
    MEMORY: _MEMORY,
    VOCABULARY_KEPT: Kind(VOCABULARY_KEPT, "", less_is_better=False, is_ratio=True, limit=0.1),
    NEIGHBOURS_KEPT: Kind(NEIGHBOURS_KEPT, "", less_is_better=False, is_ratio=True, limit=0.3),
    TOKENS_TRAINED: Kind(TOKENS_TRAINED, "tokens", less_is_better=False, is_ratio=True, limit=0.3),
}
_DEFAULT_LIMITS = {kind.name: kind.limit for kind in (_TIME, _MEMORY, _SCORE)}


@dataclass(frozen=True)
class Limits:
    """The largest change of each metric that does not count."""

    given: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def parse(cls, words: Iterable[str]) -> Self:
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

    def metric(self, name: str) -> "Metric":
        kind = _KINDS.get(name, _SCORE)
        return Metric(name, self.given.get(name, self.given.get(kind.name, kind.limit)))

    def between_models(self) -> "Limits":
        """Return the limits for comparing methods, or two files of vectors."""
        tighter = {} if ANY_SCORE in self.given else dict.fromkeys((HIT_RATE, NDCG), _LIMIT_OF_HIT_RATES)
        return Limits({**tighter, **self.given})

    def __str__(self) -> str:
        limits = {**_DEFAULT_LIMITS, **self.given}.items()
        return ", ".join(
            f"{name} {100 * limit:g}%" if name in RESOURCES else f"{name} {limit:g}" for name, limit in limits
        )


@dataclass(frozen=True)
class Metric:
    name: str
    limit: float
    mean_of: tuple[str, ...] = ()  # the sets of `mean_score`

    @classmethod
    def named(cls, name: str) -> "Metric":
        """Return the metric with its default limit."""
        return Limits().metric(name)

    @property
    def kind(self) -> Kind:
        return _KINDS.get(self.name, _SCORE)

    @property
    def is_time(self) -> bool:
        return self.kind.name == TIME

    @property
    def is_ratio(self) -> bool:
        return self.kind.is_ratio

    @property
    def sets(self) -> tuple[str, ...]:
        return self.mean_of or (self.name,)

    def figures(self, record: Record) -> list[float]:
        """Return its figure in each round."""
        if not self.mean_of:
            return record.figures(self.name)
        return list(map(fmean, zip(*map(record.figures, self.mean_of), strict=True)))

    def median(self, record: Record) -> float | None:
        return median(self.figures(record)) if self.can_rank(record) else None

    def can_rank(self, record: Record) -> bool:
        """Tell whether it was measured fairly, and in every round."""
        if not (record.is_timed if self.is_time else record.is_valid):
            return False
        if self.name == MEMORY and PARTLY_MEASURED in record.details:
            return False
        if self.name == TRAINING_TIME and not all(record.figures(TRAINING_TIME)):  # zero has no logarithm
            return False
        return all(0 < len(record.figures(name)) == len(record.rounds) for name in self.sets)

    def scaled(self, figures: Iterable[float]) -> list[float]:
        """Put figures on the scale of the statistics: logarithms, where noise and changes are proportional."""
        return list(map(math.log, figures) if self.is_ratio else figures)

    def values(self, record: Record) -> list[float]:
        """Return its figure in each round, on the scale of the statistics."""
        return self.scaled(self.figures(record))

    def paired_values(self, record: Record) -> list[float]:
        """Return its value in every round. A score that is undefined, as for equal vectors, counts as 0."""
        return (
            self.values(record)
            if self.is_ratio
            else [one.quality.get(self.name) or 0 for one in record.rounds]
        )

    def as_change(self, difference: float) -> float:
        """Turn a difference of scaled figures into a share, or leave that of a score as it is."""
        # The cap keeps a hopeless interval from overflowing.
        return math.expm1(min(difference, 100)) if self.is_ratio else difference

    def loss(self, change: float) -> float:
        """Return a change with the sign that is positive where it is for the worse."""
        return change if self.kind.less_is_better else -change

    def format_figure(self, figure: float) -> str:
        """Write a figure with its unit, such as 12.3 s or 0.452."""
        decimals = {"s": 1, "": 3}.get(unit := self.kind.unit, 0)
        return f"{figure:,.{decimals}f} {unit}".strip()

    def format_change(self, change: float) -> str:
        """Write a change over time, such as +5.0% or -0.030."""
        return f"{change:+.1%}" if self.is_ratio else f"{change:+.3f}"

    def format_gap(self, change: float) -> str:
        """Write a gap to a leader, such as 1.05× or -0.030."""
        return f"{1 + change:,.2f}×" if self.is_ratio else f"{change:+.3f}"

    def format_interval(self, low: float, high: float) -> str:
        """Write the interval of a gap to a leader."""
        return f"{1 + low:,.2f}–{1 + high:,.2f}" if self.is_ratio else f"{low:+.3f} to {high:+.3f}"


def main_score(
    scores: Sequence[str], added_sets: Container[str], probes: Container[str], limits: Limits
) -> Metric | None:
    """Choose the score that decides: the next item, the user's own task, or else the standard sets.

    `heldout` ranks poorly, so it comes last. Several sets of one rank are averaged.
    """
    added = [name for name in scores if name in added_sets]
    # They take the place of WS-353 and SimLex-999, which they hold. A user's set may have the name of one.
    pools = list(POOLS) if {*POOLS, "EN-MEN-TR-3k"} <= set(added) else []
    sets = (
        [name for name in added if name == HIT_RATE]
        or [name for name in added if name in probes]
        or [name for name in added if name not in {*_SETS_THAT_WE_BRING, *pools}]
        or (pools and [*pools, *(name for name in scores if name == "analogy")])
        or [name for name in scores if name in _STANDARD_SETS]
        or added
        or [name for name in scores if name == "heldout"]
    )
    if len(sets) > 1:
        return replace(limits.metric(MEAN_SCORE), mean_of=tuple(sets))
    return limits.metric(sets[0]) if sets else None
