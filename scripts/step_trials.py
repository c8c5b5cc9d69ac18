"""How often a step in a seeded history is found and placed: `python scripts/step_trials.py`."""

import math

import numpy as np

from w2vbench.stats.metric import Metric
from w2vbench.stats.steps import Step, find_steps

HISTORIES, RUNS, NOISE, STEP, LIMIT = 2_000, 100, 0.08, 1.15, 0.05


def history(seed: int, at: int = RUNS, outlier: bool = False) -> np.ndarray:
    generator = np.random.default_rng(seed)
    times = 10 * np.exp(generator.normal(0, NOISE, RUNS))
    times[at:] *= STEP
    times[generator.integers(RUNS)] *= 3 if outlier else 1
    return times


def steps_in(times: np.ndarray) -> list[Step]:
    return find_steps(Metric("time", LIMIT), times.tolist())


def best_possible_place(times: np.ndarray, places: range) -> int:
    """For one who is told both levels, the noise, and the places that the step can have."""
    size, logs = math.log(STEP), np.log(times / 10)
    evidence = np.cumsum((size * (logs - size / 2) / NOISE**2)[::-1])[::-1][places]
    return places[np.convolve(np.exp(evidence - evidence.max()), np.ones(5), "same").argmax()]


def try_steps(places: range) -> None:
    counts = np.zeros(5)
    for seed in range(HISTORIES):
        at = places[seed % len(places)]
        steps = steps_in(times := history(seed, at))
        counts += [
            bool(steps),
            any(abs(step.at - at) <= 2 for step in steps),
            any(step.last_before < at <= step.first_after for step in steps),
            len(steps) > 1,
            abs(best_possible_place(times, places) - at) <= 2,
        ]
    names = "found", "placed within two runs", "inside the range given", "a second step", "best possible"
    rates = ", ".join(f"{name} {count / HISTORIES:.1%}" for name, count in zip(names, counts, strict=True))
    print(f"a step after {places[0]} to {places[-1]} runs: {rates}")


if __name__ == "__main__":
    try_steps(range(10, 91))
    try_steps(range(91, 99))
    for outlier in False, True:
        false = sum(bool(steps_in(history(seed, outlier=outlier))) for seed in range(HISTORIES))
        print(
            f"no step{', one run of three times the time' if outlier else ''}: {false / HISTORIES:.1%} show one"
        )
