"""The rules of a bisection's steps, on seeded times."""

import numpy as np
import pytest

from tests.made_up import changed, record
from w2vbench.commands.bisect import BisectRule, Mark
from w2vbench.stats.estimate import LOOKS
from w2vbench.stats.metric import Metric

RULE = BisectRule(Metric.named("time"), whole_change=0.1)
ONE_ROUND = record([1])


def timed(seconds):
    return changed(ONE_ROUND, rounds=[changed(ONE_ROUND.rounds[0], wall_s=one) for one in seconds])


def first_answers(ask, *seconds):
    """Each round has a drift that all share, and 3% of noise that they do not."""
    for seed in range(200):
        draw = np.random.default_rng(seed)
        drift = draw.lognormal(0, 0.3, LOOKS[-1])
        times = [usual * drift * draw.lognormal(0, 0.03, LOOKS[-1]) for usual in seconds]
        answers = (ask(*(timed(one[:look]) for one in times)) for look in LOOKS)
        yield next((answer for answer in answers if answer is not None), None)


@pytest.mark.parametrize(
    ("seconds", "right"),
    [((1, 1, 1.1), Mark.GOOD), ((1, 1.1, 1.1), Mark.BAD), ((1, 1.03, 1.061), Mark.CREEP)],
)
def test_a_commit_is_marked_by_where_the_change_lies(seconds, right):
    assert list(first_answers(RULE.mark, *seconds)).count(right) >= (180 if right is Mark.CREEP else 198)


@pytest.mark.parametrize(("after", "right"), [(1, False), (1.01, False), (1.1, True)])
def test_a_commit_that_changed_little_is_not_named(after, right):
    assert list(first_answers(RULE.is_step, 1, after)).count(right) >= 198
