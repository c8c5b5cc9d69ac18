"""The tables of how a training scales with its workers, and with the size of its corpus."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from w2vbench.messages import Note
from w2vbench.report import notes
from w2vbench.report.boards import Board, grouped
from w2vbench.report.columns import (
    CONFIDENCE,
    SECONDS,
    TOKENS,
    by_key,
    cost_columns,
    name_column,
)
from w2vbench.report.overview import Overview
from w2vbench.report.table import Cell, Column, Table
from w2vbench.stats.comparison import Comparison, Standing
from w2vbench.stats.estimate import in_a_race
from w2vbench.stats.metric import Metric
from w2vbench.stats.ranking import RISK, Ranking
from w2vbench.store.record import TIME, TRAINING_TIME, Record

_MOST_EFFICIENCY = 1.1  # more cores bring more cache, which can explain a little over 100%


def scaling_tables(overview: Overview) -> list[Table]:
    tables = (
        one for board in overview.boards for one in (by_workers(board), by_corpus_size(overview, board))
    )
    return [table for table in tables if table.items or table.failures]


@dataclass(frozen=True)
class SpeedUp:
    """One record against the same training with the fewest workers."""

    record: Record
    seconds: float | None
    factor: float = 1
    efficiency: float = 1
    interval: tuple[float, float] | None = None
    verdict: str = ""

    @property
    def workers(self) -> int:
        return self.record.settings.workers

    @property
    def is_implausible(self) -> bool:
        return self.efficiency > _MOST_EFFICIENCY


def speed_ups(board: Board) -> list[list[SpeedUp]]:
    """Return a curve for each training that ran with several numbers of workers."""
    timed = (record for record in board.timed if not record.is_from_2017)
    groups = grouped(timed, lambda record: board.label(record, without="workers"))
    return [list(_speed_ups(board.ranking, records)) for records in groups if len(records) > 1]


def _speed_ups(ranking: Ranking, records: Sequence[Record]) -> Iterator[SpeedUp]:
    # Workers cannot speed up starting and saving, which outweigh the training on a small corpus.
    has_phases = all(map(ranking.metric(TRAINING_TIME).can_rank, records))
    metric = ranking.metric(TRAINING_TIME if has_phases else TIME)
    fewest, *more = sorted(records, key=lambda record: record.settings.workers)
    yield SpeedUp(fewest, metric.median(fewest))
    for record in more:
        change, low, high, verdict = (
            _in_training(metric, record, fewest, len(more))
            if has_phases
            else _in_all(ranking, record, fewest)
        )
        factor = 1 + change
        efficiency = factor * fewest.settings.workers / record.settings.workers
        yield SpeedUp(record, metric.median(record), factor, efficiency, (1 + low, 1 + high), verdict)


class _Gap(NamedTuple):
    """How much longer the fewest workers take, as a share, and the verdict on the record with more."""

    change: float
    low: float
    high: float
    verdict: str


def _in_training(metric: Metric, record: Record, fewest: Record, comparisons: int) -> _Gap:
    gap = Comparison(metric, in_a_race(metric, record, fewest), RISK / (2 * comparisons))
    if gap.standing is Standing.LEVEL:
        return _Gap(gap.change, *gap.interval, "level")
    return _Gap(
        gap.change, *gap.interval, "faster" if gap.is_worse else "slower" if gap.is_better else "unknown"
    )


def _in_all(ranking: Ranking, record: Record, fewest: Record) -> _Gap:
    """Take the gap in the whole time from the leaderboard, so that the pair has one verdict."""
    standings = ranking.among([record, fewest], TIME)
    assert standings
    (lead,) = standings.leads.values()
    is_proved = lead.verdict is Standing.AHEAD
    if standings.leader is record:
        return _Gap(lead.change, lead.low, lead.high, "faster" if is_proved else lead.verdict)
    change, low, high = (1 / (1 + one) - 1 for one in (lead.change, lead.high, lead.low))
    return _Gap(change, low, high, "slower" if is_proved else lead.verdict)


def by_workers(board: Board) -> Table:
    def factor(one: SpeedUp) -> Cell:
        return Cell(value=one.factor, interval="{:.2f}–{:.2f}".format(*one.interval) if one.interval else "")

    name = name_column(board, without="workers")
    columns: list[Column[SpeedUp]] = [
        Column(name.title, lambda one: name.cell(one.record)),
        Column("workers", lambda one: one.workers, "{:d}", "workers", "Threads"),
        Column("training s", lambda one: one.seconds, SECONDS, "training", "Training", "(s)"),
        Column("speed-up", factor, "{:.2f}×", "speed_up", "Speed-up", CONFIDENCE),
        Column("interval", lambda one: factor(one).interval),
        Column("verdict", lambda one: one.verdict),
        Column("efficiency", lambda one: one.efficiency, "{:.0%}", "efficiency", "Efficiency"),
    ]
    points = [one for curve in speed_ups(board) for one in curve]
    implausible = (one.record.framework + board.where(one.record) for one in points if one.is_implausible)
    why = "the machine's speed may have changed, so run it again"
    return Table(
        f"{board.title}, by workers",
        points,
        columns,
        caption="the training phase, against the fewest workers",
        notes=[
            Note(f"{who} gained more than the workers explain: {why}", metric=TIME)
            for who in dict.fromkeys(implausible)
        ],
        catalogue=by_key(columns),
    )


def size_curves(overview: Overview, board: Board) -> list[list[Record]]:
    """Return a curve for each record that was also trained on parts of its corpus. The whole comes last."""
    curves = ([one for one in overview.parts(whole) if one.is_timed] + [whole] for whole in board.valid)
    return [sorted(curve, key=lambda one: one.corpus.tokens or 0) for curve in curves if len(curve) > 1]


def by_corpus_size(overview: Overview, board: Board) -> Table:
    costs = by_key(cost_columns(Ranking([])))  # no marks, since each size is other work
    parts = [part for whole in board.records for part in overview.parts(whole)]
    return Table(
        f"{board.title}, by corpus size",
        [record for curve in size_curves(overview, board) for record in curve],
        [name_column(board, "workers"), TOKENS, costs["time_with_range"], costs["speed"], costs["memory"]],
        caption="the first part of the corpus, with its own vocabulary",
        failures=notes.failures(parts, lambda record: f"{record.framework} on {record.corpus.name}"),
        catalogue=by_key([TOKENS, *costs.values()]),
    )
