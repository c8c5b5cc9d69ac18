"""Vector files: word2vec's text and binary formats, and text without a header."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np

from w2vbench.errors import InputError
from w2vbench.files.reading import open_unpacked, read_lines
from w2vbench.files.writing import atomic_write
from w2vbench.quality.vectors import Matrix, Vectors

_HEADER = re.compile(r"\s*(\d{1,12})[ \t]+(\d{1,9})\s*", re.ASCII)
# Only ASCII space ends a word: vectors from elsewhere may have a no-break space inside one.
_SEPARATOR = re.compile(r"[ \t]+")
_BATCH_ROWS = 4_096
_MAX_SIZE = 1_000_000

Row = tuple[int, str, str]  # line number, word, numbers


def read_vectors(path: Path) -> Vectors:
    vectors = _read_binary(path) if _is_binary(path) else _read_text(path)
    seen: set[str] = set()
    for word in vectors.words:
        if word in seen:
            raise InputError(f"{path} has two vectors for {word!r:.60}; keep one of them")
        seen.add(word)
    return vectors


def write_vectors(vectors: Vectors, path: Path) -> None:
    with atomic_write(path) as file:
        file.write(b"%d %d\n" % vectors.matrix.shape)
        for word, row in zip(vectors.words, vectors.matrix, strict=True):
            file.write(f"{word} {' '.join(map(str, row))}\n".encode())


def _is_binary(path: Path) -> bool:
    with open_unpacked(path) as stream:
        header = _HEADER.fullmatch(stream.readline(100).decode("latin-1"))
        after_first_word = re.sub(rb"^\s*\S+[ \t]", b"", stream.read(4_096))
    # A first vector in text is a line of printable ASCII, with at least two characters for each number.
    line = after_first_word.splitlines()[0] if after_first_word else b""
    if not header or (re.fullmatch(rb"[\t -~]*", line) and len(line) >= 2 * int(header[2]) - 1):
        return False
    return bool(re.search(rb"[\x00-\x08\x0e-\x1f]", after_first_word))


def _read_binary(path: Path) -> Vectors:
    words: list[str] = []
    numbers = bytearray()
    with open_unpacked(path) as stream:
        count, size = map(int, stream.readline().split())
        if not 0 < size <= _MAX_SIZE:
            raise InputError(f"{path}, line 1: {size} cannot be the size of a word vector")
        while len(words) < count:
            word = b"".join(iter(lambda: stream.read(1).strip(b" "), b""))
            vector = stream.read(4 * size)
            if len(vector) < 4 * size:
                break
            words.append(word.lstrip(b"\n").decode(errors="backslashreplace"))
            numbers += vector
    _require_count(path, count, len(words))
    return Vectors(words, np.frombuffer(numbers, "<f4").reshape(count, size))


def _read_text(path: Path) -> Vectors:
    rows = _rows(path)
    first = next(rows, None)
    if first is None:
        raise InputError(f"{path} is empty")
    header = _HEADER.fullmatch(" ".join(first[1:]))
    size = int(header[2]) if header else len(first[2].split())
    rows = rows if header else chain([first], rows)
    words: list[str] = []
    blocks = []
    while batch := list(islice(rows, _BATCH_ROWS)):
        words += (word for _, word, _ in batch)
        blocks.append(_parse_numbers(path, batch, size))
    _require_count(path, int(header[1]) if header else len(words), len(words))
    return Vectors(words, np.concatenate(blocks))


def _rows(path: Path) -> Iterator[Row]:
    for number, line in read_lines(path):
        if text := line.strip(" \t\r\n"):
            word, *numbers = _SEPARATOR.split(text, maxsplit=1)
            yield number, word, "".join(numbers)


def _parse_numbers(path: Path, batch: list[Row], size: int) -> Matrix:
    """Parse many rows at once, and go row by row only to name a bad one."""
    if (block := _try_numbers(batch, size)) is not None:
        return block
    number, word, text = next(row for row in batch if _try_numbers([row], size) is None)
    found = len(text.split())
    fault = "something that is not a number" if found in (size, 0) else f"{found} values in place of {size}"
    raise InputError(
        f"{path}, line {number}: {word!r:.60} is followed by {fault if found else 'nothing'}; "
        "each line must hold a word and its numbers, separated by spaces"
    )


def _try_numbers(batch: list[Row], size: int) -> Matrix | None:
    texts = [text for _, _, text in batch]
    try:
        block = np.loadtxt(texts, np.float32, comments=None, ndmin=2) if all(map(str.strip, texts)) else None
    except ValueError:
        return None
    return block if block is not None and block.shape == (len(batch), size) else None


def _require_count(path: Path, promised: int, found: int) -> None:
    if found != promised:
        cause = "it was cut short" if found < promised else "mend its first line"
        raise InputError(f"{path} promises {promised:,} vectors but holds {found:,}; {cause}")
    if not found:
        raise InputError(f"{path} holds no vectors")
