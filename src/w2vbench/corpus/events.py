"""Turn the rows of tables into lines of text. In a log, each session's events make one line, in order of time."""

import re
import shlex
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain, groupby, islice
from operator import itemgetter

from duckdb.func import FunctionNullHandling

from w2vbench.corpus import times
from w2vbench.corpus.items import ItemTokens
from w2vbench.corpus.reading import USUAL_COLUMN, Facts, Reading
from w2vbench.files.columns import Columns, some_of
from w2vbench.files.database import Database, Rows, as_literals, open_database
from w2vbench.files.reading import decode_blocks
from w2vbench.files.row_formats import open_json, open_parquet, open_table
from w2vbench.files.unpacking import Unpacked
from w2vbench.messages import InputError, Progress, quoted

_ROWS_AT_ONCE, _TEXTS_AT_ONCE, _MOST_ROWS = 1_000, 16, 10**15
_FEWEST_ROWS_JUDGED, _LEAST_VARIETY = 100, 0.25  # of whole sessions, which seldom repeat

# With a time, the text does not depend on the order of the rows.
_BY_TIME = """
    SELECT session, item, {is_trained} FROM events
    JOIN (SELECT session, min(file) AS first_file, min(time) AS start FROM events GROUP BY session) USING (session)
    ORDER BY first_file, start, session, time, events.rowid
"""
_BY_ROW = "SELECT row, coalesce(item, ''), true FROM whole"


def table_text(
    files: Iterable[tuple[Unpacked, str]], reading: Reading, facts: Facts, progress: Progress
) -> Iterator[str]:
    """Yield the text of these files, each given with its format. A session may go on from one to the next."""
    is_log = bool(reading.group_by or reading.order_by)
    with open_database(progress, is_streaming=not is_log) as database:
        tables = filter(None, (_open(database, file, kind, reading) for file, kind in files))
        if is_log:
            split = _gather(database, tables, reading, facts)
            yield from _joined(
                database, _BY_TIME.format(is_trained=f"time < {split}" if split else "true"), reading, facts
            )
        for rows in tables:
            _load(rows, reading, facts)
            yield from _joined(database, _BY_ROW, reading, facts)


def _open(database: Database, file: Unpacked, kind: str, reading: Reading) -> Rows | None:
    if kind == "parquet":
        return open_parquet(database, file)
    blocks = decode_blocks(file, reading.encoding)
    columns = Columns(dict.fromkeys(reading.columns, ()), list(reading.columns.values()))
    return (
        open_json(database, file, blocks) if kind == "json" else open_table(database, file, blocks, columns)
    )


def _gather(database: Database, tables: Iterable[Rows], reading: Reading, facts: Facts) -> str | None:
    """Fill the table `events`. Return the time of --split-time, in the unit of its times."""
    database.first("CREATE TABLE events (file INTEGER, session VARCHAR, item VARCHAR, time DECIMAL(38, 12))")
    database.connection.create_function(
        "read_date",
        lambda text: times.microseconds(text, reading.date_format),
        ["VARCHAR"],
        "BIGINT",
        null_handling=FunctionNullHandling.SPECIAL,
    )
    places: dict[bool, str] = {}  # of the first date, and of the first number
    for number, rows in enumerate(tables):
        _load(rows, reading, facts)
        if reading.order_by:
            places = _require_times(rows, reading, places)
        session = "session" if reading.group_by else "row"
        time = "coalesce(number, date)" if reading.order_by else f"{number * _MOST_ROWS} + row"
        database.first(f"INSERT INTO events SELECT {number}, {session}, item, {time} FROM whole")
    database.without_false_decimals("events", "session")
    database.without_false_decimals("events", "item")
    database.progress(f"sorting by {reading.order_by or reading.group_by}")
    return _split_time(reading, is_date=True in places) if reading.split_time else None


