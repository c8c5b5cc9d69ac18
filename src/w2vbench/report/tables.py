"""The tables that rank, each defined once for the terminal, the page, the exports and a paper."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from w2vbench.frameworks.contract import OUR_OWN
from w2vbench.frameworks.registry import is_our_kernel
from w2vbench.messages import Note, counted, listed
from w2vbench.report import notes, wording
from w2vbench.report.boards import Board, Methods, Search, grouped, seconds
from w2vbench.report.columns import (
    ALPHA,
    EPOCHS,
    IGNORED,
    SECONDS,
    SETTING,
    by_key,
    cost_columns,
    gap_column,
    name_column,
    score_column,
)
from w2vbench.report.methods import methods_table
from w2vbench.report.overview import Overview
from w2vbench.report.scaling import scaling_tables
from w2vbench.report.table import Cell, Column, Table
from w2vbench.stats.comparison import Standing
from w2vbench.stats.metric import Metric
from w2vbench.stats.ranking import RISK, Lead, Ranking
from w2vbench.store.record import COST, TIME, Record

_MOST_SCORE_COLUMNS = 6
_STANDARD_SCORES = ("heldout", "wordsim353", "simlex999", "analogy")
_OF_THIS_MACHINE = Note("ratios of time may differ on another machine, or under another load", metric=TIME)


def all_tables(overview: Overview) -> list[Table]:
    of_boards = [
        table for board in (*overview.methods, *overview.searches_and_boards) for table in tables_of(board)
    ]
    return [
        *of_boards,
        *([by_machine(overview.of_machines)] if overview.of_machines else []),
        *scaling_tables(overview),
    ]


def tables_of(board: Board) -> list[Table]:
    """Return a board's own table, and then those that go into detail."""
    if isinstance(board, Methods):
        return [methods_table(board)]
    if isinstance(board, Search):
        return [time_to_quality(board), *_verdicts(board.ranking, [])]
    return [leaderboard(board), *_all_scores(board), *_verdicts(board.ranking, board.scores)]


def leaderboard(board: Board) -> Table:
    first = board.records[0]
    ranking = board.ranking
    plain = _plain_scores(board)
    main = [ranking.main_score.name] if ranking.main_score else []
    costs = cost_columns(ranking)
    scores = by_key(score_column(board, name) for name in board.scores + main)
    if "heldout" in plain and len(plain) > 1:  # beside any other score, it is only a check
        scores["heldout"] = replace(scores["heldout"], is_minor=True)
    gaps = [gap_column(ranking, name, column) for name, column in scores.items()]
    kept = [record.corpus.vocabulary for record in board.records if record.corpus.vocabulary is not None]
    size = f": {first.corpus.tokens:,} tokens, {wording.span(kept)} words kept" if kept else ""
    shared = (
        f"{name} {value}"
        for name, value in first.settings.stated.items()
        if all(getattr(record.settings, name) == value for record in board.records)
    )
    return Table(
        board.title + size,
        board.by_speed,
        [
            name_column(board),
            *(column for column in costs if column.title),
            *(scores[name] for name in dict.fromkeys(main + plain)),
            replace(IGNORED, is_in_notes=True),
        ],
        caption=", ".join(shared),
        notes=[*notes.warnings_under(board), *notes.explanations(board, plain)],
        failures=notes.failures(board.records, board.label),
        provenance=list(notes.provenance(board)),
        catalogue=by_key([*costs, *scores.values(), *gaps]),
        can_split=True,
    )


def time_to_quality(search: Search) -> Table:
    def result(record: Record) -> str:
        if record.reaches_target:
            return "reached"
        if not record.known_epochs:
            return "not reached"
        return f"not reached in {counted(search.most_epochs(record), 'epoch')}"

    costs = by_key(cost_columns(search.ranking))
    # A score is not ranked here, and that of a miss is shown too.
    targets = [replace(score_column(search, name), value=partial(_median, name)) for name in search.target]
    return Table(
        search.title,
        search.records,
        [
            name_column(search),
            Column("result", result),
            *(costs[key] for key in ("time_with_range", "time_gap", "cost")),
            *(SETTING, EPOCHS, ALPHA, *targets),
            *(replace(costs["training"], is_minor=True), costs["memory"], IGNORED),
        ],
        caption="each framework's fastest training that reaches it, or else its best try",
        failures=notes.failures(search.tries, lambda record: f"{record.framework} under {record.setting}"),
        provenance=list(notes.provenance(search)),
        catalogue=by_key([EPOCHS, ALPHA, *costs.values(), *targets]),
        can_split=True,
    )


