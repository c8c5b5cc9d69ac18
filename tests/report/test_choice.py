"""Which framework a report says to use, and on what grounds."""

import pytest

from tests.made_up import SETTINGS, changed, raced, record, run
from tests.report.helpers import board, columns, race_of_three
from w2vbench.report.choice import Alternative, IfMemoryIsShort, Why, choose, summarise
from w2vbench.report.tables import leaderboard


def choice_among(*records):
    return choose(board(run(*records)))


def test_the_choice_is_the_fastest_of_those_that_are_as_good_as_the_best():
    choice = choice_among(*(records := race_of_three()))
    assert (choice.record, choice.name, choice.why) == (records[1], "originalc", Why.LEVEL)
    assert (choice.rival, choice.time_lead.verdict) == ("gensim", "ahead")
    assert choice.time_lead.change == pytest.approx(0.5)
    assert choice.for_a_longer_job is None
    assert choice.for_little_memory == (IfMemoryIsShort.USE_OTHER, Alternative("gensim", 100, 500))


def test_the_only_good_one_is_chosen_at_its_price_in_time_and_memory():
    choice = choice_among(*race_of_three()[::2])
    assert (choice.name, choice.why) == ("gensim", Why.BEST_QUALITY)
    assert choice.rival == choice.time_lead.leader == "sloppy"
    assert choice.time_lead.change == pytest.approx(6.5)
    assert choice.for_little_memory == (IfMemoryIsShort.OTHER_SCORES_LOWER, Alternative("sloppy", 50, 100))


def test_a_choice_that_rests_on_a_quick_start_says_so():
    slow_to_start = record([12] * 3, framework="mine")
    for finished in slow_to_start.rounds:
        finished.phases_s = {"startup": 10, "training": 2}
    choice = choice_among(*raced(record(), slow_to_start))
    assert choice.for_a_longer_job == Alternative("mine", 2, 7)
    assert "2.0 s against 7.0" in str(choice)


def test_a_choice_says_what_is_not_known():
    choice = choice_among(*raced(record([10], score=0.48), record([10.3], memory=97, framework="mine")))
    assert (choice.name, choice.why, choice.quality_lead.leader) == ("gensim", Why.MAY_BE_LEVEL, "mine")
    assert (choice.rival, choice.time_lead.verdict) == ("mine", "unknown")
    assert choice.for_little_memory[0] is IfMemoryIsShort.OTHER_MAY_NEED_LESS
    assert "0.044 below" in str(choice)


def test_a_lone_record_is_chosen_but_a_report_has_nothing_to_say_of_it():
    alone = board(run(record()))
    assert (choose(alone).name, choose(alone).rival) == ("gensim", None)
    assert summarise(alone).choice is None


def test_without_a_fair_time_there_is_no_choice():
    assert choice_among(record(contended=True), record(framework="mine", contended=True)) is None


def test_a_sweep_is_one_table_with_one_winner():
    records = [
        record(
            [n / 10] * 3, score=score, setting=f"sg-ns+epochs2+size{n}", settings=changed(SETTINGS, size=n)
        )
        for n, score in {25: 0.3, 50: 0.49, 100: 0.5, 200: 0.5}.items()
    ]
    sweep = board(run(*raced(*records)))
    assert (sweep.title, choose(sweep).name) == ("sg-ns+epochs2 on text", "gensim, size 50")
    shown = columns(leaderboard(sweep))
    assert shown["framework"] == [f"gensim, size {size}" for size in (25, 50, 100, 200)]
    assert (shown["vs fastest"][-1], shown["wordsim353"][0]) == ("8.00×", "0.300")