def _load(rows: Rows, reading: Reading, facts: Facts) -> None:
    """Read a table, and make the view `whole` of the rows that lack nothing."""
    shown = rows.header or rows.first_row
    if not (reading.text_column or USUAL_COLUMN in map(str.casefold, shown)):
        raise InputError(
            f"{rows.name}: this is a table, and no column is named text (it has {some_of(shown)}); "
            f"give --text-column its name, or its number if there is no header"
            + (", or if it is no table, read it as words with --plain-text" if rows.line_numbers else "")
        )
    names = {"--text-column": "item", "--group-by": "session", "--order-by": "time"}
    fields = {names[flag]: rows.field(path, flag) for flag, path in reading.columns.items()}
    if reading.group_by and not (reading.order_by or reading.keep_order):
        raise _unknown_order(rows, reading)
    if reading.order_by and not (reading.group_by or rows.unnested):
        raise InputError(
            "--order-by sorts the rows of each session; name the sessions' column with --group-by"
        )
    rows.load(fields, reading.where, reading.no_key, facts.changes)
    gaps = {"item": reading.no_item, "session": reading.no_key, "time": reading.no_key}
    needed = {names[flag]: path for flag, path in reading.columns.items()} if len(fields) > 1 else {}
    has = {name: f"({name} NOT IN ({as_literals(gaps[name])})) IS TRUE" for name in needed}
    is_whole, first = " AND ".join(["true", *has.values()]), rows.database.first
    number, date = ("NULL", "NULL") if reading.date_format else (times.NUMBER_SQL, times.ISO_DATE_SQL)
    parsed = f", {number} AS number, if(number IS NULL, coalesce({date}, read_date(time)), NULL) AS date"
    kind = "TABLE" if reading.order_by else "VIEW"  # so that no time is parsed twice
    first(
        f"CREATE OR REPLACE {kind} whole AS SELECT *{parsed if reading.order_by else ''} FROM picked WHERE {is_whole}"
    )
    if needed and first("SELECT (SELECT count(*) FROM whole) < (SELECT count(*) FROM picked)")[0]:
        for name, path in needed.items():
            lacking = first(f"SELECT count(*) FROM picked WHERE NOT {has[name]}")[0]
            facts.changes[f"rows without {path!r}, left out"] += lacking
    if reading.next_item and not (reading.group_by or reading.separator or rows.unnested):
        count, different = first("SELECT count(*), count(DISTINCT hash(item)) FROM whole")
        if count >= _FEWEST_ROWS_JUDGED and different < _LEAST_VARIETY * count:
            raise InputError(
                f"{rows.name}: its {count:,} rows have only {different:,} different texts, so this seems to be one "
                "event a row; name the sessions' column with --group-by, or if each is a session, add --separator ' '"
            )


def _unknown_order(rows: Rows, reading: Reading) -> InputError:
    """Refuse a log whose order is not stated. Its first row shows which column could give it."""
    names = rows.header or map(str, range(1, len(rows.titles) + 1))
    timed = (
        shlex.quote(name)
        for name, value in zip(names, rows.first_row, strict=False)
        if name not in reading.columns.values() and times.is_like_a_time(value)
    )
    column = next(timed, f"COLUMN (it has {some_of(rows.header or rows.first_row)})")
    return InputError(
        f"{rows.name}: the order of each session's rows is not known; give --order-by {column} to sort them by "
        "time, or --keep-order if they are in order already"
    )


def _require_times(rows: Rows, reading: Reading, places: dict[bool, str]) -> dict[bool, str]:
    """Refuse a time that cannot be read, and dates beside numbers. Return `places` with those of this table."""
    first = rows.database.first
    if unread := first("SELECT row, time FROM whole WHERE number IS NULL AND date IS NULL LIMIT 1"):
        raise times.unreadable_time(rows.place(unread[0]), unread[1], reading.date_format)
    starts = first("SELECT min(row) FILTER (date IS NULL), min(row) FILTER (date IS NOT NULL) FROM whole")
    places = {bool(is_date): rows.place(row) for is_date, row in enumerate(starts) if row} | places
    if len(places) > 1:
        raise InputError(
            f"{places[True]} has a date in {reading.order_by!r}, and {places[False]} a number; write them alike"
        )
    return places


def _split_time(reading: Reading, is_date: bool) -> str:
    text = str(reading.split_time)
    if is_date and (date := times.microseconds(text) or times.microseconds(text, reading.date_format)):
        return str(date)
    if not is_date and re.fullmatch(r"-?\d+(\.\d+)?", text):
        return text
    form = (
        "dates; write one such as 2024-01-31 or '2024-01-31 18:00'"
        if is_date
        else "numbers; give one in its unit"
    )
    raise InputError(f"cannot use --split-time {quoted(text)}: {reading.order_by!r} holds {form}")


def _joined(database: Database, query: str, reading: Reading, facts: Facts) -> Iterator[str]:
    """Yield the items of each session up to --split-time. Of one that goes on after it, note the last two."""
    result = database.connection.execute(query)
    at_once = _TEXTS_AT_ONCE if database.is_streaming else _ROWS_AT_ONCE
    events = chain.from_iterable(iter(lambda: result.fetchmany(at_once), []))
    item_tokens = ItemTokens(reading.separator, facts.changes, facts.spellings)
    tokens_of = cache(item_tokens.of) if reading.has_items else str
    for _, session in groupby(events, itemgetter(0)):
        last: list[str] = []
        is_trained = goes_on = False
        while some := list(islice(session, _ROWS_AT_ONCE)):
            items = list(map(tokens_of, map(itemgetter(1), some)))
            if before := sum(map(itemgetter(2), some)):
                yield " " * is_trained + " ".join(items[:before])
            is_trained, goes_on, last = is_trained or bool(before), before < len(some), last[-2:] + items[-2:]
        if is_trained:
            yield "\n"
        if goes_on and len(words := reading.words(" ".join(last[-2:]))) > 1 and words[-2] != words[-1]:
            facts.last_items.append((words[-2], words[-1]))
        if reading.group_by:
            facts.changes["sessions that go on after --split-time" if goes_on else "sessions"] += 1
