"""How a training's cost follows its workers and its corpus."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from w2vbench.ranking.contestant import Contestant
from w2vbench.ranking.gaps import ratio_gap
from w2vbench.ranking.leads import Risks, Standing, judge_lead
from w2vbench.ranking.standings import RISK
from w2vbench.report.overview import Board, Overview, grouped, record_of
from w2vbench.report.rows import Row
from w2vbench.store.record import TIME

_MOST_EFFICIENCY = 1.1  # more cores bring more cache, which can explain a little over 100%


@dataclass(frozen=True)
class Point:
    row: Row
    workers: int
    seconds: float
    speed_up: float
    efficiency: float
    interval: tuple[float, float] | None = None
    verdict: str = ""  # against the fewest workers

    @property
    def is_doubtful(self) -> bool:
        return self.efficiency > _MOST_EFFICIENCY


def by_workers(board: Board) -> list[list[Point]]:
    """A curve for each framework and place, against its fewest workers."""
    timed = (row for row in board.ranked if row.is_timed and row.record)
    groups = grouped(timed, lambda row: board.label(row, without="workers"))
    return [_curve(board, sorted(rows, key=_workers)) for rows in groups if len(rows) > 1]


def by_corpus_size(overview: Overview, board: Board) -> list[list[Row]]:
    """A curve for each row that was also trained on parts of its corpus. The whole comes last."""
    curves = ([row for row in overview.parts(whole) if row.is_timed] + [whole] for whole in board.ranked)
    return [sorted(curve, key=tokens) for curve in curves if len(curve) > 1]


def tokens(row: Row) -> int:
    return row.record.corpus.tokens if row.record else 0


def _workers(row: Row) -> int:
    return row.record.settings.workers if row.record else 0


def _curve(board: Board, rows: Sequence[Row]) -> list[Point]:
    # Workers cannot speed up starting and saving, which outweigh the training on a small corpus.
    phases = [[one.phases_s.get("training") or 0 for one in record_of(row).rounds] for row in rows]
    times = phases if all(map(all, phases)) else [row.samples[TIME] for row in rows]
    fewest, *more = (Contestant("", {TIME: each}, row.record) for row, each in zip(rows, times, strict=True))
    points = [Point(rows[0], _workers(rows[0]), median(times[0]), 1, 1)]
    risk = RISK / (2 * len(more))
    for row, one in zip(rows[1:], more, strict=True):
        gap, limit = ratio_gap(one, fewest, TIME), board.ranking.limits.of(TIME)
        lead = judge_lead(board.title, TIME, "", "", gap, limit, Risks(risk, risk))
        verdict = {Standing.AHEAD: "faster", Standing.UNKNOWN: "slower" if lead.high < 0 else "unknown"}.get(
            lead.verdict, "level"
        )
        speed_up, seconds = 1 + lead.change, median(one.figures[TIME])
        efficiency = speed_up * _workers(rows[0]) / _workers(row)
        points.append(
            Point(row, _workers(row), seconds, speed_up, efficiency, (1 + lead.low, 1 + lead.high), verdict)
        )
    return points
