"""--target: the fewest epochs that reach a score."""

from collections.abc import Callable, Sequence

from w2vbench.commands.train import Result, train
from w2vbench.messages import InputError
from w2vbench.options import MOST_EPOCHS
from w2vbench.plan import Task
from w2vbench.quality.scorer import shortfalls
from w2vbench.run.race import StopRule
from w2vbench.run.run import Run
from w2vbench.store.record import Record


def search(run: Run, task: Task, name_of: Callable[[Task], str] = lambda task: "") -> Result:
    """Return the try with the fewest epochs that reaches the plan's target, or else the last one."""
    plan, tries = task.plan, dict[int, Result]()
    if not plan.target:
        raise InputError("a search needs a target, such as target={'heldout': 0.7}")

    def reaches(epochs: int) -> bool:
        if any(one.record.has_failed for one in tries.values()):
            return False
        # Each try starts afresh, since the learning rate's decay depends on the length of the training.
        attempt = task.changed(epochs=epochs)
        tries[epochs] = train(run, attempt, name_of(attempt), while_in_reach(plan.options.rounds))
        return tries[epochs].record.reaches_target

    fewest = fewest_epochs(
        reaches, task.setting.values.epochs if "epochs" in plan.given_settings else MOST_EPOCHS
    )
    *_, last = tries.values()
    return tries[fewest] if fewest and not last.record.has_failed else last


def fewest_epochs(reaches: Callable[[int], bool], most: int) -> int | None:
    """Double until it is reached, then halve the gap down to a tenth, below which noise would decide.

    It starts at 1, because a small corpus is overfitted: more epochs can miss what fewer reach.
    """
    too_few, enough = 0, 1
    while not reaches(enough):
        if enough == most:
            return None
        too_few, enough = enough, min(2 * enough, most)
    while enough - too_few > max(1, enough // 10):
        middle = (too_few + enough) // 2
        too_few, enough = (too_few, middle) if reaches(middle) else (middle, enough)
    return enough


def while_in_reach(rounds: int) -> StopRule:
    """Make the rule that stops a try once so many rounds have missed a score that the median of all must miss it."""

    def misses(record: Record, name: str) -> int:
        return sum(bool(shortfalls(one.quality, {name: record.target[name]})) for one in record.rounds)

    def still_open(records: Sequence[Record]) -> list[Record]:
        return [one for one in records if all(2 * misses(one, name) <= rounds for name in one.target)]

    return still_open
