"""Steps in seeded histories. scripts/step_trials.py measures the same rates over more of them."""

import numpy as np
import pytest

from w2vbench.stats.metric import Metric
from w2vbench.stats.steps import find_steps


def noisy(seed, runs=100, noise=0.08):
    return 10 * np.exp(np.random.default_rng(seed).normal(0, noise, runs))


def steps_in(times):
    return find_steps(Metric.named("time"), list(times))


def test_a_step_of_15_percent_in_8_percent_noise_is_placed_within_two_runs():
    placed = covered = 0
    for seed in range(500):
        times, at = noisy(seed), 10 + seed % 81
        times[at:] *= 1.15
        steps = steps_in(times)
        placed += any(abs(step.at - at) <= 2 for step in steps)
        covered += any(step.last_before < at <= step.first_after for step in steps)
    assert placed >= 450
    assert covered >= 470


@pytest.mark.parametrize("runs", [5, 12, 100])
def test_a_flat_history_seldom_shows_a_step(runs):
    assert sum(bool(steps_in(noisy(seed, runs))) for seed in range(300)) <= 15


@pytest.mark.parametrize("at", [0, 1, 15, 28, 29])
def test_one_odd_run_is_no_step(at):
    times = noisy(1, 30, 0.02)
    times[at] *= 3
    assert steps_in(times) == []


def test_clear_steps_are_placed_exactly_and_one_within_the_limit_is_left_out():
    up, down = find_steps(Metric.named("memory"), [100] * 5 + [120] * 9 + [121] * 9 + [60] * 2)
    assert (up.last_before, up.at, up.first_after, down.at) == (4, 5, 5, 23)
    assert up.low < 0.205 < up.high < 0.22
    assert not up.is_gradual


def test_a_score_moves_by_a_difference():
    (step,) = find_steps(Metric.named("wordsim353"), [0.1] * 3 + [-0.1] * 3)
    assert (step.at, step.change) == (3, pytest.approx(-0.2))


def test_a_creep_is_called_gradual():
    steps = steps_in(noisy(1, noise=0.01) * np.linspace(1, 1.2, 100))
    assert steps
    assert all(step.is_gradual for step in steps)
