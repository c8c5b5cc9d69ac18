"""Tables as spreadsheets and scripts write them: CSV with commas or semicolons, and TSV."""

import csv
import re
from collections.abc import Iterable, Iterator

from w2vbench.errors import InputError
from w2vbench.files.reading import Line

DELIMITERS = "\t;,"
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')

Row = tuple[int, list[str]]  # the number of its first line, and its fields


def split_line(line: str, delimiter: str) -> list[str]:
    """Quotes that do not pair up are text."""
    line = line.rstrip("\r\n")
    if '"' in line and delimiter != "\t":
        try:
            fields = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True, strict=True))
            return [field.strip() for field in fields]
        except csv.Error:
            pass
    return [_unquoted(field.strip()) for field in line.split(delimiter)]


def read_rows(name: str, lines: Iterable[Line], delimiter: str) -> Iterator[Row]:
    """The rows that are not empty. In CSV a quoted field may span lines. In TSV, where stray quotes abound, not."""
    if delimiter == "\t":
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

    csv.field_size_limit(2**31 - 1)  # a whole book may be one field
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
        raise InputError(
            f"{name}, line {number}: only {len(fields)} of {width} fields; "
            "complete or remove the row, or join it up if a line break has cut it"
        )
    if any(fields[width:]):
        remedy = "keep tabs out of" if delimiter == "\t" else f"put quotes round any {delimiter!r} in"
        raise InputError(
            f"{name}, line {number}: {len(fields)} fields in place of {width}; {remedy} its text"
        )


def _unquoted(field: str) -> str:
    return quoted[1].replace('""', '"') if (quoted := _QUOTED.fullmatch(field)) else field
