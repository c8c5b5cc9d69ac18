"""Read tables as spreadsheets and scripts write them. Every input that has columns is read here."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import TypeVar

from w2vbench.files.columns import Columns
from w2vbench.files.reading import LONGEST_LINE, Line
from w2vbench.messages import InputError

QUOTING = (";", ",", "|")  # the delimiters beside which a quoted field may span lines
# How programs write that a value is missing. People write None, Nan or ? as names too.
MISSING = ("NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N", "(not set)")
_DELIMITERS = ("\t", "::", *QUOTING)
_FIGURE = re.compile(r"[-+]?\d[-+\d.,:/ TZe]*")  # a number or a date
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
_COMMA_OUTSIDE_A_NUMBER = re.compile(r"(?<!\d),|,(?!\d)")
_LINES_TO_HEADER = 20  # titles and notes may come first
_LINES_TO_JUDGE_BY, _ROWS_IN_A_SAMPLE = 200, 50

_MOST_SAMPLED = 1 << 21  # characters

T = TypeVar("T")
Row = tuple[int, list[str]]  # the number of its first line, and its fields


@dataclass(frozen=True)
class Table:
    name: str
    delimiter: str
    header: list[str]  # empty if it has none
    skipped: int  # the header, and the titles above it
    lines: Iterator[Line]  # the rest


@dataclass(frozen=True)
class Layout:
    """What a reader must know to take a table's rows apart."""

    delimiter: str
    header: list[str]
    width: int
    sample: list[Row]  # its first rows


class RaggedError(InputError):
    def __init__(self, finding: str, advice: str) -> None:
        super().__init__(f"{finding}; {advice}")
        self.finding = finding


def find_layout(name: str, lines: Iterable[Line], columns: Columns) -> Layout:
    table = read_table(name, lines, columns)
    delimiter, start = table.delimiter, _first_lines(table.lines, _ROWS_IN_A_SAMPLE)
    filled = [line for _, line in start if line.strip()]
    if (
        delimiter == "\t"
        and any("\t" not in line for line in filled)
        and len({len(line.split()) for line in filled}) == 1
    ):
        delimiter = " "  # tabs in some rows, and spaces in others
    rows = _first_lines(read_rows(name, chain(start, table.lines), delimiter), _ROWS_IN_A_SAMPLE)
    header = table.header or _take_header(rows)
    first = header or (rows[0][1] if rows else [])
    width = len(first if all(len(fields) >= len(first) for _, fields in rows) else without_padding(first))
    for row in rows:
        require_width(name, row, width, delimiter)
    return Layout(delimiter, header, width, rows)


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


def read_table(name: str, lines: Iterable[Line], columns: Columns) -> Table:
    """Find a table's delimiter and header in its first lines."""
    start = _first_lines(rest := iter(lines), _LINES_TO_JUDGE_BY)
    likeliest = _likeliest_delimiter([line for _, line in start], columns.least_fields)
    # The titles that the user names tell the delimiter even where quoted text is full of others.
    for delimiter in dict.fromkeys([*",;\t|", likeliest] if columns.names else [likeliest]):
        rows = [without_padding(split_line(line, delimiter)) for _, line in start]
        for at, fields in enumerate(rows[:_LINES_TO_HEADER]):
            if columns.is_header(rows, at):
                return Table(
                    name, delimiter, fields, sum(map(bool, rows[: at + 1])), chain(start[at + 1 :], rest)
                )
    return Table(name, likeliest, [], 0, chain(start, rest))


def _first_lines(lines: Iterator[T], most: int) -> list[T]:
    """Take the first lines or rows, and fewer of them if they are very long."""
    taken, size = [], 0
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

    return max([*_DELIMITERS, " "] if least_fields > 1 else _DELIMITERS, key=fit)


def _has_only_decimal_commas(line: str, least_fields: int) -> bool:
    return len(line.split()) >= least_fields > 2 and not _COMMA_OUTSIDE_A_NUMBER.search(line)


def split_line(line: str, delimiter: str) -> list[str]:
    """Split one line into fields. A space stands for any white space, and quotes that do not pair up are text."""
    return _fields(line, delimiter) or [
        _unquoted(field.strip()) for field in line.split(delimiter.strip(" ") or None)
    ]


def _fields(line: str, delimiter: str) -> list[str] | None:
    if '"' not in line:
        return line.split() if delimiter == " " else [field.strip() for field in line.split(delimiter)]
    if delimiter in ("\t", "::"):
        return [_unquoted(field.strip()) for field in line.split(delimiter)]
    line = " ".join(line.split()) if delimiter == " " else line.rstrip("\r\n")
    try:
        fields = next(csv.reader([line], delimiter=delimiter, skipinitialspace=delimiter != " ", strict=True))
    except csv.Error:
        return None
    return [field.strip() for field in fields]


def without_padding(fields: list[str]) -> list[str]:
    """Drop the empty fields with which a spreadsheet fills every row up to the width of the widest."""
    return fields[: max((at for at, field in enumerate(fields, 1) if field), default=0)]


def read_rows(name: str, lines: Iterable[Line], delimiter: str) -> Iterator[Row]:
    """Yield the rows that are not empty. A quoted field may span lines, but not in TSV, where stray quotes abound."""
    if delimiter not in QUOTING:
        rows: Iterable[Row] = ((number, split_line(line, delimiter)) for number, line in lines)
    else:
        rows = _csv_rows(name, lines, delimiter)
    return (row for row in rows if any(row[1]))


def _csv_rows(name: str, lines: Iterable[Line], delimiter: str) -> Iterator[Row]:
    numbers: list[int] = []  # of the lines of the row at hand

    def texts() -> Iterator[str]:
        for number, line in lines:
            numbers.append(number)
            yield line.rstrip("\r\n") + "\n"

    csv.field_size_limit(LONGEST_LINE)  # a whole book may be one field
    try:
        for fields in csv.reader(texts(), delimiter=delimiter, skipinitialspace=True, strict=True):
            yield numbers[0], [field.strip() for field in fields]
            numbers.clear()
    except csv.Error as error:
        raise InputError(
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
