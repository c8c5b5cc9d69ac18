"""Search the settings on one half of the questions, and judge the winner on the other."""

import hashlib
import os
import time
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import count
from statistics import fmean

from w2vbench.errors import InputError
from w2vbench.files.writing import atomic_write
from w2vbench.frameworks.custom import CustomFramework
from w2vbench.library.run import Run
from w2vbench.library.search_space import RANDOM_TRIALS, SearchSpace
from w2vbench.materials import Materials
from w2vbench.options import TuneOptions
from w2vbench.plan import Entry
from w2vbench.quality.scorer import Scorer
from w2vbench.ranking.contestant import MEAN_SCORE, Contestant, main_among
from w2vbench.ranking.gaps import score_gap
from w2vbench.report.tuned import Tuned, chart_page, trial_line
from w2vbench.report.wording import HELDOUT_RANKS_POORLY, counted
from w2vbench.results.record import Record, Status
from w2vbench.results.run_folder import RunFolder
from w2vbench.results.trials import Trial, read_trials, write_trials
from w2vbench.runner.training import Task, Training, blank_record

VALIDATION, TEST = 0, 1
_TRIALS, _CHART = "trials", "chart.html"  # not .json, or a report would take it for a run
_TRIALS_AIMED_AT = 30  # at the least; it sets how long one may take
_SHORTEST_SHARE = 0.3  # of the default's time; with less left, no trial could compete
_OVERRUN = 2  # a trial's time is only predicted
_RISK = 0.025  # at each end of the gain's interval


