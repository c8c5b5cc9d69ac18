"""Which method to use: word2vec at its best, against the alternatives and the floors."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from w2vbench.alternatives.registry import is_floor
from w2vbench.frameworks.contract import WITH_OUTPUT
from w2vbench.quality.score import on_all_questions
from w2vbench.stats.comparison import Standing
from w2vbench.stats.copying import did_no_work
from w2vbench.stats.metric import Limits, Metric, main_score
from w2vbench.stats.ranking import Lead, Ranking
from w2vbench.store.record import TIME, Record

CLEARLY_FASTER = 1.5  # these times are from separate runs, so a smaller ratio may be noise


def prediction_row(record: Record) -> Record | None:
    """Return the same training as it scores with its output matrix, if every round saved that."""
    rounds = [one.model_copy(update=dict(one.prediction)) for one in record.rounds if one.prediction]
    if not (record.is_valid and rounds) or len(rounds) < len(record.rounds):
        return None
    names = {"name": record.name + WITH_OUTPUT, "framework": record.framework + WITH_OUTPUT}
    return record.model_copy(update={**names, "rounds": rounds})


class MethodRanking(Ranking):
    """A ranking in which not everyone has every score, and only the score decides."""

    @cached_property
    def deciding_metrics(self) -> list[str]:
        return [self.main_score.name] if self.main_score else []

    @property
    def best_first(self) -> list[Record]:
        """The records that have the main score."""
        standings = self.standings(self.main_score.name) if self.main_score else None
        return standings.best_first if standings else []

    def gap(self, record: Record, other: Record) -> Lead:
        """Return the record's main score less the other's, with the verdict of whichever leads."""
        assert self.main_score
        standings = self.among([record, other], self.main_score.name)
        assert standings
        (lead,) = standings.leads.values()
        return (
            lead
            if standings.leader is other
            else replace(lead, change=-lead.change, low=-lead.high, high=-lead.low)
        )

    def _limits(self) -> Limits:
        return super()._limits().between_models()

    def _main_score(self) -> Metric | None:
        """Choose as a leaderboard does, but leave out no question where vocabularies differ."""
        known = list(dict.fromkeys(name for record in self.records for name in record.scores))
        sets = list(self.records[-1].scoring.sets)
        scores = list(dict.fromkeys([*known, *(name for name in sets if on_all_questions(name) in known)]))
        probes = {name for record in self.records for name in record.probes}
        if not (metric := main_score(scores, sets, probes, self.limits)):
            return None
        names = tuple(whole if (whole := on_all_questions(name)) in known else name for name in metric.sets)
        return replace(metric, mean_of=names) if metric.mean_of else replace(metric, name=names[0])


@dataclass(frozen=True)
class MethodChoice:
    """The fastest method that scores as well as the best, and the facts behind it."""

    record: Record
    rival: Record | None  # the best of the other side: word2vec against the alternatives
    gap: Lead | None  # its score less its rival's
    beats_all_rivals: bool
    better: tuple[Record, Lead] | None  # a method of its own side that scored higher, but is slower
    times_as_fast: float | None  # as the fastest of the other side
    unbeaten_floor: tuple[Record, Lead] | None  # if there is one, no method is recommended

    @property
    def method(self) -> str | None:
        """`word2vec`, or the name of an alternative."""
        if self.unbeaten_floor:
            return None
        return self.record.method if self.record.is_word2vec else self.record.framework


def choose_method(ranking: MethodRanking) -> MethodChoice | None:
    """Choose among the ranked records. Return None if there is nothing to choose between."""
    ranked = [one for one in ranking.best_first if not (one.is_word2vec and did_no_work(one))]
    methods = [one for one in ranked if not is_floor(one.method)]
    if not (methods and ranked[1:] and ranking.main_score):
        return None
    best = methods[0]
    gaps = {one: ranking.gap(one, best) for one in methods[1:]}
    chosen = _fastest_that_is_as_good(best, gaps, ranking.main_score.limit)
    rivals = [one for one in methods if one.is_word2vec != chosen.is_word2vec]
    over_floors = ((one, ranking.gap(best, one)) for one in ranked if is_floor(one.method))
    own_s = _seconds([chosen])
    rivals_s = _seconds(rivals)
    is_of_own_side = best is not chosen and not (best.is_word2vec or chosen.is_word2vec)
    return MethodChoice(
        record=chosen,
        rival=rivals[0] if rivals else None,
        gap=ranking.gap(chosen, rivals[0]) if rivals else None,
        beats_all_rivals=all(ranking.gap(chosen, one).low > 0 for one in rivals),
        better=(best, gaps[chosen]) if is_of_own_side else None,
        times_as_fast=rivals_s / own_s if own_s and rivals_s else None,
        unbeaten_floor=next(((floor, gap) for floor, gap in over_floors if gap.low <= 0), None),
    )


def _fastest_that_is_as_good(best: Record, gaps: Mapping[Record, Lead], limit: float) -> Record:
    """Prefer one that is shown to be level. One that only may be level must be clearly faster than the best."""

    def seconds(record: Record) -> float:
        return _seconds([record]) or math.inf

    near = [one for one, gap in gaps.items() if gap.high >= 0 and gap.change >= -limit]
    fastest = min([best, *(one for one in near if gaps[one].verdict is Standing.LEVEL)], key=seconds)
    if fastest is not best:
        return fastest
    return min([best, *(one for one in near if seconds(one) * CLEARLY_FASTER < seconds(best))], key=seconds)


def _seconds(records: Sequence[Record]) -> float | None:
    """Return the time of the fastest."""
    return min(filter(None, (one.median(TIME) for one in records if one.is_timed)), default=None)
