"""Every format of table gives the same rows."""

import json
import shutil
from collections import namedtuple

import duckdb
import pytest

from w2vbench.corpus.prepared import prepare
from w2vbench.corpus.reading import Reading
from w2vbench.messages import InputError, silent
from w2vbench.options import Options
from w2vbench.quality.evaluation import Evaluation
from w2vbench.tables.database import open_database

BY_TIME = {"text_column": "item", "group_by": "visit", "order_by": "time"}


def lines_of(path, **reading):
    return prepare(path, "mine", 0, reading=Reading(**reading)).path.read_text().splitlines()


SETS = {
    "word_pairs": "SELECT 'w' || n AS word1, 'x' || n AS word2, n / 4 AS score FROM range(40) AS t(n)",
    "analogies": "SELECT 'a' || n word1, 'b' || n word2, 'c' || n word3, 'd' || n word4 FROM range(40) AS t(n)",
    "classify": """SELECT 'say, "w' || n || '"' AS text, n % 2 AS label FROM range(40) AS t(n)""",
}
FORMS = {
    "mine.tsv": "(DELIMITER '\t')",
    "mine.jsonl": "",
    "mine.json": "(ARRAY)",
    "mine.json.gz": "(FORMAT json, COMPRESSION gzip)",
    "mine.parquet": "",
    "mine": "(FORMAT parquet, PER_THREAD_OUTPUT)",
}


def content_of(flag, path):
    return Evaluation(9).with_files(Options(**{flag: [path]})).added_sets["mine"].content


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.parametrize("flag", SETS)
def test_a_set_in_any_format_equals_its_csv(tmp_path, flag, name):
    duckdb.sql(
        f"COPY ({SETS[flag]}) TO '{tmp_path}/mine.csv'; COPY ({SETS[flag]}) TO '{tmp_path}/{name}' {FORMS[name]}"
    )
    assert content_of(flag, tmp_path / name) == content_of(flag, tmp_path / "mine.csv")


def test_tagged_sentences_as_lists_equal_their_columns(tmp_path):
    (tmp_path / "mine.txt").write_text("".join(f'" O\nw{n} B-x\n\n' for n in range(40)))
    records = ({"id": n, "tokens": ['"', f"w{n}"], "ner_tags": ["O", "B-x"]} for n in range(40))
    (tmp_path / "mine.jsonl").write_text("\n".join(map(json.dumps, records)))
    assert content_of("tag", tmp_path / "mine.jsonl") == content_of("tag", tmp_path / "mine.txt")


def test_a_list_of_labels_is_a_row_for_each(tmp_path):
    (tmp_path / "mine.csv").write_text("".join(f"w{n},all\nw{n},{n % 2}\n" for n in range(40)))
    records = ({"id": f"w{n}", "labels": ["all", n % 2]} for n in range(40))
    (tmp_path / "mine.json").write_text(json.dumps(list(records)))
    assert content_of("classify", tmp_path / "mine.json") == content_of("classify", tmp_path / "mine.csv")


def test_a_record_may_be_a_list_of_its_fields(tmp_path):
    (tmp_path / "mine.jsonl").write_text('["cat", "dog", 1.5]\n["cat", 7, 2]\n')
    assert content_of("word_pairs", tmp_path / "mine.jsonl") == [("CAT", "DOG", 1.5), ("CAT", "7", 2)]


def test_a_set_is_read_in_the_encoding_that_is_named(tmp_path):
    (path := tmp_path / "mine.txt").write_bytes("猫 犬 1\n".encode("iso2022_jp"))
    sets = Evaluation(9).with_files(Options(word_pairs=[path], encoding="iso2022_jp")).added_sets
    assert sets["mine"].items == [("猫", "犬", 1)]


@pytest.mark.parametrize("time", ["'2024-01-01 00:00:00.00000000' || (9 - n)", "1700000000000000009 - n"])
def test_times_that_differ_in_nanoseconds_are_in_order(tmp_path, time):
    duckdb.sql(
        f"COPY (SELECT 1 AS visit, 'i' || n AS item, {time} AS time FROM range(3) AS t(n)) TO '{tmp_path}/a.csv'"
    )
    assert lines_of(tmp_path / "a.csv", **BY_TIME) == ["i2 i1 i0"]


