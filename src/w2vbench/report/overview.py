"""Records, sorted into the groups within which it is fair to compare them."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self, TypeVar

from w2vbench.frameworks.contract import WITH_OUTPUT
from w2vbench.options import ANALOGY_LIMIT
from w2vbench.quality.links import LINK_AUC
from w2vbench.quality.next_item import HIT_RATE
from w2vbench.quality.similarity_sets import POOLS, SETS
from w2vbench.settings import EXECUTION_SETTINGS, Settings
from w2vbench.stats.methods import MethodRanking, choose_method, prediction_row
from w2vbench.stats.metric import Metric
from w2vbench.stats.ranking import Ranking
from w2vbench.store.record import TIME, Origin, Record
from w2vbench.store.saved_run import SavedRun

T = TypeVar("T")
AnyBoard = TypeVar("AnyBoard", bound="Board")


def grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    """Group the items with equal keys, in the order in which they first come."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def seconds(record: Record) -> float:
    """Return its median time, or infinity if no round ended."""
    return record.median(TIME) or math.inf


def measured(metric: Metric, record: Record) -> float | None:
    """Return a metric's median, even where it is not fit to be ranked."""
    return metric.median(record) if metric.mean_of else record.median(metric.name)


def learning_label(record: Record) -> str:
    """Return the label of its setting, without the workers and the batch size."""
    return re.sub(rf"\+({'|'.join(EXECUTION_SETTINGS)})\d+", "", record.setting)


def shown_settings(record: Record) -> dict[str, object]:
    """Return its stated settings, with the exponent wherever negatives are drawn, even if it is the usual one."""
    settings = record.settings
    if not record.is_word2vec:
        return {name: None if name in record.ignored else value for name, value in settings.stated.items()}
    return settings.stated | {"ns_exponent": settings.ns_exponent if settings.negative else None}


def scoring_of(record: Record, ambiguous_sets: Collection[str]) -> str:
    """Say what is unusual about its scoring. Records that differ in this never share a table."""
    if record.is_from_2017:
        return "scored by the 2017 tool, so not comparable with w2vbench's scores"
    rules = record.scoring
    facts = []
    if rules.analogy_limit != ANALOGY_LIMIT:
        facts.append(f"analogies among {rules.analogy_limit:,} words")
    if rules.version != 1:
        facts.append(f"scoring rules {rules.version}")
    facts += (
        f"scored on {name} with hash {sha}" for name, sha in rules.sets.items() if name in ambiguous_sets
    )
    return ", ".join(facts)


