"""A run on the user's own task ends with the method to use."""

import csv
import json
import re
import shlex
import sys

import numpy as np
import pytest
from scipy.stats import spearmanr

import w2vbench
from tests.made_up_tasks import shelves, sparse_baskets, write_lines, write_synonyms
from tests.user import CHECKOUT
from w2vbench.quality.vector_files import read_vectors, write_vectors
from w2vbench.quality.vectors import Vectors
from w2vbench.report.console import as_text
from w2vbench.report.overview import Overview
from w2vbench.report.terminal import print_choices
from w2vbench.store.loading import load_records

pytestmark = pytest.mark.slow
QUICK = {"size": 16, "rounds": 1, "progress": False, "workers": 1}


def test_word2vec_wins_where_only_the_corpus_teaches_the_synonyms(tmp_path):
    bench = w2vbench.Bench(**write_synonyms(tmp_path), output_dir=tmp_path / "out", sample=0, **QUICK)
    race = bench.race(["simd"], "sg-ns")
    assert (list(race.results), race.choice, race.best_method) == (["simd"], "simd", "word2vec")
    assert list(race.alternatives) == ["tfidf", "random"]
    assert race.alternatives["tfidf"].scores["mood"] < 0.6
    assert re.search(
        r"Use word2vec: it beats the best other method, tfidf, on mood by 0\.\d+ \(0\.\d+ to", repr(race)
    )


def test_with_shuffled_labels_no_method_is_ahead(tmp_path):
    task = write_synonyms(tmp_path, shuffled=True)
    race = w2vbench.Bench(**task, output_dir=tmp_path / "out", sample=0, **QUICK).race(["simd"], "sg-ns")
    assert race.best_method is None
    assert "No method is ahead: none is shown to beat random vectors on mood" in repr(race)
    assert "behind" not in repr(race)


def test_word2vec_wins_on_sparse_baskets_in_a_large_catalogue(tmp_path):
    log = {"fname": write_lines(tmp_path / "log.txt", sparse_baskets()), "baskets": True, "next_item": True}
    bench = w2vbench.Bench(**log, output_dir=tmp_path / "out", min_count=2, sample=0, **QUICK)
    race = bench.race(["simd"], "sg-ns", epochs=60, alternatives=["cooccurrence"])
    assert race.best_method == "word2vec"
    assert (
        race.results["simd"].scores["hit_rate"] > race.alternatives["cooccurrence"].scores["hit_rate"] + 0.2
    )


def test_a_run_on_baskets_names_the_method_and_exports_it(user):
    write_lines(user.folder / "log.txt", shelves(3_000))
    log = ["--fname", "log.txt", "--baskets", "--next-item"]
    flags = [*log, "--frameworks", "simd", "--settings", "sg-ns", "--size", 4, "--epochs", 3, "--rounds", 2]

    outcome = user.run(*flags, "--junitxml", "tests.xml")

    assert outcome.status == 0, outcome.text
    best = re.search(
        r"Use (\w+): .* beats every word2vec here on hit_rate by 0\.\d+ \(0\.\d+ to 0\.\d+\)", outcome.out
    )[1]
    assert 'name="test_alternative[ease-log.txt]"' in (user.folder / "tests.xml").read_text()
    lines = outcome.out.partition("leaderboard")[2].splitlines()
    assert len([line for line in lines if not re.search("busy|other programs", line)]) <= 28
    for ending in "csv", "json":
        assert user.call("report", "--output", f"all.{ending}").status == 0
    rows = {
        row["framework"]: row for row in csv.DictReader((user.folder / "all.csv").read_text().splitlines())
    }
    assert list(rows) == ["simd", "cooccurrence", "ease", "popularity", "simd+output"]
    assert (rows["ease"]["setting"], rows["ease"]["epochs"], rows["ease"]["rounds"]) == ("ease", "", "1")
    assert float(rows["ease"]["peak_memory_mib"]) > 10
    assert float(rows["popularity"]["reach"]) == 11 / 300
    verdicts = {one["other"]: one for one in json.loads((user.folder / "all.json").read_text())}
    assert (verdicts["popularity"]["leader"], verdicts["popularity"]["verdict"]) in [
        ("ease", "ahead"),
        ("cooccurrence", "ahead"),
    ]

    command = shlex.split(re.search(r"To train \w+ on everything: w2vbench (.*)", outcome.out)[1])
    assert command[:2] == ["export", best]
    assert user.call(*command).status == 0
    manifest = json.loads((user.folder / "model/manifest.json").read_text())
    assert manifest["scores"]["hit_rate"] == float(rows[best]["hit_rate"])
    for row in csv.DictReader((user.folder / "model/neighbours.csv").read_text().splitlines()):
        assert int(row["rank"]) > 3 or int(row["item"][1:]) // 20 == int(row["neighbour"][1:]) // 20

    for more in ["--fail-on-regression"], ["--alternatives", "none"], ["-m", "not alternative"]:
        collected = re.findall(r"test_\w+\[", user.run(*flags, *more, "--co").out)
        assert collected == ["test_training["]


