"""Read vectors in any of the forms in which people publish them, and refuse what only looks like words."""

import re
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from w2vbench.files.finding import files_in, unpacked_name
from w2vbench.files.reading import read_lines
from w2vbench.files.unpacking import NUMPY, unpack_one
from w2vbench.messages import InputError, Progress, counted, quoted
from w2vbench.quality.vector_files import HEADER, NUMBER, FileRows, read_rows, without_odd_rows
from w2vbench.quality.vector_tables import is_a_row_of_titles, no_words, read_vector_table
from w2vbench.quality.vectors import Vectors
from w2vbench.tables.columns import some_of
from w2vbench.tables.dialect import split_line
from w2vbench.tables.kinds import are_parts, kind_by_name, kind_of
from w2vbench.tables.reader import files_of

# In word2vec's text, a space comes before the last number.
_ENDS_LIKE_A_TABLE = re.compile(rb"""[\t,;|] *[^\s,;|]+[\s,;|]*$|[\])}"]\s*$""")
_WORD_AND_NUMBER = re.compile(r".+([:,;=|])[-+]?\d*\.\d+([eE][-+]?\d+)?")
_WORDS_JUDGED = 1_000


def is_spark_model(path: Path) -> bool:
    return (path / "metadata").is_dir() and (path / "data").is_dir()


def read_published_vectors(
    path: Path,
    words: Path | None,
    encoding: str | None,
    columns: Sequence[str],
    warn: Callable[[str], None],
    progress: Progress,
) -> Vectors:
    """Read a file or a folder of vectors. With `words`, it is a bare matrix."""
    source = path / "data" if is_spark_model(path) else path
    if source.is_dir() and not _is_one_table(source):
        raise InputError(
            f"{path} is a folder, and its files are not the pieces of one table; name the vectors' file"
        )
    form = _form_of(source)
    if form == "numpy":
        if not words:
            raise no_words(path)
        read = _read_numpy(path)
    elif form == "counted" and words:
        raise InputError(
            f"{path} starts with word2vec's header, so it has its own words; leave out --words, "
            "or in diff give --old-words or --new-words for the other file"
        )
    elif form == "table" or words or columns or source.is_dir():
        read = read_vector_table(path, source, encoding, columns, not words, progress)
    else:
        read = read_rows(path, encoding, may_be_cut=True)
        read = read if form == "counted" else _without_titles(path, read, warn)
    if words:
        read = read._replace(words=_read_words(words, encoding, path, len(read.matrix)))
    elif form != "counted":
        _require_words(path, read, has_columns=bool(columns))
    return without_odd_rows(path, read, warn)


def _is_one_table(folder: Path) -> bool:
    files = files_in(folder)
    suffixes = {unpacked_name(one.name).suffix for one in files}
    is_alike = len(suffixes) == 1 and (suffixes == {".parquet"} or kind_by_name(files[0].name))
    return bool(is_alike) or are_parts(one.relative_to(folder) for one in files)


def _form_of(source: Path) -> str:
    with closing(files_of(source)) as files:
        if not (file := next(files, None)):
            return "text"
        if file.starts_with(NUMPY):
            return "numpy"
        if kind_of(file) in ("json", "parquet"):
            return "table"
        first_line = file.stream.readline(1 << 20).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")
    if HEADER.fullmatch(first_line.decode("latin-1")):
        return "counted"
    return "table" if _ENDS_LIKE_A_TABLE.search(first_line[-200:]) else "text"


def _read_numpy(path: Path) -> FileRows:
    with unpack_one(path) as file:
        try:
            matrix = np.lib.format.read_array(file.stream, allow_pickle=False)
        except (ValueError, MemoryError) as error:
            cause = "it holds a pickle, which is never loaded" if "pickle" in str(error) else error
            raise InputError(
                f"{path} cannot be read ({cause}); save a matrix of numbers with numpy.save"
            ) from error
    if matrix.ndim != 2 or matrix.dtype.kind not in "fiu" or not matrix.size:
        raise InputError(
            f"{path} holds {matrix.dtype} in the shape {matrix.shape}; save a row of numbers for each word"
        )
    if matrix.dtype == np.uint8:
        raise InputError(
            f"{path} holds unsigned bytes, which may be packed bits or shifted numbers; name the folder if it is "
            "an export's, or save the signed numbers that they stand for"
        )
    return FileRows("row", range(1, len(matrix) + 1), [], np.ascontiguousarray(matrix, np.float32))


def _read_words(path: Path, encoding: str | None, matrix: Path, count: int) -> list[str]:
    """Read a word a line. As in TensorBoard's metadata, further columns may follow a tab, under a header."""
    lines = [line for _, line in read_lines(path, encoding)]
    lines = lines if len(lines) == count else [line for line in lines if line.strip(" \t")]
    if len(lines) == count + 1 and "\t" in lines[0]:
        del lines[0]
    if len(lines) != count:
        raise InputError(
            f"{path} has {counted(len(lines), 'line')} (the first are {some_of(lines[:3])}), and {matrix} has "
            f"{counted(count, 'row')}; write one word a line for each row, without a header"
        )
    words = [line.partition("\t")[0].strip(" ") for line in lines]
    return (
        [split_line(word, "\t")[0] for word in words]
        if all(word.startswith('"') for word in words)
        else words
    )


def _without_titles(path: Path, read: FileRows, warn: Callable[[str], None]) -> FileRows:
    if not (is_a_row_of_titles([f"{one:g}" for one in read.matrix[0]]) and (read.matrix[1:2] % 1).any()):
        return read
    warn(f"{path}: line {read.places[0]} only numbers the columns, so it is read as their titles")
    return FileRows(read.unit, read.places[1:], read.words[1:], read.matrix[1:])


def _require_words(path: Path, read: FileRows, has_columns: bool) -> None:
    """Refuse words that are really first numbers, or have those attached, and a first number that is a count."""
    words = read.words[:_WORDS_JUDGED]
    if 2 * sum(bool(NUMBER.fullmatch(word)) and not word.isdecimal() for word in words) > len(words):
        raise no_words(path)
    if 2 * len(joined := list(filter(None, map(_WORD_AND_NUMBER.fullmatch, words)))) > len(words):
        raise InputError(
            f"{path}: its words end in a number, as {quoted(joined[0][0])} does, so {joined[0][1]!r} seems to stand "
            f"between each word and its vector; put a space or a tab in place of that {joined[0][1]!r}"
        )
    start = read.matrix[:_WORDS_JUDGED]
    is_whole = (start % 1 == 0).all(axis=0) & (start.max(axis=0, initial=0) > 1)
    if not has_columns and len(start) > 10 and is_whole.any() and (start[:, ~is_whole] % 1).any():
        column = int(is_whole.argmax())
        stem = unpacked_name(path.name).stem
        examples = some_of([f"{one:g}" for one in start[:3, column]])
        raise InputError(
            f"{path}: number {column + 1} of each vector is always whole ({examples}), so it seems to be a count "
            f"or an id; name the columns of the word and of the numbers, as in --columns {stem}=1,3-"
        )
