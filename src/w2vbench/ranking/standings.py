"""One leaderboard's leader on each metric, and its verdicts against the others."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, median

from w2vbench.gate.metrics import Limits
from w2vbench.ranking.contestant import COST, MEAN_SCORE, RATIOS, Contestant, main_sets
from w2vbench.ranking.gaps import Gap, ratio_gap, score_gap
from w2vbench.ranking.leads import Lead, Risks, judge_lead
from w2vbench.store.record import COSTS, TIME

# On one metric of one leaderboard: the chance of any false `ahead`, and that of any false `level`.
RISK = 0.05


@dataclass(frozen=True)
class Standings:
    leader: Contestant
    leads: dict[Contestant, Lead]  # the nearest first

    @property
    def best_first(self) -> list[Contestant]:
        return [self.leader, *self.leads]


class Ranking:
    def __init__(self, title: str, contestants: Sequence[Contestant]) -> None:
        self.title, self.contestants = title, contestants
        self.main_sets = main_sets(contestants)
        self.main_score = MEAN_SCORE if self.main_sets[1:] else next(iter(self.main_sets), None)
        records = [one.record for one in contestants if one.record]
        self.limits = Limits({name: limit for record in records for name, limit in record.limits.items()})
        self._standings: dict[str, Standings | None] = {}

    @cached_property
    def verdicts(self) -> list[Lead]:
        """Those that decide: on time, memory and the main score."""
        return self.leads(*filter(None, [*COSTS, self.main_score]))

    def leads(self, *metrics: str) -> list[Lead]:
        return [lead for one in filter(None, map(self.standings, metrics)) for lead in one.leads.values()]

    def lead_over(self, contestant: Contestant, metric: str) -> Lead | None:
        """None for the leader itself."""
        standings = self.standings(metric)
        return standings.leads.get(contestant) if standings else None

    def standings(self, metric: str) -> Standings | None:
        if metric not in self._standings:
            self._standings[metric] = self.among(self.contestants, metric)
        return self._standings[metric]

    def among(self, contestants: Sequence[Contestant], metric: str) -> Standings | None:
        sign = 1 if metric in RATIOS else -1
        entered = [one for one in contestants if self.figure(one, metric) is not None]
        if not entered:
            return None
        leader, *others = sorted(entered, key=lambda one: sign * (self.figure(one, metric) or 0))
        for other in others:  # rounds that they share know better than medians
            leader = other if sign * self._gap(leader, other, metric).change < 0 else leader
        leads = {other: self.compare(leader, other, metric) for other in entered if other is not leader}
        return Standings(leader, dict(sorted(leads.items(), key=lambda item: sign * item[1].change)))

    def compare(self, leader: Contestant, other: Contestant, metric: str) -> Lead:
        # The data chose the leader, so any pair may give a false lead, in either direction. But nobody is further
        # from it than from the true best, so the other end needs only the comparisons with that one.
        others = len(self.contestants) - 1
        risks = Risks(RISK / (others * (others + 1)), RISK / max(2, others))
        limit, gap = self.limits.of(TIME if metric == COST else metric), self._gap(leader, other, metric)
        return judge_lead(self.title, metric, leader.name, other.name, gap, limit, risks)

    def figure(self, contestant: Contestant, metric: str) -> float | None:
        """The median over its rounds."""
        series = [contestant.figures.get(name, ()) for name in self._parts(metric)]
        return median(map(fmean, zip(*series, strict=True))) if all(series) else None

    def _gap(self, leader: Contestant, other: Contestant, metric: str) -> Gap:
        return (
            ratio_gap(leader, other, metric)
            if metric in RATIOS
            else score_gap(leader, other, self._parts(metric))
        )

    def _parts(self, metric: str) -> list[str]:
        return self.main_sets if metric == self.main_score else [metric]
