"""The order of a log's events. Where the columns do not settle it, the order of the rows would be scored instead."""

import shlex
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from w2vbench.corpus.reading import Reading
from w2vbench.messages import InputError, listed
from w2vbench.tables import times
from w2vbench.tables.columns import some_of
from w2vbench.tables.database import Database
from w2vbench.tables.rows import Rows

_TIES_OF_A_COUNTER = 0.01
_OR_NO_ORDER = "--baskets if a session's items have no order, as in an invoice or a playlist"


class Ties(NamedTuple):
    """How often two neighbouring events of a session have the same time."""

    tied_pairs: int
    pairs: int
    tied_sessions: int  # in which most pairs tie
    sessions: int  # that have a pair

    @property
    def are_most(self) -> bool:
        """Each session asks one question, so one long session that is in order does not make up for the others."""
        return 2 * self.tied_pairs > self.pairs or 2 * self.tied_sessions > self.sessions


def count_ties(database: Database, events: str, keys: Sequence[str]) -> Ties:
    """Count the ties on these columns. An event that is logged twice is one, since either order of it is right."""
    moment = ", ".join(["session", *keys])
    counts = database.first(f"""
        WITH different AS (SELECT DISTINCT {moment}, item FROM {events}),
        moments AS (SELECT session, count(*) AS items FROM different GROUP BY {moment}),
        sessions AS (SELECT sum(items - 1) AS tied, sum(items) - 1 AS pairs FROM moments GROUP BY session)
        SELECT sum(tied), sum(pairs), count(*) FILTER (2 * tied > pairs), count(*) FILTER (pairs > 0) FROM sessions
    """)
    return Ties(*(count or 0 for count in counts))


def require_few_ties(ties: Ties, reading: Reading) -> None:
    if ties.are_most:
        raise InputError(
            f"{ties.tied_pairs:,} of the {ties.pairs:,} pairs of neighbouring events have the same "
            f"{listed(list(map(repr, reading.order_by)))}, so in {ties.tied_sessions:,} of {ties.sessions:,} sessions "
            f"the order would only be that of the rows; give {_OR_NO_ORDER}, or a further --order-by for a column "
            "that tells them apart, or add --keep-order if such rows are in their true order"
        )


def unknown_order(rows: Rows, fields: Mapping[str, str], reading: Reading) -> InputError:
    """Refuse a log whose order is not stated, and name the columns that would give it, if there are any."""
    taken = {column.path.casefold() for column in reading.columns.values()}
    names = rows.header or map(str, range(1, len(rows.titles) + 1))
    candidates = {
        name: value
        for name, value in zip(names, rows.first_row, strict=False)
        if name.casefold() not in taken and (times.is_like_a_time(value) or value.isdecimal())
    }
    keys = {name: f"candidate{at}" for at, name in enumerate(candidates)}
    rows.load({**fields, **{key: rows.field(name, "--order-by") for name, key in keys.items()}}, Counter())

    @cache
    def ties_on(*names: str) -> Ties:
        return count_ties(rows.database, "picked", [keys[name] for name in names])

    start = f"{rows.name}: the order of each session's rows is not known"
    in_order = "if they are in order already"
    if found := next(_ways_to_sort(candidates, ties_on), None):
        flags = " ".join(f"--order-by {shlex.quote(name)}" for name in found)
        how = (
            "by time"
            if times.is_like_a_time(candidates[found[-1]])
            else "if that is their time or their place"
        )
        return InputError(
            f"{start}; give {flags} to sort them {how}, or --keep-order {in_order}, or {_OR_NO_ORDER}"
        )
    if any(map(times.is_like_a_time, candidates.values())):
        return InputError(
            f"{start}, and most rows of a session have the same time; give {_OR_NO_ORDER}, or --keep-order "
            f"{in_order}, or --order-by with a column that numbers them"
        )
    return InputError(
        f"{start}; give --order-by COLUMN (it has {some_of(rows.header or rows.first_row)}) to sort them by time, "
        f"or --keep-order {in_order}, or {_OR_NO_ORDER}"
    )


def _ways_to_sort(candidates: Mapping[str, str], ties_on: Callable[..., Ties]) -> Iterator[Sequence[str]]:
    """Yield the columns that give an order, the likeliest first. Each of them tells some events apart."""
    clocks = [name for name, value in candidates.items() if times.is_only_a_clock(value)]
    numbers = [name for name, value in candidates.items() if not times.is_like_a_time(value)]
    # A clock needs its day, or a session would be cut at midnight.
    days = [
        name
        for name in candidates
        if name not in clocks + numbers and ties_on(name).tied_pairs < ties_on(name).pairs
    ]
    for start in [[day] for day in days] or [[]]:
        ways = [start, *([*start, clock] for clock in clocks)]
        if (best := min(filter(None, ways), key=lambda way: ties_on(*way), default=None)) and not ties_on(
            *best
        ).are_most:
            yield best
    # Any other number may be a price or a count, so it must tell all the events apart.
    for way in ([*days[:1], number] for number in numbers):
        if ties_on(*way).tied_pairs <= _TIES_OF_A_COUNTER * ties_on(*way).pairs:
            yield way