class Board:
    """A leaderboard: one corpus under one setting or one sweep of it, on any machines and with any workers."""

    _SETTINGS_IN_LABELS: Sequence[str] = tuple(Settings.model_fields)
    meets_other_methods = False  # some of its records are also in a table of methods

    def __init__(self, records: Sequence[Record], ambiguous_sets: Collection[str] = ()) -> None:
        self.records = records
        self.scoring = scoring_of(records[0], ambiguous_sets) if records else ""

    @cached_property
    def title(self) -> str:
        (name, *changes), *others = (learning_label(record).split("+") for record in self.records)
        shared = (change for change in changes if all(change in other for other in others))
        return f"{'+'.join([name, *shared])} on {self.records[0].corpus.name}"

    @cached_property
    def ranking(self) -> Ranking:
        return Ranking(self.valid, self.title, self.label)

    @cached_property
    def timed(self) -> list[Record]:
        """The records whose time means something, with the shortest median first."""
        return sorted((record for record in self.records if record.is_timed), key=seconds)

    @cached_property
    def valid(self) -> list[Record]:
        return self.timed + [record for record in self.records if record.is_valid and not record.is_timed]

    @cached_property
    def by_speed(self) -> list[Record]:
        """The valid records, by each one's gap to the leader in the rounds that they shared."""
        standings = self.ranking.standings(TIME)
        return list(dict.fromkeys([*(standings.best_first if standings else []), *self.valid]))

    @cached_property
    def scores(self) -> list[str]:
        return list(dict.fromkeys(name for record in self.valid for name in record.scores))

    def widest_margin(self, score: str) -> float | None:
        return max(filter(None, (record.margin(score) for record in self.valid)), default=None)

    @cached_property
    def places(self) -> list[Origin]:
        """One run of each machine."""
        return [same[0].origin for same in grouped(self.records, lambda record: record.origin.place)]

    def place(self, origin: Origin) -> str:
        """Return a machine's label, with its description if that label was given to several."""
        is_shared = sum(other.platform == origin.platform for other in self.places) > 1
        return f"{origin.platform} ({origin.machine})" if is_shared else origin.platform

    def where(self, record: Record) -> str:
        """Return the words that name its machine, if there are several."""
        return f" on {self.place(record.origin)}" if len(self.places) > 1 else ""

    def label(self, record: Record, without: str = "") -> str:
        """Return the name of its framework, with whatever else tells it from the others."""
        return record.framework + self.qualifier(record, without)

    def qualifier(self, record: Record, without: str = "") -> str:
        """Return what follows the framework in its label: its machine, its test and its settings."""
        in_several_tests, varied = self._what_varies[record.origin.place]
        test = f" in {record.own_test or 'the suite'}" if record.framework in in_several_tests else ""
        values = shown_settings(record) | {without: None}
        settings = (f", {name} {values[name]}" for name in varied if values.get(name) is not None)
        twins = [one for one in self.records if one.framework == record.framework]
        own = (
            f", {name} {value}"
            for name, value in record.parameters.items()
            if any(one.parameters.get(name) != value for one in twins)
        )
        return self.where(record) + test + "".join([*settings, *own])

    @cached_property
    def _what_varies(self) -> dict[Hashable, tuple[set[str], list[str]]]:
        """For each machine: the frameworks that are in several tests, and the settings that differ."""
        found: dict[Hashable, tuple[set[str], list[str]]] = {}
        for here in grouped(self.records, lambda record: record.origin.place):
            tests = Counter(framework for framework, _ in {record.trainer for record in here})
            found[here[0].origin.place] = (
                {framework for framework, count in tests.items() if count > 1},
                [
                    name
                    for name in self._SETTINGS_IN_LABELS
                    if len({str(getattr(record.settings, name)) for record in here}) > 1
                ],
            )
        return found


class Search(Board):
    """Time to quality on one corpus. Its records are each framework's fastest success, or else its nearest miss."""

    _SETTINGS_IN_LABELS = sorted(EXECUTION_SETTINGS, reverse=True)  # the others have columns

    def __init__(self, tries: Sequence[Record], ambiguous_sets: Collection[str] = ()) -> None:
        self.tries = tries
        self.target = tries[0].target
        # Within one benchmark the fewest epochs win, not the luckiest time.
        bests = [
            min(same, key=lambda record: (self._miss(record), record.settings.epochs))
            for same in grouped(tries, _benchmark)
        ]
        bests.sort(key=lambda record: (self._miss(record), seconds(record) if record.is_timed else math.inf))
        by_framework = grouped(bests, lambda record: (record.framework, record.origin.place))
        super().__init__([same[0] for same in by_framework], ambiguous_sets)

    @property
    def goal(self) -> str:
        scores = " and ".join(f"{name} ≥ {least:g}" for name, least in self.target.items())
        return f"{scores} on {self.tries[0].corpus.name}"

    @cached_property
    def title(self) -> str:
        return f"time to {self.goal}"

    @cached_property
    def ranking(self) -> Ranking:
        """The costs of those that reached the target, whose quality is good enough by definition."""
        reached = [record for record in self.records if record.reaches_target]
        return Ranking(reached, self.title, self.label, by_quality=False)

    def most_epochs(self, record: Record) -> int:
        """Return the length of the longest try of its benchmark."""
        return max(one.settings.epochs for one in self.tries if _benchmark(one) == _benchmark(record))

    def _miss(self, record: Record) -> float:
        if record.reaches_target:
            return 0
        return 1 + sum(max(0, least - (record.median(name) or -1)) for name, least in self.target.items())


