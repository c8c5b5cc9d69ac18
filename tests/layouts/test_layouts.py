"""Made-up files in layouts that people publish. Each gives its right value, or a refusal whose advice leads to it."""

import json
import re
import shlex
import shutil
from itertools import pairwise
from pathlib import Path

import duckdb
import numpy as np
import pytest

import w2vbench
from w2vbench.cli import main
from w2vbench.messages import InputError

DATA = Path(__file__).parent / "data"


@pytest.fixture(autouse=True)
def _among_the_files(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(DATA, tmp_path / "data"))


@pytest.fixture
def run(capsys):
    def status_and_output(command):
        status = main(shlex.split(command))
        printed = capsys.readouterr()
        return status, " ".join(printed.err.split()) if status else printed.out

    return status_and_output


@pytest.fixture
def refusal(run):
    def message_of(command):
        status, message = run(command)
        assert status == 2
        return message

    return message_of


@pytest.fixture
def scores(run):
    def of_the_last_set(arguments):
        status, output = run(f"evaluate {arguments} --json")
        assert status == 0, output
        own = (
            one for name, one in json.loads(output).items() if not re.match("wordsim|simlex|analogy", name)
        )
        return {key: round(value, 3) for key, value in next(own).items() if key in ("score", "coverage")}

    return of_the_last_set


def advised(message, flag):
    return re.search(rf"{flag} ('[^']*'|[^\s;]+?)(?=[,;]? |$)", message)[0]


def prepare(arguments):
    return f"corpus prepare {arguments} --output out.txt"


def has_lines_of(expected):
    return sorted(Path("out.txt").read_text().splitlines()) == sorted(
        Path("expected", expected).read_text().splitlines()
    )


def graph(name, columns=None):
    flags = {"columns": columns.removeprefix("--columns ")} if columns else {}
    return w2vbench.Bench(edges=name, walks=1, progress=False, **flags).plan.data.evaluation.summaries[0]


def test_triples_are_refused_until_their_ends_are_named():
    with pytest.raises(InputError, match=r"column 2 has only 3 values.*'_akin_to'") as refused:
        graph("triples.tsv")
    assert "40 nodes and 80 edges" in graph("triples.tsv", advised(str(refused.value), "--columns"))


def test_a_count_above_the_edges_is_no_edge():
    assert "40 nodes and 80 edges" in graph("counted.txt", "counted=1,2")


def test_the_advised_order_is_a_column_that_does_not_tie(run, refusal):
    command = prepare("days.csv --text-column item --group-by visit")
    assert run(f"{command} {advised(refusal(command), '--order-by')}")[0] == 0
    assert has_lines_of("days.txt")


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("lists.parquet --text-column items --next-item", "lists.txt"),
        *(
            (
                f"{name} --text-column playlists.songs.uri --group-by playlists.list --order-by playlists.songs.place",
                "nested.txt",
            )
            for name in ("nested.json", "nested_one_line.json")
        ),
        ("spark_csv --text-column item --group-by session --order-by ts", "spark_csv.txt"),
        (
            "spark_parts --text-column item --group-by session --order-by ts --where \"kind='view'\"",
            "spark_parts.txt",
        ),
    ],
)
def test_ordinary_logs_are_read_without_a_query(run, arguments, expected):
    assert run(prepare(arguments))[0] == 0
    assert has_lines_of(expected)


def test_ids_that_a_spreadsheet_rounded_are_refused(refusal):
    message = refusal(prepare("rounded.csv --text-column item --group-by visit --order-by time"))
    assert re.search(r"rounded, such as '2\.0013\dE\+12'.*export the file again", message)


def test_a_query_picks_the_session_out_of_keys_and_values(run, refusal):
    flags = "--text-column items.item_id --group-by event_params.value.int_value --order-by event_timestamp"
    assert re.search(
        "different lists.*'event_params'.*--select", refusal(prepare(f"analytics.jsonl {flags}"))
    )
    select = (
        "SELECT [p.value.int_value FOR p IN event_params IF p.key = 'ga_session_id'][1] AS visit, "
        "unnest(items).item_id AS item, event_timestamp AS time FROM rows"
    )
    assert (
        run(
            prepare(
                f'analytics.jsonl --select "{select}" --text-column item --group-by visit --order-by time'
            )
        )[0]
        == 0
    )
    assert has_lines_of("analytics.txt")


