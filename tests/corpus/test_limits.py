"""Input past a stated limit is refused, from a few kilobytes on disk."""

import gzip
import struct

import pytest

from w2vbench.corpus.prepared import prepare
from w2vbench.files.reading import LONGEST_LINE, read_lines
from w2vbench.messages import InputError
from w2vbench.quality.vector_files import read_vectors


@pytest.mark.parametrize(
    ("name", "start", "filler", "size", "message"),
    [
        ("a.csv", "id,text\n1,", "w ", LONGEST_LINE + 9, "line 2: over 32 MiB long"),
        ("a.csv", 'id,text\n1,"', "w " * 5_000 + "\n", LONGEST_LINE + 9, "line 2: a quote is not closed"),
        ("a.csv", "text" + ",a" * 1_000 + "\nb", ",b", 1_999, "over 1,000 columns"),
        ("a.jsonl", '{"text": "', "w ", LONGEST_LINE + 9, "line 1: over 32 MiB long"),
        ("a.jsonl", '{"text": ', "[", 100_000, "line 1: not whole JSON"),
        ("a.xml", "<mediawiki><page>", "w ", LONGEST_LINE + 20_000, "a page of over 32 MiB"),
        ("a.txt", "", " ", 80 << 20, "unpacks to over 500 times its size"),
    ],
    ids=lambda value: value if str(value).startswith("a.") else "",
)
def test_a_corpus_past_a_limit_is_refused(tmp_path, name, start, filler, size, message):
    (path := tmp_path / name).write_bytes(
        gzip.compress((start + filler * (size // len(filler) + 1)).encode())
    )
    with pytest.raises(InputError, match=message):
        prepare(path, name, 0)


def test_rows_that_are_books_are_streamed(tmp_path, monkeypatch):
    monkeypatch.setattr("w2vbench.tables.database._CAP_MIB", 1)
    (path := tmp_path / "books.csv").write_text("id,text\n" + ("1," + "a long book " * 100_000 + "\n") * 3)
    assert prepare(path, "books", 0).summary.tokens == 900_000


def test_a_set_too_large_to_hold_is_refused(tmp_path):
    (path := tmp_path / "pairs").write_bytes(gzip.compress(b"\n" * 11_000_000))
    with pytest.raises(InputError, match="10,000,000 lines"):
        read_lines(path)


def test_an_old_fasttext_model_is_named(tmp_path):
    (path := tmp_path / "model.bin").write_bytes(struct.pack("12i", 10, 5, 5, 5, 5, 1, 2, 2, 1000, 3, 6, 100))
    with pytest.raises(InputError, match=r"fastText model, whose \.vec file"):
        read_vectors(path)
