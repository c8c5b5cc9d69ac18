"""Read and write vector files: word2vec's text and binary formats, text without a header, and DL4J's text."""

import binascii
import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from itertools import chain, dropwhile, islice, takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from w2vbench.files.reading import decode_blocks, lines_in
from w2vbench.files.unpacking import Unpacked, unpack_one
from w2vbench.files.writing import atomic_write
from w2vbench.machine import usable_memory_bytes
from w2vbench.messages import InputError, quoted
from w2vbench.quality.vectors import Matrix, Vectors

# DL4J adds a count of documents.
HEADER = re.compile(r"\s*(\d{1,18})[ \t]+(\d{1,18})([ \t]+\d+)?\s*", re.ASCII)
# Only ASCII space ends a word: vectors from elsewhere may have a no-break space inside one.
_SEPARATOR = re.compile(r"[ \t]+")
NUMBER = re.compile(r"(?i)[+-]?(\d+[.,]?\d*|\.\d+)(e[+-]?\d+)?|[+-]?(nan|inf)")
_FORM = "each line must hold a word and its numbers, separated by spaces"
_ENCODED_WORD = "B64:"
_BATCH_ROWS = 4_096
_MAX_SIZE = 1_000_000

# The C tool cuts long words by bytes. What is left of the last character is decoded as one lone surrogate.
_CUT_WORD = re.compile("[^\0\udc00-\udcff]*[\udcc2-\udcf4][\udc80-\udcbf]{0,2}")
_ROW_OF_A_CUT_WORD = re.compile(rf"{_CUT_WORD.pattern}[ \t][ -~\t\r\n]*")

Row = tuple[int, str, str]  # line number, word, numbers


class FileRows(NamedTuple):
    """The rows of a vector file, before odd ones are skipped."""

    unit: str  # that `places` count
    places: Sequence[int]
    words: list[str]
    matrix: Matrix


def read_vectors(
    path: Path, encoding: str | None = None, warn: Callable[[str], None] | None = None
) -> Vectors:
    """Read a vector file. With `warn`, the odd rows that published files have are skipped; without, they are errors."""
    return without_odd_rows(path, read_rows(path, encoding, may_be_cut=bool(warn)), warn)


def without_odd_rows(path: Path, read: FileRows, warn: Callable[[str], None] | None) -> Vectors:
    kept: dict[str, int] = {}
    odd = defaultdict(list)
    for row, word in enumerate(read.words):
        if not (problem := _problem_with(word, kept)):
            kept[word] = row
        elif warn:
            odd[problem].append(row)
        else:
            if word in kept:
                problem = f"two vectors for {quoted(word)}, the first at {read.places[kept[word]]}"
            raise InputError(f"{path}, {read.unit} {read.places[row]}: {problem}; remove that row")
    if warn:
        for problem, rows in odd.items():
            first = f"{quoted(read.words[rows[0]])} at {read.unit} {read.places[rows[0]]}"
            warn(f"{path}: skipped {len(rows):,} of its rows, such as {first}, for {problem}")
    if not kept:
        raise InputError(f"{path} holds no vectors")
    return Vectors(list(kept), _only_rows(read.matrix, list(kept.values())) if odd else read.matrix)


def _problem_with(word: str, kept: Container[str]) -> str | None:
    if word in kept:
        return "a word that already has a vector"
    if not word.strip(" \t\r\n\v\f"):  # a no-break space is a word in fastText's files
        return "a word that is only white space"
    if not word.isascii() and _CUT_WORD.fullmatch(word):
        return "a word that ends in half of a character (if the file is not UTF-8, give --encoding)"
    return None


def _only_rows(matrix: Matrix, rows: list[int]) -> Matrix:
    """Keep these rows, in place, since a second copy of a published matrix may not fit in memory."""
    for start in range(0, len(rows), _BATCH_ROWS):
        some = rows[start : start + _BATCH_ROWS]
        matrix[start : start + len(some)] = matrix[some]
    return matrix[: len(rows)]


def write_vectors(vectors: Vectors, path: Path) -> None:
    row_format = b"%s" + b" %.9g" * vectors.matrix.shape[1] + b"\n"
    with atomic_write(path) as file:
        file.write(b"%d %d\n" % vectors.matrix.shape)
        for word, row in zip(vectors.words, vectors.matrix, strict=True):
            file.write(row_format % (word.encode(), *row.tolist()))


def read_rows(path: Path, encoding: str | None, may_be_cut: bool) -> FileRows:
    """Read one of word2vec's formats. Only in UTF-8 may a word end in half of a character."""
    allow_bad = _ROW_OF_A_CUT_WORD if may_be_cut and not encoding else None
    with unpack_one(path) as file:
        if _is_binary(file):
            return _read_binary(path, file)
        return _read_text(path, file, _rows(file, encoding, allow_bad))


def _is_binary(file: Unpacked) -> bool:
    first_line, _, rest = file.stream.peek(4_096).partition(b"\n")
    header = HEADER.fullmatch(first_line.decode("latin-1"))
    after_first_word = re.sub(rb"^\s*\S+[ \t]", b"", rest)
    # A first vector in text is a line of printable ASCII, with at least two characters for each number.
    line = after_first_word.splitlines()[0] if after_first_word else b""
    if not header or (re.fullmatch(rb"[\t -~]*", line) and len(line) >= 2 * int(header[2]) - 1):
        return False
    return bool(re.search(rb"[\x00-\x08\x0e-\x1f]|^.{0,3}[\x80-\xff]", after_first_word))


