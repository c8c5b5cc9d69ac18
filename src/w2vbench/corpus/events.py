"""A log with one event a row, as one line for each session."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import groupby
from typing import NamedTuple

from w2vbench.errors import InputError
from w2vbench.files.reading import Line

_IN_ORDER = "SELECT min(line) OVER (PARTITION BY session) AS start, text FROM events ORDER BY start, line"
_AS_IT_IS = "surrogatepass"  # half of a character is refused later, with every other document's


class Document(NamedTuple):
    number: int  # of its line
    text: str
    group: str


def grouped_events(events: Iterable[Document], column: str, changes: Counter[str]) -> Iterator[Line]:
    """Groups come in the order of their first rows, and keep their rows' order.

    Sessions overlap in time, so none is complete before the log ends. SQLite sorts them on disk.
    """

    def rows() -> Iterator[tuple[int, bytes, bytes]]:
        for number, text, group in events:
            if group:
                yield number, text.encode(errors=_AS_IT_IS), group.encode(errors=_AS_IT_IS)
            else:
                changes[f"rows without {column!r}, left out"] += 1

    try:
        with closing(sqlite3.connect("")) as database:
            database.execute("CREATE TABLE events (line INTEGER PRIMARY KEY, text, session)")
            database.executemany("INSERT INTO events VALUES (?, ?, ?)", rows())
            for start, session in groupby(database.execute(_IN_ORDER), key=lambda row: row[0]):
                changes[f"lines made of the rows of one {column!r}"] += 1
                yield start, b" ".join(text for _, text in session).decode(errors=_AS_IT_IS)
    except sqlite3.Error as error:
        raise InputError(
            f"cannot group the rows ({error}); set TMPDIR to a folder on a larger disk"
        ) from error
