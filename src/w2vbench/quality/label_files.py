"""Read the rows of a file for --classify: a text or an id, and its label."""

import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from w2vbench.files.reading import Line, lines_in
from w2vbench.messages import InputError, quoted
from w2vbench.quality.set_files import Row, SetFile
from w2vbench.tables.columns import Columns
from w2vbench.tables.database import as_name
from w2vbench.tables.dialect import require_width, split_line

FORM = "write a sentence and its label on each line, separated by a tab"
_FASTTEXT_LINE = re.compile(r"__label__(\S+)\s+(?!\s*__label__)(.*)", re.DOTALL)
_COMMENTS_ON_TOP = re.compile(r"(# [^\t;,|\n]*\n)*")  # as above a list of nodes
_PRINTED_LIST = re.compile(r"\[(['\"].*['\"]|[\d, ]+)\]")
_MOST_WORDS_SHOWN = 20
_COLUMNS = Columns(
    {
        "TEXT": [
            "text",
            "sentence",
            "review",
            "document",
            "content",
            "message",
            "tweet",
            "comment",
            "tokens",
        ],
        "LABEL": [
            "labels?",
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
    path: Path, name: str, encoding: str | None, chosen: Sequence[str], notes: list[str]
) -> list[Row]:
    """Return rows of a text and a label, from a table or from fastText's `__label__x text`."""
    columns = _COLUMNS.for_file(name, chosen)
    file = SetFile(path, encoding, columns, _split, partial(_as_table, path, columns))
    if not file.rows:
        raise InputError(f"{path} holds no sentences; {FORM}")
    text, label = _places(file, columns.without_ranges, notes)
    rows = []
    for row in file.rows:
        sentence = row.fields[text] if text < len(row.fields) else ""
        labels = row.lists.get(label, row.fields[label : label + 1])
        if not (sentence and labels and all(labels)):
            raise InputError(f"{row.place}: the {'label' if sentence else 'sentence'} is missing; {FORM}")
        if len(set(labels)) < len(labels) or _PRINTED_LIST.fullmatch(labels[0]):
            raise InputError(
                f"{row.place}: the label {quoted(row.fields[label], 40)} is a printed list, or a 0 or 1 for every "
                "label; write a row for each label, or in JSON a list of the labels' names"
            )
        rows += [replace(row, fields=[sentence, one]) for one in labels]
    return rows


def _split(line: str, delimiter: str) -> list[str]:
    return split_line(line, delimiter)[: _MOST_WORDS_SHOWN if delimiter == " " else None]


def _as_table(path: Path, columns: Columns, blocks: Iterable[Line]) -> Iterator[Line]:
    """Put tabs into lines whose text is the rest of the line: fastText's, and those of --columns STEM=2-,1."""
    blocks = list(blocks)
    start = blocks[0][1] if blocks else ""
    before_the_text = next((int(one[:-1]) - 1 for one in columns.chosen if re.fullmatch(r"\d+-", one)), 0)
    if before_the_text or start.lstrip().startswith("__label__"):
        for number, line in lines_in(blocks):
            fields = (
                line.split(maxsplit=before_the_text)
                if before_the_text
                else _fasttext_fields(path, number, line)
            )
            yield number, "\t".join(as_name(" ".join(one.split())) for one in fields) + "\n"
    elif blocks and (top := _COMMENTS_ON_TOP.match(start)):
        yield 1, "\n" * top[0].count("\n") + start[top.end() :]
        yield from blocks[1:]


def _fasttext_fields(path: Path, number: int, line: str) -> list[str]:
    if match := _FASTTEXT_LINE.fullmatch(line):
        return [match[2], match[1]]
    if line.strip(" \t,;\n"):
        raise InputError(f"{path}, line {number}: expected one __label__NAME and then a sentence; fix it")
    return []


def _places(file: SetFile, columns: Columns, notes: list[str]) -> list[int]:
    """Return the columns of the text and of the label, and refuse rows that do not fit them."""
    rows = file.rows
    first = file.rows[0]
    widths = {len(row.fields) for row in rows}
    if file.delimiter == " " and len(widths) > 1 and max(widths) > 2:
        raise InputError(
            f"{first.place}: spaces alone do not tell a text from its label; if the label comes first, give "
            f"--columns {shlex.quote(f'{columns.stem}=2-,1')}; or {FORM}, or a row for each label of an id"
        )
    places = columns.find(first.place, file.header, first.fields)
    width = len(file.header) or (len(first.fields) if places or min(widths) > 2 else 2)
    if width > 2 and not places:
        raise columns.unclear(first.place, file.header or first.fields)
    for row in rows:
        if len(row.fields) == 1:
            raise InputError(f"{row.place}: the label is missing; {FORM}")
        if len(row.fields) > width:
            require_width(row.file, (row.number, row.fields), width, file.delimiter)
    # Of two columns without titles, the labels' has fewer different values.
    places = places or sorted((0, 1), key=lambda at: -len({row.fields[at] for row in rows}))
    if width > 2:
        notes.append(columns.summary(places, file.header))
    return places
