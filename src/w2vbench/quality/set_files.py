"""Read evaluation sets as people save them: with any separator, quotes, comments, titles and a header."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from w2vbench.files.columns import Columns
from w2vbench.files.reading import read_lines
from w2vbench.files.tables import read_table, split_line, without_padding
from w2vbench.messages import InputError, counted, quoted

_MOST_UNREADABLE = 0.2
_COMMENT = re.compile(r'\s*"?#')


@dataclass(frozen=True)
class Row:
    number: int
    fields: list[str]
    separator: str


class SetFile:
    """The rows of a set's file, and a count of those that are skipped."""

    def __init__(self, path: Path, encoding: str | None, columns: Columns) -> None:
        self.path, self.columns = path, columns
        self.notes: list[str] = []
        lines = read_lines(path, encoding)
        kept = [(number, line) for number, line in lines if not _COMMENT.match(line)]
        table = read_table(str(path), kept, self.columns)
        self.header = table.header
        rows = (_split(number, line, table.delimiter, len(columns.titles)) for number, line in table.lines)
        self.rows = [row for row in rows if row.fields]
        self._skipped = Counter({"comments": len(lines) - len(kept), "title or header rows": table.skipped})

    def find_columns(
        self, rows: Sequence[Row], by_content: Callable[[list[list[str]]], list[int] | None]
    ) -> list[int]:
        """Return the columns' indices. Where neither the user nor the header decides, `by_content` may."""
        width = Counter(len(row.fields) for row in rows).most_common(1)[0][0]
        whole = [row for row in rows if len(row.fields) >= width]
        where, first = f"{self.path}, line {whole[0].number}", whole[0].fields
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
            self._skipped[f"rows without {expected} (line {lines})"] = len(rows)

    def error(
        self, row: Row, problem: str, advice: str = "fix it, or start it with # to leave it out"
    ) -> InputError:
        found = row.separator.join(row.fields)
        return InputError(
            f"{self.path}, line {row.number}: {problem}, but found {quoted(found, 80)}; {advice}"
        )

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


def _split(number: int, line: str, delimiter: str, least_fields: int) -> Row:
    """Split a line by itself, since published sets mix tabs and spaces, and line their columns up with several."""
    line = re.sub("\t+", "\t", line) if "\t\t" in line else line
    for separator in dict.fromkeys(["\t" if delimiter == " " else delimiter, " "]):
        if len(fields := split_line(line, separator)) >= least_fields:
            break
    return Row(number, fields if fields and fields[-1] else without_padding(fields), separator)
