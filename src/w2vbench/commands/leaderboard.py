"""Races for a leaderboard: who meets whom, each race's share of the budget, and when its verdicts are settled."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from w2vbench.commands.train import Result, run_alternative
from w2vbench.messages import Note, listed
from w2vbench.options import Options
from w2vbench.plan.task import Task
from w2vbench.report.boards import Board, grouped
from w2vbench.report.console import as_text
from w2vbench.report.overview import Overview
from w2vbench.report.progress import training_name
from w2vbench.report.terminal import print_overview
from w2vbench.run.race import (
    Budget,
    StopRule,
    all_until,
    everyone,
    in_latest_round,
    race,
    rounds_done,
    seconds_in_children,
)
from w2vbench.run.run import Run
from w2vbench.run.training import Training
from w2vbench.stats.choice import choose
from w2vbench.stats.copying import needs_a_second_seed
from w2vbench.stats.estimate import LOOKS
from w2vbench.stats.metric import MEAN_SCORE, Limits
from w2vbench.stats.ranking import Ranking
from w2vbench.store.record import TIME, Record, Skip

_MOST_IN_ONE_SWEEP = 16  # a larger one races value by value, so that an interruption loses little
_OUT_OF_TIME = Note(
    "the time ran out before every verdict was settled", "raise --time-budget, which covers all settings"
)

Tasks = Mapping[str, Task]  # by the names that they are saved under


class Leaderboard:
    """The end of a race."""

    def __init__(
        self, results: Sequence[Result], alternatives: Sequence[Result | Skip] = (), verbose: bool = False
    ) -> None:
        board = Board([result.record for result in results])
        self.results = {board.label(result.record): result for result in results}
        self.verdicts = board.ranking.verdicts if results else []  # on time, memory and the main score
        chosen = choose(board.ranking) if results else None
        self.choice = chosen.name if chosen else None  # a key of `results`
        others = [one for one in alternatives if isinstance(one, Result)]
        records = [*board.records, *(one.record for one in others)]
        self._overview = Overview(records, records)
        self.alternatives = by_label(self._overview, others)
        self.best_method = best_method(self._overview)  # `word2vec`, or a key of `alternatives`
        self.skips = {one.framework: one.reason for one in alternatives if isinstance(one, Skip)}
        self._verbose = verbose

    def __repr__(self) -> str:
        text = as_text(partial(print_overview, overview=self._overview, verbose=self._verbose))
        return "\n".join([*(f"skipped: {reason}" for reason in self.skips.values()), text])

    def _repr_markdown_(self) -> str:
        from w2vbench.report.exports import as_markdown

        return as_markdown(self._overview)


def leaderboard(run: Run, tasks: Sequence[Task], verbose: bool) -> Leaderboard:
    by_name = {run.unused_name(task.id): task for task in {task.id: task for task in tasks}.values()}
    trainings = {name: task for name, task in by_name.items() if task.framework.is_word2vec}
    races = Races(run, trainings, tasks[0].plan.options)
    run.prepare(tasks)
    results = {name: result for held in races.run_each() for name, result in held.items()}
    spent_s = seconds_in_children([result.record for result in results.values()])
    others = [
        run_alternative(run, task, name, spent_s) for name, task in by_name.items() if name not in trainings
    ]
    return Leaderboard([results[name] for name in trainings], others, verbose)


def by_label(overview: Overview, results: Sequence[Result]) -> dict[str, Result]:
    """Put each alternative's result under the name of its row."""
    labels = {record.name: board.label(record) for board in overview.methods for record in board.others}
    return {labels[result.record.name]: result for result in results}


def best_method(overview: Overview) -> str | None:
    return next((board.choice.method for board in overview.methods if board.choice), None)


def until_settled(budget: Budget) -> StopRule:
    """Make the rule that gives rounds to those whose verdicts they could settle. A new leader may bring one back."""

    def still_open(records: Sequence[Record]) -> list[Record]:
        return Ranking(records).unsettled if budget.is_look(records) else in_latest_round(records)

    return still_open


def unconfirmed_pair(records: Sequence[Record]) -> Sequence[Record]:
    """Return the two whose order decides the choice, if it is close and only turns have measured it."""
    choice = choose(Ranking(records))
    return choice.unconfirmed_pair if choice else ()


def leaving_time_to_confirm(rule: StopRule, budget: Budget, spent_s: Callable[[], float]) -> StopRule:
    """Make a rule stop before a round that would take the time which a close pair needs for a few whole runs."""

    def still_open(records: Sequence[Record]) -> Sequence[Record]:
        wanted = rule(records)
        done = rounds_done(records)
        if done < budget.rounds or not (pair := unconfirmed_pair(records)):
            return wanted
        to_come = [*wanted, *list(pair) * min(done + 1, LOOKS[0])]
        return wanted if spent_s() + _cost_s(to_come, records, spent_s()) < budget.seconds else []

    return still_open


