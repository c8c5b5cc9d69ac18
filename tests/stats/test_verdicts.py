import math

import numpy as np
import pytest
from scipy import stats

from w2vbench.messages import InputError
from w2vbench.stats.comparison import Comparison
from w2vbench.stats.estimate import Estimate, Noise, between_runs, paired
from w2vbench.stats.gate import as_finding
from w2vbench.stats.metric import Limits, Metric


def judge(metric, estimate, limit, risk):
    return as_finding("it", Comparison(Metric(metric, limit), estimate, risk))


@pytest.mark.parametrize(
    ("metric", "change", "error", "verdict"),
    [
        ("time", 0.10, 0.01, "regressed"),
        ("time", -0.10, 0.01, "improved"),
        ("time", 0.02, 0.001, "unchanged"),  # significant, but small
        ("time", 0.10, 0.10, "inconclusive"),  # large, but not significant
        ("time", 0.00, 0.10, "inconclusive"),
        ("wordsim353", -0.10, 0.01, "regressed"),
        ("wordsim353", 0.10, 0.01, "improved"),
    ],
)
def test_a_verdict_needs_both_size_and_significance(metric, change, error, verdict):
    assert judge(metric, Estimate(change, 3, Noise(error**2, 30)), 0.05, 0.01).verdict == verdict


@pytest.mark.parametrize(
    ("change", "error", "verdict", "standing"),
    [
        (0.04, 0.01, "inconclusive", "ahead"),
        (0.02, 0.001, "unchanged", "level"),
        (-0.1, 0.01, "improved", "unknown"),
    ],
)
def test_the_gate_and_the_leaderboard_read_one_interval_by_their_own_rules(change, error, verdict, standing):
    comparison = Comparison(Metric.named("time"), Estimate(change, 3, Noise(error**2, 30)), 0.01)
    assert (comparison.verdict, comparison.standing) == (verdict, standing)


def test_a_number_of_rounds_is_given_only_where_it_decides_nine_times_in_ten():
    random, decided = np.random.default_rng(0), []

    def compare(change, noise, rounds):
        return Comparison(
            Metric.named("time"), paired([0] * rounds, random.normal(change, noise, rounds)), 0.001
        )

    for change, noise in random.uniform([0, 0.01], [0.15, 0.08], (400, 2)):
        first = compare(change, noise, 4)
        if first.verdict == "inconclusive" and (
            rounds := first.rounds_needed(lambda one: one.verdict != "inconclusive")
        ):
            decided.append(compare(change, noise, rounds).verdict != "inconclusive")
    assert len(decided) > 50
    assert np.mean(decided) >= 0.9


def test_no_number_of_rounds_is_given_where_the_drift_between_runs_decides():
    estimate = between_runs("memory", np.log([100] * 3).tolist(), np.log([103] * 3).tolist(), [])
    comparison = Comparison(Metric.named("memory"), estimate, 0.0025)
    assert comparison.verdict == "inconclusive"
    assert comparison.rounds_needed(lambda one: one.verdict != "inconclusive") is None


def test_the_paired_interval_is_students():
    base, head = np.log([[3.0, 3.4, 2.9, 3.1], [3.3, 3.6, 3.3, 3.4]])
    finding = judge("time", paired(base, head), 0.05, 0.005)
    expected = stats.ttest_rel(head, base).confidence_interval(0.99)
    assert (finding.low, finding.high) == pytest.approx(np.expm1(expected))


@pytest.mark.parametrize(("drift", "earlier_runs"), [(0.08, 1), (0.15, 20)])
def test_drift_between_steady_runs_is_no_regression(drift, earlier_runs):
    """Rounds agree to 1% within each run, so a t-test would cry wolf about every third time."""
    random = np.random.default_rng(1)
    alarms = 0
    for _ in range(500):
        *past, head = [
            random.normal(level, 0.01, 3).tolist() for level in random.normal(0, drift, earlier_runs + 1)
        ]
        estimate = between_runs("time", past[-1], head, past)
        alarms += judge("time", estimate, 0.05, 0.01).verdict == "regressed"
    assert alarms <= 12


def test_a_steady_history_narrows_the_interval():
    past = [[0.0, 0.001 * run, -0.001] for run in range(20)]
    head = [math.log(1.3)] * 3
    verdicts = [
        judge("time", between_runs("time", past[-1], head, known), 0.05, 0.002).verdict
        for known in ([], past)
    ]
    assert verdicts == ["inconclusive", "regressed"]


def test_limits_are_by_metric():
    limits = Limits.parse(["time=1%", "score=0.1", "heldout=0.01"])
    assert [limits.metric(name).limit for name in ("time", "cost", "memory", "analogy", "heldout")] == [
        0.01,
        0.01,
        0.05,
        0.1,
        0.01,
    ]


@pytest.mark.parametrize("word", ["time", "time=5", "time=-1%", "time=nan", "time=0", "time=fast"])
def test_a_senseless_limit_is_refused(word):
    with pytest.raises(InputError, match="write it like time=5%"):
        Limits.parse([word])
