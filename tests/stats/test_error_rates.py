"""Identical trainings, from 2% to 30% of noise and from one round up. Each rule must keep to its stated risk."""

import numpy as np
import pytest

from tests.made_up import changed, raced, record, run
from w2vbench.stats.comparison import Comparison
from w2vbench.stats.estimate import LOOKS, between_runs, last_step, paired
from w2vbench.stats.gate import FAMILY_RISK
from w2vbench.stats.metric import Metric
from w2vbench.stats.ranking import RISK, Ranking

pytestmark = [
    pytest.mark.parametrize("noise", [0.02, 0.1, 0.3]),
    pytest.mark.parametrize("rounds", [1, 2, 3, 9]),
]
TIME = Metric.named("time")
(RACED,) = run(*raced(record([1] * 9))).records


@pytest.mark.parametrize("trainings", [2, 5])
def test_false_aheads(noise, rounds, trainings):
    random, wrong, trials = np.random.default_rng(1), 0, 300
    for _ in range(trials):
        records = [
            changed(
                RACED,
                rounds=[changed(one, wall_s=time) for one, time in zip(RACED.rounds, row, strict=False)],
            )
            for row in random.lognormal(0, noise, (trainings, rounds)).tolist()
        ]
        leader, ranking = (
            min(records, key=lambda one: sum(TIME.values(one))),
            Ranking(records, by_quality=False),
        )
        wrong += any(
            ranking.compare(leader, one, TIME).standing == "ahead" for one in records if one is not leader
        )
    assert wrong <= most_by_chance(RISK, trials)


@pytest.mark.parametrize("earlier_runs", [1, 8])
@pytest.mark.heavy
def test_false_regressions_against_a_history(noise, rounds, earlier_runs):
    random, wrong, trials = np.random.default_rng(2), 0, 1_000
    for _ in range(trials):
        *past, head = random.normal(0, noise, (earlier_runs + 1, rounds)).tolist()
        estimate = between_runs("time", past[-1], head, past[last_step(TIME, past) :])
        wrong += (
            Comparison(TIME, estimate, FAMILY_RISK / 2).verdict == "regressed"
        )  # memory has the other half
    assert wrong <= FAMILY_RISK * trials


def test_false_regressions_in_pairs(noise, rounds):
    """`ab` trains two pairs or more, and looks again after more."""
    random, wrong, trials = np.random.default_rng(3), 0, 2_000
    for _ in range(trials):
        base, head = random.normal(0, noise, (2, LOOKS[3])).tolist()
        looks = (paired(base[:count], head[:count]) for count in {max(2, rounds), *LOOKS[:4]})
        wrong += any(
            Comparison(TIME, one, FAMILY_RISK / 2 / len(LOOKS)).verdict == "regressed" for one in looks
        )
    assert wrong <= FAMILY_RISK * trials


def most_by_chance(risk, trials):
    """A rule that uses all of its risk goes over it in some samples, by up to two standard errors."""
    return trials * risk + 2 * (trials * risk * (1 - risk)) ** 0.5
