"""The races of one run: who meets whom, and each one's share of the budget."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace

from w2vbench.gate.metrics import Limits
from w2vbench.library.outcomes import Result
from w2vbench.library.rounds import Rounds
from w2vbench.library.run import Run
from w2vbench.messages import counted
from w2vbench.options import RunOptions
from w2vbench.ranking.contestant import MEAN_SCORE
from w2vbench.report import wording
from w2vbench.report.overview import grouped
from w2vbench.report.terminal import print_in_brief
from w2vbench.runner import caveats
from w2vbench.runner.race import Race
from w2vbench.runner.training import Task, Training
from w2vbench.settings import EXECUTION_SETTINGS

_MOST_IN_ONE_SWEEP = 16  # a larger one races value by value, so that an interruption loses little

Tasks = Mapping[str, Task]  # by the names that they are saved under


class Races:
    """Each is held when one of its results is first asked for."""

    def __init__(self, run: Run, tasks: Tasks, options: RunOptions) -> None:
        self._run, self._tasks, self._options = run, tasks, options
        self._limits = Limits.parse(options.limit)
        self._limits.require_known(
            [MEAN_SCORE, *(name for task in tasks.values() for name in task.scorer.applicable)]
        )
        self._waiting = _fields(tasks)
        self._results: dict[str, Result] = {}
        resumed = [finished for record in run.resumed.values() for finished in record.rounds]
        self._finished, self._spent_s = len(resumed), sum(finished.wall_s for finished in resumed)

    def has(self, name: str, task: Task) -> bool:
        is_open = name in self._results or any(name in field for field in self._waiting)
        return is_open and self._tasks[name] == replace(task, id=self._tasks[name].id)

    def result(self, name: str, rounds: int) -> Result:
        if name not in self._results:
            (field,) = (field for field in self._waiting if name in field)
            # A test that was changed to train something else has done so by itself, and its result must stand.
            elsewhere = self._run.records().keys() - self._run.resumed.keys() - {name}
            trainings = [
                self._run.new_training(other, task) for other, task in field.items() if other not in elsewhere
            ]
            self._hold(trainings, rounds)
            self._waiting.remove(field)
            self._results |= {one.record.name: self._run.outcome(one) for one in trainings}
            if self._waiting:
                self._show_so_far(trainings)
        return self._results[name]

    def _show_so_far(self, trainings: Sequence[Training]) -> None:
        status = self._run.status
        status.clear()
        if len(trainings) > 1:
            print_in_brief(status.console, self._run.board([one.record for one in trainings]))
        if (left_s := self._seconds_left()) is not None:
            status.say(f"{counted(len(self._waiting), 'race')} to go, {wording.duration(left_s)}\n", "bold")

    def _seconds_left(self) -> float | None:
        """The rest of the budget, or else what the rounds so far suggest, token for token."""
        if budget_s := self._options.given_budget_s:
            return budget_s - self._spent_s
        records, done, to_do = self._run.records(), 0, 0
        for name, task in self._tasks.items():
            rounds = len(records[name].rounds) if name in records else 0
            done += rounds * task.corpus.summary.tokens
            if any(name in field for field in self._waiting):
                to_do += (self._options.rounds - rounds) * task.corpus.summary.tokens
        return self._spent_s * to_do / done if done else None

    def _hold(self, trainings: Sequence[Training], count: int) -> None:
        run, budget_s, first = self._run, self._options.given_budget_s, trainings[0].record
        total = "" if budget_s else f"/{len(self._tasks) * count}"
        for one in trainings:
            one.record.budgeted, one.record.limits = bool(budget_s), dict(self._limits.given)

        def on_end(one: Training) -> None:
            self._finished += 1
            run.note_round(one.record, f"[{self._finished}{total}] {wording.training(one.record)}")

        def on_restart(taken_back: Sequence[Training]) -> None:
            self._finished -= len(taken_back)
            for one in taken_back:
                run.keep(one.record)
            run.status.say(f"this round starts again, {wording.timing(first)}")

        race = Race(trainings, self._options.why_whole_runs, on_end, on_restart)
        rounds, started = Rounds(run, race), race.clock.now()
        if len(trainings) > 1:
            run.status.say(f"a race of {len(trainings)}, {wording.timing(first)}")
        if budget_s:
            fewest = count if "rounds" in self._options.model_fields_set else 1
            rounds.until_settled(fewest, (budget_s - self._spent_s) / len(self._waiting))
        else:
            rounds.up_to(count)
        self._spent_s += race.clock.now() - started
        if any(one.record.busy for one in trainings):
            run.warn(caveats.BUSY)


def _fields(tasks: Tasks) -> list[Tasks]:
    """Who races whom: all under one named setting on one text, whatever is swept over it."""
    fields = []
    for sweep in _split(tasks, lambda task: (task.setting.name, task.corpus.path)):
        fields += _split(sweep, _learning) if len(sweep) > _MOST_IN_ONE_SWEEP else [sweep]
    return fields


def _split(tasks: Tasks, key: Callable[[Task], Hashable]) -> list[Tasks]:
    return list(map(dict, grouped(tasks.items(), lambda entrant: key(entrant[1]))))


def _learning(task: Task) -> str:
    return task.setting.values.model_dump_json(exclude=set(EXECUTION_SETTINGS))
