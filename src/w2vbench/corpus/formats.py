"""Where the text is in a corpus file: all of it, a column of a table, a field of JSON Lines, or a wiki's articles."""

import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

from w2vbench.corpus import mediawiki
from w2vbench.corpus.events import Document, grouped_events
from w2vbench.errors import InputError, quoted
from w2vbench.files.finding import unpacked_name
from w2vbench.files.reading import Line, decode_lines
from w2vbench.files.tables import DELIMITERS, read_rows, require_width, split_line
from w2vbench.files.unpacking import Unpacked

PIECE_CHARACTERS = 1 << 20
TABLE_SUFFIXES = (".csv", ".tsv")
_JSON = rb'(\xef\xbb\xbf)?\s*(\[\s*)?(\{\s*"[^"\n]*"\s*:|\[\s*"[^"\n]*"\s*[,\]])'
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_USUAL_COLUMN = "text"
_LINES_TO_HEADER = 20  # titles and notes may come first
_OR_PLAIN = "or read the whole file as words with --plain-text"


@dataclass(frozen=True)
class Reading:
    """What the user has said of their corpus. The fields are spelled as their flags are."""

    encoding: str | None = None
    text_column: str | None = None
    group_by: str | None = None
    separator: str | None = None
    plain_text: bool = False
    tokenize: bool = False

    def __post_init__(self) -> None:
        if any(map(str.isalnum, self.separator or "")):
            raise InputError(
                "--separator takes punctuation, such as , or '|'; tabs and spaces always separate"
            )

    @property
    def flags(self) -> list[str]:
        given = {f"--{name.replace('_', '-')}": value for name, value in vars(self).items() if value}
        return [flag if value is True else f"{flag}={value}" for flag, value in given.items()]


def text_of(file: Unpacked, reading: Reading, changes: Counter[str]) -> Iterator[Line]:
    """Lines with their endings. A very long one comes in pieces."""
    lines = _lines(file, reading, changes)
    if not reading.separator:
        return lines
    spacing = dict.fromkeys(map(ord, reading.separator), " ")
    return ((number, line.translate(spacing)) for number, line in lines)


def _lines(file: Unpacked, reading: Reading, changes: Counter[str]) -> Iterator[Line]:
    if reading.plain_text and reading.group_by:
        raise InputError("--group-by needs a table's columns, which --plain-text turns off; give only one")
    match "text" if reading.plain_text else format_by_name(file.name) or _format_by_content(file, reading):
        case "json":
            documents = _json_texts(file.name, decode_lines(file, reading.encoding), reading, changes)
        case "table":
            documents = _column_texts(file.name, decode_lines(file, reading.encoding), reading, changes)
        case "wiki":
            return _in_pieces(file.name, mediawiki.articles(file, changes))
        case _:
            return decode_lines(file, reading.encoding, PIECE_CHARACTERS)
    if reading.group_by:
        return _in_pieces(file.name, grouped_events(documents, reading.group_by, changes))
    return _in_pieces(file.name, ((document.number, document.text) for document in documents))


def format_by_name(name: str) -> str | None:
    suffix = unpacked_name(name).suffix.lower()
    return "table" if suffix in TABLE_SUFFIXES else "json" if suffix in _JSON_SUFFIXES else None


def _format_by_content(file: Unpacked, reading: Reading) -> str:
    if file.starts_with(mediawiki.MARK):
        return "wiki"
    if file.starts_with(_JSON):
        return "json"
    return "table" if reading.text_column or reading.group_by else "text"


def _in_pieces(name: str, documents: Iterable[Line]) -> Iterator[Line]:
    for number, document in documents:
        if "\0" in document or (not document.isascii() and re.search("[\ud800-\udfff]", document)):
            raise InputError(f"{name}, line {number}: its text has a NUL or half of a character; remove that")
        lines = io.StringIO(document + "\n", newline="")
        while piece := lines.readline(PIECE_CHARACTERS):
            yield number, piece