def test_parquet_with_text_as_plain_bytes_is_text(tmp_path):
    duckdb.sql(f"COPY (SELECT encode('café noir') AS text) TO '{tmp_path}/a.parquet'")
    assert lines_of(tmp_path / "a.parquet") == ["café noir"]


def test_a_hash_as_bytes_is_an_id_and_a_large_float_is_none(tmp_path):
    rows = (
        "SELECT unhex(md5((n // 2)::VARCHAR)) visit, encode('é' || n) item, n AS time, (2 ** 24 + n)::FLOAT f"
    )
    duckdb.sql(f"COPY ({rows} FROM range(4) AS t(n)) TO '{tmp_path}/a.parquet'")
    assert lines_of(tmp_path / "a.parquet", **BY_TIME) == ["é0 é1", "é2 é3"]
    with pytest.raises(InputError, match="saved as FLOAT, which rounds"):
        lines_of(tmp_path / "a.parquet", **BY_TIME | {"text_column": "f"})


def test_two_splits_are_two_sets_and_flags_are_no_labels(tmp_path):
    for split in "train", "test":
        (tmp_path / f"{split}-00000-of-00001.csv").write_text(f"{split},b,1\n")
    assert len(Evaluation(9).with_files(Options(word_pairs=[tmp_path])).added_sets) == 2
    (tmp_path / "mine.jsonl").write_text('{"text": "a b", "label": [1, 0, 0]}\n')
    with pytest.raises(InputError, match="a 0 or 1 for every label"):
        content_of("classify", tmp_path / "mine.jsonl")


@pytest.mark.parametrize(
    ("column", "expected"), [("text", "small one"), ("Text", "big one"), ("other", "a b")]
)
def test_keys_that_differ_in_case_are_told_apart(tmp_path, column, expected):
    (path := tmp_path / "a.jsonl").write_text('{"Text": "big one", "text": "small one", "other": "a b"}\n')
    assert lines_of(path, text_column=column) == [expected]


@pytest.mark.parametrize("indent", [None, 1])
def test_a_json_list_of_lists_is_a_line_for_each(tmp_path, indent):
    (path := tmp_path / "a.json").write_text(json.dumps([["a", "b"], ["c", "d"]], indent=indent))
    assert lines_of(path) == ["a b", "c d"]


def test_a_json_array_may_be_one_line_of_any_length(tmp_path, monkeypatch):
    monkeypatch.setattr("w2vbench.files.reading.LONGEST_LINE", 1 << 17)
    (path := tmp_path / "a.json").write_text(json.dumps([{"text": f"row {n}"} for n in range(20_000)]))
    assert len(lines_of(path)) == 20_000


def test_markup_is_refused_wherever_it_starts(tmp_path):
    (path := tmp_path / "a.txt").write_text("plain words here\n" * 10_000 + "<p>some words</p>\n" * 1_000)
    with pytest.raises(InputError, match="line 10001: it is full of markup"):
        lines_of(path)


def test_free_disk_is_judged_by_what_parquet_holds(tmp_path, monkeypatch):
    rows = "SELECT n // 9 AS visit, repeat('x', 90) || n % 50 AS item, n AS time FROM range(200_000) AS t(n)"
    duckdb.sql(f"COPY ({rows}) TO '{tmp_path}/a.parquet'")
    free = 10 * (tmp_path / "a.parquet").stat().st_size
    monkeypatch.setattr(shutil, "disk_usage", lambda _: namedtuple("Usage", "free")(free))
    with pytest.raises(InputError, match=r"free.*W2VBENCH_CACHE"):
        lines_of(tmp_path / "a.parquet", **BY_TIME)


def test_a_full_disk_is_called_that(monkeypatch):
    monkeypatch.setattr("w2vbench.tables.database._CAP_MIB", 20)
    monkeypatch.setattr("w2vbench.tables.database._CONFINED", "SET max_temp_directory_size = '1MiB'")
    with pytest.raises(InputError, match=r"the disk of .* became full"), open_database(silent) as database:
        database.first("CREATE TABLE t AS SELECT md5(n::VARCHAR) FROM range(3_000_000) AS t(n)")
