"""`tune`: search the settings on one half of the questions, and test the winner on the other."""

import math
import os
import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from w2vbench.alternatives.adapters import Alternative
from w2vbench.commands.train import Result, run_alternative, train
from w2vbench.commands.tune.chart import trials_page
from w2vbench.commands.tune.result import (
    Tuned,
    exceeded_limits,
    tuned_values,
)
from w2vbench.commands.tune.search_space import RANDOM_TRIALS, SearchSpace, Trial
from w2vbench.flags import to_flags
from w2vbench.frameworks.custom import CustomFramework
from w2vbench.messages import InputError, Note, counted
from w2vbench.options import Options
from w2vbench.plan.task import Task, export_commands
from w2vbench.report import wording
from w2vbench.report.boards import Methods
from w2vbench.run.race import Budget, everyone, race
from w2vbench.run.resumable import Work
from w2vbench.run.run import Run
from w2vbench.run.training import Training, blank_record
from w2vbench.stats.comparison import Comparison
from w2vbench.stats.estimate import in_a_race
from w2vbench.stats.metric import Limits, Metric, main_score
from w2vbench.store.migrations import former_tuning_keys
from w2vbench.store.record import MEMORY, TIME, TRAINING_TIME, Record, Skip, Status

VALIDATION, TEST = 0, 1  # the halves of the questions
_TRIALS, _CHART = "trials", "chart.html"  # not .json, or a report would take them for runs
_TRIALS_AIMED_AT = 30  # at the least; it sets how long one may take
_LONGEST_MULTIPLE = 8  # of the default's time; a fast framework spends the rest on more trials
_SHORTEST_SHARE = 0.3  # of the default's time; with less left, no trial could compete
_OVERRUN = 2  # a trial's time is only predicted
_RISK = 0.025  # at each end of a gain's interval


