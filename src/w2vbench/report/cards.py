"""The cards with which the page opens. Each gives the answer of one table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from w2vbench.frameworks.registry import BUILT_IN
from w2vbench.messages import listed
from w2vbench.report import wording
from w2vbench.report.boards import Board, Methods, Search, grouped
from w2vbench.report.methods import which_method
from w2vbench.report.overview import Overview
from w2vbench.report.summary import summarise
from w2vbench.report.table import Table
from w2vbench.report.tables import tables_of
from w2vbench.report.wording import Statement
from w2vbench.stats.comparison import Standing
from w2vbench.store.record import Record

_CPU_FRAMEWORKS = [one.name for one in BUILT_IN if one.runs_by_default and one.device == "cpu"]


@dataclass(frozen=True)
class Card:
    title: str  # its table's and its charts' too
    work: str
    conclusion: Statement | None
    leaders: Sequence[Statement]
    warnings: Sequence[Statement]
    small_print: Sequence[str]
    tables: Sequence[Table]
    records: Sequence[Record]

    @property
    def kind_of_data(self) -> str:
        return wording.capitalised(wording.kind_of_data(self.records[0]))


def cards_of(overview: Overview) -> list[Card]:
    """Put the methods first, since the method matters more than the framework, and then the largest corpus."""
    return [*map(_of_methods, overview.methods), *map(_of_frameworks, overview.searches_and_boards)]


def _of_methods(board: Methods) -> Card:
    first = board.others[0]
    skips = (skip.reason for skip in first.origin.skips if skip.name.startswith("test_alternative["))
    return Card(
        title=board.title,
        work=f"word2vec against other methods, on {wording.rough_count(first.corpus.tokens or 0)} tokens.",
        conclusion=which_method(board),
        leaders=[],
        warnings=[],
        small_print=["Brackets are 95% intervals.", *(f"Not run: {reason}." for reason in skips)],
        tables=tables_of(board),
        records=[one for one in board.others if one.command] or board.others,
    )


def _of_frameworks(board: Board) -> Card:
    summary = summarise(board)
    records = board.tries if isinstance(board, Search) else board.records
    if records[0].is_from_2017:
        work = "Measured by the 2017 tool."
    else:
        work = f"{wording.capitalised(wording.objectives(records))}: {wording.work(records)}."
    small_print = (
        [] if records[0].is_from_2017 else list(_small_print(board, has_choice=bool(summary.choice)))
    )
    return Card(
        board.title,
        work,
        summary.conclusion,
        summary.leaders,
        summary.warnings(),
        small_print,
        tables_of(board),
        records,
    )


def _small_print(board: Board, has_choice: bool) -> Iterator[str]:
    if has_choice:
        yield "Brackets are 95% intervals."
    unknown = (lead for lead in board.ranking.verdicts if lead.verdict is Standing.UNKNOWN and lead.note)
    for alike in grouped(unknown, lambda lead: (lead.metric, lead.note)):
        others = listed([lead.other for lead in alike])
        yield f"Unknown: the {wording.score_in_words(alike[0].metric)} of {others}; {alike[0].note}."
    present = {record.framework for record in board.records}
    if absent := [name for name in _CPU_FRAMEWORKS if name not in present]:
        yield f"Not run here: {listed(absent)}."
