"""The sentences that open a report: the choice, and who leads in what."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from w2vbench.messages import counted, listed
from w2vbench.quality.links import LINK_AUC
from w2vbench.quality.next_item import HIT_RATE
from w2vbench.ranking.contestant import COST, MEAN_SCORE, Contestant
from w2vbench.ranking.leads import Standing
from w2vbench.ranking.standings import Ranking
from w2vbench.report import wording
from w2vbench.report.cautions import cautions
from w2vbench.report.choice import choice
from w2vbench.report.overview import Board, Overview, Search
from w2vbench.settings import EXECUTION_SETTINGS
from w2vbench.store.record import MEMORY, TIME

_MOST_NAMED = 4


@dataclass(frozen=True)
class Answer:
    title: str
    sentences: list[str]
    choice: str | None = None


def answers(overview: Overview) -> list[Answer]:
    searches = [Answer(f"To reach {search.title}", list(_of_search(search))) for search in overview.searches]
    return searches + [
        Answer(board.title, list(_of_board(board)), choice(board)) for board in overview.boards
    ]


def main_score(names: Sequence[str]) -> str | None:
    """The one set to draw in a chart. `heldout` ranks poorly, so it is drawn only where nothing else applies."""
    by_merit = sorted(
        names, key=lambda name: (name not in (HIT_RATE, LINK_AUC), name != "wordsim353", name == "heldout")
    )
    return next(iter(by_merit), None)


def _of_board(board: Board) -> Iterator[str]:
    yield from _of_costs(board.ranking)
    if score := board.ranking.main_score:
        yield from _leader(
            "Best mean score" if score == MEAN_SCORE else f"Best {score}", board.ranking, score
        )
    if failed := [board.label(row) for row in board.rows if not row.is_valid]:
        yield f"Failed, and not ranked: {listed(failed)}."
    if board.rows[0].scorer:
        yield f"Note: {board.rows[0].scorer}."
    if len(board.ranked) > 1 and board.scores == ["heldout"]:
        yield f"Note: {wording.HELDOUT_RANKS_POORLY}."
    yield from (f"Note: {caution}." for caution in cautions(board))


def _of_search(search: Search) -> Iterator[str]:
    yield from _of_costs(search.ranking)
    if untimed := [search.label(row) for row in search.winners if not row.is_timed]:
        yield f"Reached, but timed beside other trainings: {listed(untimed)}."
    if missed := [search.label(row) for row in search.outcomes if row not in search.winners]:
        yield f"Not reached: {listed(missed)}."
    yield from (
        f"Note: {caution}." for caution in cautions(Board(search.winners, search.board.named_in_labels))
    )


def _of_costs(ranking: Ranking) -> Iterator[str]:
    yield from _leader("Fastest", ranking, TIME)
    all_priced = all(COST in one.figures for one in ranking.contestants if TIME in one.figures)
    yield from _leader("Cheapest" if all_priced else "Cheapest of those with a price", ranking, COST)
    yield from _leader("Leanest", ranking, MEMORY)


def _leader(title: str, ranking: Ranking, metric: str) -> Iterator[str]:
    if not (standings := ranking.standings(metric)):
        return

    ignored_by_all = set.intersection(*map(_ignored, standings.best_first)) if standings.leads else set()

    def named(one: Contestant) -> str:
        ignored = sorted(_ignored(one) - ignored_by_all)
        remark = f"; it ignores {listed(ignored)}" if ignored else ""
        return f"{one.name} ({_figure(ranking, one, metric)}{remark})"

    def those(verdict: Standing, most: int) -> str:
        others = [one for one, lead in standings.leads.items() if lead.verdict is verdict]
        rest = [counted(len(others) - most, "other")] * (len(others) > most)
        return listed([*map(named, others[:most]), *rest]) if others else ""

    level, unknown = those(Standing.LEVEL, _MOST_NAMED), those(Standing.UNKNOWN, _MOST_NAMED)
    ahead = those(Standing.AHEAD, 1)
    clauses = [f"level with {level}"] * bool(level) + [f"ahead of {ahead}"] * bool(ahead)
    known = f", {', and '.join(clauses)}" if clauses else "" if unknown else ", with no rival"
    yield f"{title}: {named(standings.leader)}{known}." + f" Its lead over {unknown} is unknown." * bool(
        unknown
    )


def _ignored(contestant: Contestant) -> set[str]:
    return set(contestant.record.ignored if contestant.record else []) - EXECUTION_SETTINGS - {"seed"}


def _figure(ranking: Ranking, contestant: Contestant, metric: str) -> str:
    value = ranking.figure(contestant, metric) or 0
    if metric == COST:
        count = wording.trainings_priced(
            filter(None, (ranking.figure(one, COST) for one in ranking.contestants))
        )
        return f"{wording.money(count * value)} {'a training' if count == 1 else f'for {count:,} trainings'}"
    return {TIME: f"{value:,.1f} s", MEMORY: f"{value:,.0f} MiB"}.get(metric, f"{value:.3f}")
