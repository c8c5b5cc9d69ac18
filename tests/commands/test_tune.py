"""A quick trainer whose vectors depend on its window stands for the framework, so that a search takes seconds."""

import json
import sys

import numpy as np
import pytest

import w2vbench
from tests.made_up import SETTINGS
from tests.made_up_logs import sessions
from tests.user import finish, wait_until
from w2vbench.commands.tune import longest_next_trial
from w2vbench.commands.tune.search_space import SearchSpace, Trial
from w2vbench.options import Options
from w2vbench.quality.classifying import Classification, Labelled
from w2vbench.quality.evaluation import Evaluation
from w2vbench.quality.links import Links
from w2vbench.quality.next_item import NextItems
from w2vbench.quality.vector_files import read_vectors

# It puts the items round a circle. A wide window leaves less noise, and takes more memory; a high rate diverges.
TRAINER = """
import cmath, collections, random, sys
corpus, output, seed, window, alpha, learns, notes = sys.argv[1:]
print(seed, window, file=open(notes, "a"))
random.seed(seed + window)
held = b"x" * (int(window) << 20)
items = [item for item, count in collections.Counter(open(corpus).read().split()).items() if count >= 5]
noise = float("nan") if float(alpha) > 0.06 else 100 / int(window) if learns == "yes" else 1e4
points = (cmath.rect(1, 2 * cmath.pi * random.gauss(int(item[1:]), noise) / 300) for item in items)
open(output, "w").writelines(f"{item} {point.real} {point.imag}\\n" for item, point in zip(items, points))
"""


@pytest.fixture
def flags(user):
    def flags_for(learns="yes", budget_s=0.01):
        (user.folder / "log.txt").write_text("".join(" ".join(one) + "\n" for one in sessions()))
        (user.folder / "train.py").write_text(TRAINER)
        command = [
            sys.executable,
            "./train.py",
            "{corpus}",
            "{output}",
            "{seed}",
            "{window}",
            "{alpha}",
            learns,
        ]
        command.append(str(user.folder / "notes"))
        (user.folder / "mine.toml").write_text(
            f'name = "mine"\ncommand = {json.dumps(command)}\nobjectives = ["sg-ns"]'
        )
        return [
            "tune",
            "--fname",
            "log.txt",
            "--next-item",
            "--add-framework",
            "mine.toml",
            "--time-budget",
            budget_s,
        ]

    return flags_for


def trials(user):
    return [
        one for path in user.folder.glob("persistent/runs/*/trials") for one in json.loads(path.read_text())
    ]


@pytest.mark.slow
def test_a_killed_search_goes_on_and_its_winner_is_judged_on_new_seeds(user, flags):
    words = [*flags(), "--max-memory", 45, "--json"]
    killed = user.start(*words[:7], 600, *words[8:])
    wait_until(lambda: len(trials(user)) >= 12)
    killed.kill()
    finish(killed)
    before = trials(user)

    outcome = user.call(*words)
    assert outcome.status == 0, outcome.text
    tuned, after = json.loads(outcome.out), trials(user)
    assert after[: len(before)] == before
    assert {"diverged", "over --max-memory", None} <= {one["fault"] for one in after}
    winner = max((one for one in after if not one["fault"]), key=lambda one: one["score"])
    assert winner["settings"].items() >= tuned["settings"].items()
    assert (tuned["framework"], tuned["score"], tuned["is_gain"]) == ("mine", "hit_rate", True)
    assert 0 < tuned["low"] < tuned["best"] - tuned["default"] < tuned["high"]
    runs = [tuple(map(int, line.split())) for line in (user.folder / "notes").read_text().splitlines()]
    assert sorted(runs[-6:]) == [
        (seed, window) for seed in (2, 3, 4) for window in (5, tuned["settings"]["window"])
    ]
    assert {seed for seed, _ in runs[:-6]} == {1}
    assert "the winner" in (user.folder / tuned["chart"]).read_text()
    assert list(map(str, (user.folder / "persistent/vectors").iterdir())) == [tuned["vectors"]]

    again = user.run("--fname", "log.txt", "--rounds", 1, "--holdout", 0, *tuned["flags"].split())
    assert again.status == 0, again.text
    assert user.records()["mine"]["settings"].items() >= tuned["settings"].items()
    assert user.call("report", "--output", "all.md").text == "wrote all.md\n"


