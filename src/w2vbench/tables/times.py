"""Read times: numbers and ISO dates in DuckDB, and every other date with dateutil."""

import re
import warnings
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache, partial

from dateutil import parser

from w2vbench.messages import InputError, quoted

DATE_TYPES = ("date", "timestamp", "timestamp with time zone", "timestamp_ns", "timestamp_ms", "timestamp_s")

_ANY_DAY = datetime(2000, 1, 1)  # for a time without a date
_NUMERIC = r"-?\d*[.,]?\d+([eE][-+]?\d+)?"
_ISO = r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[-+]\d\d(:?\d\d)?)?)?"
# JavaScript writes GMT+0100 (Central European Time) for what dateutil would take to be behind UTC.
_NAMED_OFFSET = re.compile(r"(?:GMT|UTC)([-+][\d:]+)(?: \(.*\))?$")


def number_sql(column: str) -> str:
    """Return the SQL that reads a column of text as numbers. 1,200 may have thousands or a decimal comma."""
    # A decimal holds nanoseconds, which a float would round.
    return rf"""CASE WHEN contains({column}, ':') THEN NULL
        WHEN regexp_full_match({column}, '-?\d{{1,18}}') THEN {column}::BIGINT::DECIMAL(38, 12)
        WHEN regexp_full_match({column}, '{_NUMERIC}') AND NOT regexp_full_match({column}, '-?\d{{1,3}},\d{{3}}')
        THEN try_cast(replace({column}, ',', '.') AS DECIMAL(38, 12)) END"""


def iso_date_sql(column: str) -> str:
    """Return the SQL that reads ISO dates and clocks as microseconds, far faster than dateutil does."""
    in_microseconds = rf"regexp_replace({column}, '(\.\d{{6}})\d+', '\1')"
    nanoseconds = rf"('0.0' || regexp_extract({column}, '\.\d{{6}}(\d{{1,3}})', 1))::DECIMAL(5, 4) * 10"
    return f"""CASE WHEN {column} LIKE '____-__-__ __:__:__' THEN epoch_us(try_cast({column} AS TIMESTAMP))
        WHEN {column} LIKE '__:__:__' THEN epoch_us(try_cast('{_ANY_DAY:%Y-%m-%d} ' || {column} AS TIMESTAMP))
        WHEN regexp_full_match({column}, '{_ISO}')
        THEN epoch_us(try_cast({in_microseconds} AS TIMESTAMPTZ)) + {nanoseconds} END"""


@lru_cache(maxsize=1 << 16)
def microseconds(text: str, date_format: str | None = None) -> int | None:
    """Return a date as a key to sort by, or None unless it has exactly one reading."""
    if len(dates := _readings(text, date_format)) != 1:
        return None
    return round((date := dates.pop()).replace(tzinfo=date.tzinfo or UTC).timestamp() * 1e6)


def is_like_a_time(text: str) -> bool:
    return bool(
        re.fullmatch(r"[1-9]\d{8,}(\.\d+)?", text) or (re.search(r"\d[-/:]\d", text) and _readings(text))
    )


def is_only_a_clock(text: str) -> bool:
    return bool(re.fullmatch(r"(?i)\d\d?:[\d:.]+ ?([ap]m)?", text))


def _readings(text: str, date_format: str | None = None) -> set[datetime]:
    with suppress(ValueError, OverflowError, re.error, parser.UnknownTimezoneWarning):
        if date_format:
            return {datetime.strptime(text, date_format)}
        if not re.fullmatch(r"(?i)[-+]?[\d,]*\.?\d+(e[-+]?\d+)?", text):
            with warnings.catch_warnings(action="error", category=parser.UnknownTimezoneWarning):
                read = partial(parser.parse, _NAMED_OFFSET.sub(r"\1", text), default=_ANY_DAY)
                others = [] if re.match(r"\d{4}", text) else [read(dayfirst=True), read(yearfirst=True)]
                return {read(), *others}
    return set()


def unreadable_time(where: str, text: str, date_format: str | None) -> InputError:
    if date_format:
        problem = f"does not fit --date-format {date_format!r}; fix the one or the other"
    elif _readings(text):
        firsts = zip(_possible_formats(text), ("day", "month", "year"), strict=False)
        choices = ", or ".join(f"--date-format '{one}' if the {first} comes first" for one, first in firsts)
        problem = f"can be read two ways; give {choices}"
    else:
        problem = (
            "is not a plain number, or a date with a zone such as +01:00 or none; "
            "write it so, or give --date-format, or another --order-by"
        )
    return InputError(f"{where}: {quoted(text)} {problem}")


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
