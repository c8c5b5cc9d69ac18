"""A tuning's main score, on the half of the questions that chooses or on the half that tests."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from w2vbench.materials import Materials
from w2vbench.messages import InputError
from w2vbench.plan import Entry
from w2vbench.quality.next_item import BY_SUCCESSORS
from w2vbench.quality.scorer import Scorer
from w2vbench.ranking.contestant import MEAN_SCORE, Contestant, main_among
from w2vbench.ranking.gaps import score_gap
from w2vbench.runner.training import Task
from w2vbench.store.record import Record

VALIDATION, TEST = 0, 1
_RISK = 0.025  # at each end of a gain's interval


class Halves:
    def __init__(self, materials: Materials, entries: Sequence[Entry]) -> None:
        self._materials = materials
        self._scorers: dict[tuple[Scorer, int], Scorer] = {}
        first, *others = (self.task(entry, half).scorer for entry in entries for half in (VALIDATION, TEST))
        scores = [name for name in first.applicable if all(one.applicable[name] for one in (first, *others))]
        self._sets = main_among(scores, first.evaluation.added_sets, first.evaluation.probes)
        if not self._sets:
            raise InputError(
                f"{entries[0].corpus_name} has too few questions to choose on one half and test on the other; "
                "add --next-item, a set of your own, or more text"
            )
        self.score_name = MEAN_SCORE if self._sets[1:] else self._sets[0]

    def task(self, entry: Entry, half: int) -> Task:
        """A low score is an answer here, so only the user's own thresholds apply."""
        task, minimums = self._materials.task(entry), self._materials.plan.minimums
        if (task.scorer, half) not in self._scorers:
            self._scorers[task.scorer, half] = task.scorer.half(half)
        scorer = self._scorers[task.scorer, half]
        thresholds = {name: least for name, least in minimums.items() if scorer.applicable.get(name)}
        return replace(task, scorer=scorer, thresholds=thresholds if half == VALIDATION else {})

    def score(self, record: Record) -> float | None:
        """The mean over its rounds."""
        values = [one.quality[name] for one in record.rounds for name in self._sets]
        return fmean(value or 0 for value in values) if values and None not in values else None

    def interval_of_gain(self, default: Record, best: Record) -> tuple[float, float]:
        def contestant(record: Record) -> Contestant:
            figures = {name: [one.quality[name] or 0 for one in record.rounds] for name in self._sets}
            return Contestant(record.name, figures, record)

        gap = score_gap(contestant(default), contestant(best), self._sets)
        return gap.change - gap.margin(_RISK), gap.change + gap.margin(_RISK)

    def floors(self, record: Record) -> Mapping[str, float]:
        if self.score_name in record.floors:
            return {"random vectors": record.floors[self.score_name]}
        return record.counting_floors.get(self.score_name, {})

    def floor_not_beaten(self, record: Record) -> str | None:
        """A way to score as well while knowing nothing of what belongs together."""
        floors = {way: value for way, value in self.floors(record).items() if way != BY_SUCCESSORS}
        return next((way for way, value in floors.items() if value >= (self.score(record) or 0)), None)
