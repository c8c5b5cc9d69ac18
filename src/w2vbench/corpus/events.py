"""A log with one event a row, as one line for each session."""

import re
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby, islice
from typing import NamedTuple

from w2vbench.corpus.items import is_missing
from w2vbench.corpus.times import Time, formats_of, read_time
from w2vbench.files.reading import Line
from w2vbench.messages import InputError, Progress, quoted, silent

TIME_TITLE = re.compile(r"(?i).*(time|date|stamp|_at|_ts)|(time|date)[_ ].*|ts|when")
OUT_OF_ORDER = "rows that go back in time within their session, by "
GROUPED = "lines made of the rows of one "
# With a time, the text does not depend on the order of the rows.
_IN_ORDER = """
    SELECT min(line) OVER whole, text FROM events WINDOW whole AS (PARTITION BY session)
    ORDER BY min(time) OVER whole, session, time, line
"""
_AS_IT_IS = "surrogatepass"  # half of a character is refused later, with every other document's
_ROWS_AT_ONCE = 100_000  # a multiple of the tokens at which a line is split anyway
_ROWS_WATCHED = 100_000


class Document(NamedTuple):
    number: int  # of its line
    text: str
    group: str
    time: str = ""
    time_column: str = ""  # that of --order-by, or else one that is titled like a time


@dataclass(frozen=True)
class Order:
    """How --order-by sorts the rows of one file."""

    file: str
    date_format: str | None

    def of(self, event: Document) -> Time:
        where = f"{self.file}, line {event.number}: {quoted(event.time)}"
        if not (time := read_time(event.time, self.date_format)):
            raise InputError(
                f"{where} does not fit --date-format {self.date_format!r}; fix the one or the other"
                if self.date_format
                else f"{where} is not a plain number, or a date with a zone such as +01:00 or none; "
                "write it so, or give --date-format, or another --order-by"
            )
        if time.month_first != time.day_first:
            firsts = zip(formats_of(event.time), ("day", "month", "year"), strict=False)
            choices = ", or ".join(
                f"--date-format '{one}' if the {first} comes first" for one, first in firsts
            )
            raise InputError(f"{where} can be read two ways; give {choices}")
        return time


def grouped_events(
    events: Iterable[Document],
    column: str,
    changes: Counter[str],
    order: Order | None = None,
    progress: Progress = silent,
) -> Iterator[Line]:
    """Sessions come in the order of their first events. Rows of one time, or without an order, keep theirs.

    Sessions overlap in time, so none is complete before the log ends. SQLite sorts them on disk.
    """
    whole = _whole(events, column, changes, needs_time=bool(order))
    timed = _by_time(whole, order) if order else _by_row(whole, changes)

    def rows() -> Iterator[tuple[int, bytes, bytes, float]]:
        for count, (event, time) in enumerate(timed, 1):
            if not count % _ROWS_AT_ONCE:
                progress(f"grouping by {column}: {count:,} rows")
            yield (
                event.number,
                event.text.encode(errors=_AS_IT_IS),
                event.group.encode(errors=_AS_IT_IS),
                time,
            )
        progress(f"sorting by {column}")

    try:
        with closing(sqlite3.connect("")) as database:
            database.execute("CREATE TABLE events (line INTEGER PRIMARY KEY, text, session, time)")
            database.executemany("INSERT INTO events VALUES (?, ?, ?, ?)", rows())
            for start, session in groupby(database.execute(_IN_ORDER), key=lambda row: row[0]):
                changes[f"{GROUPED}{column!r}"] += 1
                while some := [text for _, text in islice(session, _ROWS_AT_ONCE)]:
                    yield start, b" ".join(some).decode(errors=_AS_IT_IS)
    except sqlite3.Error as error:
        raise InputError(
            f"cannot group the rows ({error}); set TMPDIR to a folder on a larger disk"
        ) from error


def _whole(
    events: Iterable[Document], column: str, changes: Counter[str], needs_time: bool
) -> Iterator[Document]:
    for event in events:
        if is_missing(event.group):
            changes[f"rows without {column!r}, left out"] += 1
        elif is_missing(event.text):
            changes["rows without an item, left out"] += 1
        elif needs_time and is_missing(event.time):
            changes[f"rows without {event.time_column!r}, left out"] += 1
        else:
            yield event


def _by_time(events: Iterable[Document], order: Order) -> Iterator[tuple[Document, float]]:
    first_rows: dict[bool, int] = {}
    for event in events:
        time = order.of(event)
        first_rows.setdefault(time.is_date, event.number)
        if len(first_rows) > 1:
            raise InputError(
                f"{order.file}: line {first_rows[True]} has a date in {event.time_column!r}, and line "
                f"{first_rows[False]} a number; write them alike"
            )
        yield event, time.month_first


def _by_row(events: Iterable[Document], changes: Counter[str]) -> Iterator[tuple[Document, float]]:
    """Meanwhile, see whether the first rows' times run backwards, however their dates are read."""
    latest: dict[str, Time] = {}
    month_first = day_first = 0
    column = ""
    for count, event in enumerate(events):
        if count < _ROWS_WATCHED and event.time and (time := read_time(event.time)):
            before, latest[event.group], column = latest.get(event.group, time), time, event.time_column
            month_first += time.month_first < before.month_first
            day_first += time.day_first < before.day_first
        yield event, event.number
    if month_first and day_first:
        changes[OUT_OF_ORDER + column] += min(month_first, day_first)
