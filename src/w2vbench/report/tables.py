"""Every table of a report, worded once for the terminal, the page and the exports."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from w2vbench.report import notes, scaling, wording
from w2vbench.report.overview import Board, Overview, Race, record_of
from w2vbench.report.rows import Row
from w2vbench.results.record import MEMORY, TIME, Record

T = TypeVar("T")
_MOST_SCORE_COLUMNS = 6
_STANDARD_SCORES = ("heldout", "wordsim353", "simlex999", "analogy")


@dataclass(frozen=True)
class Cell:
    text: str
    value: float | None = None  # what a figure is sorted by


@dataclass(frozen=True)
class Table:
    title: str
    caption: str
    columns: list[str]
    rows: list[list[Cell]]
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    provenance: list[str] = field(default_factory=list)  # for a table that will stand alone
    minor_columns: frozenset[str] = frozenset()  # left out where room is short

    @property
    def numeric(self) -> list[bool]:
        return [any(row[index].value is not None for row in self.rows) for index in range(len(self.columns))]


def all_tables(overview: Overview) -> list[Table]:
    return [*rankings(overview), *scaling_tables(overview)]


def rankings(overview: Overview) -> list[Table]:
    of_boards = (table for board in overview.boards for table in (_leaderboard(board), *_all_scores(board)))
    return [*map(_race, overview.races), *of_boards]


def scaling_tables(overview: Overview) -> list[Table]:
    tables = (
        table for board in overview.boards for table in (_by_workers(board), _by_corpus_size(overview, board))
    )
    return [table for table in tables if table.rows or table.failures]


def _cells(
    items: Sequence[T], columns: Mapping[str, Callable[[T], Cell]]
) -> tuple[list[str], list[list[Cell]]]:
    """A column with nothing in it is left out."""
    cells = {title: list(map(cell, items)) for title, cell in columns.items()}
    filled = {title: column for title, column in cells.items() if any(cell.text for cell in column)}
    return list(filled), [list(row) for row in zip(*filled.values(), strict=True)]


def _number(value: float | None, form: str, unit: str = "") -> Cell:
    return Cell("") if value is None else Cell(f"{value:{form}}{unit}", value)


def _time(row: Row) -> Cell:
    times = row.samples[TIME]
    spread = f" ({min(times):.2f}–{max(times):.2f})" if len(times) > 1 else ""
    return Cell(f"{row.seconds:.2f}{spread}", row.seconds if row.is_timed else None)


def _training(row: Row) -> Cell:
    return _number(row.phase_seconds("training"), ".2f")


def _against(fastest: Row, row: Row) -> Cell:
    return _number(row.seconds / fastest.seconds, ".2f", "×") if row.is_timed else Cell("contended")


def _cost(row: Row) -> Cell:
    return Cell(wording.money(row.cost), row.cost) if row.cost else Cell("")


def _median(metric: str, row: Row) -> Cell:
    return _number(row.median(metric), ",.0f" if metric == MEMORY else ".3f")


def _words_per_second(row: Row) -> Cell:
    record = row.record
    return _number(record.corpus.tokens * record.settings.epochs / row.seconds if record else None, ",.0f")


def _ignored(row: Row) -> Cell:
    return Cell(", ".join(row.record.ignored if row.record else []))


def _failures(rows: Sequence[Row], label: Callable[[Row], str]) -> list[str]:
    return [
        f"not ranked ({row.record.status}): {label(row)}{str(row.record.message).removeprefix(row.framework)}"
        for row in rows
        if row.record and row.record.has_failed
    ]


def _leaderboard(board: Board) -> Table:
    first = board.rows[0]
    size = (
        f": {first.record.corpus.tokens:,} tokens, {first.record.corpus.vocabulary:,} words kept"
        if first.record
        else ""
    )
    shared = (
        name
        for name, value in first.settings.items()
        if all(row.settings.get(name) == value for row in board.rows)
    )
    columns: dict[str, Callable[[Row], Cell]] = {
        "framework": lambda row: Cell(board.label(row)),
        "time s": _time,
        "vs fastest": lambda row: _against(board.ranked[0], row),
        "cost": _cost,
        "training s": _training,
        "words/s": _words_per_second,
        "peak MiB": partial(_median, MEMORY),
        **{name: partial(_median, name) for name in _columns_of_scores(board)},
        "ignored": _ignored,
    }
    return Table(
        board.title + size,
        ", ".join(f"{name} {first.settings[name]}" for name in shared),
        *_cells(board.ranked, columns),
        list(notes.under_a_leaderboard(board, _columns_of_scores(board))),
        _failures(board.rows, board.label),
        list(notes.provenance(board)),
        # heldout only checks, where there is any other score.
        frozenset({"vs fastest", "words/s", "ignored", *["heldout"] * (len(_columns_of_scores(board)) > 1)}),
    )


def _columns_of_scores(board: Board) -> list[str]:
    """Probes need their floors beside them, and many scores need the room of a table of their own."""
    floors = {name for row in board.ranked if row.record for name in row.record.floors}
    plain = [name for name in board.scores if name not in floors]
    return (
        plain if len(plain) <= _MOST_SCORE_COLUMNS else [name for name in _STANDARD_SCORES if name in plain]
    )


def _all_scores(board: Board) -> Iterator[Table]:
    if _columns_of_scores(board) == board.scores:
        return

    def known(figures: Callable[[Record], Mapping[str, float]], name: str) -> float | None:
        records = (row.record for row in board.ranked if row.record)
        return next((figures(record)[name] for record in records if name in figures(record)), None)

    columns: dict[str, Callable[[str], Cell]] = {
        "score of": Cell,
        **{board.label(row): partial(_median, row=row) for row in board.ranked},
        "random vectors": lambda name: _number(known(lambda record: record.floors, name), ".3f"),
        "95% ±": lambda name: _number(board.widest_margin(name), ".3f"),
        "coverage": lambda name: _number(known(lambda record: record.coverage, name), ".0%"),
    }
    yield Table(f"{board.title}, all scores", "medians over the rounds", *_cells(board.scores, columns))


def _race(race: Race) -> Table:
    def if_reached(cell: Callable[[Row], Cell]) -> Callable[[Row], Cell]:
        return lambda row: cell(row) if row in race.winners else Cell("")

    def result(row: Row) -> Cell:
        if row in race.winners:
            return Cell("reached")
        return Cell(f"not reached in {wording.counted(race.most_epochs(row), 'epoch')}")

    columns: dict[str, Callable[[Row], Cell]] = {
        "framework": lambda row: Cell(race.label(row)),
        "result": result,
        "time s": if_reached(_time),
        "vs fastest": if_reached(lambda row: _against(race.winners[0], row)),
        "cost": if_reached(_cost),
        "setting": lambda row: Cell(row.setting.partition("+")[0]),
        "epochs": lambda row: _number(record_of(row).settings.epochs, "d"),
        "alpha": lambda row: _number(record_of(row).settings.alpha, "g"),
        **{name: partial(_median, name) for name in race.target},
        "training s": if_reached(_training),
        "peak MiB": partial(_median, MEMORY),
        "ignored": _ignored,
    }
    return Table(
        f"time to {race.title}",
        "each framework's fastest training that reaches it, or else its best try",
        *_cells(race.outcomes, columns),
        failures=_failures(race.rows, lambda row: f"{row.framework} under {row.setting}"),
        provenance=list(notes.provenance(Board(race.outcomes))),
        minor_columns=frozenset({"vs fastest", "training s"}),
    )


def _by_workers(board: Board) -> Table:
    columns: dict[str, Callable[[scaling.Point], Cell]] = {
        "framework": lambda point: Cell(board.contestant(point.row)),
        "workers": lambda point: _number(point.workers, "d"),
        "training s": lambda point: _number(point.seconds, ".2f"),
        "speed-up": lambda point: _number(point.speed_up, ".2f", "×"),
        "efficiency": lambda point: _number(point.efficiency, ".0%"),
    }
    points = [point for curve in scaling.by_workers(board) for point in curve]
    doubted = dict.fromkeys(board.contestant(point.row) for point in points if point.is_doubtful)
    return Table(
        f"{board.title}, by workers",
        "the training phase, against the fewest workers",
        *_cells(points, columns),
        notes=[
            f"{name} gained more than the workers explain: the machine's speed may have changed, so run it again"
            for name in doubted
        ],
    )


def _by_corpus_size(overview: Overview, board: Board) -> Table:
    columns: dict[str, Callable[[Row], Cell]] = {
        "framework": lambda row: Cell(board.contestant(row)),
        "tokens": lambda row: _number(scaling.tokens(row), ",d"),
        "time s": _time,
        "words/s": _words_per_second,
        "peak MiB": partial(_median, MEMORY),
    }
    rows = [row for curve in scaling.by_corpus_size(overview, board) for row in curve]
    parts = [part for whole in board.rows for part in overview.parts(whole)]
    return Table(
        f"{board.title}, by corpus size",
        "the first part of the corpus, with its own vocabulary",
        *_cells(rows, columns),
        failures=_failures(parts, lambda row: f"{row.framework} on {row.corpus}"),
    )
