"""Evaluation sets as people save them: any separator, with quotes, comments, titles and a header."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from w2vbench.errors import InputError, quoted
from w2vbench.files.reading import read_lines
from w2vbench.files.tables import split_line

_MOST_UNREADABLE = 0.2
_PUNCTUATION = re.compile(r'[\t;,"]')
_COMMA_OUTSIDE_A_NUMBER = re.compile(r"(?<!\d),|,(?!\d)")


@dataclass(frozen=True)
class Row:
    number: int
    fields: list[str]
    separator: str


class SetFile:
    """Its rows, and an account of those that are skipped."""

    def __init__(self, path: Path, encoding: str | None, least_fields: int) -> None:
        self.path = path
        self.rows: list[Row] = []
        self.remarks: list[str] = []
        self._skipped: Counter[str] = Counter()
        for number, line in read_lines(path, encoding):
            if re.match(r'\s*"?#', line):
                self._skipped["comments"] += 1
            elif (row := _split(number, line, least_fields)).fields:
                self.rows.append(row)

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


def _split(number: int, line: str, least_fields: int) -> Row:
    """Line by line, since published sets mix tabs and spaces."""
    if not _PUNCTUATION.search(line):  # as in the standard analogies, which every command reads
        return Row(number, line.split(), " ")
    spaced = " ".join(line.split())
    has_only_decimal_commas = spaced.count(" ") + 1 >= least_fields and not _COMMA_OUTSIDE_A_NUMBER.search(
        line
    )
    for separator in "\t;" if has_only_decimal_commas else "\t;,":
        if len(fields := split_line(re.sub("\t+", "\t", line), separator)) >= least_fields:
            break
    else:
        fields = split_line(spaced, separator := " ")
    while fields and not fields[-1].strip(",;"):
        fields.pop()
    return Row(number, fields, separator)
