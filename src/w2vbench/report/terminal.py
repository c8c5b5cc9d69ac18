"""The tables that end a run."""

from collections.abc import Sequence

import rich.table
from rich import box
from rich.cells import cell_len
from rich.console import Console

from w2vbench.report.answer import answers
from w2vbench.report.console import TABLE_WIDTH, print_table
from w2vbench.report.notes import skips_and_warnings
from w2vbench.report.overview import Overview
from w2vbench.report.tables import Table, all_tables
from w2vbench.results.saved_run import SavedRun

_GAP, _NARROWEST_TEXT = 2, 12


def print_run(console: Console, run: SavedRun) -> None:
    print_overview(console, Overview.of_run(run, "this run", {}))


def print_overview(console: Console, overview: Overview) -> None:
    tables = [table for table in all_tables(overview) if not table.is_minor]
    shown = {f"Note: {note}." for table in tables for note in table.notes}
    for table in tables:
        print_titled(console, table)
    skips, warnings = skips_and_warnings(overview)
    if skips or warnings:
        console.print()
    for lines, style in (skips, "dim"), (warnings, "yellow"):
        for line in lines:
            console.print(line, style=style)
    has_rivals = len({row.framework for row in overview.current}) > 1
    for answer in (answer for answer in answers(overview) if has_rivals or answer.choice):
        console.print(f"\n{answer.title}, in short", style="bold")
        for line in (
            line for line in answer.sentences if line not in shown
        ):  # cautions stand under its table
            _say(console, line)
        if answer.choice:
            _say(console, answer.choice, "bold")


def _say(console: Console, text: str, style: str | None = None) -> None:
    """A terminal would break the line in the middle of a word. In a log it stays whole, to be searched."""
    console.print(text, style=style, soft_wrap=not console.is_terminal)


def print_titled(console: Console, table: Table) -> None:
    console.print()
    _say(console, table.title, "bold")
    _say(console, table.caption, "dim")
    for number, columns in enumerate(_parts(table) if table.rows else []):
        if number:
            console.print()
        _draw(console, table, columns)
    for lines, style in (table.notes, "dim"), (table.failures, "red"):
        for line in lines:
            _say(console, line, style)


def _parts(table: Table) -> list[list[int]]:
    """Columns that do not fit go into another table below. Long names fold, and figures never do."""
    widths = _widths(table)
    widths[0] = min(widths[0], TABLE_WIDTH // 3)
    if table.is_a_list:
        return [list(range(len(widths)))]
    parts = [[0]]
    wanted = (at for at in range(1, len(widths)) if table.columns[at] not in table.told_in_notes)
    for column in sorted(wanted, key=lambda at: table.columns[at] in table.minor_columns):
        if sum(widths[at] + _GAP for at in parts[-1]) + widths[column] > TABLE_WIDTH and parts[-1][1:]:
            parts.append([0])
        parts[-1].append(column)
    return parts


def _draw(console: Console, table: Table, columns: Sequence[int]) -> None:
    widths, numeric = _widths(table), table.numeric
    while sum(widths[at] + _GAP for at in columns) - _GAP > TABLE_WIDTH:
        foldable = [at for at in columns if not numeric[at] and widths[at] > _NARROWEST_TEXT]
        widths[max(foldable or columns, key=widths.__getitem__)] -= 1
    drawn = rich.table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    for at in columns:
        drawn.add_column(
            table.columns[at], justify="right" if numeric[at] else "left", width=widths[at], overflow="fold"
        )
    for row in table.rows:
        drawn.add_row(*(row[at].text for at in columns))
    print_table(console, drawn)


def _widths(table: Table) -> list[int]:
    return [
        max(map(cell_len, [title, *(row[at].text for row in table.rows)]))
        for at, title in enumerate(table.columns)
    ]
