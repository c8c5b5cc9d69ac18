import json
import random
import shlex
from datetime import datetime, timedelta

import pytest

from w2vbench.corpus import events
from w2vbench.corpus.prepared import prepare
from w2vbench.corpus.reading import Reading
from w2vbench.messages import InputError

SESSIONS = [[f"i{(7 * visit + 3 * step) % 20}" for step in range(5)] for visit in range(12)]
CLEAN = "".join(" ".join(session) + "\n" for session in SESSIONS)


@pytest.fixture
def read(tmp_path):
    def corpus_of(rows, header="visit,item,time", **reading):
        (path := tmp_path / "log").write_text("".join(f"{row}\n" for row in [header, *rows]))
        return prepare(path, "log", 0, reading=Reading(text_column="item", group_by="visit", **reading))

    return corpus_of


def rows(spell, shuffled=True):
    """Their times cross noon, midnight, a month's end and a year's."""
    start = datetime(2023, 12, 30, 9)
    made = [
        f"v{visit},{item},{spell(start + timedelta(hours=visit + 17 * step))}"
        for visit, session in enumerate(SESSIONS)
        for step, item in enumerate(session)
    ]
    return random.Random(0).sample(made, len(made)) if shuffled else made


@pytest.mark.parametrize(
    "spell",
    [
        str,
        "{:%Y-%m-%dT%H:%M:%S.%fZ}".format,
        "{:%Y/%m/%d %H:%M}".format,
        "{:%d %b %Y %I:%M %p}".format,
        lambda time: f"{time + timedelta(hours=time.hour % 12):%Y-%m-%d %H:%M}+{time.hour % 12:02}:00",
        lambda time: int(time.timestamp()) // 3600 - 473_300,
        lambda time: 10**18 + int(time.timestamp()) // 3600,
        lambda time: time.timestamp() / 7,
    ],
)
def test_shuffled_rows_are_sorted_by_any_kind_of_time(read, spell):
    corpus = read(rows(spell), order_by="time")
    assert (corpus.path.read_text(), corpus.warnings) == (CLEAN, [])


@pytest.mark.parametrize(
    ("form", "choice"),
    [("%d/%m/%Y %H:%M", 0), ("%m-%d-%y %I:%M:%S %p", 1), ("%d.%m.%Y %H:%M", 0), ("%y/%m/%d %H:%M", 2)],
)
def test_a_date_that_reads_two_ways_is_refused_with_the_flag_that_settles_it(read, form, choice):
    log = rows(lambda time: time.strftime(form))
    with pytest.raises(InputError, match=r"line \d+: .* can be read two ways") as refusal:
        read(log, order_by="time")
    advised = [shlex.split(part)[0] for part in str(refusal.value).split("--date-format")[1:]]
    assert read(log, order_by="time", date_format=advised[choice]).path.read_text() == CLEAN


@pytest.mark.parametrize("spell", [str, "{:%d/%m/%Y %H:%M}".format, "{:%m/%d/%Y %H:%M}".format])
def test_only_a_log_that_is_out_of_order_gets_the_warning(read, spell):
    assert read(rows(spell, shuffled=False)).warnings == []
    assert [note.advice.partition("add ")[2] for note in read(rows(spell)).warnings] == ["--order-by time"]


def test_json_lines_are_sorted_too(read):
    first, *others = (
        json.dumps(dict(zip(["visit", "item", "ts"], row.split(","), strict=True))) for row in rows(str)
    )
    assert "--order-by ts" in read(others, first).warnings[0].advice
    assert read(others, first, order_by="ts").path.read_text() == CLEAN


def test_rows_with_a_missing_value_are_left_out_and_counted(read):
    missing = [f"{none},lost,2024-01-01" for none in ("", "NA", "NULL", "n/a", "NaN", r"\N")]
    corpus = read([*missing, "v0,NULL,2024-01-01", "v0,lost,NA", *rows(str)], order_by="time")
    assert corpus.path.read_text() == CLEAN
    assert [count for change, count in corpus.summary.changes.items() if "left out" in change] == [6, 1, 1]


@pytest.mark.parametrize(
    ("reading", "text"),
    [
        ({}, "RED_MUG BLUE_CUP|TEA_POT\n"),
        ({"separator": "|"}, "RED_MUG BLUE_CUP TEA_POT\n"),
        ({"separator": " "}, "RED MUG BLUE CUP|TEA POT\n"),
        ({"tokenize": True}, "red mug blue cup tea pot\n"),
    ],
)
def test_an_item_of_several_words_stays_one(read, reading, text):
    assert read(["v,RED  MUG ,1", "v,BLUE CUP|TEA POT,2"], **reading).path.read_text() == text


def test_sentences_that_are_taken_for_items_get_a_warning(read):
    (note,) = read([f"v{n // 9},this is sentence {n},1" for n in range(90)]).warnings
    assert note.advice.endswith("add --separator ' '")


def test_a_huge_session_comes_in_parts_and_loses_nothing(read, monkeypatch):
    monkeypatch.setattr(events, "_ROWS_AT_ONCE", 1_000)
    lines = list(read([f"v,i{n},{n}" for n in range(2_500)]).lines())
    assert lines == [
        [f"i{n}" for n in range(start, min(start + 1_000, 2_500))] for start in (0, 1_000, 2_000)
    ]


@pytest.mark.parametrize(
    ("log", "reading", "message"),
    [
        (["v,a,1", "v,b,soon"], {"order_by": "time"}, "line 3: 'soon' is not a plain number"),
        (
            ["v,a,1", "v,b,2024-01-01"],
            {"order_by": "time"},
            "line 3 has a date in 'time', and line 2 a number",
        ),
        (["v,a,1"], {"order_by": "time", "date_format": "%d/%m"}, "line 2: '1' does not fit --date-format"),
        (['v,a,"1,200"'], {"order_by": "time"}, "'1,200' is not a plain number"),
        (["v,a,2024-11-03 01:30 XDT"], {"order_by": "time"}, "a date with a zone such as"),
        (["v,a,1"], {"order_by": "when"}, "no column 'when'.*--order-by"),
        (["v,a,1"], {"date_format": "%d"}, "--date-format describes the column of --order-by"),
        (["v,A B,1", "v,A_B,2"], {}, "line 3: 'A_B' and 'A B' would be one item"),
        (["v,a,1", "v,a,2"], {"next_item": True}, "--next-item finds no session"),
    ],
)
def test_a_bad_log_is_refused_with_its_cause(read, log, reading, message):
    with pytest.raises(InputError, match=message):
        read(log, **reading)
