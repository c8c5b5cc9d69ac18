"""Every column that a leaderboard can have in a paper, by its name in --show."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from w2vbench.messages import counted, listed
from w2vbench.quality.next_item import TOP
from w2vbench.ranking.contestant import COST, MEAN_SCORE, RATIOS, Contestant
from w2vbench.ranking.leads import Standing
from w2vbench.ranking.standings import RISK, Ranking
from w2vbench.report import wording
from w2vbench.report.overview import Board, Search, record_of
from w2vbench.report.paper.names import Names
from w2vbench.report.rows import Row
from w2vbench.store.record import MEMORY, TIME

TRAINING = "training"
CONFIDENCE = f"({1 - RISK:.0%} CI)"
_INTERVAL_NOTE = "Intervals in brackets are widened for the number of comparisons"
_MARGIN_NOTE = "Under a score's name is its 95% margin of error, from the size of its set"
_SCORE_NOTES = {
    "wordsim353": "Spearman's correlation on WordSim-353",
    "simlex999": "Spearman's correlation",
    "analogy": "the accuracy on the questions of Mikolov et al",
    "heldout": "how often a held-out word is nearer to its true neighbour than to a random word (chance is 0.5)",
    "hit_rate": f"the share of held-out next items that are among the {TOP} nearest",
    "link_auc": "the area under the ROC curve for held-out edges",
}

Value = Callable[[Row], float | None]


class Figure(NamedTuple):
    text: str = ""
    interval: str = ""
    standing: Standing | None = None  # against the best, which is level with itself


@dataclass(frozen=True)
class Column:
    name: str
    title: str
    unit: str
    figures: Mapping[Row, Figure]  # only of the rows that have one
    notes: tuple[str, ...] = ()  # told once, however many columns share one
    metric: str | None = None  # that it shows

    @property
    def has_intervals(self) -> bool:
        return any(figure.interval for figure in self.figures.values())


@dataclass(frozen=True)
class Contest:
    """The rows of a leaderboard or a search, as they were ranked."""

    ranking: Ranking
    contestants: Mapping[Row, Contestant]

    def medians(self, metric: str, write: Callable[[float], str]) -> dict[Row, Figure]:
        values = {row: self.ranking.figure(one, metric) for row, one in self.contestants.items()}
        return {
            row: Figure(write(value), standing=self._standing(row, metric))
            for row, value in values.items()
            if value is not None
        }

    def gaps(self, metric: str) -> dict[Row, Figure]:
        standings = self.ranking.standings(metric)
        if not (standings and standings.leads):
            return {}
        figures = {standings.leader: Figure("1.00×" if metric in RATIOS else "0")} | {
            one: Figure(wording.gap(metric, lead.change), wording.interval(metric, lead.low, lead.high))
            for one, lead in standings.leads.items()
        }
        return {row: figures[one] for row, one in self.contestants.items() if one in figures}

    def of_training_phase(self) -> "Contest":
        phases = {
            row: [one.phases_s.get(TRAINING) or 0 for one in contestant.rounds]
            for row, contestant in self.contestants.items()
            if row.is_timed
        }
        timed = {
            row: replace(self.contestants[row], figures={TIME: seconds})
            for row, seconds in phases.items()
            if seconds and all(seconds)
        }
        return Contest(Ranking(self.ranking.title, list(timed.values())), timed)

    def _standing(self, row: Row, metric: str) -> Standing | None:
        if not self.ranking.leads(metric):  # alone, it is not the best of anything
            return None
        lead = self.ranking.lead_over(self.contestants[row], metric)
        return lead.verdict if lead else Standing.LEVEL


def columns_of_board(board: Board, names: Names) -> dict[str, Column]:
    contest = Contest(board.ranking, board.contestants)
    columns = list(_of_costs(contest, names))
    for name in [*board.scores, *[MEAN_SCORE] * (board.ranking.main_score == MEAN_SCORE)]:
        score = _score(board, name, contest.medians(name, "{:.3f}".format), names)
        columns += [score, _gap(score, contest.gaps(name), names)]
    return _filled(columns)


def columns_of_search(search: Search, names: Names) -> dict[str, Column]:
    column = partial(plain_column, search.outcomes, names)
    columns = [
        column("epochs", "Epochs", "", lambda row: record_of(row).settings.epochs, "d"),
        column("alpha", "Learning rate", "", lambda row: record_of(row).settings.alpha, "g"),
        *_of_costs(Contest(search.ranking, search.contestants), names),
    ]
    for name in search.target:
        figures = _figures(search.outcomes, partial(Row.median, metric=name), ".3f")
        columns.append(_score(search.board, name, figures, names))
    return _filled(columns)


def plain_column(
    rows: Sequence[Row], names: Names, name: str, title: str, unit: str, value: Value, form: str
) -> Column:
    """With no verdicts."""
    return Column(name, names.of(name, title), unit, _figures(rows, value, form))


def _figures(rows: Sequence[Row], value: Value, form: str) -> dict[Row, Figure]:
    return {row: Figure(format(known, form)) for row in rows if (known := value(row)) is not None}


def _filled(columns: list[Column]) -> dict[str, Column]:
    return {column.name: column for column in columns if column.figures}


def _of_costs(contest: Contest, names: Names) -> Iterator[Column]:
    def column(
        name: str, title: str, unit: str, figures: dict[Row, Figure], note: str, metric: str
    ) -> Column:
        title = names.of(name, title)
        return Column(name, title, unit, figures, (f"{title} is {note}",), metric)

    note = "the wall time from start to exit"
    time = column(TIME, "Time", "(s)", contest.medians(TIME, "{:,.2f}".format), note, TIME)
    yield from (time, _gap(time, contest.gaps(TIME), names))

    times = {row: row.samples[TIME] for row in time.figures if row.samples[TIME][1:]}
    ranges = {row: Figure(f"{min(each):,.2f}–{max(each):,.2f}") for row, each in times.items()}
    yield column("time_range", "Range", "(s)", ranges, "from the shortest round to the longest", TIME)

    phase, note = contest.of_training_phase(), "the time without start-up, counting words and saving"
    training = column(TRAINING, "Training", "(s)", phase.medians(TIME, "{:,.2f}".format), note, TIME)
    yield from (training, _gap(training, phase.gaps(TIME), names))

    speeds = {
        row: figure._replace(
            text=f"{row.record.corpus.tokens * row.record.settings.epochs / row.seconds:,.0f}"
        )
        for row, figure in time.figures.items()
        if row.record
    }
    yield column("speed", "Speed", "(words/s)", speeds, "tokens × epochs over the whole time", TIME)

    note = "the peak of all processes"
    memory = column(MEMORY, "Memory", "(MiB)", contest.medians(MEMORY, "{:,.0f}".format), note, MEMORY)
    yield from (memory, _gap(memory, contest.gaps(MEMORY), names))

    priced = {row: row.cost for row in contest.contestants if row.cost}
    if priced:
        count = wording.trainings_priced(priced.values())
        prices = listed(list(dict.fromkeys(f"{row.origin.price_per_hour:g}" for row in priced)))
        note = f"for {counted(count, 'training')}, at {prices} an hour"
        yield column(
            COST, "Cost", "", contest.medians(COST, lambda cost: wording.money(count * cost)), note, TIME
        )


def _score(board: Board, name: str, figures: dict[Row, Figure], names: Names) -> Column:
    title, margin = names.score(name), board.widest_margin(name)
    if name == MEAN_SCORE:
        notes = [f"{title} is the mean of {listed(list(map(names.score, board.ranking.main_sets)))}"]
    else:
        notes = [f"{title} is {_SCORE_NOTES[name]}"] if name in _SCORE_NOTES else []
    unit = f"±{margin:.3f}" if margin else ""
    return Column(name, title, unit, figures, (*notes, *[_MARGIN_NOTE] * bool(margin)), name)


def _gap(of: Column, figures: dict[Row, Figure], names: Names) -> Column:
    name, kind = f"{of.name}_gap", "ratio" if of.metric in RATIOS else "difference"
    title = names.of(name, f"{of.title} {kind}")
    notes = (*(note for note in of.notes if note != _MARGIN_NOTE), f"Each {kind} is against the best row")
    return Column(name, title, CONFIDENCE, figures, (*notes, _INTERVAL_NOTE), of.metric)