@pytest.mark.parametrize(("gain", "is_named"), [(0, False), (0.015, True)])
def test_a_prediction_that_beats_the_cosine_is_named_beside_the_frameworks_command(gain, is_named):
    records = load_records([CHECKOUT / "docs/runs/retail.json"], pytest.fail)
    simd = next(one for one in records if one.framework == "simd")
    for finished in simd.rounds:
        finished.prediction.quality["hit_rate"] += gain
    exports = {simd.name: "export simd", f"{simd.name}+output": "export simd+output"}
    text = as_text(lambda console: print_choices(console, Overview.of_records(records), exports))
    assert "Use cooccurrence" in text
    assert ("write simd+output in place of simd" in text) == is_named


def test_the_prediction_of_a_trainer_is_its_input_times_its_output_plus_the_noise(tmp_path):
    log = {"fname": write_lines(tmp_path / "log.txt", shelves(1_500)), "baskets": True, "next_item": True}
    bench = w2vbench.Bench(**log, output_dir=tmp_path / "out", sample=0, epochs=5, **QUICK)
    folder = bench.export("gensim+output", tmp_path / "model", "sg-ns").folder

    vectors = read_vectors(folder / "vectors.txt")
    counts = json.loads((folder / "baseline.json").read_text())["counts"]
    odds = vectors.matrix @ np.load(folder / "output-matrix.npy").T + 0.75 * np.log(
        [counts[one] for one in vectors.words]
    )
    np.fill_diagonal(odds, -np.inf)
    lines = list(map(json.loads, (folder / "neighbours.jsonl").read_text().splitlines()))
    assert [line["neighbours"][0] for line in lines] == [vectors.words[row] for row in odds.argmax(axis=1)]
    assert np.mean([int(one["item"][1:]) // 20 == int(one["neighbours"][0][1:]) // 20 for one in lines]) > 0.9


@pytest.fixture
def rated(tmp_path):
    """A corpus, and pairs of which a third have a word that it lacks. Returns the words' true places too."""
    write_lines(tmp_path / "corpus.txt", shelves(1_500, count=1, size=60))
    places = {f"i{at}": at for at in range(60)} | {f"i{at}x": at for at in range(60)}
    pairs = [
        (f"i{a}", f"i{(a + gap) % 60}{'x' * (a % 3 == 0)}", -gap) for a in range(60) for gap in (1, 4, 8)
    ]
    (tmp_path / "near.csv").write_text("".join(f"{a},{b},{rating}\n" for a, b, rating in pairs))
    files = {
        "fname": tmp_path / "corpus.txt",
        "word_pairs": tmp_path / "near.csv",
        "output_dir": tmp_path / "out",
    }
    return w2vbench.Bench(**files, sample=0, min_quality={"heldout": 0}, **QUICK), pairs, places


def test_pretrained_vectors_gain_nothing_by_lacking_words(rated, tmp_path):
    bench, pairs, places = rated
    known = [word for word, at in places.items() if at < 30]
    angles = np.array([places[word] for word in known]) * np.pi / 30
    write_vectors(Vectors(known, np.float32([np.cos(angles), np.sin(angles)]).T), tmp_path / "half.vec")

    race = bench.race(["simd"], "sg-ns", alternatives=[f"vectors:{tmp_path / 'half.vec'}"])

    def correlation(some):
        cosines = np.array(
            [np.cos(rating * np.pi / 30) if {a, b} <= {*known} else np.nan for a, b, rating in some]
        )
        return spearmanr(
            np.nan_to_num(cosines, nan=np.nanmedian(cosines)), [one[2] for one in some]
        ).statistic

    scores = race.alternatives["vectors:half.vec"].scores
    assert scores["near_all"] == pytest.approx(correlation(pairs), abs=0.07)  # rounding breaks its ties
    assert scores["near"] == pytest.approx(correlation([one for one in pairs if "x" not in one[1]]), abs=0.07)
    assert scores["near"] < 0.75  # it is right about every pair that it knows
    assert race.best_method == "word2vec"
    assert "leaves out its pretraining" in repr(race)
    assert str(tmp_path) not in bench.save().read_text()


_SPELLING = """
import sys, math
with open(sys.argv[1]) as words, open(sys.argv[2], "w") as output:
    print("<unk> 1 1", file=output)
    for word in words.read().split():
        angle = int(word.strip("ix")) * math.pi / 30
        print(word, math.cos(angle), math.sin(angle), file=output)
"""


def test_a_toml_file_can_be_another_method_and_is_scored_on_words_that_the_corpus_lacks(rated, tmp_path):
    (tmp_path / "spell.py").write_text(_SPELLING)
    command = json.dumps([sys.executable, "./spell.py", "{words}", "{output}"])
    (tmp_path / "spell.toml").write_text(f'name = "spell"\nmethod = "spelling"\ncommand = {command}\n')

    run = rated[0].run(["simd", tmp_path / "spell.toml"], ["sg-ns", "sg-hs"], alternatives="none")

    assert (run.ok, len(run.results), list(run.alternatives), run.best_method) == (
        True,
        2,
        ["spell"],
        "spell",
    )
    record = run.alternatives["spell"].record
    assert (record.name, record.setting) == ("test_alternative[spell-corpus.txt]", "spelling")
    assert record.median("near_all") > 0.93
    assert "Use spell: spelling beats every word2vec here on near_all" in repr(run)


def test_what_would_not_fit_or_take_too_long_is_skipped_beforehand(tmp_path):
    def skips(items):
        lines = ([f"i{at}", f"i{at + 1}", f"i{at + 2}"] for at in range(items))
        log = {"fname": write_lines(tmp_path / f"{items}.txt", lines), "next_item": True, "min_count": 1}
        task = w2vbench.Bench(**log, output_dir=tmp_path / "out", **QUICK).task("ease", "sg-ns")
        return task.too_large(allowed_s=30)

    assert skips(300) is None
    assert re.fullmatch(r"ease would take about [\d,]+ s, .* give --alternatives ease", skips(8_000))
    assert re.match(r"ease would need about [\d,]+ GiB of memory", skips(200_000))


@pytest.mark.parametrize(
    ("alternatives", "message"),
    [
        (["tf-idf"], r"unknown alternative 'tf-idf' \(did you mean tfidf\?\)"),
        (["vectors"], "unknown alternative 'vectors'"),
        (["vectors:missing.vec"], "missing.vec does not exist"),
        (["tfidf"], "tfidf answers only the questions of --classify or --tag"),
        (["ease"], "ease answers only the questions of --next-item"),
        (["none", "ppmi-svd"], "give it alone"),
    ],
)
def test_an_alternative_that_cannot_run_is_refused_at_once(alternatives, message):
    with pytest.raises(w2vbench.InputError, match=message):
        w2vbench.Bench(alternatives=alternatives)
