"""Turn a log with one event a row into one line of items for each session, in order of time."""

import math
import re
import sqlite3
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import UTC, datetime
from functools import lru_cache, partial
from itertools import groupby, islice
from typing import NamedTuple

from dateutil import parser

from w2vbench.corpus.reading import Reading
from w2vbench.files.reading import Line
from w2vbench.messages import InputError, Progress, quoted

# Keys of a corpus's `changes`, which `checks` looks for. The last two are followed by a column's name.
JOINED = "items whose words were joined by _"
OUT_OF_ORDER = "rows that go back in time within their session, by "
GROUPED = "lines made of the rows of one "

_MISSING = frozenset(
    {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "nil", "\\n", "-", "?", "(not set)"}
)

_ANY_DAY = datetime(2000, 1, 1)  # for a time without a date
_YEAR_FIRST = re.compile(r"\d{4}")

TIME_TITLE = re.compile(r"(?i).*(time|date|stamp|_at|_ts)|(time|date)[_ ].*|ts|when")

# With a time, the text does not depend on the order of the rows.
_IN_ORDER = """
    SELECT min(line) OVER whole, text FROM events WINDOW whole AS (PARTITION BY session)
    ORDER BY min(time) OVER whole, session, time, line
"""
_KEEP_SURROGATES = "surrogatepass"  # half of a character is refused later, with every other document's
_ROWS_AT_ONCE = 100_000  # a multiple of the tokens at which a line is split anyway
_ROWS_WATCHED = 100_000


class Document(NamedTuple):
    number: int  # of its line
    text: str
    group: str
    time: str = ""
    time_column: str = ""  # that of --order-by, or else one that is titled like a time


class Time(NamedTuple):
    """A sort key, under both readings of a date such as 01/02/2024. Where the day cannot come first, the year may."""

    month_first: float
    day_first: float
    is_date: bool


def is_missing(value: str) -> bool:
    return value.strip().lower() in _MISSING


class ItemTokenizer:
    """A maker of one token from each event's item, such as RED_MUG from `RED MUG`. Text is left as it is."""

    def __init__(self, reading: Reading, changes: Counter[str]) -> None:
        self._reading, self._changes = reading, changes
        self._between = re.compile(f"[{re.escape(reading.separator)}]") if reading.separator else None
        self._spellings: dict[str, str] = {}

    def tokenize(self, field: str, where: str) -> str:
        reading = self._reading
        if not reading.group_by or reading.tokenize or is_missing(field):
            return field
        if not reading.text_column:
            if " " in field and not reading.separator:
                self._changes["rows of several words (--text-column text makes each one item)"] += 1
            return field
        items = self._between.split(field) if self._between else [field]
        return " ".join(self.token(item, where) for item in items if item.strip())

    def token(self, item: str, where: str) -> str:
        if "_" in (token := "_".join(words := item.split())):
            item = " ".join(words)
            if (other := self._spellings.setdefault(token, item)) != item:
                raise InputError(
                    f"{where}: {quoted(item)} and {quoted(other)} would be one item; rename one of them"
                )
            if len(words) > 1:
                self._changes[JOINED] += 1
        return token


def group_events(
    name: str, events: Iterable[Document], reading: Reading, changes: Counter[str], progress: Progress
) -> Iterator[Line]:
    """Yield a line for each session, in the order of their first events. Rows of one time, or of none, keep theirs.

    Sessions overlap in time, so none is complete before the log ends. SQLite sorts them on disk.
    """
    column, complete = reading.group_by, _complete_events(events, reading, changes)
    keyed = _by_time(name, complete, reading.date_format) if reading.order_by else _by_row(complete, changes)

    def rows() -> Iterator[tuple[int, bytes, bytes, float]]:
        for count, (event, time) in enumerate(keyed, 1):
            if not count % _ROWS_AT_ONCE:
                progress(f"grouping by {column}: {count:,} rows")
            text, group = (
                event.text.encode(errors=_KEEP_SURROGATES),
                event.group.encode(errors=_KEEP_SURROGATES),
            )
            yield event.number, text, group, time
        progress(f"sorting by {column}")

    try:
        with closing(sqlite3.connect("")) as database:
            database.execute("CREATE TABLE events (line INTEGER PRIMARY KEY, text, session, time)")
            database.executemany("INSERT INTO events VALUES (?, ?, ?, ?)", rows())
            for start, session in groupby(database.execute(_IN_ORDER), key=lambda row: row[0]):
                changes[f"{GROUPED}{column!r}"] += 1
                while some := [text for _, text in islice(session, _ROWS_AT_ONCE)]:
                    yield start, b" ".join(some).decode(errors=_KEEP_SURROGATES)
    except sqlite3.Error as error:
        raise InputError(
            f"cannot group the rows ({error}); set TMPDIR to a folder on a larger disk"
        ) from error


