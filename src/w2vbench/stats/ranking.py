"""One leaderboard's leader on each metric, and its verdicts against the others."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from operator import attrgetter

from w2vbench.stats.comparison import Comparison, Standing
from w2vbench.stats.estimate import in_a_race
from w2vbench.stats.metric import Limits, Metric, main_score
from w2vbench.store.record import COST, RESOURCES, TIME, Record

# On one metric of one leaderboard: the chance of any false `ahead`, and that of any false `level`.
RISK = 0.05
_MULTIPLES_TO_SUGGEST = (2, 4, 10, 25, 100)  # of the questions


class WholeRuns(Enum):
    """What whole runs say of a close lead in time that was measured in turns."""

    CONFIRM = auto()
    SAME_ORDER = auto()  # but they do not prove it
    LEVEL = auto()
    OTHER_ORDER = auto()  # but they do not prove it, so neither is known to lead
    OVERRULE = auto()


@dataclass(frozen=True)
class Lead:
    """The leader against one other. The change is the other's: a share of time, memory or cost, or a difference."""

    benchmark: str
    metric: str
    leader: str
    other: str
    change: float
    low: float
    high: float
    verdict: Standing
    note: str | None = None  # what would settle it
    needs_rounds: bool = False
    whole_runs: WholeRuns | None = None  # if the two also trained one after the other
    in_whole_runs: "Lead | None" = None  # what those measured, unless it is the figures above


@dataclass(frozen=True)
class Standings:
    leader: Record
    leads: dict[Record, Lead]  # the nearest first

    @property
    def best_first(self) -> list[Record]:
        return [self.leader, *self.leads]


