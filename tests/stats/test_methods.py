"""A history from before there were races still gates, and the change of method is no regression."""

import pytest
from pytest_benchmark.utils import parse_compare_fail

from tests.made_up import raced, record, run
from w2vbench import Bench
from w2vbench.commands.benchmark.gating import Gate, GateFlags
from w2vbench.options import Options
from w2vbench.stats.allowances import allowance_for_turns
from w2vbench.store.history import History


def failures(tmp_path, head, checks=()):
    history = History(tmp_path)
    for day in range(20):
        history.add(run(record([10] * 20), day=day), "old")
    flags = GateFlags(None, list(map(parse_compare_fail, checks)), Options())
    Gate(Bench(progress=False).open_run, flags, history, [["heldout"]]).judge(*run(head).records, task=None)
    return [finding.metric for finding in head.regressions]


@pytest.mark.parametrize(
    ("seconds", "in_turns", "failed"),
    [(10.9, False, ["time"]), (10.9, True, []), (12, True, ["time"])],
)
def test_the_cost_of_turns_is_allowed_for(tmp_path, seconds, in_turns, failed):
    head = record([seconds] * 3)
    assert failures(tmp_path, raced(head)[0] if in_turns else head, ["median:5%"]) == failed


@pytest.mark.parametrize(("shared_mib", "failed"), [(20, []), (0, ["memory"])])
def test_files_that_old_runs_left_out_are_no_growth(tmp_path, shared_mib, failed):
    (head,) = raced(record(memory=120))
    for finished in head.rounds:
        finished.shared_files_mib = shared_mib
    assert failures(tmp_path, head) == failed


def test_doubled_work_in_turns_fails_against_an_old_history(tmp_path):
    assert failures(tmp_path, raced(record([20] * 3))[0]) == ["time"]


def test_the_allowance_goes_by_which_run_took_turns():
    (in_turns,), alone = raced(record()), record()
    pairs = (alone, alone), (in_turns, in_turns), (alone, in_turns), (in_turns, alone)
    assert [allowance_for_turns(*pair) for pair in pairs] == [0, 0, 0.1, 0.3]


def test_two_runs_that_both_gave_up_turns_get_no_allowance():
    base, head = raced(record(), record())
    for finished in (*base.rounds[1:], *head.rounds[1:]):
        finished.turn_s = None
    assert allowance_for_turns(base, head) == 0
