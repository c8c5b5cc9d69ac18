import json
import random
import shlex
from datetime import datetime, timedelta

import pytest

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
        lambda time: (
            f"{time + timedelta(hours=time.hour % 9):%a %b %d %Y %X} GMT+0{time.hour % 9}00 (Local Time)"
        ),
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


@pytest.mark.parametrize("spell", [str, "{:%d %b %Y %H:%M}".format, lambda time: int(time.timestamp())])
def test_an_unknown_order_is_refused_and_both_flags_settle_it(read, spell):
    with pytest.raises(InputError, match="give --order-by time to sort them by time, or --keep-order"):
        read(rows(spell))
    assert read(rows(spell), order_by="time").path.read_text() == CLEAN
    assert read(rows(spell, shuffled=False), keep_order=True).path.read_text() == CLEAN


def day_and_clock(time):
    """Four events of a session share a day, and the fifth comes after midnight."""
    start = datetime(2023, 12, 30, 9)
    visit, step = (hours := (time - start) // timedelta(hours=1)) % 17, hours // 17
    return f"{start + timedelta(hours=11 + step, minutes=visit):%Y-%m-%d,%H:%M:%S}"


def test_a_column_on_which_most_neighbours_tie_is_refused_with_the_ways_on(read):
    with pytest.raises(InputError, match=r"36 of the 48 .* 'day'.* --baskets .* --order-by .* --keep-order"):
        read(rows(day_and_clock), "visit,item,day,clock", order_by="day")


def test_ties_are_settled_by_a_second_column_or_by_the_order_of_the_rows(read):
    header = "visit,item,day,clock"
    assert read(rows(day_and_clock), header, order_by=("day", "clock")).path.read_text() == CLEAN
    in_order = read(rows(day_and_clock, shuffled=False), header, order_by="day", keep_order=True)
    assert sorted(in_order.lines()) == sorted(SESSIONS)


def test_one_long_session_in_order_does_not_hide_the_ties_of_all_others(read):
    crawler = [f"bot,i{n % 20},{n}" for n in range(500)]
    with pytest.raises(InputError, match="in 12 of 13 sessions"):
        read([*rows(lambda time: 7), *crawler], order_by="time")


def test_an_event_that_is_logged_several_times_is_no_tie(read):
    lines = read(rows(str) * 3, order_by="time").lines()
    assert [line[::3] for line in lines] == SESSIONS


@pytest.mark.parametrize(
    ("header", "spell", "advice"),
    [
        ("day,clock", day_and_clock, "give --order-by day --order-by clock to sort"),
        ("joined,time", "2020-01-01,{}".format, "give --order-by time to sort"),
        ("joined_at,time", "10:00:00,{}".format, "give --order-by time to sort"),
        ("joined", lambda time: "2020-01-01", "same time; give --baskets"),
    ],
)
def test_the_advice_never_names_a_column_that_ties(read, header, spell, advice):
    with pytest.raises(InputError, match=advice) as refusal:
        read(rows(spell), f"visit,item,{header}")
    assert "joined" not in str(refusal.value).partition(": ")[2]


def test_a_split_within_a_day_is_refused_where_the_clock_is_another_column(read):
    flags = {"order_by": ("day", "clock"), "next_item": True}
    with pytest.raises(InputError, match="'day' holds whole days"):
        read(rows(day_and_clock), "visit,item,day,clock", split_time="2023-12-30 22:00", **flags)
    corpus = read(rows(day_and_clock), "visit,item,day,clock", split_time="2023-12-31", **flags)
    assert list(corpus.lines()) == [session[:4] for session in SESSIONS]


def test_the_records_of_two_files_are_not_one_session(tmp_path):
    for name, items in ("1", "ab"), ("2", "cd"):
        events = [{"aid": item, "ts": at} for at, item in enumerate(items)]
        (tmp_path / f"{name}.jsonl").write_text(json.dumps({"events": events}) + "\n")
    reading = Reading(text_column="events.aid", order_by="events.ts")
    assert prepare(tmp_path, "log", 0, reading=reading).path.read_text() == "a b\nc d\n"


def test_json_lines_are_sorted_too(read):
    first, *others = (
        json.dumps(dict(zip(["visit", "item", "ts"], row.split(","), strict=True))) for row in rows(str)
    )
    assert read(others, first, order_by="ts").path.read_text() == CLEAN


def test_a_session_goes_on_from_one_file_to_the_next(tmp_path):
    for part in 0, 1:
        (tmp_path / f"{part}.csv").write_text("\n".join(["visit,item,time", *rows(str)[part::2]]))
    reading = Reading(text_column="item", group_by="visit", order_by="time")
    assert sorted(prepare(tmp_path, "log", 0, reading=reading).lines()) == sorted(SESSIONS)


@pytest.mark.parametrize(
    ("items", "missing", "text"),
    [
        ("007 7 None Nan ? NULL NA", None, "007 7 None Nan ?"),
        ("NA NULL a None", "None,NULL", "NA a"),
        ("1 2.0 1.0 2 x", None, "1 2 1 2 x"),
        ("1.0 2.0", None, "1.0 2.0"),
        ("1 1.0 1.5", None, "1 1.0 1.5"),
    ],
)
def test_an_id_is_text(read, items, missing, text):
    log = [f"v,{item},1" for item in items.split()]
    assert read(log, keep_order=True, missing=missing).path.read_text() == f"{text}\n"


@pytest.mark.parametrize(
    ("where", "text"),
    [
        ('"In stock" > 9', "007 c"),
        ("item = '007' OR item LIKE 'b%' -- a note", "007 b"),
        ("time >= '2024-01-02' AND year(time) = 2024", "c d"),
        ('"In stock" IS NULL OR "In stock" < 0', "b d"),
    ],
)
def test_where_compares_numbers_as_numbers_and_ids_as_text(read, where, text):
    log = ["v,007,2023-12-31,10", "v,b,2024-01-01,-1", "v,c,2024-01-02,100", "v,d,2024-02-01,NULL"]
    corpus = read(log, "visit,item,time,In stock", order_by="time", where=where)
    assert corpus.path.read_text() == f"{text}\n"
    assert f"--where={where}" in corpus.flags


@pytest.mark.parametrize(
    "where",
    [
        "item IN (SELECT content FROM read_text('{other}'))",
        "true); COPY (SELECT 1) TO '{other}'; SELECT (true",
        "true) AS one, (true",
        "price > 0",
        "item >",
    ],
)
def test_where_is_one_condition_and_reaches_no_other_file(read, tmp_path, where):
    (other := tmp_path / "other").write_text("i0")
    with pytest.raises(InputError, match=r"cannot use --where .* the columns 'visit', 'item', 'time'"):
        read(rows(str), keep_order=True, where=where.format(other=other))
    assert other.read_text() == "i0"


def test_names_of_files_and_columns_stay_text(tmp_path, monkeypatch):
    monkeypatch.setenv("W2VBENCH_CACHE", str(tmp_path / "it's a [cache]*"))
    (path := tmp_path / "o'log [1]*.tsv").write_text('#row\ta"b.c\t); --\nv\tx\t2\nv\ty\t1\n')
    reading = Reading(text_column='a"b.c', group_by="#row", order_by="); --", where='"); --" > 0')
    assert prepare(path, "log", 0, reading=reading).path.read_text() == "y x\n"


@pytest.mark.parametrize(("spell", "split"), [("2024-01-{:02}".format, "2024-01-10"), (str, "10")])
def test_nothing_from_the_split_time_on_is_trained(read, spell, split):
    events = {
        "old": "a1 b2 c9",
        "both": "d8 e9 f10",
        "new": "g11 h12 i13",
        "repeat": "j11 j12",
        "alone": "k20",
    }
    log = [
        f"{visit},{one[0]},{spell(int(one[1:]))}" for visit, some in events.items() for one in some.split()
    ]
    corpus = read(log[::-1], order_by="time", next_item=True, split_time=split)
    assert corpus.path.read_text() == "a b c\nd e\n"
    assert corpus.summary.last_items == [("e", "f"), ("h", "i")]
    assert corpus.summary.counts == dict.fromkeys("abcde", 1)


def test_rows_with_a_missing_value_are_left_out_and_counted(read):
    missing = [f"{none},lost,2024-01-01" for none in ("", "NA", "NULL", "n/a", "NaN", r"\N")]
    corpus = read([*missing, "v0,NULL,2024-01-01", "v0,lost,NA", *rows(str)], order_by="time")
    assert corpus.path.read_text() == CLEAN
    left_out = [
        corpus.summary.changes[f"rows without {name!r}, left out"] for name in ("visit", "item", "time")
    ]
    assert left_out == [6, 1, 1]


@pytest.mark.parametrize(
    ("reading", "text"),
    [
        ({}, "RED__MUG BLUE_CUP|TEA_POT\n"),
        ({"separator": "|"}, "RED__MUG BLUE_CUP TEA_POT\n"),
        ({"separator": " "}, "RED MUG BLUE CUP|TEA POT\n"),
        ({"tokenize": True}, "red mug blue cup tea pot\n"),
    ],
)
def test_an_item_of_several_words_stays_one(read, reading, text):
    assert (
        read(["v,RED  MUG ,1", "v,BLUE CUP|TEA POT,2"], keep_order=True, **reading).path.read_text() == text
    )


def test_sentences_that_are_taken_for_items_get_a_warning(read):
    (note,) = read([f"v{n // 9},this is sentence {n},1" for n in range(90)], keep_order=True).warnings
    assert note.advice.endswith("add --separator ' '")


def test_a_huge_session_comes_in_parts_and_loses_nothing(read):
    lines = list(read([f"v,i{n},{n}" for n in range(2_500)], order_by="time").lines())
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
            "line 3 has a date in 'time', and .*line 2 a number",
        ),
        (["v,a,1"], {"order_by": "time", "date_format": "%d/%m"}, "line 2: '1' does not fit --date-format"),
        (['v,a,"1,200"'], {"order_by": "time"}, "'1,200' is not a plain number"),
        (["v,a,2024-11-03 01:30 XDT"], {"order_by": "time"}, "a date with a zone such as"),
        (["v,a,1"], {"order_by": "when"}, "no column 'when'.*--order-by"),
        (["v,a,1"], {"date_format": "%d"}, "--date-format describes the column of --order-by"),
        (["v,A B,1", "v,A_B,2"], {"keep_order": True}, "'A_B' and 'A B' would be one item"),
        (["v,a,1", "v,a,2"], {"next_item": True, "keep_order": True}, "--next-item finds no session"),
        (["v,a,1"], {"baskets": True, "keep_order": True}, "give only one"),
        (["v,a,1"], {"order_by": "time", "split_time": "1"}, "--split-time says what --next-item asks about"),
        (["v,a,1"], {"order_by": "time", "next_item": True, "split_time": "2024-01-01"}, "holds numbers"),
        (
            ["v,a,1", "v,b,2"],
            {"order_by": "time", "next_item": True, "split_time": "3"},
            "give an earlier time",
        ),
        (['v,"a\nb",1', "", "v,b,x"], {"order_by": "time"}, "line 5: 'x' is not"),
        (["v,a,1"] * 5_000 + ["v,a"], {"order_by": "time"}, "line 5002: only 2 of 3 fields"),
        (["v,a,1"] * 5_000 + ['v,"a,1', 'v,b",2'], {"order_by": "time"}, "line 5002: a quote opens here"),
    ],
)
def test_a_bad_log_is_refused_with_its_cause(read, log, reading, message):
    with pytest.raises(InputError, match=message):
        read(log, **reading)
