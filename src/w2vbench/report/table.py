"""The one table that every format renders, and its form in Markdown."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from w2vbench.messages import CONTROL_CODES, Note

if TYPE_CHECKING:  # every command prints tables, and few need the statistics
    from w2vbench.stats.comparison import Standing
    from w2vbench.store.record import Record

Item = TypeVar("Item")
Format = str | Callable[[float], str]  # a string is a template, such as "{:.2f} s"


@dataclass(frozen=True)
class Cell:
    text: str = ""
    value: float | None = None  # what a figure is sorted by
    interval: str = ""
    mark: "Standing | None" = None  # against the best of its column, which is level with itself
    is_comparable: bool = True  # if not, a paper leaves it out, since it has no room to say why
    style: str = ""  # a colour for the terminal, or "bold"
    record: "Record | None" = None  # the one that this cell names


@dataclass(frozen=True, eq=False)
class Column(Generic[Item]):
    """One fact about each item: a number, which `format` writes, or text, or a whole cell."""

    title: str  # short; without one, the terminal, the Markdown and the page leave it out
    value: Callable[[Item], float | str | Cell | None]
    format: Format = "{:g}"
    key: str = ""  # its name in --show and --rename
    paper_title: str = ""  # without one, a paper cannot show it
    unit: str = ""  # a paper's second line of the heading
    note: str = ""  # completes "<paper title> is …"
    metric: str | None = None  # whose limit and warnings apply to it
    gap_of: "Column[Item] | None" = None  # the column whose gaps to the best it shows
    is_minor: bool = False  # a terminal moves it to the end
    is_in_notes: bool = False  # the notes say the same, so a terminal leaves it out

    def cell(self, item: Item) -> Cell:
        value = self.value(item)
        if isinstance(value, str):
            return Cell(value)
        cell = value if isinstance(value, Cell) else Cell(value=value)
        if cell.text or cell.value is None:
            return cell
        write = self.format.format if isinstance(self.format, str) else self.format
        return replace(cell, text=write(cell.value))


@dataclass(frozen=True)
class Table:
    """A row for each item. A column with nothing in it is left out."""

    title: str
    items: Sequence[Any]
    columns: Sequence[Column[Any]]
    caption: str = ""
    notes: Sequence[Note | str] = ()  # a `Note` warns, and a string explains
    failures: Sequence[str] = ()
    provenance: Sequence[str] = ()  # for a table that will stand alone
    catalogue: Mapping[str, Column[Any]] = field(default_factory=dict)  # all that it could show, by key
    is_minor: bool = False  # a terminal leaves it out
    can_split: bool = False  # its first column names each row, so a terminal may go on in a second table
    # Figures compare only among rows with one first cell, so sorting keeps those together.
    is_grouped: bool = False
    baselines: Sequence[Sequence[Cell]] = ()  # further rows, for methods other than word2vec

    @cached_property
    def cells(self) -> dict[Column[Any], list[Cell]]:
        every = {column: list(map(column.cell, self.items)) for column in self.columns}
        return {column: cells for column, cells in every.items() if any(cell.text for cell in cells)}

    @property
    def rows(self) -> list[tuple[Cell, ...]]:
        return list(zip(*self.cells.values(), strict=True))

    @property
    def numeric(self) -> list[bool]:
        """For each column, whether it holds figures."""
        return [any(cell.value is not None for cell in cells) for cells in self.cells.values()]


def markdown_table(table: Table) -> str:
    """Write the headings and the rows, or nothing if there are no rows."""

    def written(cell: Cell) -> str:
        text = markdown_text(cell.text)
        return f"**{text}**" if cell.style == "bold" else text

    lines = [
        [markdown_text(column.title) for column in table.cells],
        ["--:" if is_numeric else "---" for is_numeric in table.numeric],
        *(list(map(written, row)) for row in table.rows),
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) if table.cells else ""


def markdown_list(lines: Iterable[object]) -> str:
    return "\n".join(f"- {markdown_text(str(line))}" for line in lines)


def markdown_text(words: str) -> str:
    """Escape a user's words, so that they make no markup, no link and no @mention."""
    escaped = re.sub(
        r"[\\`*\[\]|#~$!]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", r"\\\g<0>", one_line(words)
    )
    entities = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
    return re.sub(r"@(?=\S)", "@&#8203;", escaped.translate(str.maketrans(entities)))


def one_line(words: str) -> str:
    return " ".join(CONTROL_CODES.sub(" ", words).split())
