"""A training against a made-up history."""

import pytest

from tests.made_up import record, run
from w2vbench.options import Options
from w2vbench.stats.baseline import Baseline
from w2vbench.stats.gate import failing
from w2vbench.stats.metric import Limits


def fails(past_s, head_s, accepted=(), wobble=0.0, **changes):
    """Return the metrics that fail. Each run has three rounds around its seconds."""
    records = [
        run(record([seconds * (1 + wobble * step) for step in (-1, 0, 1)], **changes), name=str(day)).records[
            0
        ]
        for day, seconds in enumerate([*past_s, head_s])
    ]
    findings = Baseline(records[:-1], records[:-1], accepted).judge(records[-1], Limits(), 0.0025)
    return [finding.metric for finding in failing(findings, Options())]


@pytest.mark.parametrize(
    ("past_s", "head_s", "failed"),
    [
        ([10], 14, ["time"]),
        ([10], 10.4, []),
        ([30, 30, 10, 10], 20, ["time"]),
        ([30, 30, 10, 10], 10, []),
        ([10, 10, 30, 30], 30, []),
        ([10, 10.4], 10.8, ["time"]),
        ([10, 10.1, 10.2, 10.3, 10.4, 10.5, 10.6], 10.7, ["time"]),
        ([10, 10, 7], 8.5, ["time"]),
    ],
)
def test_it_is_judged_against_the_latest_run_and_the_start_of_its_level(past_s, head_s, failed):
    assert fails(past_s, head_s) == failed


def test_an_accepted_run_starts_a_new_level():
    assert (fails([10, 10, 12], 12), fails([10, 10, 12], 12, accepted=["2"])) == (["time"], [])


@pytest.mark.parametrize(
    ("past_s", "head_s", "code", "failed"),
    [
        ([10, 11, 9.5, 10.8, 9.6], 10.9, "same", []),
        ([10, 11, 9.5, 10.8, 9.6], 10.9, None, ["time"]),
        ([10, 11, 9.5, 10.8, 9.6], 20, "same", ["time"]),
        ([10] * 5, 10.9, "same", ["time"]),
    ],
)
def test_unchanged_code_may_differ_by_the_noise_that_its_history_shows(past_s, head_s, code, failed):
    assert fails(past_s, head_s, wobble=0.005, code_sha256=code) == failed


@pytest.mark.parametrize(
    ("base_s", "head_s", "head_code", "failed"),
    [
        ((20, 10), (14, 14), "new", ["time"]),
        ((20, 10), (10, 10), "new", []),
        ((10, 10), (20, 10), "old", []),
        ((10, 10), (20, 10), "new", ["time"]),
        ((10, 10), (20, 14), "old", ["time"]),
    ],
)
def test_a_busy_machine_neither_hides_a_slowdown_nor_makes_one(base_s, head_s, head_code, failed):
    def timed(wall_s, cpu_s, code):
        made = record([wall_s] * 3, busy=wall_s > cpu_s, code_sha256=code)
        for one in made.rounds:
            one.cpu_s = cpu_s
        return run(made).records

    past = timed(*base_s, "old")
    findings = Baseline(past, past, ()).judge(*timed(*head_s, head_code), Limits(), 0.0025)
    assert [finding.metric for finding in failing(findings, Options())] == failed


@pytest.mark.parametrize(
    ("wall_s", "cpu_s", "write_ns", "code", "failed"),
    [
        (20, 20, (3, 30), "old", []),
        (13, 13, (4, 10), "old", []),
        (20, 20, (3, 7), "old", ["time"]),
        (20, 20, (3, 30), "new", ["time"]),
        (20, 10, (3, 30), "old", ["time"]),
        (40, 40, (3, 30), "old", ["time"]),
    ],
    ids=["distant cores", "slow cores", "same machine", "new code", "it waits", "more than that explains"],
)
def test_unchanged_code_is_not_blamed_for_a_slower_host(wall_s, cpu_s, write_ns, code, failed):
    def timed(wall_s, cpu_s, write_ns, code):
        made = record([wall_s] * 3, code_sha256=code)
        made.settings = made.settings.model_copy(update={"workers": 2})
        for one in made.rounds:
            one.cpu_s, one.own_write_ns, one.shared_write_ns = cpu_s, *write_ns
        return run(made).records

    past = timed(10, 10, (3, 7), "old")
    findings = Baseline(past, past, ()).judge(*timed(wall_s, cpu_s, write_ns, code), Limits(), 0.0025)
    assert [finding.metric for finding in failing(findings, Options())] == failed
