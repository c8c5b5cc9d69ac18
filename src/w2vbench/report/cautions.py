"""What a reader must know before trusting a board's ranking."""

from collections.abc import Callable, Iterator

from w2vbench.report.overview import Board, grouped
from w2vbench.report.rows import Row
from w2vbench.report.wording import listed

_MOST_OUTSIDE_TRAINING = 1 / 3


def cautions(board: Board) -> Iterator[str]:
    def those(applies: Callable[[Row], object]) -> str:
        labels = dict.fromkeys(board.label(row) for row in board.ranked if applies(row))
        return listed(list(labels)) if labels else ""

    timed = [row for row in board.ranked if row.is_timed]
    if slowed := those(lambda row: row.record and row.record.busy):
        yield f"other programs slowed {slowed}"
    if unchecked := those(lambda row: row.record and not (row.record.thresholds or row.record.target)):
        yield f"no threshold applied, so nothing checked that {unchecked} learned anything"
    if any(len({row.origin for row in rows}) > 1 for rows in grouped(timed, lambda row: row.origin.place)):
        runs = listed(list(dict.fromkeys(row.origin.name for row in timed)))
        yield f"these rows come from different runs ({runs}), and the machine may have drifted between them"
    if len(timed) > 1 and (short := those(_is_mostly_overhead)):
        yield f"over a third of the time of {short} is outside training; for a longer job, go by the training phase"


def _is_mostly_overhead(row: Row) -> bool:
    training = row.phase_seconds("training")
    return training is not None and 1 - training / row.seconds > _MOST_OUTSIDE_TRAINING
