"""The one check that two sides each run their own code. `ab`, `bisect` and the history gate all go through it."""

import os
from collections.abc import Sequence
from pathlib import Path

from w2vbench.files.cache import cache_root
from w2vbench.files.finding import from_here
from w2vbench.frameworks.contract import Contestant
from w2vbench.frameworks.custom import CustomFramework
from w2vbench.frameworks.named_code import top_of
from w2vbench.frameworks.python_imports import module_hash
from w2vbench.frameworks.python_trainer import PythonTrainer
from w2vbench.frameworks.sides import Side
from w2vbench.frameworks.sources import Source
from w2vbench.masking import masked
from w2vbench.messages import InputError
from w2vbench.plan.task import Task
from w2vbench.repositories.code import source_hash

RUN_THE_CODE_BESIDE = (
    "to run the code beside each file, use ./ or {folder}, "
    'as in ["env", "PYTHONPATH={folder}", "python", "-m", "mine", …]'
)


def require_different_code(sides: Sequence[Side], tasks: Sequence[Task]) -> None:
    """Refuse two sides that are named differently, but run the same code, since they would pass any change.

    One side may be named twice, for calibration. So may two commits between which no source changed.
    """
    sources = [Source.of(str(side)) for side in sides]
    base, head = (task.framework for task in tasks)
    names = [
        (one.framework, one.path.resolve(), one.ref) if one else side
        for one, side in zip(sources, sides, strict=True)
    ]
    if names[0] == names[1]:
        return
    if _what_it_runs(tasks[0]) == _what_it_runs(tasks[1]) or _is_one_release(base, head):
        if _are_two_commits(sources) and _have_the_same_source(base, head):
            return
        why = "run the same code"
    elif shared := _shared_module(sources, base, head):
        why = f"run the same code, since both import {from_here(shared)}"
    else:
        return
    other_build = f"name the build that has the change, such as {head.name}@./checkout"
    advice = RUN_THE_CODE_BESIDE if isinstance(head, CustomFramework) else other_build
    raise InputError(
        f"{' and '.join(masked(str(side)) for side in sides)} {why}, so the change would not be tested; "
        f"{advice}. To measure the noise, name one side twice"
    )


def _are_two_commits(sources: Sequence[Source | None]) -> bool:
    commits = [source and source.commit() for source in sources]
    return all(commits) and (commits[0] != commits[1] or any(one and one.ref for one in sources))


def _have_the_same_source(base: Contestant, head: Contestant) -> bool:
    """Tell whether there is no change to miss. An installed module may come from anywhere in a trainer's repository."""
    if isinstance(base, CustomFramework) and isinstance(head, CustomFramework):
        return source_hash(top_of(base.path.parent)) == source_hash(top_of(head.path.parent))
    return base.code_sha256() == head.code_sha256()


def _shared_module(sources: Sequence[Source | None], *frameworks: Contestant) -> Path | None:
    """Find a module that a side imports from a working folder, though its own checkout has another version of it."""
    working_folders = {top_of(source.folder.resolve()) for source in sources if source}
    for framework in frameworks:
        if isinstance(framework, CustomFramework) and (command := framework.python_command()):
            own = top_of(framework.path.parent.resolve())
            for place in map(Path.resolve, command.imported_places()):
                for top in (one for one in working_folders - {own} if place.is_relative_to(one)):
                    counterpart = own / place.relative_to(top)
                    if counterpart.exists() and module_hash(counterpart) != module_hash(place):
                        return place
    return None


def _what_it_runs(task: Task) -> object:
    """Return what is equal for two tasks only if they run the same files in the same way."""
    framework = task.framework
    command = task.framework.command(task.job())
    program, *arguments = (os.path.realpath(word) if word.startswith("/") else word for word in command.argv)
    # Environments share their interpreter, and differ in their packages.
    if isinstance(framework, PythonTrainer):
        package = framework.package.find()
        place = package and os.path.realpath(str(package.locate_file("")))
        return program, place, framework.dependencies(), arguments, command.links
    if isinstance(framework, CustomFramework):
        return framework.what_it_runs(task.job())
    return program, arguments, command.links


def _is_one_release(base: Contestant, head: Contestant) -> bool:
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
