"""What only a terminal does: fit its width, and say things once."""

import re
from functools import partial

import pytest

from tests.made_up import SETTINGS, changed, raced, record, run
from tests.report.helpers import board, printed, race_of_three
from w2vbench.report.choice import in_words
from w2vbench.report.console import as_text, print_table
from w2vbench.report.findings import as_markdown, print_findings
from w2vbench.report.summary import summarise
from w2vbench.report.table import Column, Table
from w2vbench.report.terminal import print_in_brief
from w2vbench.stats.choice import choose
from w2vbench.store.record import Finding, Skip


def lines_about(unavailable, unable=()):
    reasons = {name: f"{name} is missing" for name in unavailable} | {
        name: f"{name} has only sg-hs" for name in unable
    }
    skips = [
        Skip(name="", framework=name, setting=setting, reason=reason, is_unavailable=name in unavailable)
        for name, reason in reasons.items()
        for setting in ("sg-ns", "cbow-ns")
    ]
    lines = printed(run(record(), skips=skips)).splitlines()
    return [line for line in lines if any(name in line for name in reasons)]


def test_absent_frameworks_take_one_line():
    skipped, absent = lines_about(["fasttext", "paddle", "paddle-gpu", "pytorch-gpu"], unable=["spark"])
    assert skipped.endswith("(sg-ns, cbow-ns): spark has only sg-hs")
    assert "fasttext, paddle and 2 GPU builds" in absent


def test_the_line_gives_the_reason_if_only_one_is_absent():
    (line,) = lines_about(["spark"])
    assert line.endswith("spark is missing")


def test_a_warning_is_said_once_but_a_severe_one_again_beside_the_choice():
    race = raced(record(busy=True), record(framework="mine", thresholds={}))
    mild, severe = summarise(board(run(*race))).notes_of_table
    assert printed(run(*race)).count(severe.text) == 1
    text = printed(run(record(setting="other", settings=changed(SETTINGS, size=8)), *race))
    assert (text.count(mild.text), text.count(severe.text)) == (1, 2)
    assert severe.text in text.splitlines()[-2]


@pytest.mark.parametrize("name", ["mine", "a-very-long-name-" * 3])
def test_every_table_fits_a_terminal_and_the_choice_comes_last(name):
    records = [
        record([1234.5 * n] * 3, framework=framework, settings=changed(SETTINGS, workers=n), ignored=["seed"])
        for framework in (name, "gensim")
        for n in (1, 16)
    ]
    text = printed(saved := run(*raced(*records), price_per_hour=0.01), verbose=True)
    tables = [line for line in text.splitlines() if re.search(r"──|\S {2,}\S", line)]
    assert len(tables) > 20
    assert max(map(len, tables)) <= 80
    assert "19,752.00 (19,752.00–19,752.00)" in text
    assert text.splitlines()[-1] == str(in_words(choose(board(saved).ranking)))


def test_in_brief_there_is_one_line_for_each_record():
    race = board(run(*race_of_three()))
    _, _, _, *rows = as_text(partial(print_in_brief, board=race)).splitlines()
    assert [" ".join(row.split()) for row in rows] == [
        "sloppy 2.00 fastest 50 0.300 behind",
        "originalc 10.00 5.00× (5.00–5.00) 500 0.490 level",
        "gensim 15.00 7.50× (7.50–7.50) 100 0.500 best",
    ]


def test_what_several_ignore_is_said_once():
    records = (record(framework=name, ignored=["seed"]) for name in ("one", "other"))
    assert "\none and other ignore --seed\n" in printed(run(*raced(*records)))


def test_a_long_name_folds_and_its_figures_stay_whole():
    columns = [
        Column("set", str),
        Column("score", len, "{:.3f}"),
        Column("interval", lambda _: "0.25 to 0.75"),
    ]
    _, _, *rows = as_text(partial(print_table, table=Table("", ["x" * 70], columns))).splitlines()
    assert max(map(len, rows)) <= 80
    assert "".join(rows).count("x") == 70
    assert re.search("70.000 +0.25 to 0.75", rows[0])


def test_findings_are_the_same_table_in_the_terminal_and_in_markdown():
    slower = Finding(benchmark="it", metric="time", change=0.2, low=0.1, high=0.3, verdict="regressed")
    text = as_text(partial(print_findings, findings=[slower]))
    assert re.search(r"time +\+20.0% +\+10.0% to \+30.0% +regressed", text)
    assert "| time | +20.0% | +10.0% to +30.0% | regressed |" in as_markdown([slower], [])
