"""Races for a leaderboard: who meets whom, each race's share of the budget, and when its verdicts are settled."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial

from w2vbench.commands.train import Result
from w2vbench.messages import Note
from w2vbench.options import Options
from w2vbench.plan import Task
from w2vbench.report.choice import choose
from w2vbench.report.console import as_text
from w2vbench.report.overview import Board, Overview, grouped
from w2vbench.report.terminal import print_overview
from w2vbench.run.race import Budget, StopRule, everyone, in_latest_round, race
from w2vbench.run.run import Run
from w2vbench.run.training import Training
from w2vbench.stats.metric import MEAN_SCORE, Limits
from w2vbench.stats.ranking import Ranking
from w2vbench.store.record import Record

_MOST_IN_ONE_SWEEP = 16  # a larger one races value by value, so that an interruption loses little
_OUT_OF_TIME = Note(
    "the time ran out before every verdict was settled", "raise --time-budget, which covers all settings"
)

Tasks = Mapping[str, Task]  # by the names that they are saved under


class Leaderboard:
    """The end of a race."""

    def __init__(self, results: Sequence[Result]) -> None:
        board = Board([result.record for result in results])
        self.results = {board.label(result.record): result for result in results}
        self.verdicts = board.ranking.verdicts  # on time, memory and the main score
        self.choice = chosen.name if (chosen := choose(board)) else None  # a key of `results`
        self._overview = Overview(board.records, board.records)

    def __repr__(self) -> str:
        return as_text(partial(print_overview, overview=self._overview))

    def _repr_markdown_(self) -> str:
        from w2vbench.report.exports import as_markdown

        return as_markdown(self._overview)


def leaderboard(run: Run, tasks: Sequence[Task]) -> Leaderboard:
    by_name = {run.unused_name(task.id): task for task in {task.id: task for task in tasks}.values()}
    races = Races(run, by_name, tasks[0].plan.options)
    run.prepare(tasks)
    return Leaderboard([races.result(name) for name in by_name])


def until_settled(budget: Budget) -> StopRule:
    """Make the rule that gives rounds to those whose verdicts they could settle. A new leader may bring one back."""

    def still_open(records: Sequence[Record]) -> list[Record]:
        return Ranking(records).unsettled if budget.is_look(records) else in_latest_round(records)

    return still_open


class Races:
    """The races of one run. Each is held when one of its results is first asked for."""

    def __init__(self, run: Run, tasks: Tasks, options: Options) -> None:
        self._run, self._tasks, self._options = run, tasks, options
        self._budget_s = options.time_budget if options.has("time_budget") else None
        self._limits = Limits.parse(options.limit)
        self._limits.require_known(
            [MEAN_SCORE, *(name for task in tasks.values() for name in task.scorer.applicable)]
        )
        self._waiting = group_into_races(tasks)
        self._results: dict[str, Result] = {}
        self._spent_s = 0.0

    def has(self, name: str, task: Task) -> bool:
        """Tell whether a race trains this very task under this name. A test may have changed what it trains."""
        is_open = name in self._results or any(name in tasks for tasks in self._waiting)
        return is_open and _what_decides(self._tasks[name]) == _what_decides(task)

    def result(self, name: str) -> Result:
        if name not in self._results:
            (tasks,) = (tasks for tasks in self._waiting if name in tasks)
            # A test that was changed to train something else has done so by itself, and its result must stand.
            elsewhere = self._run.records().keys() - self._run.resumed.keys() - {name}
            trainings = [
                Training(self._run, tasks[other], other) for other in tasks if other not in elsewhere
            ]
            self._race(trainings)
            self._waiting.remove(tasks)
            self._results |= {one.record.name: Result.of(one) for one in trainings}
            if self._waiting:
                records = [one.record for one in trainings]
                self._run.progress.more_races_follow(records, len(self._waiting), self._seconds_left())
        return self._results[name]

    def _race(self, trainings: Sequence[Training]) -> None:
        rounds, records = self._options.rounds, [one.record for one in trainings]
        for record in records:
            record.budgeted, record.limits = bool(self._budget_s), dict(self._limits.given)
        if self._budget_s:
            share_s = (self._budget_s - self._spent_s) / len(self._waiting)
            budget = Budget(rounds if self._options.has("rounds") else 1, share_s)
            rule, total = until_settled(budget), None
        else:
            budget, rule, total = Budget(rounds), everyone, len(self._tasks) * rounds
        done = sum(
            len(record.rounds) for record in (*records, *(one.record for one in self._results.values()))
        )
        with self._run.progress.listing_rounds(total, done):
            self._spent_s += race(trainings, rule, budget)
        if self._budget_s and Ranking(records).unsettled:
            self._run.warn(_OUT_OF_TIME)

    def _seconds_left(self) -> float | None:
        """Return the rest of the budget, or else what the rounds so far suggest, token for token."""
        if self._budget_s:
            return self._budget_s - self._spent_s
        tokens = {name: task.corpus.summary.tokens for name, task in self._tasks.items()}
        done = sum(len(result.record.rounds) * tokens[name] for name, result in self._results.items())
        to_do = sum(self._options.rounds * tokens[name] for tasks in self._waiting for name in tasks)
        return self._spent_s * to_do / done if done else None


def group_into_races(tasks: Tasks) -> list[Tasks]:
    """Group tasks by named setting and corpus, whatever is swept over that setting."""
    races = []
    for sweep in _split(tasks, lambda task: (task.setting.name, task.corpus.path)):
        is_large = len(sweep) > _MOST_IN_ONE_SWEEP
        races += _split(sweep, lambda task: task.setting.values.learning) if is_large else [sweep]
    return races


def _split(tasks: Tasks, key: Callable[[Task], Hashable]) -> list[Tasks]:
    return list(map(dict, grouped(tasks.items(), lambda named: key(named[1]))))


def _what_decides(task: Task) -> tuple[object, ...]:
    work = task.framework, task.setting, task.corpus, task.first_seed, task.plan.options.rounds
    return *work, task.scorer, task.thresholds, task.timeout_s
