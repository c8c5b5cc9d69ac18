"""The values that events are sorted by: numbers, dates and times of day."""

import math
import re
import warnings
from datetime import UTC, datetime
from functools import lru_cache, partial
from typing import NamedTuple

from dateutil import parser

_ANY_DAY = datetime(2000, 1, 1)  # for a time without a date
_YEAR_FIRST = re.compile(r"\d{4}")


class Time(NamedTuple):
    """Under two readings of a date such as 01/02/2024. Where the day cannot come first, the year may."""

    month_first: float
    day_first: float
    is_date: bool


@lru_cache(maxsize=1 << 16)
def read_time(text: str, date_format: str | None = None) -> Time | None:
    """None if it is neither a number nor a date."""
    try:
        if date_format:
            return _time(datetime.strptime(text, date_format))
        if re.fullmatch(r"-?\d+", text) and abs(int(text)) < 2**63:  # a float would round nanoseconds
            return Time(int(text), int(text), False)
        if re.fullmatch(r"-?\d{1,3}(,\d{3})+", text):  # thousands, or a decimal comma
            return None
        if re.fullmatch(r"(?i)-?\d*[.,]?\d+(e[-+]?\d+)?", text):
            number = float(text.replace(",", "."))
            return Time(number, number, False) if math.isfinite(number) else None
        return _date(text)
    except (ValueError, OverflowError, re.error, parser.UnknownTimezoneWarning):
        return None


def _date(text: str) -> Time:
    try:
        return _time(datetime.fromisoformat(text))  # a hundred times as fast
    except ValueError:
        with warnings.catch_warnings(action="error", category=parser.UnknownTimezoneWarning):
            read = partial(parser.parse, text, default=_ANY_DAY)
            others = [] if _YEAR_FIRST.match(text) else [read(dayfirst=True), read(yearfirst=True)]
            return _time(usual := read(), next((other for other in others if other != usual), None))


def _time(month_first: datetime, day_first: datetime | None = None) -> Time:
    one, other = (date.replace(tzinfo=date.tzinfo or UTC) for date in (month_first, day_first or month_first))
    return Time(one.timestamp(), other.timestamp(), True)


def formats_of(ambiguous: str) -> list[str]:
    """What --date-format may be for it, with the day, the month and perhaps the year first."""
    if not (parts := re.fullmatch(r"\d+(\W)\d+\W(\d+)(.*)", ambiguous)):
        return ["%d/%m/%Y %H:%M", "%m/%d/%Y %H:%M"]
    mark, year, clock = parts.groups()
    clock, has_noon = re.subn("(?i)[ap]m", "%p", re.sub(r"[-+]\d\d:?\d\d$", "%z", clock))
    for field in "%I" if has_noon else "%H", "%M", "%S", "%f":
        clock = re.sub(r"\d+", field, clock, count=1)
    orders = ["dmY", "mdY"] if len(year) == 4 else ["dmy", "mdy", "ymd"]
    return [mark.join(f"%{field}" for field in order) + clock for order in orders]
