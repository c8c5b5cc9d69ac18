"""How much a metric changed, and how sure that is. docs/regressions.md explains the model."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean, variance

from w2vbench.store.record import MEMORY, TIME

# While rounds are added, the data are looked at only after these numbers of them, and each look gets an equal
# share of the risk. The look when time runs out takes the place of the next one.
LOOKS = (4, 6, 9, 13, 19, 28, 42, 64, 100, 150)


@dataclass(frozen=True)
class Estimate:
    change: float
    variance: float
    degrees: float
    rounds: int

    def margin(self, risk: float) -> float:
        """The true change is further than this in one given direction with probability `risk`."""
        from scipy.special import stdtrit

        return float(stdtrit(self.degrees, 1 - risk)) * math.sqrt(self.variance)


@dataclass(frozen=True)
class _Noise:
    """A variance, and the degrees of freedom behind it."""

    variance: float
    degrees: float

    def pooled_with(self, others: Sequence["_Noise"]) -> "_Noise":
        weights = [noise.degrees for noise in (self, *others)]
        return _Noise(fmean([noise.variance for noise in (self, *others)], weights), sum(weights))


# What is assumed until the data say otherwise: the noise between rounds, and the drift between runs.
_ASSUMED = {
    TIME: (_Noise(0.08**2, 6), _Noise(0.08**2, 10)),
    MEMORY: (_Noise(0.01**2, 6), _Noise(0.005**2, 10)),
    "heldout": (_Noise(0.004**2, 6), _Noise(0.002**2, 10)),
}
_ASSUMED_OF_A_SCORE = (_Noise(0.02**2, 4), _Noise(0.002**2, 10))
_MOST_DEVIATIONS = 10  # a longer step between two runs is a change, not drift


def paired(base: Sequence[float], head: Sequence[float]) -> Estimate:
    differences = [after - before for before, after in zip(base, head, strict=True)]
    count = len(differences)
    return Estimate(fmean(differences), variance(differences) / count, count - 1, count)


def between_runs(
    metric: str, base: Sequence[float], head: Sequence[float], past: Sequence[Sequence[float]]
) -> Estimate:
    """`past` has the rounds of earlier like runs, oldest first."""
    scatter, drift = _ASSUMED.get(metric, _ASSUMED_OF_A_SCORE)
    runs = [head, *past, *([] if base in past else [base])]
    scatter = scatter.pooled_with([_Noise(variance(run), len(run) - 1) for run in runs if len(run) > 1])
    if len(past) > 1:
        # Steps from run to run, not the spread of all, so that one real change in the past counts only once.
        # They are capped, or one large change would hide every later one.
        of_rounds = fmean(scatter.variance / len(run) for run in past)
        cap = _MOST_DEVIATIONS**2 * 2 * (drift.variance + of_rounds)
        steps = fmean(min(cap, (fmean(later) - fmean(earlier)) ** 2) for earlier, later in pairwise(past)) / 2
        unexplained = steps - of_rounds
        drift = drift.pooled_with([_Noise(max(0, unexplained), len(past) - 1)])
    parts = [
        _Noise(scatter.variance * (1 / len(base) + 1 / len(head)), scatter.degrees),
        _Noise(2 * drift.variance, drift.degrees),
    ]
    total = sum(part.variance for part in parts)
    degrees = degrees_of_sum([(part.variance, part.degrees) for part in parts])
    return Estimate(fmean(head) - fmean(base), total, degrees, min(len(base), len(head)))


def degrees_of_sum(parts: Sequence[tuple[float, float]]) -> float:
    """Welch and Satterthwaite's degrees of freedom, for a sum of variances that each come with their own."""
    total = sum(part for part, _ in parts)
    return total**2 / sum(part**2 / degrees for part, degrees in parts) if total else math.inf


def as_share(log_ratio: float) -> float:
    return math.expm1(min(log_ratio, 100))  # the cap keeps a hopeless interval from overflowing
