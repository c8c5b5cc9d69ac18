"""Find how delimited text is written: its delimiter, its header and its quotes. DuckDB then reads it.

Python's csv module reads only the first rows, and the rest only to name the line of a row.
"""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice, tee
from typing import TypeVar

from w2vbench.files.reading import LONGEST_LINE, Line
from w2vbench.messages import InputError
from w2vbench.tables.columns import Columns

QUOTING = (";", ",", "|")  # the delimiters beside which a quoted field may span lines
# How programs write that a value is missing. People write None, Nan or ? as names too.
MISSING = ("NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N", "(not set)")
_DELIMITERS = ("\t", "::", *QUOTING)
_FIGURE = re.compile(r"[-+]?\d[-+\d.,:/ TZe]*")  # a number or a date
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
_WORD_WITH_QUOTES = re.compile(r'"(?:[^"]|"")*"(?!\S)|\S+')
_COMMA_OUTSIDE_A_NUMBER = re.compile(r"(?<!\d),|,(?!\d)")
_LINES_TO_HEADER = 20  # titles and notes may come first
_LINES_TO_JUDGE_BY = 200
_ROWS_IN_A_SAMPLE = 50

_MOST_SAMPLED = 1 << 21  # characters

T = TypeVar("T")
Row = tuple[int, list[str]]  # the number of its first line, and its fields


class RaggedError(InputError):
    def __init__(self, finding: str, advice: str) -> None:
        super().__init__(f"{finding}; {advice}")
        self.finding = finding


class _QuoteError(InputError):
    pass


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    header: list[str]  # empty if it has none
    width: int
    is_ragged: bool  # its rows may have any width
    escape: str = '"'  # before a quote inside quotes
    sample: list[Row] = field(default_factory=list, compare=False)  # its first rows
    skipped: int = field(default=0, compare=False)  # the header, and the titles above it

    @property
    def mark(self) -> str:
        """The delimiter of our copy, which has tabs for spaces."""
        return "\t" if self.delimiter == " " else self.delimiter

    def checked_rows(self, name: str, lines_of_copy: Iterable[Line]) -> Iterator[Row]:
        for row in _rows(name, lines_of_copy, self.mark, self.escape):
            if not self.is_ragged:
                require_width(name, row, self.width, self.mark)
            yield row

    def with_escape_of(self, lines_of_copy: Callable[[], Iterable[Line]]) -> "Dialect":
        """Take Spark's \\" for a quote only if the file cannot be read otherwise, and can be read so."""
        for escape in '"', "\\":
            with suppress(InputError):
                for _ in (dialect := replace(self, escape=escape)).checked_rows("", lines_of_copy()):
                    pass
                return dialect
        return self


def find_dialect(name: str, lines: Iterable[Line], columns: Columns, is_ragged: bool = False) -> Dialect:
    delimiter, header, skipped, rest = _find_header(lines, columns)
    start = _first_lines(rest, _ROWS_IN_A_SAMPLE)
    filled = [line for _, line in start if line.strip()]
    has_lines_without_tabs = delimiter == "\t" and any("\t" not in line for line in filled)
    if has_lines_without_tabs and not is_ragged and len({len(line.split()) for line in filled}) == 1:
        delimiter = " "  # tabs in some rows, and spaces in others
    escape, rows = _first_rows(name, chain(start, rest), delimiter)
    if is_ragged:
        return Dialect(
            delimiter,
            header,
            max(map(len, [[""], header, *(fields for _, fields in rows)])),
            True,
            escape,
            rows,
            skipped,
        )
    if not header and rows[2:] and len(rows[0][1]) == 1 < len(rows[1][1]) and rows[0][1][0].isdecimal():
        del rows[0]  # the number of rows, as knowledge graphs start
    header = header or _take_frames_header(rows, delimiter) or _take_header(rows)
    if delimiter == " " and header and rows and all(len(fields) == len(header) + 1 for _, fields in rows):
        header = ["", *header]  # R gives the column of row names no title
    first = header or (rows[0][1] if rows else [])
    width = len(first if all(len(fields) >= len(first) for _, fields in rows) else without_padding(first))
    for row in rows:
        require_width(name, row, width, delimiter)
    return Dialect(delimiter, header, width, False, escape, rows, skipped)