class Tuning:
    def __init__(
        self,
        run: Run,
        materials: Materials,
        starts: Sequence[Entry],
        fixed: Collection[str],
        limits: TuneOptions,
    ) -> None:
        """The first of `starts` is the default, which the winner must beat."""
        self._materials, self._starts, self._limits = materials, starts, limits
        self._options = materials.plan.options
        self._halves: dict[tuple[Scorer, int], Scorer] = {}
        tasks = [self._task(start, VALIDATION) for start in starts]
        self._space = SearchSpace(starts, fixed, tasks[0].corpus.summary.counts, self._options.seed)
        if not (self._space.varies or starts[1:]):
            raise InputError(
                "there is nothing to search: each setting that tune varies is given, or is ignored by the framework"
            )
        # A search that was killed finds its folder again. One that ended has its chart, and is not reused.
        work = [[blank_record("", task).model_dump_json() for task in tasks], sorted(fixed), limits]
        key = hashlib.sha256(ascii([*work, self._options.seed, run.machine.hardware()]).encode()).hexdigest()[
            :12
        ]
        places = (run.output.runs / f"tune-{key}-{number}" for number in count(1))
        folder = RunFolder(next(place for place in places if not (place / _CHART).exists()))
        if not folder.claim():
            raise InputError(f"this search is already running, in {folder.path}; wait for it to end")
        self._run = Run(run.options, run.status, folder)
        self._trials = read_trials(folder.path / _TRIALS)
        self._run.resumed.clear()  # the test is always made afresh
        self._run.get_ready([materials.task(start) for start in starts])
        self._began = time.monotonic() - self._spent_s

    def tune(self) -> Tuned:
        if self._main_sets == ["heldout"]:
            self._run.warn(HELDOUT_RANKS_POORLY)
        if self._trials:
            self._run.status.say(
                f"going on after {len(self._trials)} trials, which took {self._spent_s:.0f} s"
            )
        while len(self._trials) < len(self._starts):
            self._try(len(self._trials), {}, self._starts[len(self._trials)])
        while self._space.varies and (longest_s := self._longest_next_trial()):
            self._try(*self._space.next_trial(self._trials, longest_s), _OVERRUN * longest_s)
        if self._space.varies and len(self._trials) <= RANDOM_TRIALS:
            enough_s = (_TRIALS_AIMED_AT + 2 * self._options.rounds) * self._trials[0].spent_s
            self._run.warn(
                f"the budget allowed only {counted(len(self._trials), 'trial')}, too few to learn from; "
                f"--time-budget {enough_s:.0f} would allow a search"
            )
        if not (best := self._best):
            raise InputError(
                f"none of the {len(self._trials)} trials can be used (the last: {self._trials[-1].fault}); "
                "loosen the limit that they miss, or raise --time-budget to go on"
            )
        return self._judge(self._starts[best.start].changed(**best.settings.model_dump()))

    @cached_property
    def _main_sets(self) -> list[str]:
        tasks = [self._task(start, half) for start in self._starts for half in (VALIDATION, TEST)]
        first = tasks[0].scorer
        scores = [name for name in first.applicable if all(task.scorer.applicable[name] for task in tasks)]
        if not (sets := main_among(scores, first.evaluation.added_sets, first.evaluation.probes)):
            raise InputError(
                f"{tasks[0].corpus.name} has too few questions to choose on one half and test on the other; "
                "add --next-item, a set of your own, or more text"
            )
        return sets

    @property
    def _spent_s(self) -> float:
        return sum(one.spent_s for one in self._trials)

    @property
    def _best(self) -> Trial | None:
        return max(
            (one for one in self._trials if not one.fault), key=lambda one: one.score or 0, default=None
        )

    def _longest_next_trial(self) -> float | None:
        """None if the rest of the budget is needed to test the default and the winner."""
        budget_s, rounds, default = self._options.time_budget, self._options.rounds, self._trials[0]
        scoring_s = default.spent_s - (default.time_s or 0)
        left_s = budget_s - self._spent_s - rounds * default.spent_s - scoring_s
        usual_s = self._limits.max_train_time or max(default.time_s or 0, budget_s / _TRIALS_AIMED_AT)
        beside_the_best = left_s - rounds * (self._best or default).spent_s
        as_the_winner = (left_s - rounds * scoring_s) / (1 + rounds)
        longest_s = min(usual_s, beside_the_best, as_the_winner)
        return longest_s if longest_s >= _SHORTEST_SHARE * min(usual_s, default.time_s or 0) else None

    def _try(self, start: int, drawn: dict[str, float], entry: Entry, timeout_s: float | None = None) -> None:
        number = len(self._trials) + 1
        task = replace(self._task(entry, VALIDATION), id=f"{self._run.folder.path.name}-trial{number}")
        if timeout_s:
            timeouts = timeout_s, task.timeout_s, self._limits.max_train_time
            task = replace(task, timeout_s=min(filter(None, timeouts)))
        training = self._run.new_training(task.id, task)
        title = f"trial {number}, after {self._spent_s:.0f} of {self._options.time_budget:.0f} s"
        record = training.run_round(lambda status: self._run.status.show(f"{title}: {status}"))
        self._run.output.vectors(task.id).unlink(missing_ok=True)
        if number == 1 and not self._is_scored(record):
            raise InputError(
                f"the default settings fail, so nothing can be compared: {training.explain_failure()}"
            )
        trial = Trial(
            start=start,
            drawn=drawn,
            settings=record.settings,
            score=self._score(record) if self._is_scored(record) else None,
            time_s=record.median(lambda one: one.wall_s)
            or (task.timeout_s if record.status is Status.TIMED_OUT else None),
            training_s=record.median(lambda one: one.phases_s.get("training")),
            peak_mib=record.median(lambda one: one.peak_memory_mib),
            spent_s=time.monotonic() - self._began - self._spent_s,
            fault=self._fault_of(record),
        )
        self._trials.append(trial)
        write_trials(self._trials, self._run.folder.path / _TRIALS)
        self._run.status.say(f"[{title}] {trial_line(trial, entry, self._score_name, trial is self._best)}")

    def _fault_of(self, record: Record) -> str | None:
        limits = self._limits
        if record.status is not Status.OK or not self._is_scored(record):
            return "no score" if record.status is Status.OK else record.status.replace("_", " ")
        if limits.max_train_time and record.rounds[0].wall_s > limits.max_train_time:
            return "over --max-train-time"
        if limits.max_memory and record.rounds[0].peak_memory_mib > limits.max_memory:
            return "over --max-memory"
        return None

    def _judge(self, winner: Entry) -> Tuned:
        """On the half and the seeds that the search never saw, since the best of many trials is partly luck."""
        run, rounds = self._run, self._options.rounds
        entries = (
            {"winner": winner}
            if winner.id == self._starts[0].id
            else {"default": self._starts[0], "winner": winner}
        )
        trainings = [
            run.new_training(
                role,
                replace(
                    self._task(entry, TEST),
                    id=f"{run.folder.path.name}-{role}",
                    first_seed=self._options.seed + 1,
                    thresholds={},
                ),
            )
            for role, entry in entries.items()
        ]
        run.expected = list(entries)
        run.status.say(
            f"testing the default and the winner on the other half of the questions, with {rounds} new seeds"
        )
        for training in trainings:
            for number in range(1, rounds + 1):
                if not run.train_round(training, number, rounds):
                    raise InputError(
                        f"the {training.record.name} fails with a new seed: {training.explain_failure()}"
                    )
        run.output.vectors(f"{run.folder.path.name}-default").unlink(missing_ok=True)
        tuned = self._outcome(trainings[0], trainings[-1], winner)
        with atomic_write(tuned.chart) as page:
            page.write(chart_page(tuned, [start.framework.name for start in self._starts]).encode())
        return tuned

    def _outcome(self, default: Training, best: Training, winner: Entry) -> Tuned:
        before, after = (
            Contestant(
                "",
                {name: [one.quality[name] or 0 for one in record.rounds] for name in self._main_sets},
                record,
            )
            for record in (default.record, best.record)
        )
        gap = None if default is best else score_gap(before, after, self._main_sets)
        gain, margin = (gap.change, gap.margin(_RISK)) if gap else (0, 0)
        floors = best.record.counting_floors.get(self._score_name, {})
        if random := best.record.floors.get(self._score_name):
            floors = {"random vectors": random}
        return Tuned(
            framework=winner.framework.name,
            settings=best.record.settings.model_dump(exclude_none=True),
            score=self._score_name,
            default=self._score(default.record),
            best=self._score(best.record),
            low=gain - margin,
            high=gain + margin,
            floors=floors,
            vectors=self._run.output.vectors(best.task.id),
            chart=self._run.folder.path / _CHART,
            trials=self._trials,
            records=(default.record, best.record),
            limits=self._limits,
            framework_file=os.path.relpath(own.path)
            if isinstance(own := winner.framework, CustomFramework)
            else None,
        )

    @property
    def _score_name(self) -> str:
        return MEAN_SCORE if self._main_sets[1:] else self._main_sets[0]

    def _is_scored(self, record: Record) -> bool:
        return all(record.score(name) is not None for name in self._main_sets)

    def _score(self, record: Record) -> float:
        return fmean(one.quality[name] or 0 for one in record.rounds for name in self._main_sets)

    def _task(self, entry: Entry, half: int) -> Task:
        """A low score is an answer here, so only the user's own thresholds apply."""
        task = self._materials.task(entry)
        if (task.scorer, half) not in self._halves:
            self._halves[task.scorer, half] = task.scorer.half(half)
        scorer, minimums = self._halves[task.scorer, half], self._materials.plan.minimums
        thresholds = {name: least for name, least in minimums.items() if scorer.applicable.get(name)}
        return replace(task, scorer=scorer, thresholds=thresholds)