def in_brief(board: Board) -> Table:
    """Return a board's table for one screen: time, memory and the main score, each with its verdict."""
    ranking = board.ranking
    is_search = isinstance(board, Search)
    table = time_to_quality(board) if isinstance(board, Search) else leaderboard(board)
    columns = table.catalogue
    score = ranking.main_score

    def against_the_fastest(record: Record) -> str:
        if not (lead := ranking.lead_over(record, TIME)):
            cell = columns["time_gap"].cell(record)
            return "fastest" if cell.is_comparable else "contended" if record.contended else ""
        return (
            wording.gap_with_interval(lead)
            if lead.verdict is Standing.AHEAD
            else f"{wording.gap(lead)}, {lead.verdict}"
        )

    def against_the_best(record: Record) -> str:
        lead = ranking.lead_over(record, score.name) if score else None
        return wording.standing_of_the_other(lead) if lead else "best"

    if is_search:
        quality = [EPOCHS, *(columns[name] for name in board.records[0].target), table.columns[1]]
    elif score and board.valid[1:]:
        quality = [columns[score.name], Column("quality", against_the_best)]
    else:
        quality = [
            columns[name] for name in dict.fromkeys([*ranking.deciding_metrics[2:], *_plain_scores(board)])
        ]
    time = replace(columns["time"], title="time s"), Column("vs fastest", against_the_fastest)
    shown = [name_column(board), *time, columns["cost"], columns["memory"], *quality]
    work = "" if is_search else f": {wording.work(board.records)}"
    return Table(board.title + work, table.items, shown, failures=table.failures, can_split=True)


def by_machine(records: Sequence[Record]) -> Table:
    """Return the table of machines against frameworks. Only within one machine was there a race, and so a verdict."""

    def figure(framework: str, metric: str, times: int, row: Sequence[Record]) -> float | None:
        value = next((one.median(metric) for one in row if one.framework == framework), None)
        return value and times * value

    def core_seconds(framework: str, row: Sequence[Record]) -> float | None:
        return figure(framework, TIME, row[0].settings.workers, row)

    def fastest(row: Sequence[Record]) -> str:
        standings = Ranking(row, by_quality=False).standings(TIME)
        assert standings
        close = [one for one, lead in standings.leads.items() if lead.verdict is not Standing.AHEAD]
        return " or ".join(
            one.framework + (" (other work)" if other_work(one) else "") for one in (standings.leader, *close)
        )

    def fastest_outside(row: Sequence[Record]) -> str | None:
        others = [one for one in row if one.framework not in ours]
        return fastest(others) if others else None

    def other_work(record: Record) -> str:
        ignored = notes.ignored_in_learning(record)
        return f"{record.framework} ignores {wording.as_flags(sorted(ignored))}" if ignored else ""

    place = Board(records).place
    rows = sorted(
        grouped(records, lambda record: record.origin.place), key=lambda row: min(map(seconds, row))
    )
    names = list(dict.fromkeys(one.framework for one in records))
    ours = list(filter(is_our_kernel, names))
    count = wording.trainings_priced(records)
    columns: list[Column[Sequence[Record]]] = [
        Column("machine", lambda row: place(row[0].origin)),
        Column("fastest", fastest),
        *([Column("fastest outside", fastest_outside)] if ours else []),
        *(Column(f"{name} s", partial(figure, name, TIME, 1), SECONDS) for name in names),
        *(Column(f"{name} core-s", partial(core_seconds, name), "{:,.1f}") for name in names),
        *(Column(f"{name} cost", partial(figure, name, COST, count), wording.money) for name in names),
    ]
    small_print: list[Note | str] = [
        Note("each machine was measured once, so seconds across machines have no interval and no verdict"),
        *(Note(f"{name} is {OUR_OWN} trainer") for name in ours),
        "core-s is the seconds times the machine's cores, which is what a cloud charges for",
        *(f"cost is {pricing}" for pricing in [wording.pricing(records)] if pricing),
    ]
    if unpriced := [place(row[0].origin) for row in rows if not row[0].origin.price_per_hour]:
        small_print.append(f"no cost is shown for {listed(unpriced)}, since no --price-per-hour was given")
    small_print += (
        Note(f"{departure}, so its time is not for the recipe's work")
        for departure in dict.fromkeys(map(other_work, records))
        if departure
    )
    for first, *others in rows:
        origin = first.origin
        row = [first, *others]
        versions = ", ".join(f"{one.framework} {one.framework_version or ''}".strip() for one in row)
        price = f", at {origin.price_per_hour:g} an hour" if origin.price_per_hour else ""
        busy = "; other programs slowed it" if any(one.busy for one in row) else ""
        small_print.append(
            f"{origin.platform}: {origin.machine}{price}, on {origin.started:%Y-%m-%d}, with {versions}{busy}"
        )
    first = records[0]
    work = (
        f"{first.setting} on {first.corpus.name} with a worker for each core; medians of {len(first.rounds)} rounds. "
        "This is a run of its own on each machine, with only the frameworks that it had, so its fastest may differ "
        "from that of another table"
    )
    return Table(
        f"Machines, under recipe {first.origin.recipe}", rows, columns, work, small_print, can_split=True
    )


