"""A paper's tables by threads and by corpus size."""

from collections.abc import Iterator
from functools import partial

from w2vbench.report import scaling
from w2vbench.report.overview import Board, Overview
from w2vbench.report.paper import captions
from w2vbench.report.paper.columns import CONFIDENCE, TRAINING, Column, Figure, plain_column
from w2vbench.report.paper.names import Names
from w2vbench.report.paper.table import PaperTable
from w2vbench.store.record import MEMORY, TIME


def by_workers(board: Board, names: Names) -> Iterator[PaperTable]:
    points = {point.row: point for curve in scaling.by_workers(board) for point in curve}
    if not (rows := list(points)):
        return
    speed_ups = {
        row: Figure(f"{one.speed_up:.2f}×", "{:.2f}–{:.2f}".format(*one.interval) if one.interval else "")
        for row, one in points.items()
    }
    column = partial(plain_column, rows, names)
    columns = [
        column("workers", "Threads", "", lambda row: points[row].workers, "d"),
        column(TRAINING, "Training", "(s)", lambda row: points[row].seconds, ",.2f"),
        Column("speed_up", names.of("speed_up", "Speed-up"), CONFIDENCE, speed_ups),
        column("efficiency", "Efficiency", "", lambda row: points[row].efficiency, ".0%"),
    ]
    remarks = [
        "A speed-up is that of the training phase against the fewest threads",
        "An efficiency of 100% is a speed-up in proportion to the threads",
    ]
    if any(point.is_doubtful for point in points.values()):
        remarks.append("One well over 100% suggests that the machine's speed changed")
    title = f"speed-up from more threads, for {captions.subject(rows, names)}"
    yield PaperTable(f"{board.title} by workers", title, board, rows, columns, names, remarks, "workers")


def by_corpus_size(overview: Overview, board: Board, names: Names) -> Iterator[PaperTable]:
    curves = scaling.by_corpus_size(overview, board)
    if not (rows := [row for curve in curves for row in curve]):
        return
    column = partial(plain_column, rows, names)
    columns = [
        column("tokens", "Tokens", "", scaling.tokens, ",d"),
        column(TIME, "Time", "(s)", lambda row: row.seconds if row.is_timed else None, ",.2f"),
        column(MEMORY, "Memory", "(MiB)", lambda row: row.median(MEMORY), ",.0f"),
    ]
    parts = [part for whole in board.rows for part in overview.parts(whole)]
    remarks = ["A smaller corpus is the first part of the whole, with its own vocabulary"]
    remarks += (f"{failure} on a smaller corpus" for failure in captions.failures(parts, board, names))
    title = f"time and memory by corpus size, for {captions.subject([curve[-1] for curve in curves], names)}"
    yield PaperTable(f"{board.title} by corpus size", title, board, rows, columns, names, remarks, "workers")