class Tuning:
    def __init__(self, run: Run, starts: Sequence[Task]) -> None:
        """Prepare a search from these tasks. The first is the default, which the winner must beat."""
        plan = starts[0].plan
        self._starts = starts
        self._options = plan.options
        fixed = sorted(plan.given_settings)
        for start in starts:
            start.check()
        self._space = SearchSpace(starts, fixed, starts[0].corpus.summary.counts, plan.options.seed)
        if not (self._space.varies or starts[1:]):
            raise InputError(
                "there is nothing to search: each setting that tune varies is given, or is ignored by the framework"
            )
        self._metric = _main_score_of_both_halves(starts)
        trainers = [(one.framework.name, one.framework.parameters) for one in starts]
        limits = [plan.options.max_train_time, plan.options.max_memory, plan.options.min_quality]
        former_keys = former_tuning_keys(
            starts, [blank_record("", one) for one in starts], run.machine.hardware()
        )
        work = Work("tune", plan, [trainers, fixed, limits], _CHART, list(former_keys))
        opened = work.open(run)
        opened.prepare(starts)  # a build may change a trainer's code
        self._run = work.on_same_inputs(opened, [one.framework for one in starts])
        self._run.prepare(starts)
        self._trials = self._run.folder.read_state(_TRIALS, list[Trial]) or []
        self._began = self._run.clock.now() - self._spent_s

    def tune(self) -> Tuned:
        self._search()
        default: Result | None = None
        while best := self._best:
            default = default or self._test("default", self._starts[0])
            if self._score(default.record) is None:
                raise InputError(
                    f"the default fails with a new seed: {default.explanation or 'it has no score'}"
                )
            task = self._starts[best.start].changed(**best.settings.model_dump())
            winner = default if task.id == self._starts[0].id else self._test("winner", task)
            if self._score(winner.record) is not None:
                return self._outcome(default, winner)
            best.fault = "failed with a new seed"
            self._run.folder.write_state(_TRIALS, self._trials, list[Trial])
        raise InputError(
            f"none of the {len(self._trials)} trials can be used (the last: {self._trials[-1].fault}); "
            "loosen the limit that they miss, or raise --time-budget to go on"
        )

    def _search(self) -> None:
        run = self._run
        trials = self._trials
        if self._metric.name == "heldout":
            run.warn(wording.HELDOUT_RANKS_POORLY)
        if trials:
            run.progress.say(f"going on after {len(trials)} trials, which took {self._spent_s:.0f} s")
        else:
            self._try(0, {}, self._starts[0])
        self._say_if_over_budget()
        while len(trials) < len(self._starts):
            self._try(len(trials), {}, self._starts[len(trials)])
        while self._space.varies and (longest_s := longest_next_trial(trials, self._options)):
            start, drawn, task = self._space.next_trial(trials, longest_s)
            timeout_s = min(
                filter(None, [_OVERRUN * longest_s, task.timeout_s, self._options.max_train_time])
            )
            self._try(start, drawn, replace(task, timeout_s=timeout_s))
        if self._shortage:
            run.warn(self._shortage)

    def _say_if_over_budget(self) -> None:
        """Say how long the least useful work takes: a trial of each start, and the test of the default and a winner."""
        options = self._options
        trials = self._trials
        untried = max(0, len(self._starts) - len(trials))
        left = untried + options.rounds * (2 if untried or self._best is not trials[0] else 1)
        if (least_s := self._spent_s + left * trials[0].spent_s) > options.time_budget:
            self._run.warn(
                f"--time-budget {options.time_budget:g} is too small: an answer needs "
                f"{counted(left, 'more training')}, so this will take about {math.ceil(least_s)} s in all; "
                "for less, lower --rounds or --epochs"
            )

    @property
    def _shortage(self) -> Note | None:
        if not self._space.varies or len(self._trials) > RANDOM_TRIALS:
            return None
        enough_s = (_TRIALS_AIMED_AT + 2 * self._options.rounds) * self._trials[0].spent_s
        return Note(
            f"the budget allowed only {counted(len(self._trials), 'trial')}, too few to learn from",
            f"--time-budget {enough_s:.0f} would allow a search",
        )

    @property
    def _spent_s(self) -> float:
        return sum(one.spent_s for one in self._trials)

    @property
    def _best(self) -> Trial | None:
        return _best_of(self._trials)

    def _score(self, record: Record) -> float | None:
        """Return the mean of the main score over its rounds, if all of them have one."""
        has_all = all(0 < len(record.figures(name)) == len(record.rounds) for name in self._metric.sets)
        return fmean(self._metric.figures(record)) if has_all else None

    def _try(self, start: int, drawn: dict[str, float], task: Task) -> None:
        run = self._run
        number = len(self._trials) + 1
        # A low score is an answer here, so only the user's own thresholds apply.
        task = replace(task, half=VALIDATION, given_thresholds=task.plan.minimums)
        training = Training(run, task, f"trial {number} {task.id}", f"{run.folder.path.name}-trial{number}")
        title = f"trial {number}, after {self._spent_s:.0f} of {self._options.time_budget:.0f} s"
        with run.progress.titled(title):
            race([training], everyone, Budget(rounds=1))
        training.delete_vectors()
        if (score := self._score(record := training.record)) is None and number == 1:
            raise InputError(
                f"the default fails, so nothing can be compared with it: {training.explain_failure()}"
            )
        trial = Trial(
            start=start,
            drawn=drawn,
            settings=record.settings,
            score=score,
            time_s=task.timeout_s if record.status is Status.TIMED_OUT else record.median(TIME),
            training_s=record.median(TRAINING_TIME),
            peak_mib=record.median(MEMORY),
            spent_s=run.clock.now() - self._began - self._spent_s,
            fault=self._why_it_cannot_win(record),
        )
        self._trials.append(trial)
        run.folder.write_state(_TRIALS, self._trials, list[Trial])
        figures = None if score is None else f"{self._metric.name} {score:.3f} in {trial.time_s:.1f} s"
        outcome = ", ".join(
            filter(None, [figures, trial.fault, "the best so far" if trial is self._best else None])
        )
        run.progress.say(
            f"[{title}] {task.framework.name} {task.setting.name}, {tuned_values(trial.settings)}: {outcome}"
        )

    def _why_it_cannot_win(self, record: Record) -> str | None:
        if not record.is_valid:
            return record.status.replace("_", " ")
        if self._score(record) is None:
            return "no score"
        return next((f"over {flag}" for flag in exceeded_limits(record, self._options)), None)

    def _test(self, role: str, task: Task) -> Result:
        """Train on the half and the seeds that the search never saw, since the best of many trials is partly luck."""
        run = self._run
        seeds = counted(self._options.rounds, "new seed")
        run.progress.say(f"testing the {role} on the other half of the questions, with {seeds}")
        compared = task.plan.tasks_with_alternatives([task.framework])[0]
        task = replace(
            task,
            half=TEST,
            given_thresholds={},
            first_seed=task.first_seed + 1,
            meets_other_methods=compared.meets_other_methods,
            meets_other_vocabularies=compared.meets_other_vocabularies,
        )
        result = train(run, task, f"{role} {task.id}", file_stem=f"{run.folder.path.name}-{role}")
        if not result.ok:
            result.record.rounds.clear()
        return result

    def _alternatives(self) -> dict[Record, Task]:
        """Run the other methods on the half of the questions that the winner was tested on."""
        start = self._starts[0]
        tasks = {}
        for task in start.plan.tasks_with_alternatives([start.framework]):
            if isinstance(task.framework, Alternative):
                task = replace(task, half=TEST, first_seed=task.first_seed + 1)
                outcome = run_alternative(self._run, task, f"alternative {task.id}", self._spent_s)
                if isinstance(outcome, Skip) or outcome.explanation:
                    self._run.warn(outcome.reason if isinstance(outcome, Skip) else str(outcome.explanation))
                else:
                    tasks[outcome.record] = task
        return tasks

    def _score_at_chance(self, record: Record) -> float | None:
        """Return its score if random vectors, or mere frequency, score at least as well."""
        score = self._score(record) or 0
        return score if score <= record.chance.get(self._metric.name, -1) else None

    def _outcome(self, default: Result, tested: Result) -> Tuned:
        at_chance = (
            None if tested is default or self._trials[0].fault else self._score_at_chance(tested.record)
        )
        winner = tested if at_chance is None else default
        alternatives = self._alternatives()
        low = 0.0
        high = 0.0
        if winner is not default:
            low, high = Comparison(
                self._metric, in_a_race(self._metric, default.record, winner.record), _RISK
            ).interval
        for loser in (one for one in (default, tested) if one is not winner and one.vectors):
            Path(str(loser.vectors)).unlink(missing_ok=True)
        assert winner.vectors
        is_better = low > 0 or exceeded_limits(default.record, self._options)
        methods = {winner.record: self._task_of(winner.record), **alternatives}
        tuned = Tuned(
            score=self._metric.name,
            default=self._score(default.record) or 0,
            best=self._score(winner.record) or 0,
            low=low,
            high=high,
            methods=Methods([winner.record], list(alternatives)) if alternatives else None,
            exports=export_commands({record.name: task for record, task in methods.items()}),
            flags=self._flags(winner.record),
            vectors=winner.vectors,
            chart=self._run.folder.path / _CHART,
            trials=self._trials,
            records=(default.record, winner.record),
            options=self._options,
            score_at_chance=at_chance,
            shortage=self._shortage,
            export_command=self._task_of((winner if is_better else default).record).export_command,
        )
        self._run.folder.write_text(_CHART, trials_page(tuned, [one.framework.name for one in self._starts]))
        return tuned

    def _task_of(self, record: Record) -> Task:
        own = (
            one
            for one in self._starts
            if (one.framework.name, one.setting.name) == (record.framework, record.named_setting)
            and one.framework.parameters == record.parameters
        )
        return next(own).changed(**record.settings.model_dump())

    def _flags(self, record: Record) -> str:
        framework = self._task_of(record).framework
        file = os.path.relpath(framework.path) if isinstance(framework, CustomFramework) else None
        values = {
            "add_framework": file,
            "frameworks": framework.name,
            **record.settings.stated,
            "workers": None,
            "parameters": framework.varied_parameters or None,
        }
        return shlex.join(to_flags(values))


