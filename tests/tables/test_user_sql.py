"""--where and --select keep the rows that they say, and change no id."""

import json
import re

import pytest

from w2vbench.cli import main

pytestmark = pytest.mark.usefixtures("_in_own_folder")


@pytest.fixture
def prepared(tmp_path, capsys):
    def words_or_refusal(files, *flags):
        for name, text in (files if isinstance(files, dict) else {"a.csv": files}).items():
            (path := tmp_path / "data" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        failed = main(["corpus", "prepare", "data", "--output", "out", *flags])
        return (
            " ".join(capsys.readouterr().err.split())
            if failed
            else (tmp_path / "out").read_text().splitlines()
        )

    return words_or_refusal


def table(*values):
    return "k,text\n" + "".join(f"{value},row {at}\n" for at, value in enumerate(values))


@pytest.mark.parametrize("flag", ["--where", "--select"])
@pytest.mark.parametrize(
    ("values", "condition", "kept"),
    [
        (["1234567890123456781", "1234567890123456782"], "k = '1234567890123456781'", [0]),
        (["1234567890123456781", "1234567890123456782"], "k = 1234567890123456782", [1]),
        (["1.10", "1.1"], "k = '1.10'", [0]),
        (["007", "7"], "k = '7'", [1]),
        (["NA", "EU", "AS"], "k IN ('NA', 'EU')", [0, 1]),
        (["None", "POST"], "k != 'POST'", [0]),
        (["9", "10", "11"], "k >= 10", [1, 2]),
        (["9", "10", "11"], "k >= '10'", [1, 2]),
        (["0.5", "NA", "2"], "k * 2 > 1", [2]),
        (["9.5", "NA", "10"], "k IS NOT NULL", [0, 2]),
        (["9.5", "NA", "10"], "k::DOUBLE > 9.9", [2]),
        (["17850.0", "", "5.0"], "k = '17850'", [0]),
        (["2010-12-31", "2011-01-01"], "k >= DATE '2011-01-01'", [1]),
        (["a", "", "b"], "k IS NOT NULL", [0, 2]),
        (["2010-12-31 23:00", "2011-01-01 00:00"], "k >= '2011-01-01'", [1]),
        (["2010-12-31", "2011-01-01"], "year(k) = 2010", [0]),
    ],
)
def test_a_condition_keeps_the_rows_that_it_names(prepared, flag, values, condition, kept):
    sql = condition if flag == "--where" else f"SELECT * FROM rows WHERE {condition}"
    assert prepared(table(*values), flag, sql) == [f"row {at}" for at in kept]


def test_dates_compare_as_dates_in_their_format_and_are_refused_without_it(prepared):
    dates, where = table("9/9/2010 8:26", "1/5/2011 8:26"), ("--where", "k >= '2011-01-01'")
    assert "--date-format" in prepared(dates, *where)
    assert prepared(dates, *where, "--date-format", "%m/%d/%Y %H:%M") == ["row 1"]


@pytest.mark.parametrize(
    "condition", ["k = '2011-01-05'", "k::DATE >= '2011-01-01'", "k > DATE '2011-01-01'"]
)
def test_any_use_of_a_date_follows_its_format(prepared, condition):
    assert prepared(table(20100909, 20110105), "--where", condition, "--date-format", "%Y%m%d") == ["row 1"]


@pytest.mark.parametrize(
    ("values", "select", "expected"),
    [
        ([10, 9], "SELECT k, text FROM rows ORDER BY 1", "row 1.*row 0"),
        ([10, 9], "FROM rows ORDER BY 1", "name it in ORDER BY"),
        ([10, 9, "unknown"], "FROM rows ORDER BY k", "sorted as text because of 'unknown'"),
        (["5/1/2024", "12/1/2024"], "FROM rows ORDER BY k", "give --date-format"),
        (["5/1/2024", "12/1/2024"], "FROM rows WHERE k >= '12/1/2024'", "give --date-format"),
        (["b", "a"], "FROM rows ORDER BY k", "row 1.*row 0"),
    ],
)
def test_numbers_and_dates_are_never_sorted_as_text(prepared, values, select, expected):
    assert re.search(expected, str(prepared(table(*values), "--select", select)))


def test_the_value_that_keeps_a_column_from_being_numbers_is_shown(prepared):
    assert "k holds 'about 5'" in prepared(table(1, "about 5"), "--where", "k > 3")


def test_json_of_mixed_types_compares_as_a_table_does(prepared):
    records = "".join(json.dumps({"k": k, "text": f"row {k}"}) + "\n" for k in (5, "n/a", "10"))
    assert prepared({"a.jsonl": records}, "--where", "k > 6") == ["row 10"]


def test_a_folder_has_one_set_of_types(prepared):
    files = {"a.csv": "k,text\n9,a nine\n10,a ten\n", "b.csv": "text,k\nb nine,9\nb x,x\n"}
    assert prepared(files, "--where", "k >= '10'") == ["a nine", "a ten", "b nine", "b x"]


def test_folders_named_key_and_value_are_columns_in_the_order_of_their_numbers(prepared):
    files = {f"day={day}/part.csv": f"visit,item\n1,on{day}\n" for day in (7, 8, 10)}
    flags = "--text-column", "item", "--group-by", "visit", "--keep-order"
    assert prepared(files, *flags, "--where", "day > 7") == ["on8 on10"]


def test_a_cache_whose_path_looks_like_such_a_folder_adds_no_column(prepared, tmp_path, monkeypatch):
    monkeypatch.setenv("W2VBENCH_CACHE", str(tmp_path / "text=alice"))
    assert prepared(table(1)) == ["row 0"]


def test_a_window_in_a_condition_keeps_the_order_of_the_rows(prepared):
    log = "visit,item\n" + "".join(f"{n % 2},i{99 - n}\n" for n in range(100))
    flags = "--text-column", "item", "--group-by", "visit", "--keep-order"
    where = "count(*) OVER (PARTITION BY item) = 1"
    assert prepared(log, *flags, "--where", where) == prepared(log, *flags)


def test_a_query_joins_two_columns_and_leaves_ids_as_they_are(prepared):
    log = "user,day,item,at\n1,5,007,2\n1,5,1.10,1\n1,6,7,1\n1,6,1.1,10\n1,6,x,9\n"
    select = "SELECT user || '/' || day AS visit, item, \"at\" FROM rows;"
    flags = "--select", select, "--text-column", "item", "--group-by", "visit", "--order-by", "at"
    assert prepared(log, *flags) == ["1.10 007", "7 x 1.1"]


def test_a_query_names_the_columns_of_a_file_without_a_header_by_their_numbers(prepared):
    assert prepared("1,a b\n2,c d\n", "--select", "SELECT column2 AS text FROM rows WHERE column1 > 1") == [
        "c d"
    ]


def test_a_query_unfolds_lists_inside_lists(prepared):
    record = json.dumps({"user": 1, "visits": [["red mug", "cup"], ["pot", "pan"]]})
    select = "SELECT unnest(visits) AS text FROM rows"
    assert prepared({"a.jsonl": record}, "--select", select) == ["red mug cup", "pot pan"]


@pytest.mark.parametrize(
    "select",
    [
        "SELECT content AS text FROM read_text('{secret}')",
        "FROM '{secret}'",
        "FROM rows; COPY rows TO 'copied.csv'",
        "COPY rows TO 'copied.csv'",
        "SET enable_external_access = true",
        "FROM rows) UNION (SELECT 1, 'a b'",
        "SELECT nothing FROM rows",
    ],
)
def test_a_query_can_only_read_the_rows(prepared, tmp_path, select):
    (secret := tmp_path / "secret.csv").write_text("text\nhidden words\n")
    message = prepared(table(1), "--select", select.format(secret=secret))
    assert re.search("cannot use --select.*columns 'k', 'text'|cannot use --select.*'column1'", message)
    assert not (tmp_path / "copied.csv").exists()
