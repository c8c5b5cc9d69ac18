"""The gap between two contestants, round by round and question by question."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean, variance

import numpy as np

from w2vbench.gate.estimates import LOOKS, Estimate, between_runs, degrees_of_sum
from w2vbench.quality.score import Z_95, unpacked
from w2vbench.ranking.contestant import Contestant
from w2vbench.store.record import MEMORY, TIME, Round

# A few rounds say little of their own scatter. These standard deviations of one round's gap stand in for it.
_ASSUMED_FOR_TIME, _ASSUMED_FOR_MEMORY, _ASSUMED_FOR_A_SCORE, _ASSUMED_FOR_SEEDS = 0.05, 0.02, 0.01, 0.005
_ASSUMED_DEGREES = 6
# What a round counts for, beside one whose contestants took turns to the end.
_WEIGHT_IF_UNPACED, _WEIGHT_OF_WHOLE_RUNS = 1 / 4, 1 / 16
_ENDED_TOGETHER = math.log(1.25)
_CERTAIN = Estimate(0, 0, math.inf, 0)

Pairs = list[tuple[int, int]]


@dataclass(frozen=True)
class Gap:
    """The other's figure less the leader's; for time, memory and cost, of their logarithms."""

    of_rounds: Sequence[Estimate]  # noise that more rounds shrink; the narrowest of these holds
    lasting: Estimate = _CERTAIN  # noise that they do not: the size of the sets, or drift
    is_paired: bool = True
    looks: int = 1

    @property
    def change(self) -> float:
        return self.of_rounds[0].change

    @property
    def rounds(self) -> int:
        return self.of_rounds[0].rounds

    @property
    def error_of_rounds(self) -> float:
        return math.sqrt(min(one.variance for one in self.of_rounds))

    def margin(self, risk: float, rounds: int | None = None) -> float:
        """Now, or as it would be after that many rounds."""
        more = (rounds or self.rounds) / self.rounds
        grown = (
            replace(one, variance=one.variance / more, degrees=one.degrees + self.rounds * (more - 1))
            for one in self.of_rounds
        )
        return math.hypot(min(one.margin(risk / self.looks) for one in grown), self.lasting.margin(risk))


def ratio_gap(leader: Contestant, other: Contestant, metric: str) -> Gap:
    before, after = ([math.log(value) for value in one.figures[metric]] for one in (leader, other))
    if metric == MEMORY:
        gaps = [after[j] - before[i] for i, j in _same_seeds(leader, other, metric)]
        return Gap(_means(gaps, [1] * len(gaps), _ASSUMED_FOR_MEMORY), looks=_looks(leader, other))
    if not (pairs := _sharing(leader, other, lambda one: one.heat)):
        drift = between_runs(TIME, before, after, [])
        return Gap([replace(drift, variance=0)], drift, is_paired=False)
    gaps = [after[j] - before[i] for i, j in pairs]
    weights = [_weight(leader.rounds[i], other.rounds[j]) for i, j in pairs]
    return Gap(_means(gaps, weights, _ASSUMED_FOR_TIME), looks=_looks(leader, other))


def score_gap(leader: Contestant, other: Contestant, sets: Sequence[str]) -> Gap:
    """In the mean of these sets' scores."""
    pairs, looks = _same_seeds(leader, other, *sets), _looks(leader, other)
    gaps = [fmean(other.figures[name][j] - leader.figures[name][i] for name in sets) for i, j in pairs]
    if not _answered_the_same_questions(leader, other, sets):
        # All that is known is each score's own interval. It holds for the gap if the two are at all alike.
        own = sum((max(_own_margin(leader, name), _own_margin(other, name)) / Z_95) ** 2 for name in sets)
        of_sets = replace(_CERTAIN, variance=own / len(sets) ** 2)
        return Gap(_means(gaps, [1] * len(gaps), _ASSUMED_FOR_A_SCORE), of_sets, False, looks)

    def by_group(name: str, i: int, j: int) -> np.ndarray:
        return unpacked(other.rounds[j].influences[name]) - unpacked(leader.rounds[i].influences[name])

    tables = [np.array([by_group(name, *pair) for pair in pairs]) / len(sets) for name in sets]
    return replace(_crossed(gaps, tables), looks=looks)


