"""How far a metric differs between two trainings, and how much of that may be noise."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise, product, starmap
from statistics import fmean, median_low, variance
from typing import NamedTuple

import numpy as np

from w2vbench.alternatives.registry import has_noise_of_seeds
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
        return _students_quantile(self.degrees, risk) * math.sqrt(self.variance)

    def scaled(self, factor: float) -> "Noise":
        return Noise(factor * self.variance, self.degrees)


NO_NOISE = Noise(0, math.inf)
Runs = Sequence[Sequence[float]]  # the figures of each run's rounds, oldest run first

# A single round cannot show its own noise, so that is taken to be the most that a machine is likely to have.
# These are standard deviations of one round's figure.
_MOST_SCATTER, _MOST_SCATTER_OF_A_SCORE = {TIME: 0.30, MEMORY: 0.06}, 0.03
_RISK_FOR_THE_WORST_CASE = 0.1  # of the whole, once the noise is also measured
_ASSUMED_OF_SEEDS = Noise(0.005**2, 6)  # what moves all answers at once; the questions show the rest
# How far separate runs drift apart, until a history says otherwise.
_ASSUMED_DRIFT = {TIME: Noise(0.08**2, 10), MEMORY: Noise(0.005**2, 10)}
_ASSUMED_DRIFT_OF_A_SCORE = Noise(0.002**2, 10)
_DEVIATIONS_OF_A_STEP = 3.5  # a longer jump between two runs is a change, not drift
_MEDIAN_TO_DEVIATION = 1.48  # for the size of a normal variable
# What a round counts for, beside one whose trainings took turns to the end.
_WEIGHT_IF_UNPACED, _WEIGHT_OF_WHOLE_RUNS = 1 / 4, 1 / 16
_ENDED_TOGETHER = math.log(1.25)


@dataclass(frozen=True)
class Estimate:
    """The head's figure less the base's, on the metric's scale."""

    difference: float
    rounds: int
    noise: Noise  # the part that more rounds shrink
    irreducible: Noise = NO_NOISE  # that of the questions, or drift, which no rounds shrink
    worst_case: Noise | None = None  # stands in for `noise` where few rounds make that one's margin wider
    is_measured: bool = True  # if not, `noise` is the worst case
    is_paired: bool = True
    looks: int = 1  # among which the risk is shared

    def margin(self, risk: float) -> float:
        """Return how far the truth lies beyond it, in one given direction, with probability `risk`."""
        each = risk / self.looks
        if self.worst_case and self.worst_case.variance > self.noise.variance:
            spare = each * _RISK_FOR_THE_WORST_CASE
            of_rounds = min(self.noise.margin(each - spare), self.worst_case.margin(spare))
        else:
            of_rounds = self.noise.margin(each)
        return math.hypot(of_rounds, self.irreducible.margin(risk))

    def outcomes_after(self, rounds: int) -> Iterator[tuple["Estimate", list[float]]]:
        """Predict a new race of this many rounds: for each of a few equally likely noises, its likely differences.

        Today's difference and today's noise are themselves uncertain, and both count.
        """
        from scipy.special import chdtri, ndtri

        variance, degrees = self.noise
        for chance in _middles(5):
            true_variance = (
                variance * degrees / float(chdtri(degrees, chance)) if degrees < math.inf else variance
            )
            later = Noise(true_variance * self.rounds / rounds, degrees + rounds - self.rounds)
            moves = ndtri(_middles(20)) * math.sqrt(true_variance + later.variance)
            yield (
                replace(self, rounds=rounds, noise=later, worst_case=None),
                (self.difference + moves).tolist(),
            )

    def after_endless_rounds(self) -> list["Estimate"]:
        """Predict where it may end: only the irreducible noise is left, and has moved by its standard error."""
        error = math.sqrt(self.noise.variance)
        differences = (self.difference + move for move in (-error, 0, error))
        return [replace(self, difference=one, noise=NO_NOISE) for one in differences]

    def with_more_questions(self, times: int) -> "Estimate":
        return replace(
            self, noise=self.noise.scaled(1 / times), irreducible=self.irreducible.scaled(1 / times)
        )


def paired(base: Sequence[float], head: Sequence[float]) -> Estimate:
    """Make Student's estimate from two or more pairs."""
    differences = [after - before for before, after in zip(base, head, strict=True)]
    count = len(differences)
    return Estimate(fmean(differences), count, Noise(variance(differences) / count, count - 1))


