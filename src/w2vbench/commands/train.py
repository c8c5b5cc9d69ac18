"""One framework under one setting, trained alone, and the result that every command's trainings have."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from w2vbench.alternatives.adapters import Alternative
from w2vbench.messages import InputError
from w2vbench.plan.task import Task
from w2vbench.report.progress import typical_round
from w2vbench.run.race import Budget, StopRule, everyone, race
from w2vbench.run.run import Run
from w2vbench.run.training import Training
from w2vbench.stats.metric import Limits
from w2vbench.store.record import MEMORY, TIME, Record, Skip, Status

_ALWAYS_ALLOWED_S = 30  # for an alternative, however short the trainings were


@dataclass(frozen=True, repr=False)
class Result:
    """One framework under one setting. Figures are medians over the rounds, and None where there is none."""

    record: Record  # all that is saved, round by round
    vectors: Path | None  # of the last round
    explanation: str | None  # of a failure: its message, with its log

    @classmethod
    def of(cls, training: Training) -> Self:
        record = training.record
        return cls(record, training.vectors, None if record.is_valid else training.explain_failure())

    @property
    def ok(self) -> bool:
        return self.record.is_valid

    @property
    def is_sound(self) -> bool:
        """Whether it ran to its end and wrote usable vectors for exactly the corpus's words, whatever they score."""
        return self.status in (Status.OK, Status.BELOW_THRESHOLD)

    @property
    def status(self) -> Status:
        return self.record.status

    @property
    def message(self) -> str | None:
        return self.record.message

    @property
    def time_s(self) -> float | None:
        return self.record.median(TIME)

    @property
    def peak_mib(self) -> float | None:
        return self.record.median(MEMORY)

    @property
    def scores(self) -> dict[str, float | None]:
        return {name: self.record.median(name) for one in self.record.rounds[:1] for name in one.quality}

    def lowest(self, score: str) -> float | None:
        """Return the score of the worst round."""
        known = (value for one in self.record.rounds if (value := one.quality[score]) is not None)
        return min(known, default=None)

    def __repr__(self) -> str:
        record = self.record
        outcome = typical_round(record) if self.ok else f"{self.status}: {self.message}"
        return f"<{record.framework} {record.setting} on {record.corpus.name}: {outcome}>"


def train(
    run: Run, task: Task, name: str = "", still_open: StopRule = everyone, file_stem: str = ""
) -> Result:
    """Train it for its plan's number of rounds, as a race of one."""
    return Result.of(race_alone(run, task, task.plan.options.rounds, name, still_open, file_stem))


def race_alone(
    run: Run, task: Task, rounds: int, name: str = "", still_open: StopRule = everyone, file_stem: str = ""
) -> Training:
    if reason := task.too_large():
        raise InputError(reason)
    run.prepare([task])
    training = Training(run, task, name, file_stem)
    with run.progress.listing_rounds(rounds, training.last_round):
        race([training], still_open, Budget(rounds))
    return training


def run_alternative(run: Run, task: Task, name: str, trainings_s: float) -> Result | Skip:
    """Run a method other than word2vec. One that the user did not name may take no longer than the trainings did."""
    options = task.plan.options
    allowed_s = math.inf if options.alternatives else max(_ALWAYS_ALLOWED_S, trainings_s)
    if name not in run.resumed and (reason := task.too_large(allowed_s)):
        skip = Skip(name=name, framework=task.framework.name, setting=task.setting_label, reason=reason)
        run.write_entry(skip)
        return skip
    run.prepare([task])
    training = Training(run, task, name)
    training.record.limits = dict(Limits.parse(options.limit).given)
    # Nearly all of an alternative's noise is that of the questions, which one round shows.
    race([training], everyone, Budget(1 if isinstance(task.framework, Alternative) else options.rounds))
    run.progress.clear()
    return Result.of(training)
