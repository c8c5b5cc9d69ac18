"""The boards: groups of records that it is fair to compare, with their titles, labels and rankings."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from functools import cached_property
from typing import TypeVar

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

T = TypeVar("T")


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


def benchmark_of(record: Record, ambiguous_sets: Collection[str] = ()) -> Hashable:
    """Return the key under which a later record replaces an earlier one. All tries of a search share one."""
    return benchmark_on_any_hardware(record, ambiguous_sets), record.origin.place


def benchmark_on_any_hardware(record: Record, ambiguous_sets: Collection[str] = ()) -> Hashable:
    work = record.work | ({"epochs": None, "target": sorted(record.target.items())} if record.target else {})
    if not record.is_word2vec:  # the rest of the run's first setting is nothing to it
        work = {name: value for name, value in work.items() if name not in record.ignored}
    return record.trainer, record.origin.platform, scoring_of(record, ambiguous_sets), repr(work)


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
        own = (f", {name} {value}" for name, value in _telling_parameters(record, twins).items())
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
            for same in grouped(tries, benchmark_of)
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
        return max(one.settings.epochs for one in self.tries if benchmark_of(one) == benchmark_of(record))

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
        own = (f"{name}={value}" for name, value in _telling_parameters(record, twins).items())
        settings = {one.setting for one in (side if record.is_word2vec else twins)}
        name = " ".join([self._short_name(record), *([record.setting] if len(settings) > 1 else []), *own])
        return f"word2vec: {name}" if record.is_word2vec else name

    def _short_name(self, record: Record) -> str:
        """Leave out the owner in `encoder:OWNER/MODEL`, unless another row needs it."""
        names = {one.framework: re.sub(":.*/", ":", one.framework) for one in [record, *self.others]}
        short = names[record.framework]
        return short if list(names.values()).count(short) == 1 else record.framework


def _telling_parameters(record: Record, twins: Sequence[Record]) -> dict[str, str]:
    """Return those of its parameters in which another record of its framework differs."""
    return {
        name: value
        for name, value in record.parameters.items()
        if any(one.parameters.get(name) != value for one in twins)
    }
