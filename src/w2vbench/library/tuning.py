"""Search the settings on one half of the questions, and judge the winner on the other."""

import os
import time
from collections.abc import Collection, Sequence
from dataclasses import replace

from w2vbench.files.writing import atomic_write
from w2vbench.frameworks.custom import CustomFramework
from w2vbench.library.halves import TEST, VALIDATION, Halves
from w2vbench.library.run import Run
from w2vbench.library.search_space import RANDOM_TRIALS, SearchSpace
from w2vbench.materials import Materials
from w2vbench.messages import InputError, counted
from w2vbench.options import TuneOptions
from w2vbench.plan import Entry
from w2vbench.report.tuned import Tuned, chart_page, limits_passed, trial_line
from w2vbench.report.wording import HELDOUT_RANKS_POORLY
from w2vbench.runner.training import Training, blank_record
from w2vbench.store.record import Record, Status
from w2vbench.store.run_folder import RunFolder
from w2vbench.store.trials import Trial, read_trials, write_trials

_TRIALS, _CHART = "trials", "chart.html"  # not .json, or a report would take it for a run
_TRIALS_AIMED_AT = 30  # at the least; it sets how long one may take
_SHORTEST_SHARE = 0.3  # of the default's time; with less left, no trial could compete
_OVERRUN = 2  # a trial's time is only predicted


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
        self._starts, self._limits, self._options = starts, limits, materials.plan.options
        tasks = [materials.task(start) for start in starts]
        self._space = SearchSpace(starts, fixed, tasks[0].corpus.summary.counts, self._options.seed)
        if not (self._space.varies or starts[1:]):
            raise InputError(
                "there is nothing to search: each setting that tune varies is given, or is ignored by the framework"
            )
        self._halves = Halves(materials, starts)
        work = [blank_record("", task).model_dump_json() for task in tasks]
        search = [work, sorted(fixed), limits, self._options.seed, run.machine.hardware()]
        folder = RunFolder.of_search(run.output, "tune", search, _CHART)
        self._run = Run(run.options, run.status, folder)
        self._run.resumed.clear()  # the test is always made afresh
        self._run.get_ready(tasks)
        self._trials = read_trials(folder.path / _TRIALS)
        self._began = time.monotonic() - self._spent_s

    def tune(self) -> Tuned:
        self._search()
        default: Training | None = None
        while best := self._best:
            default = default or self._test("default", self._starts[0])
            if self._halves.score(default.record) is None:
                raise InputError(f"the default fails with a new seed: {default.explain_failure()}")
            entry = self._starts[best.start].changed(**best.settings.model_dump())
            winner = default if entry.id == self._starts[0].id else self._test("winner", entry)
            if self._halves.score(winner.record) is not None:
                return self._outcome(default, winner)
            best.fault = "failed with a new seed"
        raise InputError(
            f"none of the {len(self._trials)} trials can be used (the last: {self._trials[-1].fault}); "
            "loosen the limit that they miss, or raise --time-budget to go on"
        )

    def _search(self) -> None:
        run, trials = self._run, self._trials
        if self._halves.score_name == "heldout":
            run.warn(HELDOUT_RANKS_POORLY)
        if trials:
            run.status.say(f"going on after {len(trials)} trials, which took {self._spent_s:.0f} s")
        while len(trials) < len(self._starts):
            self._try(len(trials), {}, self._starts[len(trials)])
        while self._space.varies and (longest_s := self._longest_next_trial()):
            self._try(*self._space.next_trial(trials, longest_s), _OVERRUN * longest_s)
        if self._shortage:
            run.warn(self._shortage)

    @property
    def _shortage(self) -> str | None:
        if not self._space.varies or len(self._trials) > RANDOM_TRIALS:
            return None
        enough_s = (_TRIALS_AIMED_AT + 2 * self._options.rounds) * self._trials[0].spent_s
        return (
            f"the budget allowed only {counted(len(self._trials), 'trial')}, too few to learn from; "
            f"--time-budget {enough_s:.0f} would allow a search"
        )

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
        run, number = self._run, len(self._trials) + 1
        task = replace(self._halves.task(entry, VALIDATION), id=f"{run.folder.path.name}-trial{number}")
        if timeout_s:
            timeout_s = min(filter(None, [timeout_s, task.timeout_s, self._limits.max_train_time]))
        training = run.new_training(task.id, replace(task, timeout_s=timeout_s or task.timeout_s))
        title = f"trial {number}, after {self._spent_s:.0f} of {self._options.time_budget:.0f} s"
        record = training.run_round(lambda status: run.status.show(f"{title}: {status}"))
        run.output.vectors(task.id).unlink(missing_ok=True)
        if (score := self._halves.score(record)) is None and number == 1:
            raise InputError(
                f"the default fails, so nothing can be compared with it: {training.explain_failure()}"
            )
        trial = Trial(
            start=start,
            drawn=drawn,
            settings=record.settings,
            score=score,
            time_s=timeout_s if record.status is Status.TIMED_OUT else record.median(lambda one: one.wall_s),
            training_s=record.median(lambda one: one.phases_s.get("training")),
            peak_mib=record.median(lambda one: one.peak_memory_mib),
            spent_s=time.monotonic() - self._began - self._spent_s,
            fault=self._fault_of(record),
        )
        self._trials.append(trial)
        write_trials(self._trials, run.folder.path / _TRIALS)
        run.status.say(f"[{title}] {trial_line(trial, entry, self._halves.score_name, trial is self._best)}")

    def _fault_of(self, record: Record) -> str | None:
        if record.status is not Status.OK:
            return record.status.replace("_", " ")
        if self._halves.score(record) is None:
            return "no score"
        return next((f"over {flag}" for flag in limits_passed(record, self._limits)), None)

    def _test(self, role: str, entry: Entry) -> Training:
        """On the half and the seeds that the search never saw, since the best of many trials is partly luck."""
        run, rounds, task = self._run, self._options.rounds, self._halves.task(entry, TEST)
        run.status.say(
            f"testing the {role} on the other half of the questions, with {counted(rounds, 'new seed')}"
        )
        task = replace(task, id=f"{run.folder.path.name}-{role}", first_seed=task.first_seed + 1)
        training = run.new_training(role, task)
        if not all(run.train_round(training, number, rounds) for number in range(1, rounds + 1)):
            training.record.rounds.clear()
        return training

    def _outcome(self, default: Training, best: Training) -> Tuned:
        run, halves, rejection = self._run, self._halves, None
        if (
            best is not default
            and not self._trials[0].fault
            and (way := halves.floor_not_beaten(best.record))
        ):
            rejection = (
                f"the best trial's {halves.score_name} of {halves.score(best.record):.3f} does not beat {way}"
            )
            run.output.vectors(best.task.id).unlink(missing_ok=True)
            best = default
        framework = best.task.framework
        low, high = (0.0, 0.0) if default is best else halves.interval_of_gain(default.record, best.record)
        tuned = Tuned(
            framework=framework.name,
            settings=best.record.settings.model_dump(exclude_none=True),
            score=halves.score_name,
            default=halves.score(default.record) or 0,
            best=halves.score(best.record) or 0,
            low=low,
            high=high,
            floors=halves.floors(best.record),
            vectors=run.output.vectors(best.task.id),
            chart=run.folder.path / _CHART,
            trials=self._trials,
            records=(default.record, best.record),
            limits=self._limits,
            rejection=rejection,
            shortage=self._shortage,
            framework_file=os.path.relpath(framework.path)
            if isinstance(framework, CustomFramework)
            else None,
        )
        if default is not best:
            run.output.vectors(default.task.id).unlink(missing_ok=True)
        with atomic_write(tuned.chart) as page:
            page.write(chart_page(tuned, [start.framework.name for start in self._starts]).encode())
        return tuned