def longest_next_trial(trials: Sequence[Trial], options: Options) -> float | None:
    """Return how long the next trial may take, or None if the rest of the budget is needed for the test."""
    budget_s = options.time_budget
    rounds = options.rounds
    default = trials[0]
    scoring_s = default.spent_s - (default.time_s or 0)
    left_s = budget_s - sum(one.spent_s for one in trials) - rounds * default.spent_s - scoring_s
    default_s = default.time_s or 0
    affordable_s = min(budget_s / _TRIALS_AIMED_AT, _LONGEST_MULTIPLE * default_s)
    usual_s = options.max_train_time or max(default_s, affordable_s)
    beside_the_best = left_s - rounds * (_best_of(trials) or default).spent_s
    as_the_winner = (left_s - rounds * scoring_s) / (1 + rounds)
    longest_s = min(usual_s, beside_the_best, as_the_winner)
    return longest_s if longest_s >= _SHORTEST_SHARE * min(usual_s, default_s) else None


def _best_of(trials: Sequence[Trial]) -> Trial | None:
    return max((one for one in trials if not one.fault), key=lambda one: one.score or 0, default=None)


def _main_score_of_both_halves(starts: Sequence[Task]) -> Metric:
    first, *others = (replace(task, half=half).scorer for task in starts for half in (VALIDATION, TEST))
    scores = [name for name in first.applicable if all(one.applicable[name] for one in (first, *others))]
    if metric := main_score(scores, first.evaluation.added_sets, first.evaluation.probes, Limits()):
        return metric
    raise InputError(
        f"{starts[0].corpus.name} has too few questions to choose on one half and test on the other; "
        "add --next-item, a set of your own, or more text"
    )