@pytest.mark.slow
def test_an_export_has_the_score_of_the_winners_test_and_not_of_its_trial(user, flags):
    tuned = json.loads(user.call(*flags(), "--alpha", 0.05, "--window", 5, 20, "--rounds", 1, "--json").out)
    given = "--fname log.txt --next-item --settings sg-ns --alpha 0.05 --window 20 --output model"
    assert user.call("export", "mine.toml", *given.split()).status == 0
    manifest = json.loads((user.folder / "model/manifest.json").read_text())
    assert manifest["scores"]["hit_rate"] == tuned["best"] != trials(user)[1]["score"]


@pytest.mark.slow
def test_with_nothing_to_learn_there_is_no_gain(user, flags):
    outcome = user.call(*flags("no"), "--alpha", 0.05, "--window", 5, 9, 20)
    assert outcome.out.strip().startswith("No gain"), outcome.text
    assert [one["settings"]["window"] for one in trials(user)] == [5, 9, 20]


@pytest.mark.slow
def test_a_budget_too_small_for_a_search_recommends_a_larger_one_and_no_settings(user, flags):
    outcome = user.call(*flags(), "--rounds", 1)
    assert "Better settings may well exist: the budget allowed only 1 trial" in outcome.out, outcome.text
    assert outcome.out.strip().startswith("Nothing was tried")
    assert "Use:" not in outcome.out
    assert "needs 1 more training, so this will take about" in outcome.err.partition("testing the default")[0]


def test_a_search_starts_afresh_once_the_script_is_edited(user, flags):
    words = *flags(), "--rounds", 1
    user.call(*words)
    next(user.folder.glob("persistent/runs/*/chart.html")).unlink()  # as if it had been cut off
    (user.folder / "train.py").write_text(TRAINER + "# edited")
    said = user.call(*words).err
    assert ("so it starts afresh" in said, "going on" in said, len(trials(user))) == (True, False, 2)


# A wide window puts the six commonest items nearest to every query, which helps even where items come at random.
KNOWS_ONLY_POPULARITY = """
import collections, random, sys
corpus, output, seed, window, *_ = sys.argv[1:]
ranked = [item for item, count in collections.Counter(open(corpus).read().split()).most_common() if count >= 5]
for rank, item in enumerate(ranked):
    noise = 0.01 if rank < 6 and window != "5" else 1
    print(item, 1, *(random.gauss(0, noise) for _ in range(49)), file=open(output, "a"))
"""


@pytest.mark.slow
def test_learning_only_which_items_are_popular_is_no_gain(user, flags):
    words = flags()
    (user.folder / "train.py").write_text(KNOWS_ONLY_POPULARITY)
    items = np.random.default_rng(0).zipf(1.3, (3000, 8)) % 300
    (user.folder / "log.txt").write_text("".join(" ".join(f"i{one}" for one in row) + "\n" for row in items))
    outcome = user.call(*words, "--alpha", 0.05, "--window", 5, 9, "--json")
    tuned, (default, *others) = json.loads(outcome.out), trials(user)
    assert max(one["score"] for one in others) > default["score"] + 0.1
    assert (tuned["is_gain"], tuned["low"], tuned["best"], tuned["settings"]["window"]) == (
        False,
        0,
        tuned["default"],
        5,
    )
    assert "is no better than chance" in outcome.err


def test_text_is_tuned_for_the_users_own_set(tmp_path):
    pairs = w2vbench.Bench("planted:50k").plan.source.fetch(print).word_pairs[0]
    (tmp_path / "ratings.txt").write_text("".join(pairs.read_text().splitlines(keepends=True)[1:]))
    bench = w2vbench.Bench(
        "planted:50k", word_pairs=tmp_path / "ratings.txt", output_dir=tmp_path, progress=False
    )
    tuned = bench.tune(time_budget=0.1, size=8, epochs=1, rounds=1)
    assert (tuned.framework, tuned.score, tuned.low, tuned.high) == ("simd", "ratings", 0, 0)
    test_half = bench.plan.data.evaluation.half(1).added_sets["ratings"]
    assert tuned.best == tuned.default == test_half.score(read_vectors(tuned.vectors))["ratings"].value
    assert tuned.best != tuned.trials[0].score
    assert (
        bench.tune(time_budget=0.1, size=8, epochs=1, rounds=1).vectors != tuned.vectors
    )  # it starts afresh


