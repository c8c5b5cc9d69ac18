"""Turn the rows of a table into lines of text. In a log, each session's events make one line, in order of time."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain, groupby, islice
from operator import itemgetter
from pathlib import Path

from w2vbench.corpus import baskets, event_order
from w2vbench.corpus.items import ROUNDED, ItemTokens, require_unrounded
from w2vbench.corpus.reading import USUAL_COLUMN, Facts, Reading
from w2vbench.files.unpacking import Unpacked
from w2vbench.messages import InputError, Progress, listed, quoted
from w2vbench.tables import times
from w2vbench.tables.columns import SELECT_ADVICE, Columns, some_of
from w2vbench.tables.database import Database, as_literals, open_database
from w2vbench.tables.formats import Parquet, Wanted
from w2vbench.tables.reader import read_table
from w2vbench.tables.rows import Rows

_ROWS_AT_ONCE = 1_000
_TEXTS_AT_ONCE = 16
_FEWEST_ROWS_JUDGED, _LEAST_VARIETY = 100, 0.25  # of whole sessions, which seldom repeat
_DAY_US = 86_400_000_000

# Where no times tie, the text does not depend on the order of the rows.
_BY_TIME = """
    SELECT session, item, {is_trained} FROM events
    JOIN (SELECT session, min(file) AS first_file, min({times}) AS start FROM events GROUP BY session) USING (session)
    ORDER BY first_file, start, session, {times}, position
