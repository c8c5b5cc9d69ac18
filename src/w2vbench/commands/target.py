"""--target: the fewest epochs that reach a score."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from w2vbench.commands.train import Result, train
from w2vbench.messages import InputError
from w2vbench.options import MOST_EPOCHS
from w2vbench.plan.task import Task
from w2vbench.quality.scorer import shortfalls
from w2vbench.run.race import Budget, StopRule, everyone, race
from w2vbench.run.run import Run
from w2vbench.run.training import Training
from w2vbench.store.record import Record


def searches(run: Run, tasks: Mapping[str, Task]) -> Iterator[dict[str, Result]]:
    """Search for each task, and then race those that reached the target, so that their times are paired."""
    results = {name: search(run, task, name) for name, task in tasks.items()}
    finalists = {name: result for name, result in results.items() if result.record.reaches_target}
    if len(finalists) > 1:
        results |= _final_race(run, tasks, finalists)
    yield results


def _final_race(run: Run, tasks: Mapping[str, Task], finalists: Mapping[str, Result]) -> dict[str, Result]:
    """Train each one's winning try again with the same seeds, and put the new rounds in place of the old."""
    run.progress.say(f"racing the {len(finalists)} that reached the target")
    aside = run.with_confirmation_journal()
    trainings = {}
    for name, found in finalists.items():
        task = tasks[name].changed(epochs=found.record.settings.epochs)
        trainings[name] = Training(aside, task, found.record.name, f"{task.id}-final")
    rounds = next(iter(tasks.values())).plan.options.rounds
    with run.progress.listing_rounds(rounds * len(trainings)):
        race(list(trainings.values()), everyone, Budget(rounds))
    raced = {}
    for name, training in trainings.items():
        training.delete_vectors()
        if (record := run.adopt(training.record)).reaches_target or record.has_failed:
            run.write_entry(record)
            raced[name] = replace(Result.of(training), vectors=finalists[name].vectors)
        else:  # threads make scores vary, even with one seed
            run.warn(
                f"{training.task.id} missed the target in the race, so its time is that of its search, unpaired"
            )
    return raced


def search(run: Run, task: Task, name: str = "") -> Result:
    """Return the try with the fewest epochs that reaches the plan's target, or else the last one.

    Each try is saved under `name`, with its own id in place of the task's.
    """
    plan = task.plan
    tries = dict[int, Result]()
    if not plan.target:
        raise InputError("a search needs a target, such as target={'heldout': 0.7}")

    def reaches(epochs: int) -> bool:
        if any(one.record.has_failed for one in tries.values()):
            return False
        # Each try starts afresh, since the learning rate's decay depends on the length of the training.
        attempt = task.changed(epochs=epochs)
        tries[epochs] = train(
            run, attempt, name.replace(task.id, attempt.id), while_in_reach(plan.options.rounds)
        )
        return tries[epochs].record.reaches_target

    longest = task if "epochs" in plan.given_settings else task.changed(epochs=MOST_EPOCHS)
    fewest = fewest_epochs(reaches, task.framework.counted_epochs(longest.setting.values))
    *_, last = tries.values()
    return tries[fewest] if fewest and not last.record.has_failed else last


def fewest_epochs(reaches: Callable[[int], bool], most: int) -> int | None:
    """Double until it is reached, then halve the gap down to a tenth, below which noise would decide.

    It starts at 1, because a small corpus is overfitted: more epochs can miss what fewer reach.
    """
    too_few = 0
    enough = 1
    while not reaches(enough):
        if enough == most:
            return None
        too_few = enough
        enough = min(2 * enough, most)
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