def test_a_trainer_that_takes_no_setting_leaves_nothing_to_search(user):
    outcome = user.call(
        "tune",
        "--corpus",
        "planted:50k",
        "--time-budget",
        1,
        "--settings",
        "sg-hs",
        *user.actor("random"),
        "--frameworks",
        "random",
    )
    assert (outcome.status, "there is nothing to search" in outcome.err) == (2, True)


def test_the_halves_of_a_set_share_no_question_in_any_order():
    whole = Evaluation.standard(9)
    (pairs, _, analogies), *halves = (one.standard_sets for one in (whole, whole.half(0), whole.half(1)))
    assert sorted(halves[0][0].items + halves[1][0].items) == sorted(pairs.items)
    for at in 0, 1:
        first, second = ({frozenset(pair[:2]) for pair in half[at].items} for half in halves)
        assert not first & second
    first, second = ([one for section in half[2].items.values() for one in section] for half in halves)
    assert not {one[3] for one in first} & {one[3] for one in second}
    assert not set(map(frozenset, first)) & set(map(frozenset, second))
    assert min(len(first), len(second)) > sum(map(len, analogies.items.values())) / 3


def test_the_halves_of_the_other_kinds_of_set_keep_a_repeat_together():
    pairs = [("a", "b"), ("b", "a"), ("a", "c")]
    assert NextItems(pairs, []).half(0).items == pairs[:2]
    edges = [(pair, ("x", str(at))) for at, pair in enumerate(pairs)]
    assert Links("", [], edges, {}).half(1).test == edges[2:]
    texts = [Labelled((word,), "label") for word in ("good", "Good", "bad")]
    assert Classification("", [], texts, "").half(1).test == texts[2:]


@pytest.mark.parametrize(
    ("trials_done", "limits", "longest_s"),
    [(1, {}, 20), (1, {"max_train_time": 50}, 50), (47, {}, 11.5), (48, {}, 5), (49, {}, None)],
)
def test_a_trial_leaves_time_to_test_the_default_and_the_winner(trials_done, limits, longest_s):
    """Each takes 10 s and 1 s of scoring, so testing the two takes 66 s."""
    figures = {"score": 0.5, "time_s": 10, "training_s": 9, "peak_mib": 1, "spent_s": 11}
    done = [Trial(start=0, drawn={}, settings=SETTINGS, **figures)] * trials_done
    assert longest_next_trial(done, Options(time_budget=600, rounds=3, **limits)) == longest_s


def test_a_fast_framework_gets_more_trials_and_not_endless_ones():
    figures = {"score": 0.5, "time_s": 0.5, "training_s": 0.3, "peak_mib": 1, "spent_s": 1}
    done = [Trial(start=0, drawn={}, settings=SETTINGS, **figures)]
    assert longest_next_trial(done, Options(time_budget=600)) == 4


def test_the_search_closes_in_on_what_scores_and_keeps_to_its_time():
    task = w2vbench.Bench(frameworks="gensim", settings="sg-ns", sample=0).plan.tasks()[0]
    space, done, drawn = SearchSpace([task], {"sample"}, {"a": 500, "b": 500}, seed=1), [], {}
    while len(done) < 40:
        values = task.setting.values
        seconds = values.epochs * values.window * (values.negative + 1) / 100
        figures = {"time_s": seconds, "training_s": seconds, "peak_mib": 1, "spent_s": seconds}
        done.append(
            Trial(start=0, drawn=drawn, settings=values, score=-abs(values.ns_exponent + 0.5), **figures)
        )
        _, drawn, task = space.next_trial(done, longest_s=30)
    assert np.median([one.settings.ns_exponent for one in done[-10:]]) == pytest.approx(-0.5, abs=0.2)
    assert {one.settings.sample for one in done} == {0}
    assert np.mean([one.time_s <= 30 for one in done]) >= 0.9
