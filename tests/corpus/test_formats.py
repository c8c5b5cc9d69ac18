import csv
import gzip
import io
import json
import tarfile
import zipfile

import duckdb
import pytest
from hypothesis import given
from hypothesis import strategies as st

from w2vbench.corpus import normalising
from w2vbench.corpus.prepared import prepare
from w2vbench.corpus.reading import Reading
from w2vbench.messages import InputError
from w2vbench.prose import words_of_prose

CLEAN = 'the café, "opened"\nλέξη 語 again\n'
FIRST, SECOND = CLEAN.splitlines()


@pytest.fixture
def read(tmp_path):
    def text_of(name, content=None, **reading):
        if content is not None:
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return prepare(tmp_path / name, name, 0, reading=Reading(**reading)).path.read_text("utf-8")

    return text_of


def table(rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


def json_lines(*values):
    return "".join(json.dumps(value) + "\n" for value in values)


ROWS = [("id", "Body", "stars"), (1, FIRST, 5), (2, SECOND, 3)]


@pytest.mark.parametrize(
    ("name", "content", "column"),
    [
        ("a.csv", table(ROWS), "body"),
        ("a.csv.gz", gzip.compress(table(ROWS, delimiter=";").encode("utf-8-sig")), "Body"),
        ("a.csv", "Export of May\r\n\r\n" + table(ROWS) + ",,\r\n", "Body"),
        ("a.csv", table(ROWS[1:]), "2"),
        ("a.csv", table([("text",), (CLEAN,)]), None),
        ("a.tsv", table(ROWS, delimiter="\t"), "Body"),
        ("a.csv", table(ROWS, delimiter="|"), "Body"),
        ("a.psv", table(ROWS[1:], delimiter="|"), "2"),
        ("a.jsonl", json_lines({"id": 0}, {"text": FIRST}, {"text": SECOND}), None),
        ("a.txt", "".join("\t".join(map(str, row)) + "\n" for row in ROWS), "Body"),
        ("a.jsonl", json_lines({"id": 1, "text": FIRST}, {"id": 2}, {"text": SECOND}), None),
        ("a", json_lines({"words": FIRST.split()}, {"words": SECOND.split()}), "words"),
        ("a", json_lines(FIRST.split(), SECOND.split()), None),
        ("a", json_lines({"text": FIRST}, {"text": SECOND.split()}), None),
        ("a", json_lines({"page": {"body": FIRST}}, {"page": {"body": SECOND}}), "page.body"),
        ("a.json", json.dumps([{"text": FIRST}, {"text": SECOND}], indent=2), None),
        ("a.csv", table(ROWS), "2"),
        ("a.dat", f"1::{FIRST}\n2::{SECOND}\n", "2"),
        ("a.csv", 'id,   text\n1,    "the café, ""opened"""\n \n2,    λέξη 語 again\n', None),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 9 else "",
)
def test_a_text_column_equals_its_clean_twin(read, name, content, column):
    assert read(name, content, text_column=column) == CLEAN


@given(
    st.lists(st.text('ab é,;"\n', max_size=12), max_size=5),
    st.sampled_from(",;"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_any_text_comes_back_from_a_csv_column(tmp_path_factory, texts, delimiter, quoting):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    rows = [("id", "text"), *enumerate(["two words", *texts])]
    path.write_bytes(table(rows, delimiter=delimiter, quoting=quoting).encode())
    assert prepare(path, "any", 0).path.read_text("utf-8").split() == " ".join(["two words", *texts]).split()


EVENTS = [("s9", "A-1"), ("s2", "B-1"), ("", "lost"), ("s9", "A-2"), ("s2", "B-2"), ("s9", "A-1")]


@pytest.mark.parametrize(
    ("name", "content", "reading"),
    [
        ("a.log", "A-1,A-2,A-1\nB-1,B-2\n", {"separator": ","}),
        ("a.log", '"A-1","A-2","A-1"\n"B-1","B-2"\n', {"separator": ',"'}),
        ("a.log", "A-1, A-2 | A-1\nB-1;B-2;\n", {"separator": ",;|"}),
        ("a.csv", 'id,text\n1,"A-1,A-2,A-1"\n2,"B-1,B-2"\n', {"separator": ","}),
        ("a.csv", table([("Visit", "item"), *EVENTS]), {"text_column": "item", "group_by": "visit"}),
        ("a.log", table(EVENTS, delimiter="\t"), {"text_column": "2", "group_by": "1"}),
        (
            "a.log",
            table([row for row in EVENTS if row[0]], delimiter=" "),
            {"text_column": "2", "group_by": "1"},
        ),
        ("a", json_lines(*({"visit": visit, "text": item} for visit, item in EVENTS)), {"group_by": "visit"}),
        (
            "a",
            json_lines({"visit": 0, "text": "A-1 A-2 A-1"}, {"visit": 1, "text": "B-1 B-2"}),
            {"group_by": "visit"},
        ),
    ],
    ids=lambda value: "",
)
def test_a_log_of_ids_equals_its_clean_twin(read, name, content, reading):
    assert read(name, content, keep_order="group_by" in reading, **reading) == "A-1 A-2 A-1\nB-1 B-2\n"


@pytest.mark.parametrize(
    ("content", "reading", "warnings"),
    [
        ("SKU-{0},SKU-{1},SKU-{2}\n", {"tokenize": True}, ["'sku' is 50% of all tokens"]),
        ("SKU-{0}, SKU-{1}, SKU-{2}\n", {"separator": ","}, []),
    ],
)
def test_a_misread_log_raises_warnings(tmp_path, content, reading, warnings):
    (path := tmp_path / "log").write_text("".join(content.format(n, n + 1, n + 2) for n in range(50)))
    corpus = prepare(path, "log", 0, reading=Reading(**reading))
    assert [note.text for note in corpus.warnings] == warnings


@pytest.mark.parametrize("separator", [None, ","])
def test_walks_saved_as_lists_of_numbers_are_read_as_lists(read, separator):
    assert read("walks.txt", "[1, 2, 3, 4]\n[4,2]\n", separator=separator) == "1 2 3 4\n4 2\n"
    assert read("notes.txt", "[1, 2] are cited\n") == "[1, 2] are cited\n"


def test_wikiextractor_gives_its_titles_and_text(read):
    page = '<doc id="1" url="?curid=1" title="A café">\nA café\n\nIt opened.\n</doc>\n'
    assert read("wiki_00", page * 2, tokenize=True) == "a café\nit opened\n" * 2


NESTED = json_lines(
    {
        "visit": 1,
        "events": [{"aid": "007", "ts": 20, "kind": "buy"}, {"aid": "2024-01-01", "ts": 3, "kind": "see"}],
    },
    {"visit": 2, "events": []},
    {
        "visit": 1,
        "events": [{"aid": "RED MUG", "ts": 9, "kind": "buy"}, {"aid": "x", "ts": 30, "kind": "buy"}],
    },
)


@pytest.mark.parametrize(
    ("reading", "text"),
    [
        ({}, "007 2024-01-01\nRED MUG x\n"),
        ({"order_by": "events.ts"}, "2024-01-01 007\nRED_MUG x\n"),
        ({"group_by": "visit", "order_by": "events.ts"}, "2024-01-01 RED_MUG 007 x\n"),
        ({"group_by": "events.kind", "keep_order": True}, "007 RED_MUG x\n2024-01-01\n"),
        (
            {"group_by": "visit", "keep_order": True, "where": "events.kind = 'buy' AND events.ts > 9"},
            "007 x\n",
        ),
    ],
)
@pytest.mark.parametrize("is_parquet", [False, True])
def test_a_field_is_found_in_a_list_of_objects(read, tmp_path, reading, text, is_parquet):
    (path := tmp_path / "log").write_text(NESTED)
    if is_parquet:
        duckdb.read_json(str(path)).write_parquet(str(tmp_path / "log.parquet"))
    assert read("log.parquet" if is_parquet else "log", text_column="events.aid", **reading) == text


def test_parquet_shards_are_one_corpus(read, tmp_path):
    (tmp_path / "data").mkdir()
    for number, text in enumerate([FIRST, SECOND]):
        shard = duckdb.sql("SELECT 1 AS id, ? AS text", params=[text])
        shard.write_parquet(str(tmp_path / f"data/train-0000{number}-of-00002.parquet"))
    assert read("data") == CLEAN


@pytest.mark.parametrize("name", ["es.conllu", "es.txt"])
def test_conllu_gives_its_words_and_not_their_annotations(read, name):
    rows = [
        ("1-2", "Del", "_"),
        ("1", "De", "de"),
        ("2", "el", "el"),
        ("2.1", "es", "ser"),
        ("3", "mar", "mar"),
    ]
    sentence = "# text = Del mar\n" + "".join("\t".join([*row, *"_______"]) + "\n" for row in rows)
    assert read(name, f"{sentence}\n{sentence}") == "De el mar\n" * 2
    assert read(name, text_column="lemma") == "de el mar\n" * 2


def test_text_that_has_the_mark_of_a_tar_is_text(read):
    text = "a " * 128 + "gustar mucho" + " b" * 200 + "\n"
    assert text[257:263] == "ustar "
    assert read("es.txt", text) == text


def test_tokenize_can_keep_the_case(read):
    assert read("a.txt", "İzmir, İstanbul!", tokenize=True) == "izmir istanbul\n"
    assert read("a.txt", tokenize=True, keep_case=True) == "İzmir İstanbul\n"


def test_a_stray_quote_in_tsv_swallows_nothing(read):
    assert read("a.tsv", 'text\tid\n"he said\t1\nshe left"\t2\n') == '"he said\nshe left"\n'


def test_plain_text_overrides_a_name(read):
    assert read("walks.tsv", "n1\tn2\tn3\n", plain_text=True) == "n1 n2 n3\n"


def test_a_folder_and_its_archives_are_read_in_order_of_name(read, tmp_path):
    files = {"b/2.gz": gzip.compress(SECOND.encode()), "a.txt": FIRST.encode(), ".DS_Store": b"\0\1"}
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
        archive.extractall(tmp_path / "папка 1")
    (tmp_path / "папка 1/b/loop").symlink_to("..")
    with tarfile.open(tmp_path / "all.tgz", "w:gz") as archive:
        archive.add(tmp_path / "папка 1", ".")
    assert read("папка 1") == read("all.zip") == read("all.tgz") == CLEAN


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-32", "utf-16-le", "mac-roman"])
def test_another_encoding_is_read_when_it_is_named(read, encoding):
    with pytest.raises(InputError, match=r"line \d: .*--encoding"):
        read("a.txt", "un café\n".encode(encoding))
    assert read("a.txt", encoding=encoding) == "un café\n"


@pytest.mark.parametrize(
    ("prose", "words"),
    [
        ("“Hello,” she said—don\u2019t GO... 'now'!", "hello she said don't go now"),
        ("new_york __init__ (U.S.) $5", "new_york init u s 5"),
        ("हिन्दी भाषा। ¿Qué?", "हिन्दी भाषा qué"),
    ],
)
def test_tokenize_keeps_whole_words_of_any_script(read, prose, words):
    assert words_of_prose(prose) == words.split()
    assert read("a.txt", prose, tokenize=True) == words + "\n"
    assert read("a.txt") == prose + "\n"


def dump(language, *pages):
    body = "".join(
        f"<page><title>T</title><ns>{space}</ns><id>1</id><revision><text>{text}</text></revision></page>"
        for space, text in pages
    )
    return f'<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.10/" xml:lang="{language}">{body}</mediawiki>'


def test_a_mediawiki_dump_gives_its_articles_without_markup(read):
    article = "'''हिन्दी''' {{box|a=b}} [[target|भाषा]]. " * 30
    text = read("dump", dump("hi", (0, article), (1, "talk page " * 60), (0, "#REDIRECT [[x]]")))
    assert text.split() == ["हिन्दी", "भाषा"] * 30


@pytest.mark.parametrize(
    ("name", "content", "reading", "message"),
    [
        (
            "a.csv",
            table(ROWS),
            {},
            "a.csv: this is a table.*'id', 'Body', 'stars'.*--text-column.*--plain-text",
        ),
        ("a.csv", table(ROWS), {"text_column": "7"}, "there is no column '7'"),
        ("a.csv", "id,text\n1,fine\n2,a comma, unquoted\n", {}, "line 3: 3 fields in place of 2"),
        ("a.csv", "id,text\n1,fine\nTotal\n", {}, "line 3: only 1 of 2 fields; complete or remove the row"),
        ("a.csv", 'id,text\n1,"never closed\n2,fine\n', {}, "line 2: a quote is not closed"),
        ("a", json_lines({"body": "a b"}), {}, "no column is named text \\(it has 'body'\\)"),
        ("a.jsonl", '{"text": "a b"}\n{"text": "cut', {}, "line 2: not whole JSON"),
        ("a.jsonl", '{"text": "half \\ud83d"}', {}, "line 1: .*half of a character"),
        ("a", dump("en", (0, "a b"))[:-30], {}, "not a whole MediaWiki dump"),
        ("a", "ID1,ID2\nID3,ID4\n", {}, "no spaces between words.*--group-by.*--separator"),
        ("a", "# exported in May\n" + "ID1,ID2\n" * 200, {}, "no spaces between words"),
        ("a", "a b", {"separator": r"\t"}, "--separator takes punctuation"),
        ("a.csv", table(ROWS), {"text_column": "body", "group_by": "visit"}, "no column 'visit'.*--group-by"),
        (
            "a",
            json_lines({"text": "a b"}),
            {"group_by": "visit"},
            "no column 'visit'.*--group-by",
        ),
        ("a", "今天天气很好我们去公园散步吧 OK\n", {}, "segment it first"),
        (
            "a",
            json_lines({"a": ["x"], "b": [1]}),
            {"text_column": "a", "group_by": "b"},
            "in different lists",
        ),
        ("a", "<html>\n" + "<p>Some words</p>\n" * 9, {}, "line 2: it is full of markup"),
        ("a", b"PAR1\x15 cut short", {}, "a cannot be read"),
        ("a", b"%PDF-1.7\nstream", {}, "a binary file: a PDF"),
        ("a", "a b", {"encoding": "klingon"}, "unknown --encoding 'klingon'"),
        ("a", "a b", {"encoding": "hex"}, "unknown --encoding 'hex'"),
    ],
    ids=lambda value: "",
)
def test_an_ambiguous_file_is_refused_with_its_cause(read, name, content, reading, message):
    with pytest.raises(InputError, match=message):
        read(name, content, **reading)


@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [
        ("files.cache._COPIES_ON_DISK", 1e12, "GB of disk"),
        ("corpus.checks._MOST_DISTINCT_WORDS", 50, "over 50 different words"),
    ],
)
def test_a_limit_is_met_early_and_leaves_no_cache(read, monkeypatch, tmp_path, limit, value, message):
    monkeypatch.setenv("W2VBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(normalising, "_CHECK_BYTES", 1_000)
    monkeypatch.setattr(f"w2vbench.{limit}", value)
    lines = "".join(f"a {number}\n" for number in range(200_000))
    with pytest.raises(InputError, match=message):  # and not the bad byte at its end
        read("a.gz", gzip.compress(lines.encode() + b"\xff"))
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file() and path.stat().st_size]
