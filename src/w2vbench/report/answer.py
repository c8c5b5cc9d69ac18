"""The sentences that open a report. A lead that noise could explain is too close to call."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean, median, stdev

from w2vbench.frameworks.contract import PARTLY_MEASURED
from w2vbench.report import wording
from w2vbench.report.cautions import cautions
from w2vbench.report.overview import Board, Overview, Race, grouped
from w2vbench.report.rows import Row
from w2vbench.results.record import MEMORY, TIME
from w2vbench.settings import EXECUTION_SETTINGS

_COST = "cost"
# What a lead must be when there is only one round to go by: a ratio, or for a score a difference.
_CLEAR_RATIO, _CLEAR_DIFFERENCE = {TIME: 2, _COST: 2, MEMORY: 1.1}, 0.05
_SMALLEST_RATIO = 1.05  # memory is so steady that rounds can prove a lead of one MiB
_CONFIDENCE = 0.95


@dataclass(frozen=True)
class Answer:
    title: str
    sentences: list[str]


def answers(overview: Overview) -> list[Answer]:
    races = [Answer(f"To reach {race.title}", list(_of_race(race))) for race in overview.races]
    return races + [Answer(board.title, list(_of_board(board))) for board in overview.boards]


def main_score(names: Sequence[str]) -> str | None:
    """`heldout` ranks poorly, so it decides only where nothing else applies."""
    by_merit = sorted(names, key=lambda name: (name != "wordsim353", name == "heldout"))
    return next(iter(by_merit), None)


def _of_board(board: Board) -> Iterator[str]:
    timed = [row for row in board.ranked if row.is_timed]
    yield from _leader("Fastest", timed, TIME, board.label)
    yield from _cheapest(timed, board.label)
    yield from _leanest(board.ranked, board.label)
    probes = [name for name in board.scores if _is_probe(board.ranked[0], name)]
    for score in dict.fromkeys(filter(None, [main_score(board.scores), *probes])):
        yield from _leader(f"Best {score}", board.ranked, score, board.label)
    if failed := [board.label(row) for row in board.rows if not row.is_valid]:
        yield f"Failed, and not ranked: {wording.listed(failed)}."
    if board.rows[0].scorer:
        yield f"Note: {board.rows[0].scorer}."
    if len(board.ranked) > 1 and board.scores == ["heldout"]:
        yield "Note: heldout ranks good trainings poorly; add a task of your own with --classify or --word-pairs."
    yield from _notes(board)


def _notes(board: Board) -> Iterator[str]:
    yield from (f"Note: {caution}." for caution in cautions(board))
    timed = [row for row in board.ranked if row.is_timed]
    if len(timed) > 1 and len(timed[0].samples[TIME]) == 1 and not _is_clear_lead(timed[0], timed[1], TIME):
        yield "Note: one round shows only a large lead in time; more --rounds may settle it."


def _is_probe(row: Row, name: str) -> bool:
    return bool(row.record and name in row.record.floors and name in row.record.scoring.sets)


def _of_race(race: Race) -> Iterator[str]:
    timed = [row for row in race.winners if row.is_timed]
    yield from _leader("Fastest", timed, TIME, race.label)
    yield from _cheapest(timed, race.label)
    yield from _leanest(race.winners, race.label)
    if untimed := [race.label(row) for row in race.winners if not row.is_timed]:
        yield f"Reached, but timed beside other trainings: {wording.listed(untimed)}."
    if missed := [race.label(row) for row in race.outcomes if row not in race.winners]:
        yield f"Not reached: {wording.listed(missed)}."
    yield from _notes(Board(race.winners))


def _leanest(rows: Sequence[Row], label: Callable[[Row], str]) -> Iterator[str]:
    whole = [row for row in rows if not (row.record and PARTLY_MEASURED in row.record.details)]
    yield from _leader("Leanest", whole, MEMORY, label)


def _cheapest(rows: Sequence[Row], label: Callable[[Row], str]) -> Iterator[str]:
    priced = [row for row in rows if row.cost]
    yield from _leader(
        "Cheapest" if len(priced) == len(rows) else "Cheapest of those with a price", priced, _COST, label
    )


def _leader(title: str, rows: Sequence[Row], metric: str, label: Callable[[Row], str]) -> Iterator[str]:
    best_first = sorted(
        (row for row in rows if _samples(row, metric)), key=lambda row: median(_badness(row, metric))
    )
    # A framework competes with others, not with itself under fewer workers.
    rivals = [same[0] for same in grouped(best_first, lambda row: (row.framework, row.origin.place))]
    if not rivals:
        return

    def named(row: Row) -> str:
        ignored = sorted(set(row.record.ignored if row.record else []) - EXECUTION_SETTINGS - {"seed"})
        return f"{label(row)} ({_figure(row, metric)}{'; it ignores ' + wording.listed(ignored) if ignored else ''})"

    leader, *others = rivals
    if close := [row for row in others if not _is_clear_lead(leader, row, metric)]:
        yield f"{title}: too close to call between {wording.listed([named(row) for row in (leader, *close)])}."
    elif others:
        yield f"{title}: {named(leader)}, ahead of {named(others[0])}."
    else:
        yield f"{title}: {named(leader)}, with no rival."


def _samples(row: Row, metric: str) -> Sequence[float]:
    if metric == _COST:
        return [seconds / 3600 * (row.origin.price_per_hour or 0) for seconds in row.samples[TIME]]
    return row.samples.get(metric, [])


def _badness(row: Row, metric: str) -> list[float]:
    """Less is better. Costs are logarithms, since their noise is proportional."""
    return [math.log(value) if metric in _CLEAR_RATIO else -value for value in _samples(row, metric)]


def _is_clear_lead(leader: Row, rival: Row, metric: str) -> bool:
    ahead, behind = _badness(leader, metric), _badness(rival, metric)
    lead = median(behind) - median(ahead)
    if lead < _smallest_lead(leader, metric):
        return False
    if min(len(ahead), len(behind)) > 1:
        return fmean(ahead) + _margin(ahead) < fmean(behind) - _margin(behind)
    needed = math.log(_CLEAR_RATIO[metric]) if metric in _CLEAR_RATIO else _CLEAR_DIFFERENCE
    return lead >= needed


def _smallest_lead(leader: Row, metric: str) -> float:
    if metric in _CLEAR_RATIO:
        return math.log(_SMALLEST_RATIO)
    # However steady the seeds, a small set cannot show a small lead.
    return (leader.record and leader.record.margin(metric)) or 0


def _margin(values: Sequence[float]) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(len(values) - 1, (1 + _CONFIDENCE) / 2)) * stdev(values) / math.sqrt(len(values))


def _figure(row: Row, metric: str) -> str:
    value = median(_samples(row, metric))
    if metric == _COST:
        return f"{wording.money(value)} a training"
    return {TIME: f"{value:,.1f} s", MEMORY: f"{value:,.0f} MiB"}.get(metric, f"{value:.3f}")