def _complete_events(
    events: Iterable[Document], reading: Reading, changes: Counter[str]
) -> Iterator[Document]:
    for event in events:
        if is_missing(event.group):
            changes[f"rows without {reading.group_by!r}, left out"] += 1
        elif is_missing(event.text):
            changes["rows without an item, left out"] += 1
        elif reading.order_by and is_missing(event.time):
            changes[f"rows without {event.time_column!r}, left out"] += 1
        else:
            yield event


def _by_time(
    name: str, events: Iterable[Document], date_format: str | None
) -> Iterator[tuple[Document, float]]:
    """Yield each event with its time as the key to sort by."""
    first_rows: dict[bool, int] = {}
    for event in events:
        time = _require_time(f"{name}, line {event.number}", event.time, date_format)
        first_rows.setdefault(time.is_date, event.number)
        if len(first_rows) > 1:
            raise InputError(
                f"{name}: line {first_rows[True]} has a date in {event.time_column!r}, and line "
                f"{first_rows[False]} a number; write them alike"
            )
        yield event, time.month_first


def _require_time(where: str, text: str, date_format: str | None) -> Time:
    """Parse a value of --order-by, and refuse one that is no time or could be two."""
    if not (time := _parse_time(text, date_format)):
        raise InputError(
            f"{where}: {quoted(text)} does not fit --date-format {date_format!r}; fix the one or the other"
            if date_format
            else f"{where}: {quoted(text)} is not a plain number, or a date with a zone such as +01:00 or none; "
            "write it so, or give --date-format, or another --order-by"
        )
    if time.month_first != time.day_first:
        firsts = zip(_possible_formats(text), ("day", "month", "year"), strict=False)
        choices = ", or ".join(f"--date-format '{one}' if the {first} comes first" for one, first in firsts)
        raise InputError(f"{where}: {quoted(text)} can be read two ways; give {choices}")
    return time


def _by_row(events: Iterable[Document], changes: Counter[str]) -> Iterator[tuple[Document, float]]:
    """Yield each event with its row number as the key, and count early rows that go back in time by any reading."""
    latest: dict[str, Time] = {}
    month_first = day_first = 0
    column = ""
    for count, event in enumerate(events):
        if count < _ROWS_WATCHED and event.time and (time := _parse_time(event.time)):
            before, latest[event.group], column = latest.get(event.group, time), time, event.time_column
            month_first += time.month_first < before.month_first
            day_first += time.day_first < before.day_first
        yield event, event.number
    if month_first and day_first:
        changes[OUT_OF_ORDER + column] += min(month_first, day_first)


@lru_cache(maxsize=1 << 16)
def _parse_time(text: str, date_format: str | None = None) -> Time | None:
    """Parse a number, a date or a time of day. Return None for anything else."""
    try:
        if date_format:
            return _as_time(datetime.strptime(text, date_format))
        if re.fullmatch(r"-?\d+", text) and abs(int(text)) < 2**63:  # a float would round nanoseconds
            return Time(int(text), int(text), False)
        if re.fullmatch(r"-?\d{1,3}(,\d{3})+", text):  # thousands, or a decimal comma
            return None
        if re.fullmatch(r"(?i)-?\d*[.,]?\d+(e[-+]?\d+)?", text):
            number = float(text.replace(",", "."))
            return Time(number, number, False) if math.isfinite(number) else None
        return _parse_date(text)
    except (ValueError, OverflowError, re.error, parser.UnknownTimezoneWarning):
        return None


def _parse_date(text: str) -> Time:
    try:
        return _as_time(datetime.fromisoformat(text))  # a hundred times as fast
    except ValueError:
        with warnings.catch_warnings(action="error", category=parser.UnknownTimezoneWarning):
            read = partial(parser.parse, text, default=_ANY_DAY)
            others = [] if _YEAR_FIRST.match(text) else [read(dayfirst=True), read(yearfirst=True)]
            return _as_time(usual := read(), next((other for other in others if other != usual), None))


def _as_time(month_first: datetime, day_first: datetime | None = None) -> Time:
    one, other = (date.replace(tzinfo=date.tzinfo or UTC) for date in (month_first, day_first or month_first))
    return Time(one.timestamp(), other.timestamp(), True)


def _possible_formats(ambiguous: str) -> list[str]:
    """Return the values of --date-format that fit a date: with the day, the month and perhaps the year first."""
    if not (parts := re.fullmatch(r"\d+(\W)\d+\W(\d+)(.*)", ambiguous)):
        return ["%d/%m/%Y %H:%M", "%m/%d/%Y %H:%M"]
    mark, year, clock = parts.groups()
    clock, has_noon = re.subn("(?i)[ap]m", "%p", re.sub(r"[-+]\d\d:?\d\d$", "%z", clock))
    for field in "%I" if has_noon else "%H", "%M", "%S", "%f":
        clock = re.sub(r"\d+", field, clock, count=1)
    orders = ["dmY", "mdY"] if len(year) == 4 else ["dmy", "mdy", "ymd"]
    return [mark.join(f"%{field}" for field in order) + clock for order in orders]
