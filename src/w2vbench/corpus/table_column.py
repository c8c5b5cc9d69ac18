"""The texts in one column of a table."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain

from w2vbench.corpus.events import TIME_TITLE, Document
from w2vbench.corpus.items import Items
from w2vbench.corpus.reading import OR_PLAIN, USUAL_COLUMN, Reading
from w2vbench.files.columns import Columns, place_of, some_of
from w2vbench.files.reading import Line
from w2vbench.files.tables import read_table
from w2vbench.messages import InputError


def documents(
    name: str, lines: Iterator[Line], reading: Reading, changes: Counter[str]
) -> Iterator[Document]:
    """A column is named by its header; or by its number, in a table that has no header."""
    wanted, as_tokens = reading.columns, Items(reading, changes).of
    table = read_table(name, lines, Columns(dict.fromkeys(wanted, ()), list(wanted.values())))
    if not (first := next(rows := table.rows(), None)):
        return
    text, *others = _places(f"{name}, line {first[0]}", table.header, first[1], reading)
    if reading.group_by and not reading.order_by:
        titled = [at for at, title in enumerate(table.header) if TIME_TITLE.fullmatch(title)]
        others += [at for at in titled if at not in others]
    time_column = reading.order_by or (table.header[others[1]] if others[1:] else "")
    account = f"rows read from column {wanted['--text-column']!r}"
    for number, fields in chain([first], rows):
        changes[account] += 1
        group, time, *_ = *(fields[at] for at in others), "", ""
        yield Document(number, as_tokens(fields[text], f"{name}, line {number}"), group, time, time_column)


def _places(where: str, header: list[str], first: list[str], reading: Reading) -> list[int]:
    if not (reading.text_column or USUAL_COLUMN in map(str.casefold, header or first)):
        raise InputError(
            f"{where}: this is a table, and no column is named text (it has {some_of(header or first)}); "
            f"give --text-column its name, or its number if there is no header, {OR_PLAIN}"
        )
    # Without a header that has them all, the first row shows which name is the wrong one.
    return [place_of(where, column, header or first, flag) for flag, column in reading.columns.items()]
