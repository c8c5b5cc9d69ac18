"""What a run ends with, and the verdicts in each format."""

import csv
import json
import re
from functools import partial
from pathlib import Path

import pytest

from tests.made_up import SETTINGS, changed, raced, record, run
from tests.report.test_answer import columns, overview
from tests.report.test_exports import export, save
from w2vbench import Scores
from w2vbench.quality.score import Score
from w2vbench.report.answer import answers
from w2vbench.report.console import as_text
from w2vbench.report.html.page import sections
from w2vbench.report.tables import all_tables
from w2vbench.report.terminal import print_run


def field():
    return raced(
        record([2] * 3, memory=50, score=0.3, framework="sloppy"),
        record([10] * 3, memory=500, score=0.49, framework="originalc"),
        record([15] * 3, memory=100, score=0.5),
    )


def choice(*records):
    return answers(overview(run(*records)))[0].choice


def test_the_choice_is_the_fastest_of_those_that_are_as_good_as_the_best():
    assert choice(*field()) == (
        "Use originalc: it is the fastest of those whose quality is level with the best. "
        "The next, gensim, takes 1.50× (1.50–1.50) its time. If memory is short, use gensim: 100 MiB against 500."
    )


def test_the_only_good_one_is_chosen_at_its_price():
    assert choice(*field()[::2]).startswith(
        "Use gensim: its quality is ahead of every other's. It takes 7.50× (7.50–7.50) the time of sloppy"
    )


def test_a_choice_names_the_leaner_one_that_it_passed_over():
    assert choice(*field()[::2]).endswith("It needs 100 MiB; sloppy needs 50, but scores lower.")


def test_a_choice_that_rests_on_a_quick_start_says_so():
    slow_to_start = record([12] * 3, framework="mine")
    for finished in slow_to_start.rounds:
        finished.phases_s = {"startup": 10, "training": 2}
    assert "On a longer job mine may be faster, since its training phase takes 2.0 s against 7.0." in choice(
        *raced(record(), slow_to_start)
    )


@pytest.mark.parametrize(
    ("hit_rate", "note"),
    [
        (0.4, "counting beats these vectors: successors get hit_rate 0.600, and the vectors 0.400"),
        (0.06, "nothing checked that gensim and mine learned anything"),
    ],
)
def test_the_choice_comes_with_any_reason_not_to_use_the_vectors_at_all(hit_rate, note):
    floors = {"hit_rate": {"popularity": 0.05, "successors": 0.6}}
    records = raced(record(), record([20] * 3, framework="mine"), thresholds={}, counting_floors=floors)
    for one in records:
        for finished in one.rounds:
            finished.quality = {"hit_rate": hit_rate}
    assert note in as_text(partial(print_run, run=run(*records))).split("The choice for")[1]


def test_a_choice_says_what_is_not_known():
    said = choice(*raced(record([10], score=0.48), record([10.3], framework="mine")))
    assert "may be level with the best. Its wordsim353 may be up to 0.044 below that of mine." in said
    assert "not yet known whether mine is as fast" in said


@pytest.mark.parametrize(
    ("seconds", "files", "is_warned"), [(0.02, "aaa", True), (0.02, "abc", False), (5, "aaa", False)]
)
def test_a_trainer_that_copies_a_file_is_warned_of_and_not_chosen(seconds, files, is_warned):
    mine = record([seconds] * 3, framework="mine")
    for finished, digest in zip(mine.rounds, files, strict=True):
        finished.vectors_sha256 = digest
    merged = overview(run(*raced(mine, record())))
    assert any("mine may have done no work" in note for note in all_tables(merged)[0].notes) == is_warned
    assert any("same vectors" in note for note in all_tables(merged)[0].notes) == (files == "aaa")
    assert answers(merged)[0].choice.startswith("Use gensim" if is_warned else "Use mine")