"""
_BY_ROW = "SELECT line, coalesce(item, ''), true FROM picked"


def table_text(
    source: Path, files: Iterable[Unpacked], reading: Reading, facts: Facts, progress: Progress
) -> Iterator[str]:
    """Yield the text of these files of the source. A session may go on from one file to the next."""
    is_grouped = bool(reading.group_by or reading.order_by)
    columns = Columns(dict.fromkeys(reading.columns, ()), [one.path for one in reading.columns.values()])
    with open_database(progress, is_streaming=not is_grouped) as database:
        if not (
            rows := read_table(database, source, Wanted(columns, reading.encoding), reading.query, files)
        ):
            return
        _require_a_text_column(rows, reading)
        query = _load_events(rows, reading, facts) if is_grouped else _load_texts(rows, reading, facts)
        has_items = reading.has_items or (bool(rows.unnested) and reading.has_items_in_lists)
        yield from _joined(database, query, reading, has_items, facts)
        if has_items and not reading.separator:  # whose tokens lack the spaces around an id
            token_of = ItemTokens(None, Counter(), {}).of
            padded = database.padded_ids("picked", "item", "padded", facts.changes)
            facts.spellings |= {token_of(own): own for own in padded}


def _require_a_text_column(rows: Rows, reading: Reading) -> None:
    if not (reading.text_column or USUAL_COLUMN in map(str.casefold, rows.header)):
        found = some_of(rows.header or rows.first_row)
        may_be_text = not (rows.select or isinstance(rows.files[0].form, Parquet))
        raise InputError(
            f"{rows.name}: this is a table, and no column is named text (it has {found}); "
            f"give --text-column its name, or its number if there is no header{SELECT_ADVICE}"
            + (", or if it is no table, read it as words with --plain-text" if may_be_text else "")
        )


def _item_fields(rows: Rows, reading: Reading) -> dict[str, str]:
    flag, path = reading.columns["item"]
    return dict(zip(("item", "padded"), rows.id_fields(path, flag), strict=True))


def _load_texts(rows: Rows, reading: Reading, facts: Facts) -> str:
    """Read a table with a text or a whole session in each row, and return the query of its lines."""
    rows.load(_item_fields(rows, reading), facts.changes)
    if reading.has_sessions and not (reading.separator or rows.unnested):
        count, different = rows.database.first("SELECT count(*), count(DISTINCT hash(item)) FROM picked")
        if count >= _FEWEST_ROWS_JUDGED and different < _LEAST_VARIETY * count:
            raise InputError(
                f"{rows.name}: its {count:,} rows have only {different:,} different texts, so this seems to be one "
                "event a row; name the sessions' column with --group-by, or if each is a session, add --separator ' '"
            )
    return _BY_ROW


def _load_events(rows: Rows, reading: Reading, facts: Facts) -> str:
    """Read a log into the view `events`, check it, and return the query of its sessions."""
    database = rows.database
    fields = _item_fields(rows, reading)
    for name, (flag, path) in list(reading.columns.items())[1:]:
        fields[name] = rows.id_fields(path, flag)[0] if name == "session" else rows.field(path, flag)
    if not (reading.order_by or reading.keep_order or reading.baskets):
        raise event_order.unknown_order(rows, fields, reading)
    if not (reading.group_by or rows.unnested):
        raise InputError(
            "--order-by sorts the rows of each session; name the sessions' column with --group-by"
        )
    keys = [f"time{at}" for at in range(len(reading.order_by))]
    rows.load(fields, facts.changes, _with_parsed_times(rows, reading))
    _leave_out_gaps(database, reading, facts)
    are_dates = [_require_times(rows, reading, at) for at in range(len(keys))]
    database.without_false_decimals("item")
    if reading.group_by:
        database.without_false_decimals("session")
        is_rounded = f"contains(session, '+') AND session SIMILAR TO '{ROUNDED}'"
        rounded = f"SELECT DISTINCT session FROM events WHERE {is_rounded} LIMIT 1000"
        require_unrounded(rows.name, "sessions", database.column(rounded))
    database.progress(f"sorting by {listed(reading.order_by) if reading.order_by else reading.group_by}")
    if keys and reading.is_log and not reading.baskets:
        ties = event_order.count_ties(database, "events", keys)
        if not reading.keep_order:
            event_order.require_few_ties(ties, reading)
        facts.changes["events with the time of the one before, kept in the order of the rows"] += (
            ties.tied_pairs
        )
    is_trained = f"time0 < {_split_time(database, reading, are_dates[0])}" if reading.split_time else "true"
    return _BY_TIME.format(is_trained=is_trained, times=f"({', '.join(keys or ['row'])})")


def _date_format(rows: Rows, reading: Reading, at: int) -> str | None:
    """Return --date-format for the first column of --order-by, unless that holds dates and not their text."""
    is_text = rows.value(reading.order_by[at], "--order-by")[1].id not in times.DATE_TYPES
    return reading.date_format if at == 0 and is_text else None


def _with_parsed_times(rows: Rows, reading: Reading) -> str:
    """Return the columns to keep. Each time becomes a number, and its text is kept only if it cannot be read."""
    if not reading.order_by:
        return "*"
    columns = [f"* EXCLUDE ({', '.join(f'time{at}' for at in range(len(reading.order_by)))})"]
    for at in range(len(reading.order_by)):
        text = f"time{at}"
        date_format = _date_format(rows, reading, at)
        number = "NULL" if date_format else times.number_sql(text)
        date = rows.database.date_sql(text, date_format)
        columns += [
            f"{text} NOT IN ({as_literals(reading.no_key)}) AS has_{text}",
            f"({number})::DECIMAL(38, 12) AS number{at}",
            f"if(is_kept AND number{at} IS NULL, {date}, NULL)::DECIMAL(24, 4) AS date{at}",
            f"if(number{at} IS NULL AND date{at} IS NULL, {text}, NULL) AS unread{at}",
        ]
    return ", ".join(columns)


def _leave_out_gaps(database: Database, reading: Reading, facts: Facts) -> None:
    """Make the view `events` of the rows that have their item, their session and their times."""
    gaps = {"item": reading.no_item, "session": reading.no_key}
    has = {
        name: f"({name} NOT IN ({as_literals(gaps[name])})) IS TRUE"
        if name in gaps
        else f"has_{name} IS TRUE"
        for name in reading.columns
    }
    more = [f"coalesce(number{at}, date{at}) AS time{at}" for at in range(len(reading.order_by))]
    more += [] if reading.group_by else ["line::VARCHAR AS session"]
    database.first(
        f"CREATE VIEW events AS SELECT {', '.join(['*', *more])} FROM picked WHERE {' AND '.join(has.values())}"
    )
    lacking = database.first(
        f"SELECT {', '.join(f'count(*) FILTER (NOT ({one}))' for one in has.values())} FROM picked"
    )
    for column, count in zip(reading.columns.values(), lacking, strict=True):
        facts.changes[f"rows without {column.path!r}, left out"] += count


def _require_times(rows: Rows, reading: Reading, at: int) -> bool:
    """Refuse a time that cannot be read, and dates beside numbers. Return whether the column holds dates."""
    first = rows.database.first
    if unread := first(f"SELECT row, unread{at} FROM events WHERE unread{at} IS NOT NULL LIMIT 1"):
        raise times.unreadable_time(rows.place(unread[0]), unread[1], _date_format(rows, reading, at))
    number, date = first(
        f"SELECT min(row) FILTER (date{at} IS NULL), min(row) FILTER (date{at} IS NOT NULL) FROM events"
    )
    if number and date:
        raise InputError(
            f"{rows.place(date)} has a date in {reading.order_by[at]!r}, and {rows.place(number)} a number; "
            "write them alike"
        )
    return bool(date)


def _split_time(database: Database, reading: Reading, is_date: bool) -> str:
    """Read --split-time, which is compared with the first column of --order-by."""
    text = str(reading.split_time)
    column = reading.order_by[0]
    if is_date and (date := times.microseconds(text) or times.microseconds(text, reading.date_format)):
        if (
            date % _DAY_US
            and reading.order_by[1:]
            and not database.first(f"FROM events WHERE time0 % {_DAY_US} != 0 LIMIT 1")
        ):
            raise InputError(
                f"cannot use --split-time {quoted(text)}: {column!r} holds whole days; give a day"
            )
        return str(date)
    if not is_date and re.fullmatch(r"-?\d+(\.\d+)?", text):
        return text
    form = (
        "dates; write one such as 2024-01-31 or '2024-01-31 18:00'"
        if is_date
        else "numbers; give one in its unit"
    )
    raise InputError(f"cannot use --split-time {quoted(text)}: {column!r} holds {form}")


def _joined(database: Database, query: str, reading: Reading, has_items: bool, facts: Facts) -> Iterator[str]:
    """Yield the items of each session up to --split-time. Of one that goes on after it, note the question."""
    result = database.connection.execute(query)
    at_once = _TEXTS_AT_ONCE if database.is_streaming else _ROWS_AT_ONCE
    events = chain.from_iterable(iter(lambda: result.fetchmany(at_once), []))
    item_tokens = ItemTokens(reading.separator, facts.changes, facts.spellings)
    tokens_of = cache(item_tokens.of) if has_items else str
    for name, session in groupby(events, itemgetter(0)):
        earlier: list[str] = []
        later: list[str] = []
        while some := list(islice(session, _ROWS_AT_ONCE)):
            items = list(map(tokens_of, map(itemgetter(1), some)))
            if before := sum(map(itemgetter(2), some)):
                yield " " * bool(earlier) + " ".join(items[:before])
            earlier += items[:before]
            later += items[before:]
            if not reading.baskets:  # only the end is asked about
                del earlier[:-2], later[:-2]
        if earlier:
            yield "\n"
        if later and (question := _question(name, earlier, later, reading)):
            facts.last_items.append(question)
        if reading.group_by:
            facts.changes["sessions that go on after --split-time" if later else "sessions"] += 1


def _question(name: str, earlier: list[str], later: list[str], reading: Reading) -> tuple[str, str] | None:
    before, after = (reading.words(" ".join(items)) for items in (earlier, later))
    if reading.baskets:
        return baskets.question_of(name if reading.group_by else "", before, after)
    words = before + after
    return (words[-2], words[-1]) if len(words) > 1 and words[-2] != words[-1] else None