def _plain_scores(board: Board) -> list[str]:
    """Return the scores that fit a leaderboard. Probes have several each, and many scores need more room."""
    probes = {name for record in board.valid for name in record.probes}
    plain = [name for name in board.scores if name not in probes]
    return plain if len(plain) <= _MOST_SCORE_COLUMNS else [one for one in _STANDARD_SCORES if one in plain]


def _all_scores(board: Board) -> Iterator[Table]:
    def first_known(figures: Callable[[Record], Mapping[str, float]], name: str) -> float | None:
        return next((figures(record)[name] for record in board.valid if name in figures(record)), None)

    columns: list[Column[str]] = [
        Column("score of", str),
        *(Column(board.label(record), record.median, "{:.3f}") for record in board.valid),
        Column("95% ±", board.widest_margin, "{:.3f}"),
        Column("coverage", partial(first_known, lambda record: record.coverage), "{:.0%}"),
    ]
    if _plain_scores(board) != board.scores:
        title = f"{board.title}, all scores"
        yield Table(title, board.scores, columns, "medians over the rounds", can_split=True)


def _verdicts(ranking: Ranking, scores: Sequence[str]) -> Iterator[Table]:
    columns: list[Column[Lead]] = [
        Column("metric", lambda lead: lead.metric),
        Column("leader", lambda lead: lead.leader),
        Column("verdict", lambda lead: lead.verdict),
        Column("other", lambda lead: lead.other),
        Column("its gap", lambda lead: Cell(wording.gap(lead), lead.change)),
        Column("interval", lambda lead: Cell(wording.interval(lead), lead.low)),
    ]
    caption = (
        f"level means a gap under these limits: {ranking.limits}; "
        f"{1 - RISK:.0%} intervals, widened for the number of comparisons"
    )
    # At one price, the verdicts on cost are those on time.
    prices = {one.origin.price_per_hour for one in ranking.records if Metric.named(COST).can_rank(one)}
    if leads := ranking.verdicts + (ranking.leads(COST) if len(prices) > 1 else []):
        warnings = _what_would_tell(leads) + ([_OF_THIS_MACHINE] if ranking.leads(TIME) else [])
        yield Table(f"{ranking.title}, verdicts", leads, columns, caption, warnings, is_grouped=True)
    if leads := ranking.leads(*(name for name in scores if name not in ranking.deciding_metrics)):
        title = f"{ranking.title}, verdicts on single sets"
        yield Table(title, leads, columns, caption, _what_would_tell(leads), is_minor=True, is_grouped=True)


def _what_would_tell(leads: Sequence[Lead]) -> list[Note]:
    found = []
    for alike in grouped((lead for lead in leads if lead.note), lambda lead: (lead.metric, lead.note)):
        metric = alike[0].metric
        others = listed([lead.other for lead in alike])
        found.append(Note(f"{metric} of {others}: {alike[0].note}", metric=metric))
    return found


def _median(metric: str, record: Record) -> float | None:
    return record.median(metric)
