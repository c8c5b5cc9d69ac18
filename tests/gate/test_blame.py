"""The rules of a bisection's steps, on seeded times."""

from types import SimpleNamespace

import numpy as np
import pytest

from w2vbench.gate.blame import Blame
from w2vbench.gate.estimates import LOOKS
from w2vbench.store.bisection import Mark
from w2vbench.store.record import Finding, Verdict

BLAME = Blame(Finding(benchmark="", metric="time", change=0.1, verdict=Verdict.REGRESSED), limit=0.05)


def first_answers(ask, *seconds):
    """Each round has a drift that all share, and 3% of noise that they do not."""
    for seed in range(200):
        draw = np.random.default_rng(seed)
        drift = draw.lognormal(0, 0.3, LOOKS[-1])
        rounds = [
            [SimpleNamespace(wall_s=one) for one in usual * drift * draw.lognormal(0, 0.03, LOOKS[-1])]
            for usual in seconds
        ]
        answers = (ask(*(SimpleNamespace(rounds=one[:look]) for one in rounds)) for look in LOOKS)
        yield next((answer for answer in answers if answer is not None), None)


@pytest.mark.parametrize(
    ("seconds", "right"),
    [((1, 1, 1.1), Mark.GOOD), ((1, 1.1, 1.1), Mark.BAD), ((1, 1.03, 1.061), Mark.CREEP)],
)
def test_a_commit_is_marked_by_where_the_change_lies(seconds, right):
    assert list(first_answers(BLAME.mark, *seconds)).count(right) >= (180 if right is Mark.CREEP else 198)


@pytest.mark.parametrize(("after", "right"), [(1, False), (1.01, False), (1.1, True)])
def test_a_commit_that_changed_little_is_not_named(after, right):
    assert list(first_answers(BLAME.is_step, 1, after)).count(right) >= 198
