"""Read evaluation sets as people save them: in any format of table, with comments, titles and a header."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count, groupby
from operator import itemgetter
from pathlib import Path, PurePath

from w2vbench.files.reading import Line, held_whole
from w2vbench.files.unpacking import Unpacked
from w2vbench.messages import InputError, counted, quoted, silent
from w2vbench.tables.columns import Columns
from w2vbench.tables.database import as_texts, open_database
from w2vbench.tables.dialect import split_line, without_padding
from w2vbench.tables.formats import Wanted
from w2vbench.tables.kinds import are_parts
from w2vbench.tables.reader import files_of, read_table
from w2vbench.tables.rows import Rows

Screen = Callable[[Iterable[Line]], Iterable[Line]]

_MOST_UNREADABLE = 0.2
_COMMENT = re.compile(r'(?m)^[^\S\n]*"?#.*')


@dataclass(frozen=True)
class Row:
    file: str
    unit: str  # that `number` counts: lines, or the rows of a file that has none
    number: int
    fields: list[str]
    lists: Mapping[int, list[str]] = field(default_factory=dict)  # the elements of the fields that are lists

    @property
    def place(self) -> str:
        return f"{self.file}, {self.unit} {self.number}"


class SetFile:
    """The rows of a set's table, and a count of those that are skipped."""

    def __init__(
        self,
        path: Path,
        encoding: str | None,
        columns: Columns,
        split: Callable[[str, str], list[str]] | None = None,
        screen: Screen | None = None,
    ) -> None:
        """`split` gives the fields of a line with tabs or spaces. `screen` sees the text first, as `Wanted` says."""
        self.path, self.columns = path, columns
        self.notes: list[str] = []
        self.header: list[str] = []
        self.rows: list[Row] = []
        self.delimiter = ""  # none in JSON and Parquet
        self._skipped = Counter[str]()
        wanted = Wanted(
            columns.without_ranges,
            encoding,
            lambda blocks: (screen or self._without_comments)(held_whole(str(path), blocks)),
            split or partial(_split, least_fields=len(columns.titles)),
        )
        with open_database(silent, is_streaming=True) as database:
            if table := read_table(database, path, wanted, files=_one_table(path)):
                self.header, self.rows = table.header, list(_rows_of(table))
                if table.dialect:
                    self.header, self.delimiter = table.dialect.header, table.dialect.delimiter
                    self.header = table.header if table.files[0].partitions else self.header
                    self._skipped["title or header rows"] = table.dialect.skipped
                elif len(self.header) == 1:  # each record is a list of its fields
                    self.header = []
                    self.rows = [
                        replace(row, fields=row.lists.get(0, row.fields), lists={}) for row in self.rows
                    ]

    def _without_comments(self, blocks: Iterable[Line]) -> Iterator[Line]:
        for number, block in blocks:
            kept, comments = _COMMENT.subn("", block)
            self._skipped["comments"] += comments
            yield number, kept

    def find_columns(
        self, rows: Sequence[Row], by_content: Callable[[list[list[str]]], list[int] | None]
    ) -> list[int]:
        """Return the columns' indices. Where neither the user nor the header decides, `by_content` may."""
        width = Counter(len(row.fields) for row in rows).most_common(1)[0][0]
        whole = [row for row in rows if len(row.fields) >= width]
        where, first = whole[0].place, whole[0].fields
        places = self.columns.find(where, self.header, first) or by_content(
            [row.fields[:width] for row in whole]
        )
        if not places:
            raise self.columns.unclear(where, self.header or first)
        if max(width, len(self.header)) > len(places):
            self.notes.append(self.columns.summary(places, self.header))
        return places

    def skip_heading(self, rows: Sequence[Row]) -> None:
        self._skipped["title or header rows"] += len(rows)

    def skip_unreadable(self, rows: Sequence[Row], read: int, expected: str) -> None:
        """Count a few unreadable rows, and refuse many: then the file is not what we take it for."""
        if len(rows) > _MOST_UNREADABLE * (read + len(rows)):
            raise self.error(rows[0], f"expected {expected}")
        if rows:
            lines = ", ".join(str(row.number) for row in rows[:5]) + (", …" if rows[5:] else "")
            self._skipped[f"rows without {expected} ({rows[0].unit} {lines})"] = len(rows)

    def error(
        self, row: Row, problem: str, advice: str = "fix it, or start it with # to leave it out"
    ) -> InputError:
        found = (self.delimiter or ", ").join(row.fields)
        return InputError(f"{row.place}: {problem}, but found {quoted(found, 80)}; {advice}")

    def summary(self, count: int, noun: str) -> str:
        skipped = (f"skipped {kind}: {count:,}" for kind, count in self._skipped.items() if count)
        return "; ".join([counted(count, noun), *self.notes, *skipped])


def as_number(text: str) -> float | None:
    """Parse a finite number with a decimal point or a decimal comma, or return None."""
    text = unicodedata.normalize("NFKC", text)
    try:
        number = float(text.replace(",", ".").replace("\u2212", "-").replace("_", " "))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def varies_most(rows: Sequence[Sequence[str]], words: Sequence[int], others: Sequence[int]) -> bool:
    """Return whether the other columns have fewer different values than the words', as tags and categories do."""

    def variety(at: int) -> int:
        return len({row[at] for row in rows if at < len(row)})

    return all(variety(other) < min(map(variety, words)) for other in others)


def _split(line: str, delimiter: str, least_fields: int) -> list[str]:
    """Split a line by itself, since published sets mix tabs and spaces, and line their columns up with several."""
    by_tabs = split_line(re.sub("\t+", "\t", line), "\t")
    if len(by_tabs) >= least_fields:
        return by_tabs
    by_spaces = split_line(line, " ")
    return by_tabs if len(by_tabs) > 1 and len(by_spaces) != least_fields else by_spaces


def _one_table(path: Path) -> Iterator[Unpacked]:
    """Yield a folder's files, or an archive's if they are pieces of one table. Else they may be other sets."""
    names = []
    for file in files_of(path):
        names.append(PurePath(file.name).relative_to(path))
        if names[1:] and not (path.is_dir() or are_parts([names[0], names[-1]])):
            raise InputError(
                f"{path} is an archive of several files; unpack it, and name the one that you mean"
            )
        yield file


def _rows_of(table: Rows) -> Iterator[Row]:
    values = (as_texts(f'"#{at}"', kind) for at, kind in enumerate(table.types, 1))
    with table.explaining_errors():
        found = table.database.connection.execute(
            f'SELECT "#file", {", ".join(values)} FROM ({table.query})'
        ).fetchall()
    is_split_by_us = table.dialect and table.dialect.mark == "\t"  # there, a no-break space may be a word
    for number, records in groupby(found, itemgetter(0)):
        file = table.files[number]
        lines = file.form.line_numbers(file)
        unit, numbers = ("line", lines) if lines else ("row", count(1))
        for _, *cells in records:
            lists = {
                at: [one or "" for one in cell] for at, cell in enumerate(cells) if isinstance(cell, list)
            }
            texts = [" ".join(lists[at]) if at in lists else cell or "" for at, cell in enumerate(cells)]
            stripped = list(map(str.strip, texts))
            if any(stripped) or not table.dialect:
                fields = texts if is_split_by_us else stripped
                yield Row(
                    file.name,
                    unit,
                    next(numbers, 0),
                    without_padding(fields) if table.dialect else fields,
                    lists,
                )
