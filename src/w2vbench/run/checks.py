"""Checks of the work that was asked for: warnings of what is doubtful, and the refusal of a comparison with itself."""

import os
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache

from w2vbench.corpus.checks import text_needed
from w2vbench.files.cache import cache_root
from w2vbench.files.masking import masked
from w2vbench.frameworks.contract import Framework
from w2vbench.frameworks.custom import CustomFramework
from w2vbench.frameworks.python_trainer import PythonTrainer
from w2vbench.frameworks.sides import Side
from w2vbench.frameworks.sources import Source
from w2vbench.machine import usable_cores, usable_memory_bytes
from w2vbench.messages import InputError, Note, counted
from w2vbench.plan import Task

_SEE_FORECAST = "`w2vbench forecast` with the same flags tells their time and memory from short trials"
_RUN_THE_CODE_BESIDE = (
    "to run the code beside each file, use ./ or {folder}, "
    'as in ["env", "PYTHONPATH={folder}", "python", "-m", "mine", …]'
)
_MOST_WORDS_A_SECOND = 3_000_000  # for each worker
_EARLIEST_WARNING_S, _MOST_OF_MEMORY = 120, 0.85


def warnings_about(task: Task) -> Iterator[Note]:
    workers, cores, corpus = task.setting.values.workers, usable_cores(), task.corpus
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
        task.corpus.summary.tokens * one.epochs * task.plan.options.rounds / one.workers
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
            _RUN_THE_CODE_BESIDE,
        )


def other_dependencies(base: Framework, head: Framework) -> Iterator[Note]:
    old, new = base.dependencies(), head.dependencies()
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


def require_different_code(sides: Sequence[Side], tasks: Sequence[Task]) -> None:
    """Refuse two sides that are named differently, but run the same code, since they would pass any change.

    One side may be named twice, for calibration. So may two commits between which the trainer did not change.
    """
    sources = [Source.of(str(side)) for side in sides]
    base, head = (task.framework for task in tasks)
    names = [
        (one.framework, one.path.resolve(), one.ref) if one else side
        for one, side in zip(sources, sides, strict=True)
    ]
    if names[0] == names[1] or not (
        _what_it_runs(tasks[0]) == _what_it_runs(tasks[1]) or _is_one_release(base, head)
    ):
        return
    commits = [source and source.commit() for source in sources]
    are_two_commits = all(commits) and (commits[0] != commits[1] or any(one and one.ref for one in sources))
    if are_two_commits and base.code_sha256() == head.code_sha256():
        return
    other_build = f"name the build that has the change, such as {head.name}@./checkout"
    advice = _RUN_THE_CODE_BESIDE if isinstance(head, CustomFramework) else other_build
    raise InputError(
        f"{' and '.join(masked(str(side)) for side in sides)} run the same code, so the change would not be tested; "
        f"{advice}. To measure the noise, name one side twice"
    )


def _what_it_runs(task: Task) -> object:
    """Return what is equal for two tasks only if they run the same files in the same way."""
    framework, command = task.framework, task.framework.command(task.job())
    program, *arguments = (os.path.realpath(word) if word.startswith("/") else word for word in command.argv)
    # Environments share their interpreter, and differ in their packages.
    if isinstance(framework, PythonTrainer):
        package = framework.package.find()
        place = package and os.path.realpath(str(package.locate_file("")))
        return program, place, framework.dependencies(), arguments, command.links
    if isinstance(framework, CustomFramework):
        return framework.what_it_runs(task.job())
    return program, arguments, command.links


def _is_one_release(base: Framework, head: Framework) -> bool:
    """Tell whether a version that we installed is just what the other side has, as `gensim@4.4.0` may be."""
    if not (isinstance(base, PythonTrainer) and isinstance(head, PythonTrainer)):
        return False
    old, new = (
        (one.name, one.package.release(), one.dependencies(), one.options.adapters_folder)
        for one in (base, head)
    )
    are_ours = all(
        not (path := one.options.interpreter) or path.is_relative_to(cache_root()) for one in (base, head)
    )
    return are_ours and old == new and bool(base.package.release())
