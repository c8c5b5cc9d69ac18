"""A score, how sure it is, and when there is too little evidence to give one."""

import base64
import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

_MIN_COVERAGE = 0.05
_MIN_ITEMS = 30
Z_95 = 1.96
_MOST_GROUPS = 64
_SAVED_DTYPE = "<f2"
_PARTS = ("semantic", "syntactic", "macro_f1", "precision", "recall", "all")

T = TypeVar("T")
Interval = tuple[float, float]
Influences = tuple[float, ...]  # how far each group of questions moves a score: a grouped jackknife


@dataclass(frozen=True)
class Score:
    value: float | None  # None is "not applicable"
    covered: int
    total: int
    interval: Interval | None = None  # 95%, had the set's items been others like them
    sections: Mapping[str, "Score"] = field(default_factory=dict, repr=False)
    floor: float | None = None  # what random vectors, or mere frequency, score; a training must beat it
    influences: Influences = field(default=(), repr=False)
    share_of_words: float | None = None  # that are known, where an item has several

    @property
    def score(self) -> float | None:
        """The value. This, `low` and `high` are spelled as `w2vbench evaluate --json` spells them."""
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
    """Return the names that a set's scores may have: its own, and one for each possible part."""
    return {set_name, *(f"{set_name}_{part}" for part in _PARTS)}


def on_all_questions(set_name: str) -> str:
    """Name the score of a set in which no question is left out for an unknown word."""
    return f"{set_name}_all"


def is_applicable(covered: int, total: int) -> bool:
    """Return whether a set is covered to 5% and to 30 items. Of a set of under 60 items, half will do."""
    return covered > 0 and covered >= max(_MIN_COVERAGE * total, min(_MIN_ITEMS, total / 2))


def share_interval(share: float, trials: float) -> Interval:
    """Return Wilson's interval. It is written out because importing scipy.stats takes longer than all the scoring."""
    pull = Z_95**2 / trials
    centre = share + pull / 2
    margin = math.sqrt(pull * (share * (1 - share) + pull / 4))
    low = (centre - margin) / (1 + pull)
    high = (centre + margin) / (1 + pull)
    return max(0, min(share, low)), min(1, max(share, high))


def half_of(items: Sequence[T], which: int, question: Callable[[T], Hashable]) -> list[T]:
    """Return every other question, from the first (0) or the second (1). Its repeats go with it."""
    numbers: dict[Hashable, int] = {}
    return [one for one in items if numbers.setdefault(question(one), len(numbers)) % 2 == which]


def groups_of(kinds: ArrayLike) -> NDArray[np.intp]:
    """Return each question's group. Those of one kind, which tend to succeed and fail together, share one."""
    return np.asarray(np.unique(kinds, return_inverse=True)[1] % _MOST_GROUPS)


def influences(scores_without_each_group: ArrayLike) -> Influences:
    """Return the jackknife's influences, scaled so that their squares add up to the score's variance."""
    scores = np.asarray(scores_without_each_group)
    if len(scores) < 2 or not np.isfinite(scores).all():
        return ()
    return tuple(((scores.mean() - scores) * math.sqrt(1 - 1 / len(scores))).tolist())


def influences_on_share(
    groups: NDArray[np.intp], wins: ArrayLike, tries: ArrayLike | None = None
) -> Influences:
    won = np.bincount(groups, wins)
    tried = np.bincount(groups, tries)
    return influences((won.sum() - won) / np.maximum(1, tried.sum() - tried))


def interval_around(share: float, moves: Influences) -> Interval:
    margin = Z_95 * math.hypot(*moves)
    return max(0, share - margin), min(1, share + margin)


def packed(values: Influences) -> str:
    """Encode influences in Base64. As a list, they would double the size of a saved run."""
    return base64.b64encode(np.array(values, _SAVED_DTYPE).tobytes()).decode()


def unpacked(text: str) -> NDArray[np.float64]:
    return np.frombuffer(base64.b64decode(text), _SAVED_DTYPE).astype(float)
