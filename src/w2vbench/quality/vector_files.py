"""Vector files: word2vec's text and binary formats, text without a header, and DL4J's text."""

import binascii
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice, takewhile
from pathlib import Path

import numpy as np

from w2vbench.errors import InputError, quoted
from w2vbench.files.reading import as_utf8_or, decode_lines
from w2vbench.files.unpacking import Unpacked, unpack_one
from w2vbench.files.writing import atomic_write
from w2vbench.machine.resources import usable_memory_bytes
from w2vbench.quality.vectors import Matrix, Vectors

# DL4J adds a count of documents.
_HEADER = re.compile(r"\s*(\d{1,18})[ \t]+(\d{1,18})([ \t]+\d+)?\s*", re.ASCII)
# Only ASCII space ends a word: vectors from elsewhere may have a no-break space inside one.
_SEPARATOR = re.compile(r"[ \t]+")
_NUMBER = re.compile(r"(?i)[+-]?(\d+[.,]?\d*|\.\d+)(e[+-]?\d+)?|[+-]?(nan|inf)")
_ENCODED_WORD = "B64:"
_BATCH_ROWS = 4_096
_MAX_SIZE = 1_000_000

Row = tuple[int, str, str]  # line number, word, numbers


def read_vectors(path: Path, encoding: str | None = None) -> Vectors:
    return as_utf8_or(encoding, partial(_read, path))


def write_vectors(vectors: Vectors, path: Path) -> None:
    row_format = b"%s" + b" %.9g" * vectors.matrix.shape[1] + b"\n"
    with atomic_write(path) as file:
        file.write(b"%d %d\n" % vectors.matrix.shape)
        for word, row in zip(vectors.words, vectors.matrix, strict=True):
            file.write(row_format % (word.encode(), *row.tolist()))


def _read(path: Path, encoding: str | None) -> Vectors:
    with unpack_one(path) as file:
        return _read_binary(path, file) if _is_binary(file) else _read_text(path, file, encoding)


def _is_binary(file: Unpacked) -> bool:
    first_line, _, rest = file.stream.peek(4_096).partition(b"\n")
    header = _HEADER.fullmatch(first_line.decode("latin-1"))
    after_first_word = re.sub(rb"^\s*\S+[ \t]", b"", rest)
    # A first vector in text is a line of printable ASCII, with at least two characters for each number.
    line = after_first_word.splitlines()[0] if after_first_word else b""
    if not header or (re.fullmatch(rb"[\t -~]*", line) and len(line) >= 2 * int(header[2]) - 1):
        return False
    return bool(re.search(rb"[\x00-\x08\x0e-\x1f]|^.{0,3}[\x80-\xff]", after_first_word))


def _read_binary(path: Path, file: Unpacked) -> Vectors:
    stream = file.stream
    count, size = map(int, stream.readline().split()[:2])
    _require_possible(path, file, count, size, least_bytes_each=4)
    places: dict[str, int] = {}
    numbers = bytearray()
    while True:
        word = b"".join(iter(lambda: stream.read(1).strip(b" "), b"")).lstrip(b"\n")
        if len(vector := stream.read(4 * size)) < 4 * size:
            break
        _add_word(places, word.decode(errors="backslashreplace"), len(places) + 1, f"{path}, vector")
        numbers += vector
    _require_count(path, count, len(places))
    return Vectors(list(places), np.frombuffer(numbers, "<f4").reshape(count, size))


def _read_text(path: Path, file: Unpacked, encoding: str | None) -> Vectors:
    rows = _rows(file, encoding)
    if not (start := list(islice(rows, 2))):
        raise InputError(f"{path} is empty")
    header = _HEADER.fullmatch(" ".join(start[0][1:]))
    if header and header[3] and len(start[-1][2].split()) != int(header[2]):
        header = None  # a word that is a number, and its vector of two
    size = int(header[2]) if header else len(start[0][2].split())
    if header:
        _require_possible(path, file, int(header[1]), size, least_bytes_each=2)
    rows = chain(start[bool(header) :], rows)
    places: dict[str, int] = {}
    numbers = bytearray()  # it grows in place, where joining arrays would hold everything twice
    while batch := list(islice(rows, _BATCH_ROWS)):
        batch, block = _parse(path, batch, size)
        numbers += block.tobytes()
        for number, word, _ in batch:
            _add_word(places, word, number, f"{path}, line")
    _require_count(path, int(header[1]) if header else len(places), len(places))
    return Vectors(_decoded(path, places), np.frombuffer(numbers, np.float32).reshape(-1, size))