def _first_rows(name: str, lines: Iterable[Line], delimiter: str) -> tuple[str, list[Row]]:
    """Return the escape with which the first rows can be read, and those rows."""
    as_usual, as_spark = tee(lines)
    try:
        return '"', _first_lines(_rows(name, as_usual, delimiter, '"'), _ROWS_IN_A_SAMPLE)
    except _QuoteError:
        with suppress(_QuoteError):
            return "\\", _first_lines(_rows(name, as_spark, delimiter, "\\"), _ROWS_IN_A_SAMPLE)
        raise


def _take_frames_header(rows: list[Row], delimiter: str) -> list[str]:
    """Remove and return the titles that pandas and R give to unnamed columns: 0, 1 after an index, or V1, V2."""
    if len(rows) < 2 or len(first := without_padding(rows[0][1])) < 2:
        return []
    of_pandas = ["", *map(str, range(len(first) - 1))]
    of_r = [f"V{at}" for at in range(1, len(first) + 1)]
    is_of_r = first == ["", *of_r[:-1]] or (
        first == of_r and delimiter == " " and len(rows[1][1]) > len(first)
    )
    if first == of_pandas or is_of_r:
        del rows[0]
        return first
    return []


def _take_header(rows: list[Row]) -> list[str]:
    """Remove and return a row of words that is above a column of numbers, with any narrower rows above it."""
    widths = [len(without_padding(fields)) for _, fields in rows]
    at = widths.index(widths[-1]) if rows else 0
    if at >= len(rows) - 1 or at > _LINES_TO_HEADER or any(map(_FIGURE.fullmatch, header := rows[at][1])):
        return []
    below = zip(*(fields for _, fields in rows[at + 1 :]), strict=False)
    above_figures = [
        title for title, column in zip(header, below, strict=False) if all(map(_FIGURE.fullmatch, column))
    ]
    if not set(above_figures) - {"", *MISSING}:
        return []
    del rows[: at + 1]
    return without_padding(header)


def _find_header(lines: Iterable[Line], columns: Columns) -> tuple[str, list[str], int, Iterator[Line]]:
    """Return the delimiter, the row with the wanted titles, the number of rows up to that one, and the other lines."""
    start = _first_lines(rest := iter(lines), _LINES_TO_JUDGE_BY)
    likeliest = _likeliest_delimiter([line for _, line in start], columns.least_fields)
    # The titles that the user names tell the delimiter even where quoted text is full of others.
    for delimiter in dict.fromkeys([*",;\t|", likeliest] if columns.names else [likeliest]):
        rows = [without_padding(split_line(line, delimiter)) for _, line in start]
        for at, fields in enumerate(rows[:_LINES_TO_HEADER]):
            if columns.is_header(rows, at):
                return delimiter, fields, sum(map(bool, rows[: at + 1])), chain(start[at + 1 :], rest)
    return likeliest, [], 0, chain(start, rest)


def _first_lines(lines: Iterator[T], most: int) -> list[T]:
    """Take the first lines or rows, and fewer of them if they are very long."""
    taken = []
    size = 0
    for line in islice(lines, most):
        taken.append(line)
        if (size := size + len(str(line))) > _MOST_SAMPLED:
            break
    return taken


def _likeliest_delimiter(lines: Sequence[str], least_fields: int) -> str:
    """Return the delimiter that gives the most lines enough fields. A tab is rare in text, and a space common."""

    def fit(delimiter: str) -> tuple[float, int]:
        widths = Counter(
            width
            for line in lines
            if (width := len(_fields(line, delimiter) or ())) >= max(2, least_fields)
            and not (delimiter == "," and _has_only_decimal_commas(line, least_fields))
        )
        return widths.total() * {"\t": 2, " ": 0.5}.get(delimiter, 1), max(widths.values(), default=0)

    best = max([*_DELIMITERS, " "] if least_fields > 1 else _DELIMITERS, key=fit)
    return best if fit(best)[0] or least_fields <= 2 else _likeliest_delimiter(lines, 2)


