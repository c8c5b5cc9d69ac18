"""Every table of a report, worded once for the terminal, the page and the exports."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

from w2vbench.messages import counted
from w2vbench.report import notes, scaling, wording
from w2vbench.report.overview import Board, Overview, Search, record_of
from w2vbench.report.rows import Row
from w2vbench.report.table import Cell, Table, cells_of, number
from w2vbench.report.verdict_tables import verdict_tables
from w2vbench.store.record import MEMORY, TIME, Record

_MOST_SCORE_COLUMNS = 6
_STANDARD_SCORES = ("heldout", "wordsim353", "simlex999", "analogy")


def all_tables(overview: Overview) -> list[Table]:
    return [*rankings(overview), *scaling_tables(overview)]


def rankings(overview: Overview) -> list[Table]:
    of_each = [*map(tables_of_search, overview.searches), *map(tables_of_board, overview.boards)]
    return [table for tables in of_each for table in tables]


def tables_of_search(search: Search) -> list[Table]:
    return [_search(search), *verdict_tables(search.ranking, [])]


def tables_of_board(board: Board) -> list[Table]:
    return [_leaderboard(board), *_all_scores(board), *verdict_tables(board.ranking, board.scores)]


def scaling_tables(overview: Overview) -> list[Table]:
    tables = (
        table for board in overview.boards for table in (_by_workers(board), _by_corpus_size(overview, board))
    )
    return [table for table in tables if table.rows or table.failures]


def _time(row: Row) -> Cell:
    times = row.samples[TIME]
    spread = f" ({min(times):.2f}–{max(times):.2f})" if len(times) > 1 else ""
    return Cell(f"{row.seconds:.2f}{spread}", row.seconds if row.is_timed else None)


def _training(row: Row) -> Cell:
    return number(row.phase_seconds("training"), ".2f")


def _against_fastest(among: Board | Search, row: Row) -> Cell:
    if not row.is_timed:
        return Cell("contended")
    lead = among.ranking.lead_over(among.contestants[row], TIME)
    return number(1 + lead.change if lead else 1, ".2f", "×")


def _cost_column(rows: Sequence[Row]) -> dict[str, Callable[[Row], Cell]]:
    count = wording.trainings_priced(row.cost for row in rows if row.cost)

    def cell(row: Row) -> Cell:
        return Cell(wording.money(count * row.cost), row.cost) if row.cost and row in rows else Cell("")

    return {"cost" if count == 1 else f"cost of {count:,}": cell}


def _median(metric: str, row: Row) -> Cell:
    return number(row.median(metric), ",.0f" if metric == MEMORY else ".3f")


def _words_per_second(row: Row) -> Cell:
    record = row.record
    return number(record.corpus.tokens * record.settings.epochs / row.seconds if record else None, ",.0f")


def _ignored(row: Row) -> Cell:
    return Cell(", ".join(row.record.ignored if row.record else []))


def _failures(rows: Sequence[Row], label: Callable[[Row], str]) -> list[str]:
    return [
        f"not ranked ({row.record.status}): {label(row)}{str(row.record.message).removeprefix(row.framework)}"
        for row in rows
        if row.record and row.record.has_failed
    ]


def _leaderboard(board: Board) -> Table:
    first, ranking, size = board.rows[0], board.ranking, ""
    if first.record:
        kept = sorted({row.record.corpus.vocabulary for row in board.rows if row.record})
        size = f": {first.record.corpus.tokens:,} tokens, {f'{kept[0]:,} to ' * (len(kept) > 1)}{kept[-1]:,} words kept"

    def score(name: str, row: Row) -> Cell:
        return number(ranking.figure(board.contestants[row], name), ".3f")

    shared = (
        name
        for name, value in first.settings.items()
        if all(row.settings.get(name) == value for row in board.rows)
    )
    columns: dict[str, Callable[[Row], Cell]] = {
        "framework": lambda row: Cell(board.label(row), names=row),
        "time s": _time,
        "vs fastest": partial(_against_fastest, board),
        **_cost_column(board.ranked),
        "training s": _training,
        "words/s": _words_per_second,
        "peak MiB": partial(_median, MEMORY),
        **{
            name: partial(score, name)
            for name in filter(None, [ranking.main_score, *_columns_of_scores(board)])
        },
        "ignored": _ignored,
    }
    return Table(
        board.title + size,
        ", ".join(f"{name} {first.settings[name]}" for name in shared),
        *cells_of(board.by_speed, columns),
        list(notes.under_a_leaderboard(board, _columns_of_scores(board))),
        _failures(board.rows, board.label),
        list(notes.provenance(board)),
        # heldout only checks, where there is any other score.
        frozenset({"words/s", "ignored", *["heldout"] * (len(_columns_of_scores(board)) > 1)}),
        told_in_notes=frozenset({"ignored"}),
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
        "random vectors": lambda name: number(known(lambda record: record.floors, name), ".3f"),
        "95% ±": lambda name: number(board.widest_margin(name), ".3f"),
        "coverage": lambda name: number(known(lambda record: record.coverage, name), ".0%"),
    }
    yield Table(f"{board.title}, all scores", "medians over the rounds", *cells_of(board.scores, columns))


def _search(search: Search) -> Table:
    def if_reached(cell: Callable[[Row], Cell]) -> Callable[[Row], Cell]:
        return lambda row: cell(row) if row in search.winners else Cell("")

    def result(row: Row) -> Cell:
        if row in search.winners:
            return Cell("reached")
        return Cell(f"not reached in {counted(search.most_epochs(row), 'epoch')}")

    columns: dict[str, Callable[[Row], Cell]] = {
        "framework": lambda row: Cell(search.label(row), names=row),
        "result": result,
        "time s": if_reached(_time),
        "vs fastest": if_reached(partial(_against_fastest, search)),
        **_cost_column(search.winners),
        "setting": lambda row: Cell(row.named_setting),
        "epochs": lambda row: number(record_of(row).settings.epochs, "d"),
        "alpha": lambda row: number(record_of(row).settings.alpha, "g"),
        **{name: partial(_median, name) for name in search.target},
        "training s": if_reached(_training),
        "peak MiB": partial(_median, MEMORY),
        "ignored": _ignored,
    }
    return Table(
        f"time to {search.title}",
        "each framework's fastest training that reaches it, or else its best try",
        *cells_of(search.outcomes, columns),
        failures=_failures(search.rows, lambda row: f"{row.framework} under {row.setting}"),
        provenance=list(notes.provenance(Board(search.outcomes))),
        minor_columns=frozenset({"training s"}),
    )


def _by_workers(board: Board) -> Table:
    columns: dict[str, Callable[[scaling.Point], Cell]] = {
        "framework": lambda point: Cell(board.label(point.row, without="workers"), names=point.row),
        "workers": lambda point: number(point.workers, "d"),
        "training s": lambda point: number(point.seconds, ".2f"),
        "speed-up": lambda point: number(point.speed_up, ".2f", "×"),
        "interval": lambda point: Cell("{:.2f}–{:.2f}".format(*point.interval) if point.interval else ""),
        "verdict": lambda point: Cell(point.verdict),
        "efficiency": lambda point: number(point.efficiency, ".0%"),
    }
    points = [point for curve in scaling.by_workers(board) for point in curve]
    doubted = dict.fromkeys(board.contestant(point.row) for point in points if point.is_doubtful)
    return Table(
        f"{board.title}, by workers",
        "the training phase, against the fewest workers",
        *cells_of(points, columns),
        notes=[
            f"{name} gained more than the workers explain: the machine's speed may have changed, so run it again"
            for name in doubted
        ],
        is_a_list=True,
    )


def _by_corpus_size(overview: Overview, board: Board) -> Table:
    columns: dict[str, Callable[[Row], Cell]] = {
        "framework": lambda row: Cell(board.label(row, without="workers"), names=row),
        "tokens": lambda row: number(scaling.tokens(row), ",d"),
        "time s": _time,
        "words/s": _words_per_second,
        "peak MiB": partial(_median, MEMORY),
    }
    rows = [row for curve in scaling.by_corpus_size(overview, board) for row in curve]
    parts = [part for whole in board.rows for part in overview.parts(whole)]
    return Table(
        f"{board.title}, by corpus size",
        "the first part of the corpus, with its own vocabulary",
        *cells_of(rows, columns),
        failures=_failures(parts, lambda row: f"{row.framework} on {row.corpus}"),
        is_a_list=True,
    )