class Methods(Board):
    """The methods on one task and machine. Of word2vec's trainings, only the best and the chosen have a row."""

    def __init__(
        self, trainings: Sequence[Record], others: Sequence[Record], ambiguous_sets: Collection[str] = ()
    ) -> None:
        self.trainings = trainings
        self.predictions = list(filter(None, map(prediction_row, trainings)))
        self.others = others
        super().__init__([*trainings, *self.predictions, *others], ambiguous_sets)
        self._all = MethodRanking(self.records, self.title, self.label)
        self.choice = choose_method(self._all)
        ranked = self._all.best_first
        bests = [next((one for one in ranked if one in some), None) for some in (trainings, self.predictions)]
        shown = {*bests, *others, self.choice and self.choice.record}
        self.records = [one for one in dict.fromkeys([*ranked, *others]) if one in shown]

    @cached_property
    def title(self) -> str:
        last = self.others[-1]
        tasks = [name for name in last.scoring.sets if name not in (*SETS, *POOLS, HIT_RATE, LINK_AUC)]
        return f"methods {f'for {tasks[0]} ' if len(tasks) == 1 else ''}on {last.corpus.name}"

    @cached_property
    def ranking(self) -> MethodRanking:
        """The rows' verdicts. The best word2vec was picked from all of them, so all share the risk."""
        ranking = MethodRanking(self.records, self.title, self.label)
        ranking.compared = self._all.compared
        ranking.main_score = self._all.main_score
        return ranking

    def label(self, record: Record, without: str = "") -> str:
        side = self.trainings if record.is_word2vec else self.others
        twins = [one for one in side if one.framework == record.framework.removesuffix(WITH_OUTPUT)]
        own = (
            f"{name}={value}"
            for name, value in record.parameters.items()
            if any(one.parameters.get(name) != value for one in twins)
        )
        settings = {one.setting for one in (side if record.is_word2vec else twins)}
        name = " ".join([self._short_name(record), *([record.setting] if len(settings) > 1 else []), *own])
        return f"word2vec: {name}" if record.is_word2vec else name

    def _short_name(self, record: Record) -> str:
        """Leave out the owner in `encoder:OWNER/MODEL`, unless another row needs it."""
        names = {one.framework: re.sub(":.*/", ":", one.framework) for one in [record, *self.others]}
        short = names[record.framework]
        return short if list(names.values()).count(short) == 1 else record.framework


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
        for history in grouped(records, lambda record: _benchmark(record, ambiguous)):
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
        wanted = set(map(_on_any_hardware, run.records))
        earlier = (record for past in saved if past.name != run.name for record in past.records)
        history = [record for record in earlier if _on_any_hardware(record) in wanted]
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
        histories = (self._histories.get(_benchmark(one, self.ambiguous_sets), []) for one in board.records)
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
        for under_one_label in grouped(self.everything, lambda record: _on_any_hardware(record, sets)):
            earlier: list[Record] = []
            for later in grouped(under_one_label, lambda record: record.origin.place):
                is_successor = earlier and earlier[-1].origin.started < later[0].origin.started
                earlier = (histories.pop(_benchmark(earlier[-1], sets)) if is_successor else []) + later
                histories[_benchmark(later[0], sets)] = earlier
        return histories


def _with_own_titles(boards: list[AnyBoard]) -> list[AnyBoard]:
    """Number the later ones of boards that would share a title."""
    for alike in grouped(boards, lambda board: board.title):
        for number, board in enumerate(alike[1:], 2):
            board.title = f"{board.title} ({number})"
    return boards


def _largest_first(board: Board) -> int:
    return -(board.records[0].corpus.tokens or 0)


def _benchmark(record: Record, ambiguous_sets: Collection[str] = ()) -> Hashable:
    """Return the key under which a later record replaces an earlier one. All tries of a search share one."""
    return _on_any_hardware(record, ambiguous_sets), record.origin.place


def _on_any_hardware(record: Record, ambiguous_sets: Collection[str] = ()) -> Hashable:
    work = record.work | ({"epochs": None, "target": sorted(record.target.items())} if record.target else {})
    if not record.is_word2vec:  # the rest of the run's first setting is nothing to it
        work = {name: value for name, value in work.items() if name not in record.ignored}
    return record.trainer, record.origin.platform, scoring_of(record, ambiguous_sets), repr(work)