def test_json_by_columns_is_read_once_it_is_saved_as_records(run, refusal):
    command = prepare("frame.json --text-column item --group-by visit --order-by time")
    assert "orient='records'" in refusal(command)
    frame = json.loads(Path("frame.json").read_text())
    Path("frame.json").write_text(
        json.dumps([{key: frame[key][row] for key in frame} for row in frame["item"]])
    )
    assert run(command)[0] == 0
    assert has_lines_of("frame.txt")


@pytest.mark.parametrize("name", ["vectors.txt", "titled.tsv", "entities.txt", "commas.csv"])
def test_vectors_in_any_layout_score_alike(scores, name):
    assert scores(f"{name} --word-pairs pairs.tsv") == {"score": 1, "coverage": 1}


def test_a_phrase_finds_its_token(scores):
    assert scores("phrase_vectors.txt --word-pairs phrases.tsv") == {"score": 0.413, "coverage": 1}


def test_a_limit_may_not_cut_vectors_in_alphabetical_order(scores, refusal):
    arguments = "sorted.txt --analogies questions.txt"
    limit = advised(refusal(f"evaluate {arguments} --analogy-limit 13"), "--analogy-limit")
    assert scores(f"{arguments} {limit}") == {"score": 0.5, "coverage": 1}


def test_a_colon_after_each_word_is_named(scores, refusal):
    assert "space or a tab in place of that ':'" in refusal("evaluate colon.csv --word-pairs pairs.tsv")
    Path("colon.csv").write_text(Path("colon.csv").read_text().replace(":", " "))
    assert scores("colon.csv --word-pairs pairs.tsv")["score"] == 1


@pytest.mark.parametrize("name", ["tensor.tsv", "matrix.npy"])
def test_a_matrix_needs_its_words(scores, refusal, name):
    assert re.search("no words.*--words", refusal(f"evaluate {name} --word-pairs pairs.tsv"))
    assert scores(f"{name} --word-pairs pairs.tsv --words metadata.tsv") == {"score": 1, "coverage": 1}


def test_sparks_saved_model_is_read(scores):
    saved = dict(duckdb.sql("SELECT word, vector FROM 'spark_model/data/*.parquet'").fetchall())
    units = {word: np.array(vector) / np.linalg.norm(vector) for word, vector in saved.items()}
    Path("cosines.csv").write_text("".join(f"{a},{b},{units[a] @ units[b]}\n" for a, b in pairwise(saved)))
    assert len(saved) == 14
    assert scores("spark_model --word-pairs cosines.csv") == {"score": 1, "coverage": 1}


@pytest.mark.parametrize(
    ("vectors", "pairs", "mark"),
    [("prefixed.txt", "pairs.tsv", "/c/en/"), ("vectors.txt", "tagged_pairs.txt", "-n")],
)
def test_words_that_do_not_meet_are_shown_side_by_side(scores, refusal, vectors, pairs, mark):
    message = refusal(f"evaluate {vectors} --word-pairs {pairs}")
    assert "'cat'" in message
    assert f"'{mark}cat'" in message or f"'cat{mark}'" in message
    for path in Path(vectors), Path(pairs):
        path.write_text(path.read_text().replace(mark, ""))
    assert scores(f"{vectors} --word-pairs {pairs}")["score"] == 1


def test_analogies_of_two_words_a_line_are_all_ordered_pairs_of_lines(scores):
    assert scores("sorted.txt --analogies relation.txt") == {"score": 0.5, "coverage": 1}


def test_labels_as_json_lines_or_before_a_space_equal_their_table(scores, refusal):
    expected = scores("vectors.txt --classify labels.tsv")
    assert scores("vectors.txt --classify labels.jsonl") == expected
    arguments = "vectors.txt --classify label_first.txt"
    assert scores(f"{arguments} {advised(refusal(f'evaluate {arguments}'), '--columns')}") == expected


def test_several_labels_in_one_field_need_a_row_each(scores, refusal):
    assert "a row for each label" in refusal(
        "evaluate vectors.txt --classify kinds.csv --columns kinds=id,kinds"
    )
    assert scores("vectors.txt --classify kinds_rows.tsv")["score"] == 0.5
