"""Read texts with a label each: a table, or fastText's `__label__x text`."""

import re
from collections.abc import Sequence
from itertools import dropwhile
from pathlib import Path

from w2vbench.files.columns import Columns
from w2vbench.files.reading import Line, read_lines
from w2vbench.files.tables import Row, read_rows, read_table, require_width, without_padding
from w2vbench.messages import InputError

FORM = "write a sentence and its label on each line, separated by a tab"
_FASTTEXT_LINE = re.compile(r"__label__(\S+)\s+(?!\s*__label__)(.*)", re.DOTALL)
_COMMENT = re.compile(r"# [^\t;,|]*")  # as above a list of nodes
_COLUMNS = Columns(
    {
        "TEXT": ["text", "sentence", "review", "document", "content", "message", "tweet", "comment"],
        "LABEL": [
            "label",
            "class",
            "category",
            "sentiment",
            "target",
            "intent",
            "topic",
            "tag",
            "y",
            "group|community",
        ],
    }
)


def read_labelled(
    path: Path, name: str, encoding: str | None, chosen: Sequence[str], remarks: list[str]
) -> list[Row]:
    """Each row's text and label."""
    lines = read_lines(path, encoding)
    if not (filled := [(number, line) for number, line in lines if line.strip(" \t,;")]):
        raise InputError(f"{path} holds no sentences; {FORM}")
    if filled[0][1].startswith("__label__"):
        rows = [_fasttext_row(path, line) for line in filled]
    else:
        rows = _table_rows(path, lines, _COLUMNS.of(name, chosen), remarks)
    for number, (text, label) in rows:
        if not (text and label):
            raise InputError(
                f"{path}, line {number}: the {'label' if text else 'sentence'} is missing; {FORM}"
            )
    return rows


def _fasttext_row(path: Path, line: Line) -> Row:
    if not (match := _FASTTEXT_LINE.fullmatch(line[1])):
        raise InputError(f"{path}, line {line[0]}: expected one __label__NAME and then a sentence; mend it")
    return line[0], [match[2].strip(), match[1]]


def _table_rows(path: Path, lines: list[Line], columns: Columns, remarks: list[str]) -> list[Row]:
    table = read_table(str(path), dropwhile(lambda line: _COMMENT.fullmatch(line[1]), lines), columns)
    if not (rows := list(read_rows(str(path), table.lines, table.delimiter))):
        raise InputError(f"{path} holds only a header; {FORM}")
    where, first = f"{path}, line {rows[0][0]}", without_padding(rows[0][1])
    widths = {len(without_padding(fields)) for _, fields in rows}
    if table.delimiter == " " and len(widths) > 1 and max(widths) > 2:
        raise InputError(
            f"{where}: spaces alone do not tell a text from its label; {FORM}, or a row for each label of an id"
        )
    places = columns.find(where, table.header, first)
    width = len(table.header) or (len(first) if places or min(widths) > 2 else 2)
    if width > 2 and not places:
        raise columns.unclear(where, table.header or first)
    for number, fields in rows:
        if len(fields) == 1:
            raise InputError(f"{path}, line {number}: the label is missing; {FORM}")
        require_width(str(path), (number, fields), width, table.delimiter)
    # Of two columns without titles, the labels' has fewer different values.
    text, label = places or sorted((0, 1), key=lambda at: -len({fields[at] for _, fields in rows}))
    if width > 2:
        remarks.append(columns.account([text, label], table.header))
    return [(number, [fields[text], fields[label]]) for number, fields in rows]