def _cost_s(some: Sequence[Record], records: Sequence[Record], spent_s: float) -> float:
    """Predict the time of one more round of each, with its share of the scoring, from what all have spent."""
    return sum(one.median(TIME) or 0 for one in some) * spent_s / seconds_in_children(records)


class Races:
    """The races of one run, which share its budget."""

    def __init__(self, run: Run, tasks: Tasks, options: Options) -> None:
        self._run = run
        self._tasks = tasks
        self._options = options
        self._budget_s = options.time_budget if options.has("time_budget") else None
        self._limits = Limits.parse(options.limit)
        if tasks:
            self._limits.require_known(
                [MEAN_SCORE, *(name for task in tasks.values() for name in task.scorer.applicable)]
            )
        self._waiting = group_into_races(tasks)
        self._results: dict[str, Result] = {}
        self._spent_s = 0.0

    def run_each(self) -> Iterator[dict[str, Result]]:
        """Run one race after another, and yield the results of each."""
        while self._waiting:
            trainings = [Training(self._run, task, name) for name, task in self._waiting[0].items()]
            self._race(trainings)
            del self._waiting[0]
            self._results |= (results := {one.record.name: Result.of(one) for one in trainings})
            if self._waiting:
                records = [one.record for one in trainings]
                self._run.progress.more_races_follow(records, len(self._waiting), self._seconds_left())
            yield results

    def _race(self, trainings: Sequence[Training]) -> None:
        rounds = self._options.rounds
        records = [one.record for one in trainings]
        for one in trainings:
            one.record.budgeted = bool(self._budget_s)
            one.record.limits = dict(self._limits.given)
        started = self._run.clock.now() - seconds_in_children(records)  # of a resumed race

        def spent_s() -> float:
            return self._run.clock.now() - started

        if self._budget_s:
            share_s = (self._budget_s - self._spent_s) / len(self._waiting)
            budget = Budget(rounds if self._options.has("rounds") else 1, share_s)
            rule = leaving_time_to_confirm(until_settled(budget), budget, spent_s)
            total = None
        else:
            budget = Budget(rounds)
            rule = everyone
            total = len(self._tasks) * rounds
        done = sum(
            len(record.rounds) for record in (*records, *(one.record for one in self._results.values()))
        )
        with self._run.progress.listing_rounds(total, done):
            race(trainings, rule, budget)
        rivals = [one for one in trainings if one.record.is_valid]
        if rivals[1:] and (suspects := [one for one in rivals if needs_a_second_seed(one.record)]):
            self._confirm(suspects, 1, "a second seed, to tell speed from copying")
        if pair := unconfirmed_pair(records):
            most = min(len(record.rounds) for record in pair)
            if self._budget_s:
                most = min(most, int((budget.seconds - spent_s()) / _cost_s(pair, records, spent_s())))
            if most > 1:  # a single round could confirm nothing
                both = [one for one in trainings if one.record in pair]
                self._confirm(both, most, "one after the other, to confirm a close lead")
        self._spent_s += spent_s()
        if self._budget_s and (Ranking(records).unsettled or unconfirmed_pair(records)):
            self._run.warn(_OUT_OF_TIME)

    def _confirm(self, trainings: Sequence[Training], rounds: int, what: str) -> None:
        """Race these again as whole runs with new seeds, and save the rounds in their records."""
        records = [one.record for one in trainings]
        self._run.progress.say(f"{listed(list(map(training_name, records)))}: {what}")
        run = self._run.with_confirmation_journal()
        plan = trainings[0].task.plan.changed(whole_runs=True)
        seed = 1 + max(one.seed for record in records for one in (*record.rounds, *record.confirming_rounds))
        tasks = {one.record.name: replace(one.task, plan=plan, first_seed=seed) for one in trainings}
        again = [
            Training(run, task, f"{name} {seed}", f"{task.id}-seed{seed}") for name, task in tasks.items()
        ]
        race(again, all_until(lambda _: False, Budget(rounds)), Budget(rounds))
        for record, repeat in zip(records, again, strict=True):
            repeat.delete_vectors()
            record.confirming_rounds = [*record.confirming_rounds, *repeat.record.rounds]
            if not (outcome := repeat.record).is_valid:  # as in any other round
                record.status = outcome.status
                record.message = outcome.message
                record.log = outcome.log
            self._run.write_entry(record)
        self._run.progress.clear()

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
