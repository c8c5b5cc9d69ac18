"""Warnings of what is doubtful in the work that was asked for."""

import os
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache

from w2vbench.corpus.checks import text_needed
from w2vbench.frameworks.contract import Contestant
from w2vbench.frameworks.custom import CustomFramework
from w2vbench.frameworks.python_trainer import PythonTrainer
from w2vbench.machine import usable_cores, usable_memory_bytes
from w2vbench.messages import Note, counted
from w2vbench.plan.task import Task
from w2vbench.run.same_code import RUN_THE_CODE_BESIDE

_SEE_FORECAST = "`w2vbench forecast` with the same flags tells their time and memory from short trials"
_MOST_WORDS_A_SECOND = 3_000_000  # for each worker
_EARLIEST_WARNING_S = 120
_MOST_OF_MEMORY = 0.85


def warnings_about(task: Task) -> Iterator[Note]:
    workers = task.setting.values.workers
    cores = usable_cores()
    corpus = task.corpus
    yield from corpus.warnings
    if workers > cores:
        yield Note(
            f"{workers} workers exceed the {cores} usable cores, so they will wait for each other",
            f"use --workers {cores}",
        )
    if task.plan.is_export:
        return
    if not corpus.holdout:
        yield Note(
            "--holdout 0 leaves no text for the heldout score, so its check that a training learned is off",
            "check another score with --min-quality, such as wordsim353=0.3",
        )
    elif not task.scorer.applicable["heldout"]:
        yield Note(
            f"{corpus.name} is too small to judge by the heldout score, so its check that a training learned is off",
            "only a training that another score shows to have learned can be chosen"
            if any(task.scorer.applicable.values())
            else text_needed(corpus.summary.tokens, corpus.holdout),
        )


def hours_ahead(tasks: Sequence[Task]) -> Iterator[Note]:
    """Warn of a run that would take hours even at a speed that no CPU trainer reaches."""
    on_cpus = [(task, task.setting.values) for task in tasks if task.framework.device == "cpu"]
    words = sum(
        task.corpus.summary.tokens
        * task.framework.counted_epochs(one)
        * task.plan.options.rounds
        / one.workers
        for task, one in on_cpus
    )
    if (hours := words / _MOST_WORDS_A_SECOND / 3600) > 1:
        yield Note(f"these trainings will take over {counted(int(hours), 'hour')}", _SEE_FORECAST)


def same_commands(tasks: Sequence[Task]) -> Iterator[Note]:
    """Find TOML files that run the same code: in a fresh folder, `python -m mine` does whichever checkout it is in."""
    files = defaultdict[Hashable, set[str]](set)
    for task in tasks:
        if isinstance(task.framework, CustomFramework):
            files[task.framework.what_it_runs(task.job())].add(os.path.relpath(task.framework.path))
    for alike in (alike for alike in files.values() if len(alike) > 1):
        yield Note(
            f"{' and '.join(sorted(alike))} give the very same command, so they run the same code",
            RUN_THE_CODE_BESIDE,
        )


def other_dependencies(base: Contestant, head: Contestant) -> Iterator[Note]:
    old = base.dependencies()
    new = head.dependencies()
    shared = sorted(old.keys() & new.keys())
    changes = [f"{name} ({old[name]} to {new[name]})" for name in shared if old[name] != new[name]]
    if changes and isinstance(head, PythonTrainer):
        yield Note(
            f"the sides also differ in {', '.join(changes)}, which may change time and memory too",
            "to judge the framework alone, add --same-dependencies",
        )


def size_warning(elapsed_s: float, share_done: float, rounds: int, memory_mib: float) -> Note | None:
    """Say early that a training will take hours, or is running out of memory."""
    if memory_mib > _MOST_OF_MEMORY * (usable_mib := _usable_mib()):
        return Note(
            f"holds {memory_mib:,.0f} of this machine's {usable_mib:,.0f} MiB, and may not fit", _SEE_FORECAST
        )
    # Progress comes in whole percents. A trainer that tells none has at least its time so far to go on.
    hours = rounds * elapsed_s / (min(1, share_done + 0.01) if share_done else 1) / 3600
    if elapsed_s > _EARLIEST_WARNING_S and hours > 1:
        return Note(f"will take {'about' if share_done else 'over'} {hours:,.1f} hours", _SEE_FORECAST)
    return None


@lru_cache
def _usable_mib() -> float:
    return usable_memory_bytes() / 2**20
