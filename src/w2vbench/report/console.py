"""The terminal: text that is never taken for markup, tables that fit, and a line that says what is going on."""

import io
import re
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from typing import IO, Any, Self

import rich.table
from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.live import Live
from rich.text import Text

from w2vbench.messages import without_control_codes
from w2vbench.report.table import Column, Table

TABLE_WIDTH = 80
_REDRAW_S = 0.5  # drawing takes CPU time from the training
_LOG_LINE_S = 15
_LONGEST_SILENCE_S = 120
_HAS_A_COMMAND = re.compile(r": (w2vbench |--\w)")
_GAP = 2
_NARROWEST_TEXT = 12
_ANY_WIDTH = 10_000


class _PlainConsole(Console):
    def __init__(self, **where: Any) -> None:
        super().__init__(
            markup=False, emoji=False, highlight=False, soft_wrap=True, force_jupyter=False, **where
        )

    def render_str(self, text: str, **how: Any) -> Text:
        """Replace control codes. Every string passes here, those in a table's cells too."""
        return super().render_str(without_control_codes(text), **how)


def plain_console(file: IO[str] | None = None) -> Console:
    return _PlainConsole(file=file)


def as_text(print_to: Callable[[Console], None]) -> str:
    print_to(_PlainConsole(file=(text := io.StringIO()), color_system=None))
    return text.getvalue().strip("\n")


def say(console: Console, text: str, style: str | None = None) -> None:
    """Print lines, wrapped between words on a terminal. A command stays whole to be copied, as does all in a log."""
    for line in text.split("\n"):
        console.print(
            line, style=style, soft_wrap=not console.is_terminal or bool(_HAS_A_COMMAND.search(line))
        )


def warn(warning: str) -> None:
    print(f"warning: {without_control_codes(warning)}", file=sys.stderr)


def print_table(console: Console, table: Table) -> None:
    """Print a table with its title, its caption and its notes."""
    if table.title:
        say(console, f"\n{table.title}", "bold")
    if table.caption:
        say(console, table.caption, "dim")
    for number, columns in enumerate(_columns_that_fit(table)):
        if number:
            console.print()
        _print_columns(console, table, columns)
    for note in table.notes:
        say(console, str(note), "dim")
    for failure in table.failures:
        say(console, failure, "red")


def _columns_that_fit(table: Table) -> list[list[Column[Any]]]:
    """Split the columns into parts that fit a terminal, each of which starts with the names of the rows."""
    if not (widths := _widths(table)):
        return []
    if not table.can_split:
        return [list(widths)]
    names, *others = (column for column in widths if not column.is_in_notes)
    widths[names] = min(widths[names], TABLE_WIDTH // 3)
    parts = [[names]]
    for column in sorted(others, key=lambda column: column.is_minor):
        if len(parts[-1]) > 1 and _total(widths[one] for one in [*parts[-1], column]) > TABLE_WIDTH:
            parts.append([names])
        parts[-1].append(column)
    return parts


def _print_columns(console: Console, table: Table, columns: Sequence[Column[Any]]) -> None:
    """Print these columns of a table. Where they are too wide, the gaps narrow, and then long names fold."""
    widths = _widths(table)
    is_numeric = dict(zip(table.cells, table.numeric, strict=True))
    texts = [column for column in columns if not is_numeric[column]]
    gap = _GAP if _total(widths[column] for column in columns) <= TABLE_WIDTH else 1
    while _total((widths[column] for column in columns), gap) > TABLE_WIDTH:
        foldable = [column for column in texts if widths[column] > _NARROWEST_TEXT]
        widths[max(foldable or columns, key=widths.__getitem__)] -= 1
    drawn = rich.table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, gap - 1))
    for column in columns:
        drawn.add_column(
            column.title,
            justify="left" if column in texts else "right",
            width=widths[column],
            overflow="fold",
        )
    for row in zip(*(table.cells[column] for column in columns), strict=True):
        drawn.add_row(*(console.render_str(cell.text, style=cell.style) for cell in row))
    # Its own width, or rich would squeeze the figures to fit a narrow terminal.
    drawn.width = console.measure(drawn, options=console.options.update_width(_ANY_WIDTH)).maximum
    console.print(drawn, crop=False, soft_wrap=False, width=drawn.width)


def _widths(table: Table) -> dict[Column[Any], int]:
    return {
        column: max(map(cell_len, [column.title, *(cell.text for cell in cells)]))
        for column, cells in table.cells.items()
    }


def _total(widths: Iterable[int], gap: int = _GAP) -> int:
    return sum(width + gap for width in widths) - gap


class StatusLine:
    """On a terminal, one line that is redrawn. In a log, a new line after ever longer silences."""

    def __init__(self, console: Console) -> None:
        self.console = console
        self._live: Live | None = None
        self._started = self._last_shown = time.monotonic()

    def show(self, status: str) -> None:
        waited = time.monotonic() - self._last_shown
        if not self.console.is_interactive:
            if waited >= min(max(_LOG_LINE_S, self._last_shown - self._started), _LONGEST_SILENCE_S):
                self.say(status, "dim")
            return
        if self._live is None:
            self._live = Live(
                console=self.console,
                auto_refresh=False,
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._live.start()
        elif waited < _REDRAW_S:
            return
        line = Text(without_control_codes(status), "dim", no_wrap=True, overflow="ellipsis")
        self._live.update(line, refresh=True)
        self._last_shown = time.monotonic()

    def say(self, text: str, style: str | None = None) -> None:
        self.clear()
        say(self.console, text, style)
        self._last_shown = time.monotonic()

    def clear(self) -> None:
        if self._live:
            self._live.stop()
            self._live = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.clear()


def status_on_stderr(shown: bool = True) -> StatusLine:
    """Return a status line for work whose standard output is its result."""
    return StatusLine(_PlainConsole(stderr=True, quiet=not shown))