def _json_texts(
    name: str, lines: Iterable[Line], reading: Reading, changes: Counter[str]
) -> Iterator[Document]:
    """A line is an object whose field holds text or tokens, or else just the tokens."""
    field = reading.text_column or _USUAL_COLUMN
    has_field = False
    for number, line in lines:
        if not line.strip():
            continue
        try:
            value = json.loads(line, parse_int=str, parse_float=str)
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"{name}, line {number}: not whole JSON; write one object a line (JSON Lines), {_OR_PLAIN}"
            ) from error
        group = None
        if isinstance(value, dict):
            if not (has_field := has_field or field in value):
                raise _no_such_column(name, number, reading.text_column, list(value))
            group = value.get(reading.group_by)
            value = value.get(field) or ""
        tokens = value if isinstance(value, list) else [value]
        if not all(isinstance(token, str) for token in tokens):
            raise InputError(
                f"{name}, line {number}: expected text or a list of tokens; write one object a line (JSON Lines), "
                "and name its text with --text-column"
            )
        changes[f"records read from {field!r}" if has_field else "JSON lists read"] += 1
        yield Document(number, " ".join(tokens), "" if group is None else str(group))


def _column_texts(
    name: str, lines: Iterator[Line], reading: Reading, changes: Counter[str]
) -> Iterator[Document]:
    """A column is named by its header; or by its number, in a table that has no header."""
    start = list(islice(lines, _LINES_TO_HEADER))
    if not any(line.strip() for _, line in start):
        return
    column = reading.text_column
    wanted = column or _USUAL_COLUMN
    if header := None if wanted.isdecimal() else _find_header(start, wanted):
        position, delimiter, names = header
        index, width, start = names.index(wanted.casefold()), len(names), start[position + 1 :]
    else:
        number, first = next((number, line) for number, line in start if line.strip())
        delimiter = (
            "\t" if "\t" in first else _likeliest_delimiter([line for _, line in start if line.strip()])
        )
        names = split_line(first, delimiter)
        index, width = int(wanted) - 1 if wanted.isdecimal() else -1, 0
        if index < 0:
            raise _no_such_column(name, number, column, names)
    group = _group_column(name, reading.group_by, names) if reading.group_by else None
    for row in read_rows(name, chain(start, lines), delimiter):
        if index >= (width := width or len(row[1])):
            raise _no_such_column(name, row[0], column, row[1])
        require_width(name, row, width, delimiter)
        changes[f"rows read from column {wanted!r}"] += 1
        yield Document(row[0], row[1][index], "" if group is None else row[1][group])


def _group_column(name: str, wanted: str, names: list[str]) -> int:
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return int(wanted) - 1
    if wanted.casefold() in names:
        return names.index(wanted.casefold())
    raise InputError(
        f"{name}: there is no column {wanted!r} (it has {_some_of(names)}); give --group-by its name or its number"
    )


def _find_header(start: list[Line], wanted: str) -> tuple[int, str, list[str]] | None:
    for position, (_, line) in enumerate(start):
        for delimiter in reversed(DELIMITERS):
            if wanted.casefold() in (names := [name.casefold() for name in split_line(line, delimiter)]):
                while not names[-1]:
                    names.pop()
                return position, delimiter, names
    return None


def _likeliest_delimiter(lines: list[str]) -> str:
    """The one that the most lines have."""
    return max(";,", key=lambda delimiter: sum(len(split_line(line, delimiter)) > 1 for line in lines))


def _no_such_column(name: str, number: int, column: str | None, names: list[str]) -> InputError:
    problem = f"there is no column {column!r}" if column else "this is a table, and no column is named text"
    return InputError(
        f"{name}, line {number}: {problem} (it has {_some_of(names)}); give "
        f"--text-column its name, or its number if there is no header, {_OR_PLAIN}"
    )


def _some_of(names: list[str]) -> str:
    return ", ".join(quoted(name, 30) for name in names[:12])
