"""The statistics, on many races whose truth is known."""

from itertools import permutations

import numpy as np
import pytest

from tests.made_up import changed, raced, record
from w2vbench.quality.score import groups_of, influences_on_share, packed
from w2vbench.stats.estimate import LOOKS
from w2vbench.stats.methods import MethodRanking, choose_method
from w2vbench.stats.metric import Metric
from w2vbench.stats.ranking import Ranking

(RACED,) = raced(record([1] * LOOKS[6]))


def times_of(random, work, rounds, noise):
    """The machine's speed moves by 20% from round to round, for all alike."""
    return np.outer(work, random.lognormal(0, 0.2, rounds)) * random.lognormal(0, noise, (len(work), rounds))


def ranking_of(times, budgeted=False):
    def timed(name, seconds):
        rounds = [changed(one, wall_s=wall_s) for one, wall_s in zip(RACED.rounds, seconds, strict=False)]
        return changed(RACED, name=name, budgeted=budgeted, rounds=rounds)

    return Ranking([timed(str(at), row) for at, row in enumerate(times)], by_quality=False)


def test_one_round_does_not_place_a_small_gap_but_does_a_large_one():
    assert [lead.verdict for lead in ranking_of(np.array([[1], [1.14], [5]])).leads("time")] == [
        "unknown",
        "ahead",
    ]


def until_settled(times):
    for count in LOOKS[:7]:
        leads = ranking_of(times[:, :count], budgeted=True).leads("time")
        if not any(lead.needs_rounds for lead in leads):
            break
    return {int(lead.other): lead.verdict for lead in leads}


def test_stopping_as_soon_as_it_is_settled_adds_no_false_verdicts():
    random = np.random.default_rng(2)
    races = [until_settled(times_of(random, [1, 1, 1, 1.1, 1.25], 42, 0.02)) for _ in range(200)]
    assert sum((race.pop(3, None), race.pop(4, None)) == ("ahead", "ahead") for race in races) >= 195
    assert sum("ahead" in race.values() for race in races) <= 4
    assert sum(set(race.values()) == {"level"} for race in races) >= 190


def answering(random, name, skill, difficulty, rounds, seed_noise):
    """It has its own way with each question, and each seed moves single answers and all at once."""
    own = skill + difficulty + random.normal(0, 0.3, len(difficulty))
    noise = random.normal(0, 0.4, (rounds, len(own))) + random.normal(0, seed_noise, (rounds, 1))
    answers, trained = own + noise > 0, record([1] * rounds, name=name)
    for finished, right in zip(trained.rounds, answers, strict=True):
        finished.influences["analogy"] = packed(influences_on_share(groups_of(range(len(right))), right))
        finished.quality["analogy"] = right.mean()
    return trained


def score_lead(random, skill, questions, rounds, seed_noise=0):
    difficulty = random.normal(0, 2, questions)
    pair = [answering(random, *one, difficulty, rounds, seed_noise) for one in (("a", 0), ("b", skill))]
    return Ranking(pair).lead(*pair, Metric.named("analogy"))


@pytest.mark.parametrize(("rounds", "seed_noise"), [(1, 0), (3, 0), (3, 0.1), (10, 0.1)])
def test_a_scores_interval_covers_both_the_seeds_and_the_questions(rounds, seed_noise):
    random = np.random.default_rng(3)
    leads = [score_lead(random, 0, 400, rounds, seed_noise) for _ in range(200)]
    assert 0.9 <= np.mean([lead.low <= 0 <= lead.high for lead in leads]) < 1
    assert np.median([lead.high - lead.low for lead in leads]) < 2 * 1.96 * np.sqrt(
        2 * 0.25 / 400
    )  # unpaired


def as_methods(questions, **skills):
    random = np.random.default_rng(5)
    difficulty = random.normal(0, 2, questions)
    return [
        changed(answering(random, method, skill, difficulty, 1, 0), method=method, framework=method)
        for method, skill in skills.items()
    ]


@pytest.mark.parametrize(("method", "width"), [("ease", 0.0059), ("als", 0.025)])
def test_only_a_random_method_is_assumed_to_have_noise_of_seeds(method, width):
    """They answer 11% of the questions differently, so those alone give a width of 4 √(0.11 / 50,000)."""
    pair = as_methods(50_000, cooccurrence=0, **{method: 0})
    lead = Ranking(pair).lead(*pair, Metric.named("analogy"))
    assert lead.high - lead.low == pytest.approx(width, rel=0.2)


@pytest.mark.parametrize(
    ("questions", "best_s", "chosen"),
    [(3_000, 1.2, "cooccurrence"), (300, 1.2, "ease"), (300, 10, "cooccurrence")],
    ids=["level", "unknown", "unknown and far faster"],
)
def test_when_a_faster_method_takes_the_place_of_the_best(questions, best_s, chosen):
    best, fast = as_methods(questions, ease=0, cooccurrence=0)
    best.rounds[0].wall_s = best_s
    for one, score in (best, 0.505), (fast, 0.5):
        one.rounds[0].quality = {"analogy": score}
    assert choose_method(MethodRanking([best, fast])).method == chosen


def test_a_set_that_is_too_small_gets_no_more_rounds():
    leads = [score_lead(np.random.default_rng(seed), 0, 30, 28) for seed in range(20)]
    unknown = [lead for lead in leads if lead.verdict == "unknown"]
    assert len(unknown) > 10
    assert sum("too few questions" in lead.note and not lead.needs_rounds for lead in unknown) > 0.6 * len(
        unknown
    )


def test_only_rounds_that_ran_together_are_compared_in_time():
    ours, theirs = raced(record([10, 20, 10, 10]), record([11, 22, 11, 99]))
    theirs.rounds[-1].heat = "after --resume"
    ranking, time = Ranking([ours, theirs]), Metric.named("time")
    assert [ranking.lead(*two, time).change for two in permutations(ranking.records)] == pytest.approx(
        [0.1, 1 / 1.1 - 1]
    )


@pytest.mark.parametrize(
    ("scores", "main"),
    [
        (["heldout"], ["heldout"]),
        (["heldout", "wordsim353", "analogy", "EN-MC-30"], ["wordsim353", "analogy"]),
        (["heldout", "wordsim353", "pairs"], ["pairs"]),
        (["wordsim353", "pairs", "topics", "topics_macro_f1"], ["topics"]),
    ],
)
def test_the_main_score_is_the_users_own_task_or_else_the_standard_sets(scores, main):
    scoring = changed(record().scoring, sets=dict.fromkeys(["EN-MC-30", "pairs", "topics"], "ab"))
    trained = record(scoring=scoring)
    for finished in trained.rounds:
        finished.quality = dict.fromkeys(scores, 0.5)
    assert list(Ranking([trained]).main_score.sets) == main
