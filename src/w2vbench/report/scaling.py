"""How a training's cost follows its workers and its corpus."""

from collections.abc import Sequence
from dataclasses import dataclass

from w2vbench.report.overview import Board, Overview, grouped
from w2vbench.report.rows import Row

_MOST_EFFICIENCY = 1.1  # more cores bring more cache, which can explain a little over 100%


@dataclass(frozen=True)
class Point:
    row: Row
    workers: int
    seconds: float
    speed_up: float
    efficiency: float

    @property
    def is_doubtful(self) -> bool:
        return self.efficiency > _MOST_EFFICIENCY


def by_workers(board: Board) -> list[list[Point]]:
    """A curve for each framework and place, against its fewest workers."""
    timed = (row for row in board.ranked if row.is_timed and row.record)
    groups = grouped(timed, lambda row: (row.framework, row.origin.place, row.settings.get("batch_size")))
    return [_curve(sorted(rows, key=_workers)) for rows in groups if len(rows) > 1]


def by_corpus_size(overview: Overview, board: Board) -> list[list[Row]]:
    """A curve for each row that was also trained on parts of its corpus. The whole comes last."""
    curves = ([row for row in overview.parts(whole) if row.is_timed] + [whole] for whole in board.ranked)
    return [sorted(curve, key=tokens) for curve in curves if len(curve) > 1]


def tokens(row: Row) -> int:
    return row.record.corpus.tokens if row.record else 0


def _workers(row: Row) -> int:
    return row.record.settings.workers if row.record else 0


def _curve(rows: Sequence[Row]) -> list[Point]:
    # Workers cannot speed up starting and saving, which outweigh the training on a small corpus.
    times = [row.phase_seconds("training") or row.seconds for row in rows]
    return [
        Point(row, _workers(row), time, times[0] / time, times[0] / time * _workers(rows[0]) / _workers(row))
        for row, time in zip(rows, times, strict=True)
    ]