def test_a_sweep_is_one_table_with_one_winner():
    sweep = [
        record(
            [size / 10] * 3,
            score=score,
            setting=f"sg-ns+epochs2+size{size}",
            settings=changed(SETTINGS, size=size),
        )
        for size, score in {25: 0.3, 50: 0.49, 100: 0.5, 200: 0.5}.items()
    ]
    merged = overview(run(*raced(*sweep)))
    (answer,), shown = answers(merged), columns(all_tables(merged)[0])
    assert (answer.title, answer.choice[:20]) == ("sg-ns+epochs2 on text", "Use gensim, size 50:")
    assert shown["framework"] == [f"gensim, size {size}" for size in (25, 50, 100, 200)]
    assert (shown["vs fastest"][-1], shown["wordsim353"][0]) == ("8.00×", "0.300")


@pytest.mark.parametrize("name", ["mine", "a-very-long-name-" * 3])
def test_every_table_fits_a_terminal_and_the_choice_comes_last(name):
    records = [
        record([1234.5 * n] * 3, framework=framework, settings=changed(SETTINGS, workers=n), ignored=["seed"])
        for framework in (name, "gensim")
        for n in (1, 16)
    ]
    text = as_text(partial(print_run, run=run(*raced(*records), price_per_hour=0.01)))
    tables = [line for line in text.splitlines() if re.search(r"──|\S {2,}\S", line)]
    assert len(tables) > 20
    assert max(map(len, tables)) <= 80
    assert "19752.00 (19752.00–19752.00)" in text
    assert text.splitlines()[-1].startswith("Use ")


@pytest.mark.usefixtures("_in_own_folder")
def test_every_format_has_the_same_verdicts():
    save(run(*field()))
    verdicts = {(one["metric"], one["other"]): one for one in json.loads(export("out.json"))}
    assert len(verdicts) == 6
    assert verdicts["time", "gensim"] == {
        "benchmark": "sg-ns on text",
        "metric": "time",
        "leader": "sloppy",
        "other": "gensim",
        **dict.fromkeys(["change", "low", "high"], pytest.approx(6.5)),
        "verdict": "ahead",
        "note": None,
    }
    rows = {row["framework"]: row for row in csv.DictReader(export("out.csv").splitlines())}
    assert [rows[name]["main_score_verdict"] for name in ("sloppy", "originalc", "gensim")] == [
        "ahead",
        "level",
        "",
    ]
    assert "| wordsim353 | gensim | level | originalc | -0.010 |" in export("out.md")
    assert r"word2vec (C) & \textbf{0.490} & $-$0.010 &" in export(
        "out.tex", "--show", "wordsim353", "wordsim353_gap"
    )
    assert re.search(r"<td>level</td>\s*<td>originalc</td>", export("out.html"))
    wider = json.loads(export("out.json", "--limit", "score=0.5"))
    assert {one["verdict"] for one in wider if one["metric"] == "wordsim353"} == {"level"}
    assert Path("out.html").read_text().index("Use originalc") < Path("out.html").read_text().index("<table")


def test_the_first_chart_has_the_ratios_and_their_intervals():
    merged = overview(run(*raced(record([10, 10, 10]), record([19, 20, 21], framework="mine"))))
    (dots,), (lead, *_) = sections(merged)[0].charts[0].data, merged.boards[0].ranking.verdicts
    assert (dots["y"], dots["x"]) == (["gensim", "mine"], [1, pytest.approx(2, abs=0.01)])
    assert dots["x"][1] + dots["error_x"]["array"][1] == pytest.approx(1 + lead.high)


def test_a_long_name_of_a_set_folds_and_its_figures_stay_whole():
    table = repr(Scores({"x" * 70: Score(0.5, 9, 10, (0.25, 0.75))})).splitlines()[:5]
    assert max(map(len, table)) <= 80
    assert "".join(table[2:]).count("x") == 70
    assert re.search("0.500.*0.250.*0.750", table[2])