def between_runs(
    metric: str, base: Sequence[float], head: Sequence[float], level: Runs, assume_drift: bool = True
) -> Estimate:
    """Estimate a change between separate runs. `level` has the rounds of the like runs since the last step."""
    runs = [head, *level, *([] if base in level else [base])]
    scatter = _scatter_within(runs)
    drift = _ASSUMED_DRIFT.get(metric, _ASSUMED_DRIFT_OF_A_SCORE) if assume_drift else NO_NOISE
    if len(level) > 1:
        # From each run to the next, not the spread of all, so that a slow rise is not taken for noise.
        of_runs = Noise(fmean(jump**2 for jump in _jumps(level)) / 2, len(level) - 1)
        scatter = scatter or of_runs  # runs of one round show their scatter only together with their drift
        shown = Noise(
            max(0, of_runs.variance - fmean(scatter.variance / len(run) for run in level)), of_runs.degrees
        )
        pooled = _pooled([drift, shown]) if assume_drift else shown
        drift = Noise(max(shown.variance, pooled.variance), pooled.degrees)
    share = 1 / len(base) + 1 / len(head)
    noise = scatter and scatter.scaled(share)
    worst_case = _most_scatter(metric).scaled(share)
    rounds = min(len(base), len(head))
    return replace(
        _estimate(fmean(head) - fmean(base), rounds, noise, worst_case), irreducible=drift.scaled(2)
    )


def last_step(metric: Metric, runs: Runs) -> int:
    """Return the place of the first run after the last jump that is over the limit and beyond the noise, or 0."""
    jumps = list(map(abs, _jumps(runs)))
    scatter = _scatter_within(runs) or NO_NOISE
    drift = _ASSUMED_DRIFT.get(metric.name, _ASSUMED_DRIFT_OF_A_SCORE)
    for at in reversed(range(len(jumps))):
        of_rounds = scatter.variance * (1 / len(runs[at]) + 1 / len(runs[at + 1]))
        usual = _MEDIAN_TO_DEVIATION * median_low([*jumps[:at], *jumps[at + 1 :]] or [0])
        deviation = max(usual, math.sqrt(2 * drift.variance + of_rounds))
        if jumps[at] > max(metric.limit, _DEVIATIONS_OF_A_STEP * deviation):
            return at + 1
    return 0


def in_a_race(metric: Metric, base: Record, head: Record, others: Sequence[Record] = ()) -> Estimate:
    """Estimate a gap round by round and, for a score, question by question.

    The `others` of the race met the same machine, so their times show more of its noise than two trainings do.
    """
    if metric.is_time and not _rounds_sharing(base, head, _round_id):
        apart = between_runs(TIME, metric.values(base), metric.values(head), [])
        return replace(apart, is_paired=False)
    gaps, rounds = _gaps(metric, base, head)
    if metric.is_time:
        estimate = _mean(gaps, list(starmap(_weight, rounds)), TIME)
        if estimate.is_measured:
            estimate = replace(
                estimate, noise=_with_noise_of_race(estimate.noise, metric, base, head, others)
            )
    elif metric.is_ratio:
        estimate = _mean(gaps, [1] * len(gaps), MEMORY)
    elif _answered_the_same_questions(base, head, metric.sets):
        is_random = has_noise_of_seeds(base.method) or has_noise_of_seeds(head.method)
        estimate = _by_seed_and_question(
            gaps, rounds, metric.sets, _ASSUMED_OF_SEEDS if is_random else NO_NOISE
        )
    else:  # All that is known is each score's own interval. It holds for the gap if the two are at all alike.
        margins = (max(base.margin(name) or 0, head.margin(name) or 0) for name in metric.sets)
        of_sets = Noise(sum((margin / Z_95) ** 2 for margin in margins) / len(metric.sets) ** 2, math.inf)
        estimate = replace(_mean(gaps, [1] * len(gaps), metric.name), irreducible=of_sets, is_paired=False)
    return replace(estimate, looks=len(LOOKS) if base.budgeted or head.budgeted else 1)