def _rows(file: Unpacked, encoding: str | None) -> Iterator[Row]:
    for number, line in decode_lines(file, encoding):
        if text := line.strip(" \t\r\n"):
            word, *numbers = _SEPARATOR.split(text, maxsplit=1)
            yield number, word, "".join(numbers)


def _parse(path: Path, batch: list[Row], size: int) -> tuple[list[Row], Matrix]:
    """Parse many rows at once, and go row by row only to mend or to name a bad one."""
    if (block := _try_numbers(batch, size)) is not None:
        return batch, block
    batch = [_with_whole_word(row, size) for row in batch]
    if (block := _try_numbers(batch, size)) is not None:
        return batch, block
    number, word, text = next(row for row in batch if _try_numbers([row], size) is None)
    found = len(text.split())
    fault = "something that is not a number" if found == size else f"{found} values in place of {size}"
    raise InputError(
        f"{path}, line {number}: {quoted(word)} is followed by {fault if found else 'nothing'}; "
        "each line must hold a word and its numbers, separated by spaces"
    )


def _with_whole_word(row: Row, size: int) -> Row:
    """A few of GloVe's published words have spaces in them."""
    number, word, text = row
    fields = text.split()
    more = list(takewhile(lambda field: not _NUMBER.fullmatch(field), fields))
    return (
        (number, " ".join([word, *more]), " ".join(fields[len(more) :]))
        if len(fields) == len(more) + size
        else row
    )


def _try_numbers(batch: list[Row], size: int) -> Matrix | None:
    texts = [text for _, _, text in batch]
    try:
        block = np.loadtxt(texts, np.float32, comments=None, ndmin=2) if all(map(str.strip, texts)) else None
    except ValueError:
        return None
    return block if block is not None and block.shape == (len(batch), size) else None


def _add_word(places: dict[str, int], word: str, place: int, where: str) -> None:
    if (first := places.setdefault(word, place)) != place:
        raise InputError(
            f"{where} {place}: two vectors for {quoted(word)}, the first at {first}; remove that duplicate"
        )


def _decoded(path: Path, places: dict[str, int]) -> list[str]:
    """DL4J writes every word in Base64."""
    if not all(word.startswith(_ENCODED_WORD) for word in places):
        return list(places)
    decoded: dict[str, int] = {}
    for word, number in places.items():
        try:
            plain = binascii.a2b_base64(word.removeprefix(_ENCODED_WORD), strict_mode=True).decode()
        except ValueError as error:
            raise InputError(
                f"{path}, line {number}: {quoted(word)} is not a word in Base64; mend it"
            ) from error
        _add_word(decoded, plain, number, f"{path}, line")
    return list(decoded)


def _require_possible(path: Path, file: Unpacked, count: int, size: int, least_bytes_each: int) -> None:
    """Refuse a header before the reading, which for a large file takes minutes."""
    promise = f"{path}, line 1: it promises {count:,} vectors of size {size:,}"
    if not 0 < size <= _MAX_SIZE:
        raise InputError(f"{promise}, which no word vector has; mend that line")
    if not file.layers and count * size * least_bytes_each > (held := path.stat().st_size):
        raise InputError(
            f"{promise}, more than its {held:,} bytes can hold; it was cut short, or that line is wrong"
        )
    if (needed := 4 * count * size) > usable_memory_bytes():
        raise InputError(
            f"{promise}: {needed / 2**30:,.0f} GiB, more than this machine's memory; keep fewer of them"
        )


def _require_count(path: Path, promised: int, found: int) -> None:
    if found != promised:
        cause = "it was cut short" if found < promised else "mend its first line"
        raise InputError(f"{path} promises {promised:,} vectors but holds {found:,}; {cause}")
    if not found:
        raise InputError(f"{path} holds no vectors")