class Ranking:
    def __init__(
        self,
        records: Sequence[Record],
        title: str = "",
        label: Callable[[Record], str] = attrgetter("name"),
        by_quality: bool = True,
    ) -> None:
        """Rank the valid ones among these records. `title` and `label` give the names in each `Lead`."""
        self.records = [one for one in records if one.is_valid]
        self.title = title
        self.label = label
        self.limits = self._limits()
        self.compared = len(self.records)  # among whom the risk is shared
        self.main_score = self._main_score() if self.records and by_quality else None
        self._standings: dict[str, Standings | None] = {}

    @cached_property
    def deciding_metrics(self) -> list[str]:
        return [*RESOURCES, self.main_score.name] if self.main_score else list(RESOURCES)

    @property
    def verdicts(self) -> list[Lead]:
        """The leads on time, memory and the main score."""
        return self.leads(*self.deciding_metrics)

    @property
    def unsettled(self) -> list[Record]:
        """The records with a verdict that more rounds could settle."""
        needed = set()
        for standings in filter(None, map(self.standings, self.deciding_metrics)):
            if others := [one for one, lead in standings.leads.items() if lead.needs_rounds]:
                needed |= {standings.leader, *others}
        return [one for one in self.records if one in needed]

    def metric(self, name: str) -> Metric:
        return (
            self.main_score if self.main_score and name == self.main_score.name else self.limits.metric(name)
        )

    def leads(self, *metrics: str) -> list[Lead]:
        return [lead for one in filter(None, map(self.standings, metrics)) for lead in one.leads.values()]

    def lead_over(self, record: Record, metric: str) -> Lead | None:
        """Return the leader's lead over this record, or None for the leader itself."""
        standings = self.standings(metric)
        return standings.leads.get(record) if standings else None

    def standings(self, metric: str) -> Standings | None:
        if metric not in self._standings:
            self._standings[metric] = self.among(self.records, metric)
        return self._standings[metric]

    def among(self, records: Sequence[Record], name: str) -> Standings | None:
        """Rank only these records, by the metric of this name. Return None if none of them has it."""
        metric = self.metric(name)
        medians = {one: figure for one in records if (figure := metric.median(one)) is not None}
        if not medians:
            return None
        leader, *others = sorted(medians, key=lambda one: metric.loss(medians[one]))
        for other in others:  # rounds that they share know better than medians
            leader = other if self._takes_the_lead(other, leader, metric) else leader
        leads = {other: self.lead(leader, other, metric) for other in medians if other is not leader}
        return Standings(leader, dict(sorted(leads.items(), key=lambda item: metric.loss(item[1].change))))

    def compare(self, leader: Record, other: Record, metric: Metric) -> Comparison:
        # The data chose the leader, so any pair may give a false lead, in either direction. But nobody is further
        # from it than from the true best, so the other end needs only the comparisons with that one.
        others = self.compared - 1
        risks = RISK / (others * (others + 1)), RISK / max(2, others)
        rivals = list(filter(metric.can_rank, self.records)) if metric.is_time else []
        return Comparison(metric, in_a_race(metric, leader, other, rivals), *risks)

    def lead(self, leader: Record, other: Record, metric: Metric) -> Lead:
        """Give a pair its one verdict, from the rounds of the race and from any whole runs that followed."""
        raced = self._lead_in_the_race(leader, other, metric)
        if raced.verdict is Standing.LEVEL or not (whole := self._lead_in_whole_runs(leader, other, metric)):
            return raced
        if whole.verdict is Standing.LEVEL:
            return replace(whole, whole_runs=WholeRuns.LEVEL)
        if whole.verdict is Standing.AHEAD and raced.verdict is Standing.UNKNOWN:
            return replace(whole, whole_runs=WholeRuns.OVERRULE if raced.change < 0 else WholeRuns.CONFIRM)
        if whole.change >= 0:
            outcome = WholeRuns.CONFIRM if whole.verdict is Standing.AHEAD else WholeRuns.SAME_ORDER
            return replace(raced, whole_runs=outcome, in_whole_runs=whole)
        return replace(
            raced,
            verdict=Standing.UNKNOWN,
            note="whole runs gave the other order than turns; a run with --whole-runs may tell",
            whole_runs=WholeRuns.OTHER_ORDER,
            in_whole_runs=self._lead_in_whole_runs(other, leader, metric),
        )

    def _takes_the_lead(self, record: Record, leader: Record, metric: Metric) -> bool:
        """Tell whether it is better in the race, unless whole runs prove one of the two to be ahead."""
        for first, second in (record, leader), (leader, record):
            whole = self._lead_in_whole_runs(first, second, metric)
            if whole and self.lead(first, second, metric).verdict is whole.verdict is Standing.AHEAD:
                return first is record
        return metric.loss(in_a_race(metric, leader, record).difference) < 0

    def _lead_in_the_race(self, leader: Record, other: Record, metric: Metric) -> Lead:
        gap = self.compare(leader, other, metric)
        names = self.title, metric.name, self.label(leader), self.label(other)
        note, needs_rounds = (None, False) if _is_known(gap) else _what_would_tell(gap)
        return Lead(*names, gap.change, *gap.interval, gap.standing, note, needs_rounds)

    def _lead_in_whole_runs(self, leader: Record, other: Record, metric: Metric) -> Lead | None:
        """Compare the whole runs that the two had together, if there are any."""
        pair = leader, other
        shared = set.intersection(*({one.heat for one in record.confirming_rounds} for record in pair))
        if not shared or metric.name not in (TIME, COST):
            return None

        def as_whole_runs(record: Record) -> Record:
            rounds = [one for one in record.confirming_rounds if one.heat in shared]
            return record.model_copy(update={"rounds": rounds, "budgeted": False})

        first, second = map(as_whole_runs, pair)
        return Ranking([first, second], self.title, self.label)._lead_in_the_race(first, second, metric)

    def _limits(self) -> Limits:
        return Limits({name: limit for one in self.records for name, limit in one.limits.items()})

    def _main_score(self) -> Metric | None:
        first = self.records[0]
        shared = [name for name in first.scores if all(map(Metric.named(name).can_rank, self.records))]
        return main_score(shared, first.scoring.sets, first.probes, self.limits)


def _is_known(gap: Comparison) -> bool:
    return gap.standing is not Standing.UNKNOWN


def _what_would_tell(gap: Comparison) -> tuple[str, bool]:
    """Say what would settle an unknown verdict, and whether that is more rounds."""
    estimate = gap.estimate
    if gap.metric.is_ratio and not estimate.is_paired:
        return "they did not train in one race; a run of both on one machine would tell", False
    if gap.metric.is_ratio and not estimate.is_measured:
        return "one round cannot show how noisy it is; more rounds may tell", True
    if rounds := gap.rounds_needed(_is_known):
        return f"about {rounds} rounds would tell", True
    if any(_is_known(gap.supposing(one)) for one in estimate.after_endless_rounds()):
        return "more rounds may tell, and a wider --limit would", True
    if estimate.is_paired:
        enough = (
            n for n in _MULTIPLES_TO_SUGGEST if _is_known(gap.supposing(estimate.with_more_questions(n)))
        )
        times = next(enough, _MULTIPLES_TO_SUGGEST[-1])
        note = f"there are too few questions for more rounds to help; about {times} times as many would tell"
        note += ", such as those of --download-word-pairs" if "wordsim353" in gap.metric.mean_of else ""
    else:
        note = (
            "they cannot be compared question by question; a new run of both, with one --min_count, may tell"
        )
    return note, False
