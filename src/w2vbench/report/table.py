"""A table, as the terminal, the page and the exports all get it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from w2vbench.report.rows import Row

T = TypeVar("T")


@dataclass(frozen=True)
class Cell:
    text: str
    value: float | None = None  # what a figure is sorted by
    names: Row | None = field(default=None, compare=False)  # the training that a label stands for


@dataclass(frozen=True)
class Table:
    title: str
    caption: str
    columns: list[str]
    rows: list[list[Cell]]
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    provenance: list[str] = field(default_factory=list)  # for a table that will stand alone
    minor_columns: frozenset[str] = frozenset()  # left out where room is short
    is_minor: bool = False  # the same for the whole table
    told_in_notes: frozenset[str] = frozenset()  # columns that a terminal can do without
    is_a_list: bool = False  # its first column does not name a row, so it cannot be split

    @property
    def numeric(self) -> list[bool]:
        return [any(row[index].value is not None for row in self.rows) for index in range(len(self.columns))]


def cells_of(
    items: Sequence[T], columns: Mapping[str, Callable[[T], Cell]]
) -> tuple[list[str], list[list[Cell]]]:
    """A column with nothing in it is left out."""
    cells = {title: list(map(cell, items)) for title, cell in columns.items()}
    filled = {title: column for title, column in cells.items() if any(cell.text for cell in column)}
    return list(filled), [list(row) for row in zip(*filled.values(), strict=True)]


def number(value: float | None, form: str, unit: str = "") -> Cell:
    return Cell("") if value is None else Cell(f"{value:{form}}{unit}", value)
