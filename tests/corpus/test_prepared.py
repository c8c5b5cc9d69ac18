import bz2
import gzip
import io
import lzma
import zipfile
from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from w2vbench.corpus import formats, normalising
from w2vbench.corpus.prepared import prepare, without_held_out
from w2vbench.files.unpacking import zstd
from w2vbench.messages import InputError

CLEAN = "the café opened\nλέξη 語 again\n"


def zipped(data, names=("corpus.txt",)):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in names:
            archive.writestr(name, data)
    return buffer.getvalue()


@pytest.fixture
def prepared(tmp_path):
    def from_content(content, share_held=0):
        path = tmp_path / "my corpus.txt"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return prepare(path, "mine", share_held)

    return from_content


TWINS = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": "\ufeff" + CLEAN,
    "joined files": CLEAN.replace("\n", "\n\ufeff"),
    "tabs": CLEAN.replace(" ", "\t"),
    "no-break spaces": CLEAN.replace(" ", "\u00a0\u3000"),
    "blank lines": "\n" + CLEAN.replace("\n", " \n\t\n"),
    "no final newline": CLEAN.rstrip(),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zstd": zstd.compress(CLEAN.encode()),
    "zip": zipped(CLEAN, ["corpus.txt", "__MACOSX/._corpus.txt"]),
}


@pytest.mark.parametrize("form", TWINS)
def test_a_file_as_people_save_it_equals_its_clean_twin(prepared, form):
    corpus = prepared(TWINS[form])
    assert corpus.path.read_bytes() == CLEAN.encode()
    assert corpus.summary.sha256 == prepared(CLEAN).summary.sha256


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "holds no words"),
        (b" \n\n", "holds no words"),
        (b"fine\nfine\ncaf\xe9 au lait\n", "line 3: byte 0xe9 is not UTF-8"),
        (b"\x7fELF\x02\x01\x00\x00", "binary file"),
        (gzip.compress(CLEAN.encode() * 100)[:-20], "cut short"),
        (zipped(CLEAN, ["[Content_Types].xml", "word/document.xml"]), "an Office document"),
        (b"x" * 3_000_000, "without a space"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unusable_files_are_named_for_what_they_are(prepared, content, message):
    with pytest.raises(InputError, match=f"my corpus.txt.*{message}"):
        prepared(content)


def test_changes_are_counted(prepared):
    corpus = prepared("a  b\r\n\r\n" + "w " * 2_500 + "w\nUNK\n")
    assert corpus.summary.changes == {
        "lines respaced": 1,
        "blank lines dropped": 1,
        "lines split at 1,000 tokens": 1,
        "lines of one word, which teach nothing": 1,
        "words given an alias": 1,
    }
    assert [len(line.split()) for line in corpus.path.read_text().splitlines()] == [2, 1_000, 1_000, 501, 1]


@given(st.lists(st.sampled_from(["a", "bé", "語", " ", "\t", "\u00a0", "\n", "\r\n", " \r"]), max_size=60))
def test_reading_in_pieces_keeps_every_token_on_its_line(tmp_path_factory, parts):
    text = "start here " + " ".join("".join(parts[at : at + 3]) for at in range(0, len(parts), 3))
    path = tmp_path_factory.getbasetemp() / "pieces.txt"
    path.write_bytes(text.encode())
    output = io.BytesIO()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("w2vbench.files.reading._BLOCK_OF_PROSE", 4)
        tally = normalising.normalise(path, formats.Reading(), output, print)
    lines = [" ".join(line.split()) for line in text.splitlines() if line.split()]
    assert output.getvalue().decode().splitlines() == lines
    assert tally.counts == Counter(text.split())


def test_troublesome_tokens_get_distinct_aliases_and_come_back(prepared):
    words = [
        "</s>",
        "UNK",
        "STOP",
        "__label__x",
        "B64:eA==",
        "\x01a",
        "\ufeffa",
        "é" * 50 + "a",
        "é" * 50 + "b",
        "x" * 98,
        "unk",
    ]
    corpus = prepared(" ".join(words))
    written = corpus.path.read_text().split()
    assert set(written) & set(words) == {"x" * 98, "unk"}
    assert len(set(written)) == len(words)
    assert max(len(word.encode()) for word in written) <= 98
    assert corpus.original_words(written) == words == list(corpus.vocabulary(1))


def test_the_held_out_part_is_out_of_the_text_and_the_counts(prepared):
    corpus = prepared(" ".join(map(str, range(100_000))), share_held=0.02)
    lines = [line.split() for line in corpus.path.read_text().splitlines()]
    trained = [word for line in lines for word in line]
    held = [word for passage in corpus.held_out() for word in passage]
    assert (len(trained), len(held), corpus.summary.tokens) == (98_000, 2_000, 98_000)
    assert sorted(map(int, trained + held)) == list(range(100_000))
    assert set(corpus.vocabulary(1)) == set(trained)
    assert all(int(b) == int(a) + 1 for line in lines for a, b in pairwise(line)), "false neighbours"


def test_the_held_out_part_is_fixed_and_capped(monkeypatch):
    monkeypatch.setattr("w2vbench.corpus.prepared.MAX_HELD_TOKENS", 30)
    text = b"".join(b"a b %d\n" % number for number in range(1_000))
    first, second = [], []
    for held in first, second:
        assert len(list(without_held_out(io.BytesIO(text), [3] * 1_000, 0.5, held.append))) == 990
    assert first == second
    assert len(first) == 10


def test_the_cache_goes_by_content(prepared):
    first = prepared("one two\n")
    written = first.path.stat().st_mtime_ns
    assert prepared("one six\n").path.read_text() == "one six\n"
    assert prepared("one two\n").path.stat().st_mtime_ns == written


def test_min_count_is_inclusive_and_an_empty_vocabulary_suggests_one(prepared):
    corpus = prepared("b a a a b c\n")
    assert list(corpus.vocabulary(2).items()) == [("a", 3), ("b", 2)]
    with pytest.raises(InputError, match="--min_count 2 or less"):
        corpus.vocabulary(5)
