"""Find the columns of a table that are meant: those that the user names, or else those with the usual titles."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from string import digits
from typing import Self

from w2vbench.messages import InputError, quoted

SELECT_ADVICE = ", or reshape the rows with --select SQL"

_NUMBER = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)?")
_UNNAMED = re.compile(r"|Unnamed: \d+")  # how pandas heads its index


@dataclass(frozen=True)
class Columns:
    """The columns that a reader needs."""

    titles: Mapping[str, Sequence[str]]  # for each, the patterns of its usual titles, best first
    chosen: Sequence[str] = ()  # by the user: titles, or numbers from 1
    stem: str = ""  # of their file
    mentioned: Collection[str] = ()  # in the user's SQL; some may be titles

    @classmethod
    def for_a_query(cls, names: Collection[str]) -> Self:
        """Describe a table of which nothing is known but the names in the user's SQL and flags."""
        return cls({"FIRST": (), "SECOND": ()}, mentioned=names)

    def for_file(self, stem: str, chosen: Sequence[str] = ()) -> Self:
        """Return these columns for the file with this stem, with the choice that --columns made for it."""
        named = replace(self, chosen=chosen, stem=stem)
        if chosen and not len(set(chosen)) == len(chosen) == len(self.titles):
            raise InputError(f"{stem} needs {len(self.titles)} different columns; write {named.flag}")
        return named

    @property
    def without_ranges(self) -> Self:
        """The same, with a choice such as `3-` cut to its first column."""
        return replace(self, chosen=[one.removesuffix("-") for one in self.chosen])

    @property
    def flag(self) -> str:
        return f"--columns {self.stem}={','.join(self.titles)}"

    @property
    def names(self) -> list[str]:
        return [one.casefold() for one in self.chosen if not one.removesuffix("-").isdecimal()]

    @property
    def least_fields(self) -> int:
        return max([len(self.titles), *(int(one) for one in self.chosen if one.isdecimal())])

    def is_header(self, rows: Sequence[Sequence[str]], at: int) -> bool:
        fields = rows[at]
        if self.names:
            return set(self.names) <= {field.casefold() for field in fields}
        if {name.casefold() for name in self.mentioned if not name.isdecimal()} & set(
            map(str.casefold, fields)
        ):
            return True
        missing = sum(not found for found in self.matches(fields))
        if missing > 1 or len(fields) < len(self.titles) or (missing and len(self.titles) == 1):
            return False
        others = [row for row in rows if row != fields]
        stems = {field.rstrip(digits) for row in others for field in row}
        if all(field.rstrip(digits) in stems for field in fields):
            return False  # such as `node1,node2` above `node2,node7`
        # One title may be unusual. But `w1,w2,3` is data, and so is `shirt,y` if other rows have `y` there.
        is_on_top = sum(len(row) >= len(fields) for row in rows[:at]) <= 1
        recurs = (a == b for row in others for a, b in zip(fields, row, strict=False))
        return not missing or (is_on_top and not any(map(_NUMBER.fullmatch, fields)) and not any(recurs))

    def matches(self, header: Sequence[str]) -> list[list[int]]:
        """Return, for each needed column, the header's columns that have the best of its usual titles."""

        def titled(pattern: str) -> list[int]:
            return [at for at, title in enumerate(header) if re.fullmatch(pattern, title, re.IGNORECASE)]

        return [next(filter(None, map(titled, patterns)), []) for patterns in self.titles.values()]

    def find(self, where: str, header: Sequence[str], first_row: Sequence[str]) -> list[int] | None:
        """Return the indices of the columns, or None if neither the user nor the header settles them all."""
        if self.chosen:
            return [column_index(where, one, header or first_row, self.flag) for one in self.chosen]
        found = self.matches(header)
        titled = {at for some in found for at in some}
        others = [at for at, title in enumerate(header) if not _UNNAMED.fullmatch(title) and at not in titled]
        places = [some or others for some in found]
        is_clear = all(len(some) == 1 for some in places) and sum(not some for some in found) <= 1
        return [at for (at,) in places] if is_clear else None

    def unclear(self, where: str, fields: Sequence[str], more_advice: str = "") -> InputError:
        return InputError(
            f"{where}: it is not clear which of these {len(fields)} columns to read ({some_of(fields)}); "
            f"give their names, or their numbers from 1, as in {self.flag}{more_advice}"
        )

    def summary(self, places: Sequence[int], header: Sequence[str]) -> str:
        shown = (f"{at + 1} ({header[at]})" if header[at : at + 1] else str(at + 1) for at in places)
        return f"read from columns {', '.join(shown)}"


def column_index(where: str, column: str, header: Sequence[str], flag: str, more_advice: str = "") -> int:
    """Return the index of a column that a flag names, or numbers from 1."""
    titles = [title.casefold() for title in header]
    if column.isdecimal() and 1 <= int(column) <= len(titles):
        return int(column) - 1
    if column.casefold() in titles:
        return header.index(column) if column in header else titles.index(column.casefold())
    raise InputError(
        f"{where}: there is no column {column!r} (it has {some_of(header)}); "
        f"give a name from the header, or a number from 1, with {flag}{more_advice}"
    )


def chosen_columns(words: Sequence[str]) -> dict[str, list[str]]:
    """Parse --columns into the columns for each file, by the file's stem."""
    pairs = (word.rpartition("=") for word in words)
    return {stem: [column.strip() for column in columns.split(",")] for stem, _, columns in pairs}


def some_of(fields: Sequence[str]) -> str:
    return ", ".join(quoted(field, 30) for field in fields[:12])
