"""The stop rules, on made-up records, and the loop that asks them, with brief real children."""

import re

import pytest

from tests.made_up import raced, record
from w2vbench import Bench
from w2vbench.commands.leaderboard import until_settled
from w2vbench.run.race import Budget, all_until, everyone, race
from w2vbench.run.training import Training
from w2vbench.stats.gate import pairs_are_judged
from w2vbench.stats.metric import Limits
from w2vbench.store.journal import Journal
from w2vbench.store.record import Status

BUDGET = Budget(rounds=1, seconds=600)
NOISY = [10, 12, 9, 11.5, 10, 11]


def racing(**times):
    return raced(*(record(each, framework=name) for name, each in times.items()), budgeted=True)


def still_open(rule, records):
    return [one.framework for one in rule(records)]


@pytest.mark.parametrize(
    ("rounds", "budget", "wanted"),
    [(3, BUDGET, "abc"), (4, BUDGET, "ab"), (4, Budget(5, 600), "abc")],
    ids=["before the first look", "at a look", "before the rounds that were asked for"],
)
def test_a_leaderboard_gives_rounds_only_to_those_whose_verdicts_are_open(rounds, budget, wanted):
    records = racing(a=[10] * rounds, b=NOISY[:rounds], c=[30] * rounds)
    assert still_open(until_settled(budget), records) == list(wanted)


def test_one_that_has_stopped_sits_out_until_a_look_finds_its_verdict_open_again():
    rule = until_settled(BUDGET)
    assert still_open(rule, racing(a=[10] * 5, b=NOISY[:5], c=[10] * 4)) == ["a", "b"]
    new_leader = [one * 0.93 for one in NOISY]
    assert still_open(rule, racing(a=[10] * 6, b=new_leader, c=[10] * 4)) == ["a", "b", "c"]


def test_a_settled_leaderboard_stops():
    assert still_open(until_settled(BUDGET), racing(a=[10] * 4, b=[20] * 4)) == []


@pytest.mark.parametrize(
    ("head", "changes", "goes_on"),
    [
        ([20] * 3, {}, True),
        ([20] * 4, {}, False),
        ([20] * 5, {}, True),
        ([10] * 4, {}, False),
        (NOISY[:4], {}, True),
        (NOISY[:4], {"memory": 200}, False),
        ([10], {"status": Status.CRASHED}, False),
    ],
    ids=[
        "too early",
        "regressed",
        "between looks",
        "unchanged",
        "inconclusive",
        "one regression is enough",
        "failed",
    ],
)
def test_pairs_go_on_until_a_look_finds_them_clear(head, changes, goes_on):
    sides = [record([10] * len(head)), record(head, **changes)]
    rule = all_until(lambda both: pairs_are_judged(*both, Limits()), Budget(4, 600))
    assert rule(sides) == (sides if goes_on else [])


@pytest.fixture
def trainings(user):
    bench = Bench("planted:4k", size=4, output_dir=user.folder / "out", progress=False)
    tasks = [bench.task(user.actor("random", name=name)[1], "sg-hs") for name in "ab"]
    bench.open_run.prepare(tasks)
    return [Training(bench.open_run, task) for task in tasks]


def seeds_in_the_journal(trainings):
    records = Journal(trainings[0].run.folder.path).read()
    return {one.framework: [finished.seed for finished in one.rounds] for one in records}


def test_the_loop_trains_whom_the_rule_names_and_journals_each_round(trainings):
    a, b = (one.record for one in trainings)
    answers = iter([[a, b], [a], [a, b], []])
    race(trainings, lambda records: next(answers), Budget(rounds=1, seconds=600))
    assert seeds_in_the_journal(trainings) == {"a": [1, 2, 3], "b": [1, 3]}


def test_a_spent_budget_leaves_the_rounds_that_were_asked_for(trainings):
    race(trainings, everyone, Budget(rounds=2, seconds=1e-9))
    assert seeds_in_the_journal(trainings) == {"a": [1, 2], "b": [1, 2]}


def test_one_that_joins_a_resumed_race_makes_up_every_round(trainings):
    trainings[0].record.rounds = record([1, 1]).rounds
    race(trainings, everyone, Budget(rounds=3))
    assert seeds_in_the_journal(trainings) == {"a": [1, 2, 3], "b": [1, 2, 3]}


def test_rounds_from_before_a_resume_count_against_the_budget(trainings):
    for one in trainings:
        one.record.rounds = record([400]).rounds
    race(trainings, everyone, Budget(rounds=1, seconds=900))
    assert [len(one.record.rounds) for one in trainings] == [1, 1]


def overruns(trainings):
    return [warning for warning in trainings[0].run.warnings if "least useful work" in warning]


def test_rounds_that_cannot_fit_are_announced_once_after_the_first_with_their_time(trainings):
    for one in trainings:
        one.record.rounds = record([50]).rounds
    said = []
    race(trainings, lambda records: said.append(overruns(trainings)) or records, Budget(rounds=3, seconds=2))
    assert said[1] == said[-1] == overruns(trainings)
    (warning,) = said[1]
    assert re.search(r"3 rounds, takes about 30\d\.\d s, and --time-budget leaves it 2\.0 s", warning)


@pytest.mark.parametrize("seconds", [0, 600], ids=["no budget", "a budget that fits"])
def test_no_overrun_is_announced_without_one(trainings, seconds):
    race(trainings, lambda records: [] if records[0].rounds[1:] else records, Budget(2, seconds))
    assert (seeds_in_the_journal(trainings)["a"], overruns(trainings)) == ([1, 2], [])
