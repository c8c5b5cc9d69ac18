"""Evaluation sets as people save them: any separator, with quotes, comments, titles and a header."""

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
from w2vbench.messages import InputError, quoted

_MOST_UNREADABLE = 0.2
_COMMENT = re.compile(r'\s*"?#')


@dataclass(frozen=True)
class Row:
    number: int
    fields: list[str]
    separator: str


class SetFile:
    """Its rows, and an account of those that are skipped."""

    def __init__(
        self, path: Path, encoding: str | None, least_fields: int, columns: Columns | None = None
    ) -> None:
        self.path = path
        self.columns = columns or Columns(dict.fromkeys(map(str, range(least_fields)), ()))
        self.remarks: list[str] = []
        lines = read_lines(path, encoding)
        kept = [(number, line) for number, line in lines if not _COMMENT.match(line)]
        table = read_table(str(path), kept, self.columns)
        self.header = table.header
        rows = (_split(number, line, table.delimiter, least_fields) for number, line in table.lines)
        self.rows = [row for row in rows if row.fields]
        self._skipped = Counter({"comments": len(lines) - len(kept), "title or header rows": table.skipped})

    def find_columns(
        self, rows: Sequence[Row], by_content: Callable[[list[list[str]]], list[int] | None]
    ) -> list[int]:
        """`by_content` decides where neither the user nor the header does, or gives None if it cannot."""
        width = Counter(len(row.fields) for row in rows).most_common(1)[0][0]
        whole = [row for row in rows if len(row.fields) >= width]
        where, first = f"{self.path}, line {whole[0].number}", whole[0].fields
        places = self.columns.find(where, self.header, first) or by_content(
            [row.fields[:width] for row in whole]
        )
        if not places:
            raise self.columns.unclear(where, self.header or first)
        if max(width, len(self.header)) > len(places):
            self.remarks.append(self.columns.account(places, self.header))
        return places

    def skip_heading(self, rows: Sequence[Row]) -> None:
        self._skipped["title or header rows"] += len(rows)

    def skip_unreadable(self, rows: Sequence[Row], read: int, expected: str) -> None:
        """A few are counted and left out. Many mean that the file is not what we take it for."""
        if len(rows) > _MOST_UNREADABLE * (read + len(rows)):
            raise self.fault(rows[0], f"expected {expected}")
        if rows:
            lines = ", ".join(str(row.number) for row in rows[:5]) + ", …" * (len(rows) > 5)
            self._skipped[f"rows without {expected} (line {lines})"] = len(rows)

    def fault(
        self, row: Row, problem: str, remedy: str = "mend it, or start it with # to leave it out"
    ) -> InputError:
        found = row.separator.join(row.fields)
        return InputError(
            f"{self.path}, line {row.number}: {problem}, but found {quoted(found, 80)}; {remedy}"
        )

    def account(self, count: int, noun: str) -> str:
        read = f"{count:,} {noun}{'s' * (count != 1)}"
        skipped = (f"skipped {kind}: {count:,}" for kind, count in self._skipped.items() if count)
        return "; ".join([read, *self.remarks, *skipped])


def as_number(text: str) -> float | None:
    """With a decimal point or a decimal comma."""
    try:
        number = float(
            unicodedata.normalize("NFKC", text).replace(",", ".").replace("\u2212", "-").replace("_", " ")
        )
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _split(number: int, line: str, delimiter: str, least_fields: int) -> Row:
    """Line by line, since published sets mix tabs and spaces, and line their columns up with several."""
    line = re.sub("\t+", "\t", line) if "\t\t" in line else line
    for separator in dict.fromkeys(["\t" if delimiter == " " else delimiter, " "]):
        if len(fields := split_line(line, separator)) >= least_fields:
            break
    return Row(number, fields if fields and fields[-1] else without_padding(fields), separator)
