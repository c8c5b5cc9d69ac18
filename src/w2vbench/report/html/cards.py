"""Each search and each leaderboard, as the page shows it: a card with the answer, and the tables behind it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from w2vbench.messages import counted, listed
from w2vbench.report.answer import Answer, answers
from w2vbench.report.overview import Board, Overview, Search, grouped
from w2vbench.report.rows import Row
from w2vbench.report.table import Table
from w2vbench.report.tables import tables_of_board, tables_of_search
from w2vbench.report.wording import OBJECTIVES_IN_WORDS
from w2vbench.store.record import TIME

_LEADS = ("Fastest", "Cheapest", "Leanest", "Best")


@dataclass(frozen=True)
class Card:
    answer: Answer
    work: str  # what was trained, in words
    tables: list[Table]
    rows: Sequence[Row]

    @property
    def leaders(self) -> list[str]:
        return [sentence for sentence in self.answer.sentences if sentence.startswith(_LEADS)]

    @property
    def warnings(self) -> list[str]:
        """These are never folded away."""
        return [sentence for sentence in self.answer.sentences if not sentence.startswith(_LEADS)]


def cards(overview: Overview) -> list[Card]:
    contents = [*map(_of_search, overview.searches), *map(_of_board, overview.boards)]
    return [Card(answer, *rest) for answer, rest in zip(answers(overview), contents, strict=True)]


def entries_to_reproduce(overview: Overview, cards: Sequence[Card]) -> list[tuple[str, dict[Row, str]]]:
    """Every row with a label of its own, in groups with the titles of the cards."""
    everyone = Board(overview.current)
    card_of = {row: card for card in cards for row in card.rows}

    def label(row: Row) -> str:
        setting = row.record.setting if row.record else row.setting
        test = f" in {row.record.own_test}" if row.record and row.record.own_test else ""
        return f"{everyone.contestant(row)}{test}: {setting} on {row.corpus}, from run {row.origin.name}"

    groups = [(card.answer.title, card.rows) for card in cards]
    parts = grouped((row for row in overview.current if row not in card_of), lambda row: row.corpus)
    groups += [(rows[0].corpus, rows) for rows in parts]
    return [(title, {row: label(row) for row in rows}) for title, rows in groups]


def _of_search(search: Search) -> tuple[str, list[Table], Sequence[Row]]:
    return _work(search.rows), tables_of_search(search), search.rows


def _of_board(board: Board) -> tuple[str, list[Table], Sequence[Row]]:
    return _work(board.rows), tables_of_board(board), board.rows


def _work(rows: Sequence[Row]) -> str:
    if not (records := [row.record for row in rows if row.record]):
        return "Measured by the 2017 tool."
    objectives = listed(list(dict.fromkeys(OBJECTIVES_IN_WORDS[one.settings.objective] for one in records)))
    facts = [
        _span((one.settings.epochs for one in records), "epoch") + f" of {records[0].corpus.tokens:,} tokens",
        _span((one.settings.workers for one in records), "worker"),
        _span([len(row.samples[TIME]) for row in rows if row.is_valid] or [0], "round"),
    ]
    return f"{objectives[0].upper()}{objectives[1:]}: {', '.join(facts)}."


def _span(counts: Iterable[int], noun: str) -> str:
    least, *more = sorted(set(counts))
    return f"{least:,} to {counted(more[-1], noun)}" if more else counted(least, noun)
