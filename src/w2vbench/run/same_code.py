"""Two sides that run the very same code would pass any change, since the change is not tested."""

import os
from collections.abc import Sequence

from w2vbench.files.cache import cache_root
from w2vbench.files.masking import masked
from w2vbench.frameworks.contract import Framework
from w2vbench.frameworks.custom import CustomFramework
from w2vbench.frameworks.python_trainer import PythonTrainer
from w2vbench.frameworks.sources import Source
from w2vbench.messages import InputError
from w2vbench.plan import Task
from w2vbench.run.run import RUN_THE_CODE_BESIDE, Side


def require_different_code(sides: Sequence[Side], tasks: Sequence[Task]) -> None:
    """Refuse two sides that are named differently, but run the same code.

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
    advice = RUN_THE_CODE_BESIDE if isinstance(head, CustomFramework) else other_build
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
