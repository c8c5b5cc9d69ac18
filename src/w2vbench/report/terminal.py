"""Leaderboards in the terminal: in brief as each race ends, and in full when the run does."""

from collections.abc import Sequence

import rich.table
from rich import box
from rich.cells import cell_len
from rich.console import Console

from w2vbench.messages import counted, listed
from w2vbench.report.answer import answers
from w2vbench.report.cautions import grave_cautions
from w2vbench.report.choice import choice
from w2vbench.report.console import TABLE_WIDTH, print_table, say
from w2vbench.report.notes import skips_and_warnings
from w2vbench.report.overview import Board, Overview
from w2vbench.report.table import Table
from w2vbench.report.tables import all_tables
from w2vbench.store.saved_run import SavedRun

_GAP, _NARROWEST_TEXT = 2, 12
_ABSENT = " cannot run: "  # in the reason of a skip


def print_run(console: Console, run: SavedRun) -> None:
    print_overview(console, Overview.of_run(run, "this run", {}))


def print_overview(console: Console, overview: Overview) -> None:
    print_evidence(console, overview)
    print_choices(console, overview)


def print_evidence(console: Console, overview: Overview) -> None:
    """The tables, what was left out, and who leads in what."""
    tables = [table for table in all_tables(overview) if not table.is_minor]
    shown = {f"Note: {note}." for table in tables for note in table.notes}  # cautions stand under their table
    for table in tables:
        print_titled(console, table)
    skips, warnings = skips_and_warnings(overview)
    if skips or warnings:
        console.print()
    for lines, style in (_with_absences_folded(skips, overview), "dim"), (warnings, "yellow"):
        for line in lines:
            say(console, line, style)
    has_rivals = len({row.framework for row in overview.current}) > 1
    for answer in (answer for answer in answers(overview) if has_rivals or answer.choice):
        say(console, f"\n{answer.title}, in short", "bold")
        for line in (line for line in answer.sentences if line not in shown):
            say(console, line)


def print_choices(console: Console, overview: Overview) -> None:
    for board in overview.boards:
        if text := choice(board):
            say(console, f"\nThe choice for {board.title}", "bold")
            for caution in grave_cautions(board):  # their table may have scrolled away
                say(console, f"Note: {caution}.", "yellow")
            say(console, text)


def print_in_brief(console: Console, board: Board) -> None:
    """While a run goes on: as much of a leaderboard as fits on one line for each row, and its choice."""
    for table in all_tables(Overview(board.rows, board.rows))[:1]:
        say(console, f"\n{table.title}", "bold")
        if table.rows:
            _draw(console, table, _parts(table)[0])
        for line in table.failures:
            say(console, line, "red")
    if text := choice(board):
        say(console, text)


def _with_absences_folded(skips: Sequence[str], overview: Overview) -> list[str]:
    """Frameworks that are not here take one line, which has room for one reason at most."""
    if sum(_ABSENT in line for line in skips) < 2:
        return list(skips)
    absent = dict.fromkeys(
        skip.framework for origin in overview.origins for skip in origin.skips if _ABSENT in skip.reason
    )
    names = [name for name in absent if not name.endswith("-gpu")]
    if on_gpu := len(absent) - len(names):
        names.append(counted(on_gpu, "GPU build"))
    others = [line for line in skips if _ABSENT not in line]
    return [*others, f"not run: {listed(names)}; `w2vbench doctor` says why"]


def print_titled(console: Console, table: Table) -> None:
    console.print()
    say(console, table.title, "bold")
    say(console, table.caption, "dim")
    for number, columns in enumerate(_parts(table) if table.rows else []):
        if number:
            console.print()
        _draw(console, table, columns)
    for lines, style in (table.notes, "dim"), (table.failures, "red"):
        for line in lines:
            say(console, line, style)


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
