"""How far a metric differs between two trainings, and how much of that may be noise."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import fmean, variance
from typing import NamedTuple

import numpy as np

from w2vbench.quality.score import Z_95, unpacked
from w2vbench.stats.metric import Metric
from w2vbench.store.record import MEMORY, TIME, Record, Round

# While rounds are added, the data are looked at only after these numbers of them, and each look gets an equal
# share of the error rate (Bonferroni). The look when time runs out takes the place of the next one.
LOOKS = (4, 6, 9, 13, 19, 28, 42, 64, 100, 150)


class Noise(NamedTuple):
    """A variance, and the degrees of freedom behind it."""

    variance: float
    degrees: float

    def margin(self, risk: float) -> float:
        """Return the distance that this noise exceeds in one given direction with probability `risk`."""
        from scipy.special import stdtrit

        return float(stdtrit(self.degrees, 1 - risk)) * math.sqrt(self.variance)


NO_NOISE = Noise(0, math.inf)

# What is assumed until the data say otherwise. Of separate runs: the scatter of their rounds, and their drift.
_ASSUMED_OF_RUNS = {
    TIME: (Noise(0.08**2, 6), Noise(0.08**2, 10)),
    MEMORY: (Noise(0.01**2, 6), Noise(0.005**2, 10)),
    "heldout": (Noise(0.004**2, 6), Noise(0.002**2, 10)),
}
_ASSUMED_OF_A_RUNS_SCORE = (Noise(0.02**2, 4), Noise(0.002**2, 10))
# In a race: the scatter of one round's gap.
_ASSUMED_OF_TIME, _ASSUMED_OF_MEMORY = Noise(0.05**2, 6), Noise(0.02**2, 6)
_ASSUMED_OF_A_SCORE, _ASSUMED_OF_SEEDS = Noise(0.01**2, 6), Noise(0.005**2, 6)

_MOST_DEVIATIONS = 10  # a longer step between two runs is a change, not drift
# What a round counts for, beside one whose trainings took turns to the end.
_WEIGHT_IF_UNPACED, _WEIGHT_OF_WHOLE_RUNS = 1 / 4, 1 / 16
_ENDED_TOGETHER = math.log(1.25)


@dataclass(frozen=True)
class Estimate:
    """The head's figure less the base's, on the metric's scale."""

    difference: float
    rounds: int
    shrinking: Sequence[Noise]  # estimates of the noise that more rounds shrink; the narrowest holds
    lasting: Noise = NO_NOISE  # the noise that they do not: that of the questions, or drift
    is_paired: bool = True
    looks: int = 1  # among which the risk is shared

    def margin(self, risk: float) -> float:
        """Return how far the truth lies beyond it, in one given direction, with probability `risk`."""
        of_rounds = min(noise.margin(risk / self.looks) for noise in self.shrinking)
        return math.hypot(of_rounds, self.lasting.margin(risk))

    def after(self, rounds: int) -> "Estimate":
        """Predict the estimate after this many rounds."""
        more, added = rounds / self.rounds, rounds - self.rounds
        shrunk = [Noise(noise.variance / more, noise.degrees + added) for noise in self.shrinking]
        return replace(self, rounds=rounds, shrinking=shrunk)

    def after_endless_rounds(self) -> list["Estimate"]:
        """Predict where it may end: only the lasting noise is left, and it has moved by about its standard error."""
        error = math.sqrt(min(noise.variance for noise in self.shrinking))
        differences = (self.difference + move for move in (-error, 0, error))
        return [replace(self, difference=one, shrinking=[NO_NOISE]) for one in differences]

    def with_more_questions(self, times: int) -> "Estimate":
        *shrinking, lasting = (
            Noise(one.variance / times, one.degrees) for one in (*self.shrinking, self.lasting)
        )
        return replace(self, shrinking=shrinking, lasting=lasting)


def paired(base: Sequence[float], head: Sequence[float]) -> Estimate:
    """Make Student's estimate from two or more pairs."""
    differences = [after - before for before, after in zip(base, head, strict=True)]
    count = len(differences)
    return Estimate(fmean(differences), count, [Noise(variance(differences) / count, count - 1)])


def between_runs(
    metric: str, base: Sequence[float], head: Sequence[float], past: Sequence[Sequence[float]]
) -> Estimate:
    """Estimate a change between separate runs. `past` has the rounds of earlier like runs, oldest first."""
    scatter, drift = _ASSUMED_OF_RUNS.get(metric, _ASSUMED_OF_A_RUNS_SCORE)
    runs = [head, *past, *([] if base in past else [base])]
    scatter = _pooled([scatter, *(Noise(variance(run), len(run) - 1) for run in runs if len(run) > 1)])
    if len(past) > 1:
        # Steps from run to run, not the spread of all, so that one real change in the past counts only once.
        # They are capped, or one large change would hide every later one.
        of_rounds = fmean(scatter.variance / len(run) for run in past)
        cap = _MOST_DEVIATIONS**2 * 2 * (drift.variance + of_rounds)
        steps = fmean(min(cap, (fmean(later) - fmean(earlier)) ** 2) for earlier, later in pairwise(past)) / 2
        drift = _pooled([drift, Noise(max(0, steps - of_rounds), len(past) - 1)])
    of_means = Noise(scatter.variance * (1 / len(base) + 1 / len(head)), scatter.degrees)
    noise = _sum([of_means, Noise(2 * drift.variance, drift.degrees)])
    return Estimate(fmean(head) - fmean(base), min(len(base), len(head)), [noise])


