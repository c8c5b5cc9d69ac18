"""Which framework a report says to use, and on what grounds."""

import json

import pytest

from tests.made_up import CORPUS, SETTINGS, changed, raced, record, run
from tests.report.helpers import board, columns, overview, printed, race_of_three
from w2vbench.report.choice import in_words
from w2vbench.report.exports import as_json, as_markdown, flat_records
from w2vbench.report.page import as_html
from w2vbench.report.summary import summarise
from w2vbench.report.tables import in_brief, leaderboard
from w2vbench.stats.choice import Alternative, IfMemoryIsShort, Why, choose
from w2vbench.stats.ranking import WholeRuns


def choice_among(*records):
    return choose(board(run(*records)).ranking)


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


@pytest.mark.parametrize("ours", ["simd", "simd-2", "triton-gpu"])
def test_our_own_kernel_is_chosen_as_such_beside_the_best_outside_framework(ours):
    _, originalc, _ = rivals = race_of_three()  # of which the fastest learns too little
    own = originalc.model_copy(update={"framework": ours, "name": ours}, deep=True)
    for finished in own.rounds:
        finished.wall_s /= 4
    choice = choice_among(*raced(own, *rivals))
    outsider = choice.best_outsider
    assert (choice.name, outsider.name) == (ours, "originalc")
    assert (outsider.time_lead.change, outsider.time_lead.verdict) == (pytest.approx(3), "ahead")
    assert outsider.quality_lead.verdict == "level"
    assert "w2vbench's own" in (words := str(in_words(choice)))
    assert "outside framework is originalc, which is behind on time and level on wordsim353" in words


def test_an_outside_framework_that_is_chosen_needs_no_second_opinion():
    choice = choice_among(*raced(record([1] * 3), record([9] * 3, framework="simd")))
    assert (choice.name, choice.best_outsider) == ("gensim", None)


def test_a_choice_that_rests_on_a_quick_start_says_so():
    slow_to_start = record([12] * 3, framework="mine")
    for finished in slow_to_start.rounds:
        finished.phases_s = {"startup": 10, "training": 2}
    choice = choice_among(*raced(record(), slow_to_start))
    assert choice.for_a_longer_job == Alternative("mine", 2, 7)
    assert "2.0 s against 7.0" in str(in_words(choice))


def test_a_choice_says_what_is_not_known():
    choice = choice_among(*raced(record([10], score=0.48), record([10.3], memory=97, framework="mine")))
    assert (choice.name, choice.why, choice.quality_lead.leader) == ("gensim", Why.MAY_BE_LEVEL, "mine")
    assert (choice.rival, choice.time_lead.verdict) == ("mine", "unknown")
    assert choice.for_little_memory[0] is IfMemoryIsShort.OTHER_MAY_NEED_LESS
    assert "0.103 below" in str(in_words(choice))


def test_a_lone_record_is_chosen_but_a_report_has_nothing_to_say_of_it():
    alone = board(run(record()))
    assert (choose(alone.ranking).name, choose(alone.ranking).rival) == ("gensim", None)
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
    assert (sweep.title, choose(sweep.ranking).name) == ("sg-ns+epochs2 on text", "gensim, size 50")
    shown = columns(leaderboard(sweep))
    assert shown["framework"] == [f"gensim, size {size}" for size in (25, 50, 100, 200)]
    assert (shown["vs fastest"][-1], shown["wordsim353"][0]) == ("8.00×", "0.300")


def scored(framework, seconds, name, score, low, **changes):
    """Has only this score, and by default no threshold."""
    one = record([seconds] * 3, framework=framework, **{"thresholds": {}} | changes)
    for finished in one.rounds:
        finished.quality, finished.intervals = {name: score}, {name: (low, 1)} if score else {}
    return one


@pytest.mark.parametrize(
    ("name", "score", "low", "changes", "is_chosen"),
    [
        ("heldout", None, None, {}, False),
        ("heldout", None, None, {"thresholds": {"heldout": 0}}, True),
        ("heldout", 0.51, 0.48, {"thresholds": {"heldout": 0.4}}, False),
        ("heldout", 0.54, 0.51, {"thresholds": {"heldout": 0.53}}, True),
        ("heldout", 0.6, 0.57, {"thresholds": {"heldout": 0.4}}, True),
        ("wordsim353", 0.33, 0.01, {}, False),  # one of forty random trainings does as well
        ("wordsim353", 0.6, 0.35, {}, True),
        ("analogy", 0.005, 0.001, {}, False),
        ("link_auc", 0.52, 0.48, {}, False),
        ("hit_rate", 0.07, 0.06, {"corpus": changed(CORPUS, vocabulary=150)}, False),
        ("hit_rate", 0.07, 0.06, {}, True),
        ("topic", 0.6, 0.55, {"chance": {"topic": 0.58}}, False),
        ("topic", 0.6, 0.55, {"chance": {"topic": 0.3}}, True),
    ],
)
def test_only_what_is_shown_to_learn_is_chosen(name, score, low, changes, is_chosen):
    records = [scored(who, seconds, name, score, low, **changes) for who, seconds in [("a", 1), ("b", 9)]]
    summary = summarise(board(run(*raced(*records))))
    assert (bool(summary.choice), bool(summary.why_no_choice)) == (is_chosen, not is_chosen)


def test_a_fast_one_that_may_not_have_learned_gives_way_to_one_that_did():
    choice = choice_among(
        *raced(scored("a", 1, "simlex999", 0.3, -0.1), scored("b", 9, "simlex999", 0.5, 0.3))
    )
    assert (choice.name, choice.why) == ("b", Why.ONLY_ONE_TRAINED)


