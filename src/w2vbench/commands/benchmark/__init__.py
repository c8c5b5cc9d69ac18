"""`run`: check the tasks, race them, and judge them against the history. Python and pytest both come through here."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from w2vbench.commands import target
from w2vbench.commands.benchmark.gating import Gate, GateFlags
from w2vbench.commands.benchmark.resuming import require_resumable
from w2vbench.commands.leaderboard import Races
from w2vbench.commands.train import Result, run_alternative, train
from w2vbench.frameworks.registry import why_unavailable
from w2vbench.messages import InputError, counted
from w2vbench.options import Options
from w2vbench.plan.task import Task, nothing_to_train
from w2vbench.run.race import seconds_in_children
from w2vbench.run.run import Run
from w2vbench.run.training import blank_record
from w2vbench.stats.metric import Limits
from w2vbench.store.history import History
from w2vbench.store.migrations import UNKNOWN_GATE
from w2vbench.store.record import Skip
from w2vbench.store.run_folder import Unfinished


@dataclass(frozen=True)
class Outcome:
    """What became of one task: a result or a skip, and the findings of the gate that fail it."""

    result: Result | None = None
    skip: Skip | None = None
    regressions: Sequence[str] = field(default_factory=list)

    @property
    def failures(self) -> list[str]:
        """Why it fails the run. A search that does not reach its target has an answer, and has not failed."""
        has_failed = self.result and self.result.record.has_failed
        return [str(self.result.explanation)] if self.result and has_failed else list(self.regressions)


class Benchmark:
    """The tasks of one run, by the names that they are saved under."""

    def __init__(
        self, run: Run, tasks: Mapping[str, Task], gate_flags: GateFlags | None, history: History
    ) -> None:
        """Do all that can fail for a reason of the user's, so that it does before anything trains."""
        self.run = run
        self.tasks = tasks
        self.outcomes: dict[str, Outcome] = {}
        trainable = run.trainable(tasks.values(), may_be_none=True)
        self.to_train = {name: task for name, task in tasks.items() if task in trainable}
        self._trainings = {name: task for name, task in self.to_train.items() if task.framework.is_word2vec}
        for task in self.to_train.values():
            task.check()
            if gate_flags and gate_flags.can_fail:
                task.require_large_enough()
        self.gate = self._open_gate(gate_flags, history) if gate_flags else None
        skipped = [task for task in tasks.values() if task.skip_reason]
        self._skip_fails_gate = bool(self.gate and self.gate.find_lost(skipped))
        self._results_by_race: Iterator[dict[str, Result]] = iter(())

    def _open_gate(self, flags: GateFlags, history: History) -> Gate:
        applicable = [task.scorer.applicable for task in self.to_train.values()]
        if applicable:
            Limits.parse(flags.options.limit).require_known(applicable[0])
        scores = [[name for name in one if one[name]] for one in applicable]
        return Gate(self.run, flags, history, scores or [[]])  # the risk is shared among one training or more

    def begin(self, flags: dict[str, Any], gate_flags_to_save: dict[str, Any]) -> None:
        """Build the frameworks, and note these flags, so that the run can be resumed from here on."""
        run = self.run
        tasks = self.to_train
        if not tasks:
            if not self._skip_fails_gate:
                raise nothing_to_train(str(task.skip_reason) for task in self.tasks.values())
            run.prepare([])  # the lost training fails as a regression
            return
        options = next(iter(tasks.values())).plan.options
        if options.resume and not run.folder.unfinished():
            run.warn("no unfinished run has these flags, so there is nothing to resume and a new one starts")
        if self.gate:
            blanks = (run.adopt(blank_record(name, task)) for name, task in tasks.items())
            self.gate.require_baseline([record for record in blanks if record.is_gated])
        state = run.folder.unfinished() or Unfinished(flags=flags, gate_flags={}, machine=run.machine)
        if state.gate_flags is None and not self.gate:
            run.warn(UNKNOWN_GATE)
        require_resumable(run, state, tasks)
        if options.has("time_budget") and (options.target or run.contended):
            raise InputError(
                "--time-budget adds rounds to a race, and --target and -n hold none; use --rounds"
            )
        if not run.contended:
            races = Races(run, self._trainings, options)
            self._results_by_race = target.searches(run, tasks) if options.target else races.run_each()
        run.progress.say(_workload(len(self._trainings), len(tasks) - len(self._trainings), options))
        run.prepare(list(tasks.values()))
        run.folder.mark_unfinished(state.model_copy(update={"gate_flags": gate_flags_to_save}))

    def train_all(self, max_failures: int | None = None) -> None:
        """Give every task its outcome, or stop once so many have failed."""
        failures = 0
        for name in self.tasks:
            failures += bool(self.outcome(name).failures)
            if max_failures and failures >= max_failures:
                return

    def outcome(self, name: str) -> Outcome:
        """Return a task's outcome. If it has none yet, hold races until it has, or else train it alone."""
        task = self.tasks[name]
        while name not in self.outcomes:
            if name not in self.to_train:
                self.outcomes[name] = self._skipped(name, task)
            elif (results := next(self._results_by_race, None)) is not None:
                self.outcomes |= {
                    one: self._judged(result, self.tasks[one]) for one, result in results.items()
                }
            elif isinstance(alone := self._trained_alone(name, task), Skip):
                self.outcomes[name] = Outcome(skip=alone)
            else:
                self.outcomes[name] = self._judged(alone, task)
        return self.outcomes[name]

    def _trained_alone(self, name: str, task: Task) -> Result | Skip:
        """Train another method than word2vec, or under -n, where there are no races, any task."""
        if task.plan.target:
            return target.search(self.run, task, name)
        if task.framework.is_word2vec:
            return train(self.run, task, name)
        trained = [
            one.result.record
            for one in self.outcomes.values()
            if one.result and one.result.record.is_word2vec
        ]
        return run_alternative(self.run, task, name, seconds_in_children(trained))

    def _judged(self, result: Result, task: Task) -> Outcome:
        gate = self.gate if result.record.is_gated else None
        return Outcome(result, regressions=gate.judge(result.record, task) if gate else [])

    def _skipped(self, name: str, task: Task) -> Outcome:
        """Save the reason with the run. Under a gate, a task that the baseline measured has regressed."""
        skip = Skip(
            name=name,
            framework=task.framework.name,
            setting=task.setting_label,
            reason=str(task.skip_reason),
            is_unavailable=bool(why_unavailable(task.framework)),
        )
        regression = self.gate.judge_skip(skip, task) if self.gate else None
        self.run.write_entry(skip)
        return Outcome(skip=skip, regressions=[regression] if regression else [])


def _workload(benchmarks: int, alternatives: int, options: Options) -> str:
    if not alternatives:
        return _trainings(benchmarks, options)
    others = counted(alternatives, "other method")
    return f"{_trainings(benchmarks, options)}, and {others}" if benchmarks else others


def _trainings(benchmarks: int, options: Options) -> str:
    tests = counted(benchmarks, "benchmark")
    each = counted(options.rounds, "round")
    if options.has("time_budget"):
        return f"{tests}, until the verdicts are settled or {options.time_budget:,g} s are spent"
    if options.target:
        return f"{tests}, each trained for more and more epochs until it reaches the target, with {each} for each try"
    return f"{tests} × {each} = {counted(benchmarks * options.rounds, 'training')}"