def _gaps(metric: Metric, base: Record, head: Record) -> tuple[list[float], list[tuple[Round, Round]]]:
    """Pair their rounds, and return the gap in each pair with its two rounds."""
    before = metric.values(base)
    after = metric.values(head)
    pairs = _rounds_sharing(base, head, _round_id if metric.is_time else lambda one: one.seed)
    if not metric.is_time and any(len(one.rounds) == 1 and not one.is_word2vec for one in (base, head)):
        # An alternative runs once, and meets every seed.
        pairs = list(product(range(len(before)), range(len(after))))
    # Memory and scores do not drift, so rounds that share no seed pair as they come.
    pairs = pairs or [(i, i) for i in range(min(len(before), len(after)))]
    return [after[j] - before[i] for i, j in pairs], [(base.rounds[i], head.rounds[j]) for i, j in pairs]


def _mean(gaps: Sequence[float], weights: Sequence[float], metric: str) -> Estimate:
    count = len(gaps)
    mean = fmean(gaps, weights)
    squares = sum(weight * (gap - mean) ** 2 for gap, weight in zip(gaps, weights, strict=True))
    noise = Noise(squares / (count - 1) / sum(weights), count - 1) if count > 1 else None
    share = 2 * sum(weight**2 for weight in weights) / sum(weights) ** 2
    return _estimate(mean, count, noise, _most_scatter(metric).scaled(share))


def _with_noise_of_race(
    own: Noise, metric: Metric, base: Record, head: Record, others: Sequence[Record]
) -> Noise:
    """Add the evidence of the others' gaps to the base. A pair never counts as steadier than it is by itself."""
    shared = _rounds_sharing(base, head, _round_id)
    noises = [own]
    for other in others:
        is_alike = other not in (base, head) and other.timing is head.timing  # a GPU row has other noise
        if is_alike and _rounds_sharing(base, other, _round_id) == shared:
            gaps, rounds = _gaps(metric, base, other)
            noises.append(_mean(gaps, list(starmap(_weight, rounds)), TIME).noise)
    pooled = _pooled(noises)
    # The gaps all hold the base's own noise, so each further one is worth about half of the first.
    return Noise(max(own.variance, pooled.variance), (own.degrees + pooled.degrees) / 2)


def _estimate(difference: float, rounds: int, noise: Noise | None, worst_case: Noise) -> Estimate:
    if noise is None:
        return Estimate(difference, rounds, worst_case, is_measured=False)
    return Estimate(difference, rounds, noise, worst_case=worst_case)


def _most_scatter(metric: str) -> Noise:
    return Noise(_MOST_SCATTER.get(metric, _MOST_SCATTER_OF_A_SCORE) ** 2, math.inf)


def _scatter_within(runs: Runs) -> Noise | None:
    noises = [Noise(variance(run), len(run) - 1) for run in runs if len(run) > 1]
    return _pooled(noises) if noises else None


def _jumps(runs: Runs) -> list[float]:
    return [later - earlier for earlier, later in pairwise(map(fmean, runs))]


@lru_cache(maxsize=4096)  # a prediction asks for the same few, hundreds of times
def _students_quantile(degrees: float, risk: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(degrees, 1 - risk))


def _middles(count: int) -> list[float]:
    """Return the middles of so many equal parts of the range from 0 to 1."""
    return [(at + 0.5) / count for at in range(count)]


def _round_id(finished: Round) -> str | None:
    return finished.heat


def _by_seed_and_question(
    gaps: Sequence[float], rounds: Sequence[tuple[Round, Round]], sets: Sequence[str], seeds: Noise
) -> Estimate:
    """Estimate the gap in a score, with seeds and questions as crossed random effects.

    `seeds` is the noise that is assumed of them, until a second round shows it.
    """
    tables = [  # for each set, rounds × groups of its questions
        np.array([unpacked(head.influences[name]) - unpacked(base.influences[name]) for base, head in rounds])
        / len(sets)
        for name in sets
    ]
    count = len(gaps)
    questions = _sum([Noise(float(np.square(one.mean(axis=0)).sum()), one.shape[1] - 1) for one in tables])
    irreducible = 0.0
    if count > 1:
        # A seed moves single answers, which the tables show well, and all answers at once, which few rounds hardly do.
        interaction = sum(float(table.var(axis=0, ddof=1).sum()) for table in tables)
        seeds = Noise(max(0, variance(gaps) - interaction) / count, count - 1)
        irreducible = max(0, questions.variance - interaction / count)
    whole = _sum([questions, seeds])
    of_rounds = Noise(whole.variance - irreducible, whole.degrees)
    return Estimate(fmean(gaps), count, of_rounds, Noise(irreducible, questions.degrees))


def _weight(one: Round, other: Round) -> float:
    if not (one.turn_s and other.turn_s):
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
