"""The runs at which a figure moved to another level, and stayed there. docs/reports.md explains the method."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from w2vbench.stats.comparison import Comparison
from w2vbench.stats.estimate import Estimate, Noise
from w2vbench.stats.metric import Metric

Series = NDArray[np.float64]

FEWEST_RUNS = 5
_SHORTEST_LEVEL = 2
_RISK = 0.005  # of a false step in one direction, shared among all the runs where one could be
_OUTLIER_DEVIATIONS = 3.5
_CONFIDENCE = 0.95
# Smooths the change-point probabilities over ±2 runs. The middle weighs most, so that a clear step stays put.
_SMOOTHING = (1, 1, 1.1, 1, 1)


@dataclass(frozen=True)
class Step:
    """A change of level, as a `Comparison` gives it. Runs are counted from 0."""

    at: int  # the first run of the new level
    last_before: int  # noise blurs the place: the step is very likely between these two runs
    first_after: int
    change: float
    low: float
    high: float
    is_gradual: bool  # a slope fits better than a step


def find_steps(metric: Metric, figures: Sequence[float]) -> list[Step]:
    """Find the steps that are over the limit and beyond the noise. `figures` has one for each run, oldest first."""
    series = np.array(metric.scaled(figures), dtype=float)
    least = math.log1p(metric.limit) if metric.is_ratio else metric.limit
    if len(series) < FEWEST_RUNS or np.ptp(series) < least:
        return []
    least_noise = least / 10  # figures that repeat exactly would make a step of any wobble
    # From the differences between neighbours, which a step hardly touches. 1.048 makes it a standard deviation.
    noise = max(1.048 * float(np.median(np.abs(np.diff(series)))), least_noise)
    series = _without_outliers(series, noise)
    edges = [0, *_candidates(series, noise)]
    while len(edges) > 2:
        scatter = max(_scatter(series, edges), least_noise**2)
        changes = _changes(series, edges, scatter)
        strengths = [abs(one.difference) / max(one.margin(_RISK / len(series)), least) for one in changes]
        if min(strengths) > 1:
            around = zip(edges, edges[2:], changes, strict=False)
            return [_step(metric, series[start:end], start, one, scatter) for start, end, one in around]
        del edges[1 + int(np.argmin(strengths))]
    return []


def _without_outliers(series: Series, noise: float) -> Series:
    from scipy.ndimage import median_filter

    usual = median_filter(series, size=5, mode="mirror")
    return np.where(np.abs(series - usual) > _OUTLIER_DEVIATIONS * noise, usual, series)


def _candidates(series: Series, noise: float) -> list[int]:
    """Propose where each level ends, by PELT. Its penalty is mild, since each candidate is then tested."""
    from ruptures import KernelCPD

    search = KernelCPD("linear", min_size=_SHORTEST_LEVEL).fit((series - series.mean()) / noise)
    return list(map(int, search.predict(pen=2 * math.log(len(series)))))


def _scatter(series: Series, edges: Sequence[int]) -> float:
    """Return the variance of the runs about their levels."""
    squares = sum(series[start:end].var() * (end - start) for start, end in pairwise(edges))
    return float(squares / _degrees(edges))


def _degrees(edges: Sequence[int]) -> int:
    return edges[-1] - (len(edges) - 1)


def _changes(series: Series, edges: Sequence[int], scatter: float) -> list[Estimate]:
    return [
        Estimate(
            float(after.mean() - before.mean()),
            min(len(before), len(after)),
            Noise(scatter * (1 / len(before) + 1 / len(after)), _degrees(edges)),
        )
        for before, after in pairwise(np.split(series, edges[1:-1]))
    ]


def _step(metric: Metric, two_levels: Series, start: int, estimate: Estimate, scatter: float) -> Step:
    count = len(two_levels)
    centred = two_levels - two_levels.mean()
    places = np.arange(1, count)
    explained = np.cumsum(centred)[:-1] ** 2 * count / (places * (count - places))  # by a step at each place
    chances = np.exp((explained - explained.max()) / (2 * scatter))
    chances /= chances.sum()
    at = places[np.convolve(chances, _SMOOTHING)[2:-2].argmax()]
    earliest, latest = places[
        np.searchsorted(np.cumsum(chances), [(1 - _CONFIDENCE) / 2, (1 + _CONFIDENCE) / 2])
    ]

    slope = np.arange(count) - (count - 1) / 2
    is_gradual = bool((slope @ centred) ** 2 / (slope @ slope) > explained.max())
    before, after = (0, count - 1) if is_gradual else (min(earliest, at) - 1, max(latest, at))

    size = Comparison(metric, estimate, (1 - _CONFIDENCE) / 2)
    return Step(
        start + int(at), start + int(before), start + int(after), size.change, *size.interval, is_gradual
    )
