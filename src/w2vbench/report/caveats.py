"""Reasons to doubt a run's figures, each with its remedy."""

from w2vbench.measure.machine import allowed_cpus, usable_cores
from w2vbench.results.record import Record
from w2vbench.runner.training import Task

_BUSY_CORES = 0.25


def before_training(task: Task) -> list[str]:
    caveats = []
    workers, cores, corpus = task.setting.values.workers, usable_cores(), task.corpus
    if workers > cores:
        caveats.append(
            f"{workers} workers exceed the {cores} usable cores, so they will wait for each other; "
            f"use --workers {cores}"
        )
    if not corpus.holdout:
        caveats.append("--holdout 0 leaves no text for the heldout score, so its check is off")
    elif not task.scorer.applicable["heldout"]:
        caveats.append(
            f"{corpus.name} is too small to judge by the heldout score, so its check is off; "
            "use more text or a larger --holdout"
        )
    return caveats


def after_round(record: Record) -> list[str]:
    others = record.rounds[-1].other_load_cores if record.rounds and not record.contended else 0
    if others < _BUSY_CORES or others + record.settings.workers <= len(allowed_cpus()):
        return []
    return [
        f"the machine was busy while {record.framework} trained {record.setting}, so that time is too high; "
        "stop other programs and run again"
    ]
