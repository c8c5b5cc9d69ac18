"""The one paired race, under `ab`, `bisect` and the history gate."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from w2vbench.messages import counted
from w2vbench.plan.task import Task
from w2vbench.run.race import Budget, all_until, race
from w2vbench.run.run import Run
from w2vbench.run.training import Training
from w2vbench.stats.estimate import LOOKS
from w2vbench.store.record import Record


class Entrant(NamedTuple):
    task: Task
    name: str  # in the journal
    file_stem: str  # of its logs and vectors


def race_in_pairs(
    run: Run, title: str, entrants: Sequence[Entrant], is_settled: Callable[..., object], budget: Budget
) -> list[Training]:
    """Give all of them every round, until `is_settled` says so of their records or the budget is spent.

    They have no thresholds, so that a loss of quality is measured, and does not cut the pairs short.
    """
    trainings = [
        Training(run, replace(one.task, given_thresholds={}), one.name, one.file_stem) for one in entrants
    ]
    if done := _keep_paired_rounds([one.record for one in trainings]):
        run.progress.say(f"{title}: going on after {counted(done, 'pair')}")
    race(trainings, all_until(lambda records: bool(is_settled(*records)), budget), budget)
    return trainings


def _keep_paired_rounds(records: Sequence[Record]) -> int:
    """Take back a resumed round that not all had finished, and all rounds if no more could follow them."""
    paired = min(len(record.rounds) for record in records)
    kept = paired if paired < LOOKS[-1] else 0
    for record in records:
        del record.rounds[kept:]
    return kept
