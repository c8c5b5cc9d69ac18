"""The terminal: text that is never taken for markup, and a line that says what is going on."""

import io
import sys
import time
from collections.abc import Callable
from typing import IO, Any, Self

from rich.console import Console
from rich.live import Live
from rich.table import Table
from rich.text import Text

from w2vbench.messages import without_control_codes

TABLE_WIDTH = 80
_REDRAW_S = 0.5  # drawing takes CPU time from the training
_LOG_LINE_S = 15
_NARROWEST_NAMES = 17
_ANY_WIDTH = 10_000


class _PlainConsole(Console):
    def __init__(self, **where: Any) -> None:
        super().__init__(
            markup=False, emoji=False, highlight=False, soft_wrap=True, force_jupyter=False, **where
        )

    def render_str(self, text: str, **how: Any) -> Text:
        """Every string passes here, those in a table's cells too."""
        return super().render_str(without_control_codes(text), **how)


def plain_console(file: IO[str] | None = None) -> Console:
    return _PlainConsole(file=file)


def as_text(print_to: Callable[[Console], None]) -> str:
    print_to(_PlainConsole(file=(text := io.StringIO()), color_system=None))
    return text.getvalue().strip("\n")


def say(console: Console, text: str, style: str | None = None) -> None:
    """A terminal would break the line in the middle of a word. In a log it stays whole, to be searched."""
    console.print(text, style=style, soft_wrap=not console.is_terminal)


def warn(warning: str) -> None:
    print(f"warning: {without_control_codes(warning)}", file=sys.stderr)


def print_table(console: Console, table: Table) -> None:
    """Where it is too wide, the names in its first column fold, so that no figure is cut short.

    It stays too wide rather than fold them into a column that nobody could read.
    """
    natural = console.measure(table, options=console.options.update_width(_ANY_WIDTH)).maximum
    if natural > TABLE_WIDTH:
        table.columns[0].overflow = "fold"
        for column in table.columns[1:]:
            column.no_wrap = True
    names = max((len(str(cell)) for cell in table.columns[0].cells), default=0)
    table.width = min(natural, max(TABLE_WIDTH, natural - names + _NARROWEST_NAMES))
    console.print(table, crop=False, soft_wrap=False, width=table.width)


class StatusLine:
    """On a terminal, one line that is redrawn. In a log, a new line now and then."""

    def __init__(self, console: Console) -> None:
        self.console = console
        self._live: Live | None = None
        self._last_shown = time.monotonic()

    def show(self, status: str) -> None:
        waited = time.monotonic() - self._last_shown
        if not self.console.is_interactive:
            if waited >= _LOG_LINE_S:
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
    """For work whose standard output is its result."""
    return StatusLine(_PlainConsole(stderr=True, quiet=not shown))
