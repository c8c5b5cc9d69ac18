"""The tables that end a run."""

import rich.table
from rich import box
from rich.console import Console

from w2vbench.report.answer import answers
from w2vbench.report.console import print_table
from w2vbench.report.notes import skips_and_warnings
from w2vbench.report.overview import Overview
from w2vbench.report.tables import Table, all_tables
from w2vbench.results.saved_run import SavedRun


def print_run(console: Console, run: SavedRun) -> None:
    overview = Overview.of_run(run, "this run", {})
    tables = all_tables(overview)
    shown = {f"Note: {note}." for table in tables for note in table.notes}
    for table in tables:
        _print(console, table)
    if len({row.framework for row in overview.current}) > 1:
        for answer in answers(overview):
            console.print(f"\n{answer.title}, in short", style="bold")
            # Its cautions stand under its table already.
            console.print(*(line for line in answer.sentences if line not in shown), sep="\n")
    skips, warnings = skips_and_warnings(overview)
    if skips or warnings:
        console.print()
    for lines, style in (skips, "dim"), (warnings, "yellow"):
        for line in lines:
            console.print(line, style=style)


def _print(console: Console, table: Table) -> None:
    console.print(f"\n{table.title}", style="bold")
    console.print(table.caption, style="dim")
    if table.rows:
        drawn = rich.table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
        for title, is_numeric in zip(table.columns, table.numeric, strict=True):
            drawn.add_column(title, justify="right" if is_numeric else "left")
        for row in table.rows:
            drawn.add_row(*(cell.text for cell in row))
        print_table(console, drawn)
    for lines, style in (table.notes, "dim"), (table.failures, "red"):
        for line in lines:
            console.print(line, style=style)
