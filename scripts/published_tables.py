"""Print the published tables of these saved runs: `python scripts/published_tables.py docs/runs`."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from w2vbench.messages import counted
from w2vbench.report.boards import Board
from w2vbench.report.console import warn
from w2vbench.report.methods import methods_table
from w2vbench.report.overview import Overview
from w2vbench.report.scaling import SpeedUp, by_workers, speed_ups
from w2vbench.report.table import Cell, Column, Table, markdown_table
from w2vbench.report.tables import leaderboard, time_to_quality
from w2vbench.stats.comparison import Standing
from w2vbench.store.loading import load_records
from w2vbench.store.record import Record

_SECONDS = "{:.1f}"


def tables(overview: Overview) -> Iterator[Table]:
    for methods in overview.methods:
        table = methods_table(methods)
        columns = [column for column in table.columns if not column.is_minor]
        yield Table(methods.title, methods.ranking.best_first, columns)
    for board in overview.boards:
        if speed_ups(board):
            yield _speed_ups(board)
        elif score := board.ranking.main_score:
            table = leaderboard(board)
            quality = table.catalogue[score.name], _verdict(table, score.name, "against the best")
            yield Table(board.title, table.items, [*_costs(table), *quality])
    for search in overview.searches:
        table = time_to_quality(search)
        reached_with = (table.catalogue[key] for key in ("epochs", *search.target))
        yield Table(search.title, search.ranking.records, [*_costs(table), *reached_with])


def _costs(table: Table) -> list[Column[Record]]:
    return [
        table.columns[0],
        replace(table.catalogue["time"], title="time s", format=_SECONDS),
        _verdict(table, "time", "against the fastest"),
        replace(table.catalogue["training"], format=_SECONDS),
        table.catalogue["memory"],
    ]


def _verdict(table: Table, key: str, title: str) -> Column[Record]:
    """Return a column with the gap to the leader, its interval and its verdict."""

    def cell(record: Record) -> Cell:
        gap, mark = table.catalogue[f"{key}_gap"].cell(record), table.catalogue[key].cell(record).mark
        if not gap.interval:
            return Cell("leads", style="bold")
        return Cell(f"{gap.text} ({gap.interval}), {'behind' if mark is Standing.AHEAD else mark}")

    return Column(title, cell)


def _speed_ups(board: Board) -> Table:
    """Return the table by workers, with one row for each framework."""
    curves, factor = speed_ups(board), by_workers(board).catalogue["speed_up"]

    def training(at: int) -> Column[Sequence[SpeedUp]]:
        title = f"training s, {counted(curves[0][at].workers, 'worker')}"
        return Column(title, lambda curve: curve[at].seconds, _SECONDS)

    def with_most_workers(curve: Sequence[SpeedUp]) -> str:
        cell = factor.cell(curve[-1])
        return f"{cell.text} ({cell.interval}), {curve[-1].verdict}"

    columns = [
        Column("framework", lambda curve: curve[0].record.framework),
        *map(training, range(len(curves[0]))),
        Column("speed-up", with_most_workers),
    ]
    return Table(board.title, curves, columns)


if __name__ == "__main__":
    for table in tables(Overview.of_records(load_records(list(map(Path, sys.argv[1:])), warn))):
        print(f"{table.title}\n\n{markdown_table(table)}\n")
