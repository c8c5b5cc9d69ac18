"""Reasons to doubt a run's figures, each with its remedy."""

import os
from collections import defaultdict
from collections.abc import Sequence

from w2vbench.frameworks.contract import Framework
from w2vbench.frameworks.custom import CustomFramework
from w2vbench.machine import allowed_cpus, usable_cores
from w2vbench.runner.training import Task
from w2vbench.store.record import Record

_BUSY_CORES = 0.25
BUSY = "the machine was busy during some trainings, so their times are too high; stop other programs and run again"
OUT_OF_TIME = (
    "the time ran out before every verdict was settled; raise --time-budget, which covers all settings"
)


def before_training(task: Task) -> list[str]:
    caveats = list(task.corpus.doubts)
    workers, cores, corpus = task.setting.values.workers, usable_cores(), task.corpus
    if workers > cores:
        caveats.append(
            f"{workers} workers exceed the {cores} usable cores, so they will wait for each other; "
            f"use --workers {cores}"
        )
    if not corpus.holdout:
        caveats.append(
            "--holdout 0 leaves no text for the heldout score, so its check that a training learned is off; "
            "check another score with --min-quality, such as wordsim353=0.3"
        )
    elif not task.scorer.applicable["heldout"]:
        caveats.append(
            f"{corpus.name} is too small to judge by the heldout score, so its check that a training learned is off; "
            "use more text or a larger --holdout, or check another score with --min-quality"
        )
    return caveats


def between_files(tasks: Sequence[Task]) -> list[str]:
    """A command runs in a fresh folder, so `python -m mine` is the same code whichever checkout describes it."""
    files = defaultdict[tuple[str, ...], set[str]](set)
    for task in tasks:
        if isinstance(task.framework, CustomFramework):
            words = tuple(map(os.path.normpath, task.framework.command(task.job()).argv))
            files[words].add(os.path.relpath(task.framework.path))
    return [
        f"{' and '.join(sorted(alike))} give the very same command, so they run the same code; to run the code "
        'beside each file, use ./ or {folder}, as in ["env", "PYTHONPATH={folder}", "python", "-m", "mine", …]'
        for alike in files.values()
        if len(alike) > 1
    ]


def between_sides(base: Framework, head: Framework) -> list[str]:
    old, new = base.dependencies(), head.dependencies()
    shared = sorted(old.keys() & new.keys())
    changes = [f"{name} ({old[name]} to {new[name]})" for name in shared if old[name] != new[name]]
    if not changes:
        return []
    return [
        f"the sides also differ in {', '.join(changes)}, which may change time and memory too; "
        "to judge the framework alone, add --same-dependencies"
    ]


def was_busy(record: Record) -> bool:
    """Whether other programs took cores that its latest round needed."""
    others = record.rounds[-1].other_load_cores if record.rounds and not record.contended else 0
    return others >= _BUSY_CORES and others + record.settings.workers > len(allowed_cpus())