def _has_only_decimal_commas(line: str, least_fields: int) -> bool:
    return len(line.split()) >= least_fields > 2 and not _COMMA_OUTSIDE_A_NUMBER.search(line)


def split_line(line: str, delimiter: str) -> list[str]:
    """Split one line into fields. A space stands for any white space, and quotes that do not pair up are text."""
    return _fields(line, delimiter) or [
        _unquoted(field.strip()) for field in line.split(delimiter.strip(" ") or None)
    ]


def spaces_as_tabs(text: str) -> str:
    split = partial(split_line, delimiter=" ") if '"' in text else str.split
    return "\n".join(map("\t".join, map(split, text.split("\n"))))


def _fields(line: str, delimiter: str) -> list[str] | None:
    if '"' not in line:
        return line.split() if delimiter == " " else [field.strip() for field in line.split(delimiter)]
    if delimiter in ("\t", "::"):
        return [_unquoted(field.strip()) for field in line.split(delimiter)]
    line = " ".join(_WORD_WITH_QUOTES.findall(line)) if delimiter == " " else line.rstrip("\r\n")
    try:
        fields = next(csv.reader([line], delimiter=delimiter, skipinitialspace=delimiter != " ", strict=True))
    except csv.Error:
        return None
    return [field.strip() for field in fields]


def without_padding(fields: list[str]) -> list[str]:
    """Drop the empty fields with which a spreadsheet fills every row up to the width of the widest."""
    return fields[: max((at for at, field in enumerate(fields, 1) if field), default=0)]


def _rows(name: str, lines: Iterable[Line], delimiter: str, escape: str) -> Iterator[Row]:
    """Yield the rows that are not empty. A quoted field may span lines, but not in TSV, where stray quotes abound."""
    if delimiter not in QUOTING:
        rows: Iterable[Row] = ((number, split_line(line, delimiter)) for number, line in lines)
    else:
        rows = _csv_rows(name, lines, delimiter, escape)
    return (row for row in rows if any(row[1]))


def _csv_rows(name: str, lines: Iterable[Line], delimiter: str, escape: str) -> Iterator[Row]:
    numbers: list[int] = []  # of the lines of the row at hand

    def texts() -> Iterator[str]:
        for number, line in lines:
            numbers.append(number)
            yield line.rstrip("\r\n") + "\n"

    csv.field_size_limit(LONGEST_LINE)  # a whole book may be one field
    try:
        for fields in csv.reader(
            texts(),
            delimiter=delimiter,
            escapechar=escape.strip('"') or None,
            skipinitialspace=True,
            strict=True,
        ):
            yield numbers[0], [field.strip() for field in fields]
            numbers.clear()
    except csv.Error as error:
        raise _QuoteError(
            f'{name}, line {numbers[0]}: a quote is not closed where its field ends; inside quotes, write " as ""'
        ) from error


def require_width(name: str, row: Row, width: int, delimiter: str) -> None:
    number, fields = row
    if len(fields) < width:
        raise RaggedError(
            f"{name}, line {number}: only {len(fields)} of {width} fields",
            "complete or remove the row, or join it up if a line break has cut it",
        )
    if any(fields[width:]):
        advice = "keep tabs out of" if delimiter == "\t" else f"put quotes round any {delimiter!r} in"
        raise RaggedError(
            f"{name}, line {number}: {len(fields)} fields in place of {width}", f"{advice} its text"
        )


def _unquoted(field: str) -> str:
    return quoted[1].replace('""', '"') if (quoted := _QUOTED.fullmatch(field)) else field