def _read_binary(path: Path, file: Unpacked) -> FileRows:
    stream = file.stream
    count, size = map(int, stream.readline().split()[:2])
    _require_possible(path, file, count, size, least_bytes_each=4)
    words = []
    numbers = bytearray()
    while True:
        word = b"".join(iter(lambda: stream.read(1).strip(b" "), b"")).lstrip(b"\n")
        while not word and stream.peek(1)[:1] == b" ":  # the word is itself a space
            stream.read(1)
        if len(vector := stream.read(4 * size)) < 4 * size:
            break
        words.append(word.decode(errors="surrogateescape"))
        numbers += vector
    _require_count(path, count, len(words))
    return FileRows("vector", range(1, count + 1), words, np.frombuffer(numbers, "<f4").reshape(count, size))


def _read_text(path: Path, file: Unpacked, rows: Iterator[Row]) -> FileRows:
    if not (start := list(islice(rows, 2))):
        raise InputError(f"{path} is empty")
    header = HEADER.fullmatch(" ".join(start[0][1:]))
    if header and header[3] and len(" ".join(start[-1][1:]).split()) != int(header[2]) + 1:
        header = None  # a word that is a number, and its vector of two
    _, word, values = next((row for row in start if row[1]), start[0])
    size = int(header[2]) if header else _size_of(values if word else values.partition(" ")[2])
    if size < 1:
        raise InputError(f"{path}, line {start[0][0]}: {quoted(word)} is followed by no numbers; {_FORM}")
    if header:
        _require_possible(path, file, int(header[1]), size, least_bytes_each=2)
    rows = chain(start[bool(header) :], rows)
    lines = array("Q")
    words: list[str] = []
    numbers = bytearray()  # it grows in place, where joining arrays would hold everything twice
    while batch := list(islice(rows, _BATCH_ROWS)):
        batch, block = _parse(path, batch, size)
        numbers += block.tobytes()
        lines.extend(number for number, _, _ in batch)
        words += (word for _, word, _ in batch)
    _require_count(path, int(header[1]) if header else len(words), len(words))
    matrix = np.frombuffer(numbers, np.float32).reshape(-1, size)
    return FileRows("line", lines, _decoded(path, lines, words), matrix)


def _rows(file: Unpacked, encoding: str | None, allow_bad: re.Pattern[str] | None) -> Iterator[Row]:
    """Split each line after its word. One that starts with white space has no word, until its numbers are counted."""
    for number, line in lines_in(decode_blocks(file, encoding, allow_bad=allow_bad)):
        if text := line.rstrip(" \t\r\n"):
            # A lone tab ends a word that may have spaces and numbers in it.
            has_one_tab = (
                text.count("\t") == 1 and " " in text.partition("\t")[2] and not text.startswith("\t")
            )
            word, *numbers = text.split("\t") if has_one_tab else _SEPARATOR.split(text, maxsplit=1)
            yield number, word, "".join(numbers)


def _parse(path: Path, batch: list[Row], size: int) -> tuple[list[Row], Matrix]:
    """Parse many rows at once, and go row by row only to fix or to name a bad one."""
    if (block := _try_numbers(batch, size)) is not None:
        return batch, block
    batch = [_with_whole_word(row, size) for row in batch]
    if (block := _try_numbers(batch, size)) is not None:
        return batch, block
    number, word, text = next(row for row in batch if _try_numbers([row], size) is None)
    found = len(text.split())
    problem = "something that is not a number" if found == size else f"{found} values in place of {size}"
    raise InputError(
        f"{path}, line {number}: {quoted(word)} is followed by {problem if found else 'nothing'}; {_FORM}"
    )


def _with_whole_word(row: Row, size: int) -> Row:
    """Join the parts of a word that has spaces in it, as a few of GloVe's published words do."""
    number, word, text = row
    fields = text.split()
    if not word and len(fields) > size:  # it is only indented
        word, *fields = fields
    more = list(takewhile(_is_no_number, fields))
    if len(fields) != len(more) + size:
        return row
    return number, " ".join([word, *more]), " ".join(fields[len(more) :])


def _size_of(values: str) -> int:
    return len(list(dropwhile(_is_no_number, values.split())))


def _is_no_number(field: str) -> bool:
    return not NUMBER.fullmatch(field)


def _try_numbers(batch: list[Row], size: int) -> Matrix | None:
    texts = [text for _, _, text in batch]
    try:
        block = np.loadtxt(texts, np.float32, comments=None, ndmin=2) if all(map(str.strip, texts)) else None
    except ValueError:
        return None
    return block if block is not None and block.shape == (len(batch), size) else None


def _decoded(path: Path, lines: Sequence[int], words: list[str]) -> list[str]:
    """Decode the words if all are in Base64, as DL4J writes them."""

    def plain(number: int, word: str) -> str:
        try:
            return binascii.a2b_base64(word.removeprefix(_ENCODED_WORD), strict_mode=True).decode()
        except ValueError as error:
            raise InputError(
                f"{path}, line {number}: {quoted(word)} is not a word in Base64; fix it"
            ) from error

    return list(map(plain, lines, words)) if all(word.startswith(_ENCODED_WORD) for word in words) else words


def _require_possible(path: Path, file: Unpacked, count: int, size: int, least_bytes_each: int) -> None:
    """Refuse a header before the reading, which for a large file takes minutes."""
    promise = f"{path}, line 1: it promises {count:,} vectors of size {size:,}"
    if not 0 < size <= _MAX_SIZE:
        raise InputError(f"{promise}, which no word vector has; fix that line")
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
        cause = "it was cut short" if found < promised else "fix its first line"
        raise InputError(f"{path} promises {promised:,} vectors but holds {found:,}; {cause}")
    if not found:
        raise InputError(f"{path} holds no vectors")