def in_a_race(metric: Metric, base: Record, head: Record) -> Estimate:
    """Estimate a gap round by round and, for a score, question by question."""
    before, after = metric.values(base), metric.values(head)
    if not metric.is_time:  # memory and scores do not drift, so rounds that share no seed pair as they come
        pairs = _rounds_sharing(base, head, lambda one: one.seed)
        pairs = pairs or [(i, i) for i in range(min(len(before), len(after)))]
    elif not (pairs := _rounds_sharing(base, head, lambda one: one.heat)):
        apart = between_runs(TIME, before, after, [])
        return replace(apart, shrinking=[NO_NOISE], lasting=apart.shrinking[0], is_paired=False)
    gaps, rounds = (
        [after[j] - before[i] for i, j in pairs],
        [(base.rounds[i], head.rounds[j]) for i, j in pairs],
    )
    if metric.is_time:
        estimate = _weighted_mean(gaps, [_weight(*pair) for pair in rounds], _ASSUMED_OF_TIME)
    elif metric.is_ratio:
        estimate = _weighted_mean(gaps, [1] * len(gaps), _ASSUMED_OF_MEMORY)
    elif _answered_the_same_questions(base, head, metric.sets):
        estimate = _by_seed_and_question(gaps, rounds, metric.sets)
    else:  # All that is known is each score's own interval. It holds for the gap if the two are at all alike.
        margins = (max(base.margin(name) or 0, head.margin(name) or 0) for name in metric.sets)
        of_sets = Noise(sum((margin / Z_95) ** 2 for margin in margins) / len(metric.sets) ** 2, math.inf)
        estimate = _weighted_mean(gaps, [1] * len(gaps), _ASSUMED_OF_A_SCORE)
        estimate = replace(estimate, lasting=of_sets, is_paired=False)
    return replace(estimate, looks=len(LOOKS) if base.budgeted or head.budgeted else 1)


def _weighted_mean(gaps: Sequence[float], weights: Sequence[float], assumed: Noise) -> Estimate:
    """Estimate the mean with Student's noise, and with a cautious one that needs fewer rounds."""
    count, mean, weight = len(gaps), fmean(gaps, weights), sum(weights)
    scatter = sum(w * (gap - mean) ** 2 for gap, w in zip(gaps, weights, strict=True)) / max(1, count - 1)
    padded = scatter + assumed.variance
    trust = assumed.degrees * assumed.variance / padded  # it fades as the rounds' own scatter outweighs it
    students = [Noise(scatter / weight, count - 1)] if count > 1 else []
    return Estimate(mean, count, [Noise(padded / weight, count - 1 + trust), *students])


def _by_seed_and_question(
    gaps: Sequence[float], rounds: Sequence[tuple[Round, Round]], sets: Sequence[str]
) -> Estimate:
    """Estimate the gap in a score, with seeds and questions as crossed random effects."""
    tables = [  # for each set, rounds × groups of its questions
        np.array([unpacked(head.influences[name]) - unpacked(base.influences[name]) for base, head in rounds])
        / len(sets)
        for name in sets
    ]
    count = len(gaps)
    questions = _sum([Noise(float(np.square(one.mean(axis=0)).sum()), one.shape[1] - 1) for one in tables])
    seeds, lasting = _ASSUMED_OF_SEEDS, 0.0
    if count > 1:
        # A seed moves single answers, which the tables show well, and all answers at once, which few rounds hardly do.
        interaction = sum(float(table.var(axis=0, ddof=1).sum()) for table in tables)
        seeds = Noise(max(0, variance(gaps) - interaction) / count, count - 1)
        lasting = max(0, questions.variance - interaction / count)
    whole = _sum([questions, seeds])
    of_rounds = Noise(whole.variance - lasting, whole.degrees)
    return Estimate(fmean(gaps), count, [of_rounds], Noise(lasting, questions.degrees))


def _weight(one: Round, other: Round) -> float:
    if not one.turn_s:
        return _WEIGHT_OF_WHOLE_RUNS
    ended_together = one.paced or abs(math.log(one.wall_s / other.wall_s)) < _ENDED_TOGETHER
    return 1 if ended_together else _WEIGHT_IF_UNPACED


def _rounds_sharing(base: Record, head: Record, key: Callable[[Round], Hashable]) -> list[tuple[int, int]]:
    of_head = {key(one): j for j, one in enumerate(head.rounds) if key(one) is not None}
    return [(i, of_head[key(one)]) for i, one in enumerate(base.rounds) if key(one) in of_head]


def _answered_the_same_questions(base: Record, head: Record, sets: Sequence[str]) -> bool:
    sizes = ({len(one.influences.get(name, "")) for one in (*base.rounds, *head.rounds)} for name in sets)
    return base.corpus == head.corpus and all(len(size) == 1 and 0 not in size for size in sizes)


def _pooled(noises: Sequence[Noise]) -> Noise:
    weights = [noise.degrees for noise in noises]
    return Noise(fmean([noise.variance for noise in noises], weights), sum(weights))


def _sum(noises: Sequence[Noise]) -> Noise:
    """Add independent noises, with Welch and Satterthwaite's degrees of freedom."""
    total = sum(noise.variance for noise in noises)
    return (
        Noise(total, total**2 / sum(one.variance**2 / one.degrees for one in noises)) if total else NO_NOISE
    )
