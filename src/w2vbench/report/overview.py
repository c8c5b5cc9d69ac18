"""The latest results and the history of some runs, sorted into boards."""

from collections import Counter
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self, TypeVar

from w2vbench.report.boards import (
    Board,
    Methods,
    Search,
    benchmark_of,
    benchmark_on_any_hardware,
    grouped,
    scoring_of,
)
from w2vbench.store.record import Record
from w2vbench.store.saved_run import SavedRun

AnyBoard = TypeVar("AnyBoard", bound=Board)


@dataclass(frozen=True)
class Overview:
    current: Sequence[Record]  # the latest result of each benchmark
    everything: Sequence[Record]  # oldest first
    ambiguous_sets: Collection[str] = ()  # names that stand for several sets, whose scores must never meet
    # From machine files, which meet in one table and are never ranked together.
    of_machines: Sequence[Record] = ()

    @classmethod
    def of_records(cls, records: Sequence[Record]) -> Self:
        """Find the latest result of each benchmark among these records, which are oldest first."""
        versions = Counter(name for name, _ in {item for one in records for item in one.scoring.sets.items()})
        ambiguous = {name for name, count in versions.items() if count > 1}
        current = []
        for history in grouped(records, lambda record: benchmark_of(record, ambiguous)):
            # A quality check under -n must not push a real timing out of the report.
            latest = next((one for one in reversed(history) if one.is_timed or not one.is_valid), history[-1])
            of_that_run = (record for record in history if record.origin is latest.origin)
            current += [same[-1] for same in grouped(of_that_run, lambda record: record.settings.epochs)]
        of_machines = [record for record in current if record.origin.recipe]
        return cls([one for one in current if not one.origin.recipe], records, ambiguous, of_machines)

    @classmethod
    def of_run(cls, run: SavedRun, saved: Sequence[SavedRun] = ()) -> Self:
        """Take one run, with the history that its own benchmarks have in the saved runs."""
        alone = cls.of_records(run.records)
        wanted = set(map(benchmark_on_any_hardware, run.records))
        earlier = (record for past in saved if past.name != run.name for record in past.records)
        history = [record for record in earlier if benchmark_on_any_hardware(record) in wanted]
        return cls(alone.current, [*history, *run.records], alone.ambiguous_sets)

    def scoring(self, record: Record) -> str:
        return scoring_of(record, self.ambiguous_sets)

    def scoring_key(self, record: Record) -> Hashable:
        """Return a key that is equal for records that were scored alike on one corpus."""
        return record.corpus.id, self.scoring(record)

    @cached_property
    def boards(self) -> list[Board]:
        plain = [record for record in self._on_whole_corpora if record.is_word2vec]
        # What one run trained under one named setting is a sweep. It meets the same sweep of other runs.
        sweep_of: dict[Record, Hashable] = {}
        for sweep in grouped(plain, lambda one: (one.origin, self.scoring_key(one), one.named_setting)):
            sweep_of |= dict.fromkeys(sweep, frozenset(repr(record.settings.learning) for record in sweep))
        groups = grouped(plain, lambda record: (self.scoring_key(record), sweep_of[record]))
        boards = [Board(records, self.ambiguous_sets) for records in groups]
        compared = {record for methods in self.methods for record in methods.trainings}
        for board in boards:
            board.meets_other_methods = not compared.isdisjoint(board.records)
        return _with_own_titles(sorted(boards, key=_largest_first))

    @cached_property
    def methods(self) -> list[Methods]:
        def task_of(record: Record) -> Hashable:
            return self.scoring_key(record), record.origin.place, *sorted(record.scoring.sets)

        def compared(records: Sequence[Record]) -> Methods:
            others = [one for one in records if not one.is_word2vec]
            return Methods([one for one in records if one.is_word2vec], others, self.ambiguous_sets)

        groups = grouped(self._on_whole_corpora, task_of)
        boards = [compared(records) for records in groups if not all(one.is_word2vec for one in records)]
        return _with_own_titles(boards)

    @property
    def _on_whole_corpora(self) -> list[Record]:
        return [record for record in self.current if not (record.target or record.corpus.part_of)]

    @cached_property
    def searches(self) -> list[Search]:
        tries = (record for record in self.current if record.target)
        groups = grouped(tries, lambda record: (self.scoring_key(record), *sorted(record.target.items())))
        return [Search(records, self.ambiguous_sets) for records in groups]

    @property
    def searches_and_boards(self) -> list[Board]:
        """All of them, with the largest corpus first."""
        return sorted([*self.boards, *self.searches], key=_largest_first)

    def history(self, board: Board) -> list[list[Record]]:
        """Return the records of each of its benchmarks that was run more than once, oldest first."""
        histories = (self._histories.get(benchmark_of(one, self.ambiguous_sets), []) for one in board.records)
        return [history for history in histories if len(history) > 1]

    def parts(self, whole: Record) -> list[Record]:
        """Return the same training on parts of its corpus."""
        return [
            record
            for record in self.current
            if record.corpus.part_of == whole.corpus.id
            and (record.framework, record.origin.place) == (whole.framework, whole.origin.place)
            and record.settings.stated == whole.settings.stated
        ]

    @cached_property
    def _histories(self) -> dict[Hashable, list[Record]]:
        """The records of each benchmark. A machine that replaced another under one label carries its history on."""
        histories: dict[Hashable, list[Record]] = {}
        sets = self.ambiguous_sets
        for under_one_label in grouped(
            self.everything, lambda record: benchmark_on_any_hardware(record, sets)
        ):
            earlier: list[Record] = []
            for later in grouped(under_one_label, lambda record: record.origin.place):
                is_successor = earlier and earlier[-1].origin.started < later[0].origin.started
                earlier = (histories.pop(benchmark_of(earlier[-1], sets)) if is_successor else []) + later
                histories[benchmark_of(later[0], sets)] = earlier
        return histories


def _with_own_titles(boards: list[AnyBoard]) -> list[AnyBoard]:
    """Number the later ones of boards that would share a title."""
    for alike in grouped(boards, lambda board: board.title):
        for number, board in enumerate(alike[1:], 2):
            board.title = f"{board.title} ({number})"
    return boards


def _largest_first(board: Board) -> int:
    return -(board.records[0].corpus.tokens or 0)