def test_every_report_says_how_much_text_a_choice_needs():
    tiny = changed(CORPUS, tokens=5_000)
    saved = run(*raced(*(scored(who, 1, "heldout", None, None, corpus=tiny) for who in "ab")))
    for text in printed(saved), as_markdown(overview(saved)), as_html(overview(saved)):
        assert "No choice" in text
        assert "about 100,000 tokens" in " ".join(text.split())


@pytest.mark.parametrize(
    ("device", "cpu_s", "files", "chosen"),
    [
        ("gpu", 0.05, "a", "mine"),
        ("gpu", 0.3, "aa", "mine"),
        ("gpu", 0.05, "aa", "gensim"),
        ("cpu", 0.3, "a", "mine"),
        ("cpu", 0.3, "aa", "gensim"),
        ("cpu", 0.05, "a", "gensim"),
        ("cpu", 0.05, "ab", "mine"),
    ],
)
def test_one_round_tells_a_fast_trainer_from_a_copier(device, cpu_s, files, chosen):
    mine = record([cpu_s] * len(files), framework="mine", device=device)
    for finished, digest in zip(mine.rounds, files, strict=True):
        finished.vectors_sha256 = digest
    mine.rounds, mine.confirming_rounds = mine.rounds[:1], mine.rounds[1:]
    assert choice_among(*raced(mine, record([10]))).name == chosen


def test_epochs_that_a_trainer_ignores_are_not_its_work():
    """Fifty epochs of a million tokens in 3 s would be too fast to believe."""
    mine = record([3] * 3, framework="mine", settings=changed(SETTINGS, epochs=50), ignored=["epochs"])
    for finished in mine.rounds:
        finished.vectors_sha256 = "same"
    both = board(run(*raced(mine, record(settings=mine.settings))))
    assert choose(both.ranking).name == "mine"
    assert [leaderboard(both).catalogue["speed"].cell(one).value for one in both.valid] == [None, 50e6 / 7]


def close_race(rival_s=12, whole_s=(), **changes):
    """The C tool takes 10 s in turns, and gensim takes 12 s in whole runs."""
    records = raced(record([10] * 4, framework="originalc"), record([rival_s] * 4), **changes)
    for one, times in zip(records, [whole_s, [12] * len(whole_s)], strict=True):
        one.confirming_rounds = [changed(whole, heat=f"whole{whole.seed}") for whole in record(times).rounds]
    return records


@pytest.mark.parametrize(
    ("whole_s", "said", "chosen", "verdict"),
    [
        ([], None, "originalc", "ahead"),
        ([10, 10.1, 9.9, 10], WholeRuns.CONFIRM, "originalc", "ahead"),
        ([9, 14, 10, 13], WholeRuns.SAME_ORDER, "originalc", "ahead"),
        ([12, 12.01, 12.02, 12], WholeRuns.LEVEL, "originalc", "level"),
        ([10, 15, 11, 14], WholeRuns.OTHER_ORDER, "originalc", "unknown"),
        ([14, 14.1, 13.9, 14], WholeRuns.OVERRULE, "gensim", "ahead"),
    ],
)
def test_whole_runs_decide_a_close_lead_or_leave_it_unknown(whole_s, said, chosen, verdict):
    choice = choice_among(*close_race(whole_s=whole_s))
    assert (choice.time_lead.whole_runs, choice.name, choice.time_lead.verdict) == (said, chosen, verdict)
    assert bool(choice.unconfirmed_pair) == (not whole_s)
    assert "one after the other" in str(in_words(choice)).lower()


@pytest.mark.parametrize("in_turns", [[12] * 4, [9, 14, 10, 13]], ids=["proved", "unproved"])
@pytest.mark.parametrize(
    "whole_s",
    [[10, 10.1, 9.9, 10], [9, 14, 10, 13], [12, 12.01, 12.02, 12], [10, 15, 11, 14], [14, 14.1, 13.9, 14]],
)
def test_a_pair_has_one_verdict_wherever_it_is_shown(in_turns, whole_s):
    records = close_race(whole_s=whole_s)
    for finished, seconds in zip(records[1].rounds, in_turns, strict=True):
        finished.wall_s = seconds
    saved = run(*records)
    lead = (choice := choose(board(saved).ranking)).time_lead
    expected = choice.name, lead.verdict, lead.change

    in_json = next(one for one in json.loads(as_json(overview(saved))) if one["metric"] == "time")
    assert (in_json["leader"], in_json["verdict"], in_json["change"]) == expected
    in_csv = next(one for one in flat_records(overview(saved)) if one["framework"] == choice.rival)
    assert (in_csv["time_leader"], in_csv["time_verdict"], in_csv["time_change"]) == expected
    on_screen = columns(in_brief(board(saved)))
    assert on_screen["framework"] == [choice.name, choice.rival]
    assert on_screen["vs fastest"][1].partition(", ")[2] == lead.verdict.replace("ahead", "")


@pytest.mark.parametrize(
    "changes",
    [
        {"rival_s": 14},
        {"rival_s": 10.1},
        {"settings": changed(SETTINGS, workers=1)},
        {"timing": "whole_runs"},
    ],
)
def test_a_lead_that_turns_cannot_have_made_needs_no_whole_runs(changes):
    choice = choice_among(*close_race(**changes))
    assert (choice.unconfirmed_pair, choice.time_lead.whole_runs) == ((), None)