def _crossed(gaps: Sequence[float], tables: Sequence[np.ndarray]) -> Gap:
    """Seeds and questions are crossed random effects. A set's table is rounds × groups of its questions."""
    count = len(gaps)
    parts = [(float(np.square(table.mean(axis=0)).sum()), table.shape[1] - 1) for table in tables]
    of_questions, degrees_of_questions = sum(part for part, _ in parts), degrees_of_sum(parts)
    if count > 1:
        # A seed moves single answers, which the tables show well, and all answers at once, which few rounds hardly do.
        interaction = sum(float(table.var(axis=0, ddof=1).sum()) for table in tables)
        parts.append((max(0, variance(gaps) - interaction) / count, count - 1))
        lasting = max(0, of_questions - interaction / count)
    else:
        parts.append((_ASSUMED_FOR_SEEDS**2, _ASSUMED_DEGREES))
        lasting = 0
    of_rounds = Estimate(fmean(gaps), sum(part for part, _ in parts) - lasting, degrees_of_sum(parts), count)
    return Gap([of_rounds], Estimate(0, lasting, degrees_of_questions, count))


def _means(gaps: Sequence[float], weights: Sequence[float], assumed: float) -> list[Estimate]:
    """Student's estimate, and one that needs fewer rounds because it adds an assumed scatter to theirs."""
    count, mean, weight = len(gaps), fmean(gaps, weights), sum(weights)
    scatter = sum(w * (gap - mean) ** 2 for gap, w in zip(gaps, weights, strict=True)) / max(1, count - 1)
    padded = scatter + assumed**2
    trust = _ASSUMED_DEGREES * assumed**2 / padded  # it fades as the rounds' own scatter outweighs it
    cautious = Estimate(mean, padded / weight, count - 1 + trust, count)
    return [cautious, Estimate(mean, scatter / weight, count - 1, count)] if count > 1 else [cautious]


def _weight(one: Round, other: Round) -> float:
    if not one.turn_s:
        return _WEIGHT_OF_WHOLE_RUNS
    return (
        1 if one.paced or abs(math.log(one.wall_s / other.wall_s)) < _ENDED_TOGETHER else _WEIGHT_IF_UNPACED
    )


def _looks(*contestants: Contestant) -> int:
    return len(LOOKS) if any(one.record and one.record.budgeted for one in contestants) else 1


def _sharing(leader: Contestant, other: Contestant, key: Callable[[Round], Hashable]) -> Pairs:
    theirs = {key(one): j for j, one in enumerate(other.rounds) if key(one) is not None}
    return [(i, theirs[key(one)]) for i, one in enumerate(leader.rounds) if key(one) in theirs]


def _same_seeds(leader: Contestant, other: Contestant, *metrics: str) -> Pairs:
    """Memory and scores do not drift, so rounds that share no seed may be paired as they come."""
    shortest = min(len(one.figures[metric]) for one in (leader, other) for metric in metrics)
    return _sharing(leader, other, lambda one: one.seed) or [(i, i) for i in range(shortest)]


def _answered_the_same_questions(leader: Contestant, other: Contestant, sets: Sequence[str]) -> bool:
    if not (leader.record and other.record) or leader.record.corpus != other.record.corpus:
        return False
    rounds = [*leader.rounds, *other.rounds]
    sizes = ({len(one.influences.get(name, "")) for one in rounds} for name in sets)
    return all(len(size) == 1 and 0 not in size for size in sizes)


def _own_margin(contestant: Contestant, name: str) -> float:
    return (contestant.record and contestant.record.margin(name)) or 0
