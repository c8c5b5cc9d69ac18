import gzip

import numpy as np
import pytest
from gensim.models import KeyedVectors
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from w2vbench.messages import InputError
from w2vbench.quality.vector_files import read_vectors, write_vectors
from w2vbench.quality.vectors import Vectors

WORDS = ["the", "#", "café", "1984"]
MATRIX = np.array([[0.5, -1], [2, 0.001], [0, 3], [-0.25, 4]], np.float32)
TEXT = "4 2\nthe 0.5 -1\n# 2 1e-3\ncafé 0 3\n1984 -0.25 4\n"


def binary(after_row):
    return b"4 2\n" + b"".join(
        w.encode() + b" " + row.tobytes() + after_row for w, row in zip(WORDS, MATRIX, strict=True)
    )


FORMS = {
    "text": TEXT.encode(),
    "trailing spaces": TEXT.replace("\n", " \n").encode(),
    "windows": ("\ufeff" + TEXT.replace("\n", "\r\n") + "\r\n").encode(),
    "indented": "".join(f"  {line}\n" for line in TEXT.splitlines()[1:]).encode(),
    "tabs": TEXT.replace(" ", "\t").encode(),
    "no header": TEXT.partition("\n")[2].encode(),
    "gzip": gzip.compress(TEXT.encode()),
    "dl4j": b"4 2 17\nB64:dGhl 0.5 -1\nB64:Iw== 2 1e-3\nB64:Y2Fmw6k= 0 3\nB64:MTk4NA== -0.25 4\n",
    "utf-16": TEXT.encode("utf-16"),
    "packed binary": gzip.compress(binary(b"\n")),
    "binary": binary(b"\n"),
    "binary without newlines": binary(b""),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_vectors(tmp_path, form):
    (tmp_path / "vectors").write_bytes(FORMS[form])
    vectors = read_vectors(tmp_path / "vectors", form if form == "utf-16" else None)
    assert vectors.words == WORDS
    np.testing.assert_array_equal(vectors.matrix, MATRIX)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"0 2\n", "holds no vectors"),
        (b"3 2\na 1 2\nb 1 2\n", "promises 3 vectors but holds 2"),
        (b"2 2\na 1 2\nb 1\n", "line 3: 'b' is followed by 1 values in place of 2"),
        (b"2 2\na 1 2\nb\n", "line 3: 'b' is followed by nothing"),
        (b"2 2\na 1 2\nb 1,5 2\n", "line 3: 'b' is followed by something that is not a number"),
        (b"2 2\na 1 2\na 3 4\n", "line 3: two vectors for 'a', the first at 2"),
        (binary(b"\n")[:-5], "promises 4 vectors but holds 3"),
        (binary(b"\n").replace(b"4 2", b"999999999999 2"), "promises 999,999,999,999 vectors"),
        (gzip.compress(b"999999999999 300\na 1 2\n"), "more than this machine's memory"),
        (binary(b"\n").replace(b"4 2", b"3 2"), "promises 3 vectors but holds 4"),
        (b"\x80\x04\x95\x00\x00pickle", "pickle, which is never loaded"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_faults_are_named(tmp_path, content, message):
    (tmp_path / "vectors").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_vectors(tmp_path / "vectors")


@pytest.mark.parametrize("is_binary", [False, True])
@pytest.mark.parametrize(
    ("word", "cause"),
    [
        (b"the", "already has a vector"),
        ("語語".encode()[:-1], "half of a character"),
        (b" ", "only white space"),
        (b"", "only white space"),
    ],
)
def test_an_odd_row_is_skipped_on_request_and_else_an_error(tmp_path, word, cause, is_binary):
    words, rows = [*map(str.encode, WORDS)], [*MATRIX]
    words.insert(2, word), rows.insert(2, np.float32([7, 7]))
    values = [row.tobytes() if is_binary else b"%g %g" % tuple(row) for row in rows]
    (path := tmp_path / "vectors").write_bytes(
        b"5 2\n" + b"".join(map(b"%s %s\n".__mod__, zip(words, values, strict=True)))
    )
    vectors = read_vectors(path, warn=(warnings := []).append)
    assert vectors.words == WORDS
    np.testing.assert_array_equal(vectors.matrix, MATRIX)
    assert ["skipped 1 of its rows" in warning and cause in warning for warning in warnings] == [True]
    with pytest.raises(InputError, match="vector 3" if is_binary else "line 4"):
        read_vectors(path)


def test_a_last_letter_in_another_encoding_is_not_taken_for_a_cut_one(tmp_path):
    (path := tmp_path / "vectors").write_bytes(TEXT.encode("cp1252"))
    assert read_vectors(path, "cp1252", pytest.fail).words == WORDS


def test_a_word_with_spaces_is_one_word(tmp_path):
    (tmp_path / "glove").write_text("the 1 2\n. . . 3 4\n")
    assert read_vectors(tmp_path / "glove").words == ["the", ". . ."]


@given(st.lists(st.text("aé語", min_size=1), min_size=2, max_size=2, unique=True), st.data())
def test_gensims_binary_files_read_back(tmp_path_factory, words, data):
    size = data.draw(st.integers(4, 40))
    matrix = np.random.default_rng(data.draw(st.integers(0, 10**6))).standard_normal((2, size), np.float32)
    theirs = KeyedVectors(size)
    theirs.add_vectors(words, matrix)
    theirs.save_word2vec_format(path := tmp_path_factory.getbasetemp() / "gensim.bin", binary=True)
    vectors = read_vectors(path)
    assert vectors.words == words
    np.testing.assert_array_equal(vectors.matrix, matrix)


@given(
    st.lists(st.text("aé語#\"'\u00a0\x01", min_size=1), min_size=3, max_size=3, unique=True),
    arrays(np.float32, (3, 4), elements=st.floats(width=32)),
)
def test_what_is_written_reads_back(tmp_path_factory, words, matrix):
    path = tmp_path_factory.getbasetemp() / "round-trip.txt"
    write_vectors(Vectors(words, matrix), path)
    vectors = read_vectors(path)
    assert vectors.words == words
    np.testing.assert_array_equal(vectors.matrix, matrix)
