"""Vectors as tables and matrices, and the checks that they fit the sets."""

import gzip
import json
import random

import duckdb
import numpy as np
import pytest

import w2vbench
from w2vbench.messages import InputError, silent
from w2vbench.quality.analogies import read_analogies
from w2vbench.quality.published_vectors import read_published_vectors
from w2vbench.quality.vector_files import write_vectors
from w2vbench.quality.vectors import Case, Vectors

WORDS = ["the", "NA", "café", "1984", "new york", *"abcdefgh"]
MATRIX = np.float32(np.random.default_rng(0).integers(-99, 99, (len(WORDS), 4)) / 64)


def rows(form, header="", between=","):
    numbered = enumerate(zip(WORDS, MATRIX.tolist(), strict=True))
    return header + "".join(
        form.format(n=n, word=word, all=between.join(map(str, row))) + "\n" for n, (word, row) in numbered
    )


def read(path, words=None, columns=()):
    return read_published_vectors(path, words, None, columns, silent, silent)


def assert_right(vectors):
    assert vectors.words == WORDS
    np.testing.assert_array_equal(vectors.matrix, MATRIX)


@pytest.mark.parametrize(
    "text",
    [
        rows("{word},{all}"),
        rows("{word},{all},", ",0,1,2,3,\n"),
        rows("{word};{all}", "term;d1;d2;d3;d4\n", ";"),
        rows("{word}\t{all}", "\t0\t1\t2\t3\n", "\t"),
        rows("{word}\t{all}", "", " "),
        rows("{word}\t{all}"),
        rows("{word} {all}", "word 0 1 2 3\n", " "),
        rows("{n},{word},{all}", ",word,0,1,2,3\n"),
        rows("{n},{all},{word}", ",0,1,2,3,word\n"),
        rows("{word},{n},{all}", "word,count,v1,v2,v3,v4\n"),
        rows('{word},"[{all}]"', "word,vector\n", ", "),
        rows("{word},{all}", "word,embedding\n", " "),
        rows('{{"id": {n}, "word": "{word}", "vector": [{all}]}}'),
    ],
    ids=lambda text: text[:25],
)
def test_each_table_gives_the_same_vectors(tmp_path, text):
    (path := tmp_path / "vectors").write_bytes(gzip.compress(text.encode()))
    assert_right(read(path))


def test_parquet_in_a_folder_gives_the_same_vectors(tmp_path):
    (tmp_path / "a.json").write_text(rows('{{"word": "{word}", "vector": [{all}]}}'))
    duckdb.sql(f"COPY (FROM '{tmp_path}/a.json') TO '{tmp_path}/model' (FORMAT parquet, PER_THREAD_OUTPUT)")
    assert_right(read(tmp_path / "model"))


@pytest.mark.parametrize(
    "words", [rows("{word}"), rows("{word}\t{n}", "word\tcount\n")], ids=["bare", "columns"]
)
@pytest.mark.parametrize(
    "save",
    [
        lambda file: np.save(file, np.asfortranarray(MATRIX, np.float64)),
        lambda file: np.savetxt(file, MATRIX),
        lambda file: file.write(rows("{n},{all}", ",0,1,2,3\n").encode()),
        lambda file: file.write(json.dumps(MATRIX.tolist()).encode()),
    ],
    ids=["npy", "text", "pandas", "json"],
)
def test_a_matrix_takes_its_words_from_another_file(tmp_path, save, words):
    with gzip.open(path := tmp_path / "matrix.gz", "wb") as file:
        save(file)
    (tmp_path / "words").write_text(words)
    assert_right(read(path, tmp_path / "words"))


def test_too_few_words_and_a_pickle_are_refused(tmp_path):
    (words := tmp_path / "words").write_text("a\nb\n")
    np.save(path := tmp_path / "matrix.npy", MATRIX)
    with pytest.raises(InputError, match=r"has 2 lines.* has 13 rows"):
        read(path, words)
    np.save(path, np.array([{"a": 1}]), allow_pickle=True)
    with pytest.raises(InputError, match="pickle, which is never loaded"):
        read(path, words)


def test_a_count_before_the_numbers_is_refused_until_the_columns_are_named(tmp_path):
    (path := tmp_path / "mine.csv").write_text(rows("{word},{n},{all}"))
    with pytest.raises(InputError, match=r"count or an id.*--columns mine=1,3-"):
        read(path)
    assert_right(read(path, columns=["1", "3-"]))


def test_a_bad_value_is_named_by_its_line(tmp_path):
    (path := tmp_path / "mine.csv").write_text(rows("{word},{all}") + "last,1,x,3,4\n")
    with pytest.raises(InputError, match="line 14: 'last' has a value that is missing or not a number"):
        read(path)
    path.write_text("first,n/a,2,3,4\n" + rows("{word},{all}"))
    with pytest.raises(InputError, match="line 1: 'first' has a value that is missing"):
        read(path)


def test_scoring_nothing_is_refused(tmp_path):
    write_vectors(Vectors(["sku1", "sku2"], MATRIX[:2]), path := tmp_path / "items.txt")
    with pytest.raises(InputError, match=r"nothing was scored.*'sku1'.*lacks 'love'.*--word-pairs"):
        w2vbench.evaluate(path, progress=False)


def test_a_limit_may_not_cut_shuffled_vectors(tmp_path):
    words = [
        "the",
        "of",
        "and",
        "to",
        "in",
        "is",
        "that",
        "for",
        "it",
        "was",
        "on",
        *(f"w{n}" for n in range(2_000)),
    ]
    (questions := tmp_path / "mine.txt").write_text("w0 w1 w2 w3\n")
    random.Random(0).shuffle(rest := words[15:])
    for name, order in {"by_frequency": words[:15] + rest, "other": rest + words[:15]}.items():
        write_vectors(
            Vectors(order, np.float32(np.random.default_rng(0).random((len(words), 3)))), tmp_path / name
        )
    assert (
        w2vbench.evaluate(tmp_path / "by_frequency", analogies=questions, analogy_limit=500)["mine"].covered
        == 1
    )
    with pytest.raises(InputError, match=r"not in order of frequency.*--analogy-limit 2011"):
        w2vbench.evaluate(tmp_path / "other", analogies=questions, analogy_limit=500)


def test_any_answer_after_a_slash_is_right(tmp_path):
    vectors = Vectors(
        ["a", "as", "b", "bs", "bz"], np.float32([[1, 0, 0], [1, 0, 1], [0, 1, 0], [0, -1, -1], [0, 1, 1]])
    )
    for answers, right in ("bs", 0), ("bs/bz", 1), ("unknown/bz", 1):
        (path := tmp_path / "mine.txt").write_text(f"a\tas\nb\t{answers}\n")
        asked = read_analogies(path, "mine", 9)
        only_the_first = type(asked)(**vars(asked) | {"items": {"all": asked.items["all"][:1]}})
        assert only_the_first.score(vectors)["mine"].value == right


@pytest.mark.parametrize(("phrase", "token"), [("Red Mug", "red_mug"), ("A  B", "A__B"), ("A_B", "A__B")])
def test_a_phrase_finds_the_token_that_a_log_makes_of_it(phrase, token):
    assert Vectors(["other", token], MATRIX[:2]).row_of(Case.EXACT_FIRST)[phrase] == 1
