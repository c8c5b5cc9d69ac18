"""The gate of a run: which of its findings against the history fail it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from w2vbench.commands.gate import HistoryGate
from w2vbench.messages import InputError
from w2vbench.options import Options
from w2vbench.plan.task import Task
from w2vbench.report.findings import in_one_line
from w2vbench.run.run import Run
from w2vbench.stats.allowances import allowance_for_turns
from w2vbench.stats.gate import failing, no_longer_trains
from w2vbench.stats.learning import require_learning
from w2vbench.stats.metric import ANY_SCORE, Limits
from w2vbench.store.history import History
from w2vbench.store.record import RESOURCES, TIME, Finding, Record, Skip, Verdict
from w2vbench.store.saved_run import timing_stats

GATE_OPTIONS = ("limit", "fail_on_inconclusive", "allow_inconclusive", "fail_on_regression")


@dataclass(frozen=True)
class GateFlags:
    run_name: str | None
    timing_checks: Sequence[Any]  # pytest-benchmark's, which look at one statistic and know nothing of noise
    options: Options

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> "GateFlags | None":
        """Read the gate's flags among these values. Return None if nothing is to be compared."""
        options = {name: values.get(name) or None for name in GATE_OPTIONS}
        Limits.parse(Options.read({"limit": options["limit"]}).limit)
        # The other two switches say how strictly it fails.
        options["fail_on_regression"] = any(value for name, value in options.items() if name != "limit")
        compare = values.get("benchmark_compare")
        checks = values.get("benchmark_compare_fail") or []
        if not (compare or checks or options["fail_on_regression"]):
            return None
        if values.get("target"):
            raise InputError(
                "--target trains other epochs in each run, so it cannot be compared with a baseline"
            )
        return cls(str(compare) if compare and compare is not True else None, checks, Options.read(options))

    @property
    def can_fail(self) -> bool:
        return self.options.fail_on_regression or bool(self.timing_checks)


class Gate:
    def __init__(self, run: Run, flags: GateFlags, history: History, scores: Sequence[Sequence[str]]) -> None:
        """Find the baseline. `scores` has the names of the scores of each training in the run."""
        self._run = run
        self._flags = flags
        self._history = history
        self._gate = HistoryGate(run, history, flags.run_name, flags.options, scores)
        self._baseline = self._gate.baseline
        self._unjudged: list[Finding] = []
        # The baseline's record of each task that is skipped now, by the task's id.
        self._lost: dict[str, Record] = {}

    @property
    def unjudged_time(self) -> str | None:
        """Why a regression is not ruled out, if a time had a baseline and could not be compared with it."""
        if not self._unjudged:
            return None
        return (
            f"the time of {self._unjudged[0].benchmark} could not be compared ({self._unjudged[0].note}), so a "
            "regression is not ruled out; this run starts a new history, which the next one is judged against"
        )

    def find_lost(self, skipped: Iterable[Task]) -> bool:
        """Note which of the tasks that cannot be trained the baseline measured. Return whether that fails the gate."""
        for task in skipped:
            work = task.framework.name, task.setting.values, task.corpus.summary.sha256
            if base := self._baseline.last_measured(*work, task.framework.parameters):
                self._lost[task.id] = base
        return bool(self._lost) and self._flags.can_fail

    def require_baseline(self, blank_records: Sequence[Record]) -> None:
        """Find out whether there is anything to compare, which is known before training."""
        metrics = [TIME] if self._flags.timing_checks else [*RESOURCES, ANY_SCORE]
        obstacles = [self._baseline.obstacle(head, metric) for head in blank_records for metric in metrics]
        if self._lost or not all(obstacles) or any(map(self._gate.is_on_new_hardware, blank_records)):
            return
        if self._gate.is_first_run:
            self._run.warn(f"no run is saved in {self._history.folder} yet, so this one becomes the baseline")
            return
        why = (
            obstacles[0] if self._baseline.candidates else f"no sound run is saved in {self._history.folder}"
        )
        problem = f"nothing to compare with ({why}); first run without comparing, to save a baseline"
        if self._flags.can_fail:
            raise InputError(problem)
        self._run.warn(problem)

    def judge_skip(self, skip: Skip, task: Task) -> str | None:
        """Put the findings into the skip of a training that has a baseline, and return what fails it."""
        if not (base := self._lost.get(task.id)):
            return None
        skip.baseline = base.origin.name
        skip.findings = no_longer_trains(skip.name, skip.reason)
        if not self._flags.can_fail:
            return None
        return (
            f"{task.title} has regressed: it was measured in {skip.baseline}, and now {skip.reason}\n"
            "If that is meant, leave it out of the run, or run `w2vbench baseline accept`."
        )

    def judge(self, record: Record, task: Task) -> list[str]:
        """Put the findings into the record, and return those that fail it."""
        options = self._flags.options
        base = self._baseline.counterpart(record)
        record.baseline = base.origin.name if base else None
        record.findings = self._gate.judge(record, task)
        failed = failing(record.findings, options) if options.fail_on_regression else []
        if self._flags.can_fail:
            self._unjudged += (one for one in record.findings if one.leaves_time_unjudged)
        if base and record.is_valid and not self._baseline.obstacle(record, TIME):
            before = timing_stats(base, 1 + allowance_for_turns(base, record))
            for check in self._flags.timing_checks:
                if complaint := check.fails(timing_stats(record), before):
                    note = f"--benchmark-compare-fail: {complaint}"
                    failed.append(
                        Finding(benchmark=record.name, metric=TIME, verdict=Verdict.REGRESSED, note=note)
                    )
                    record.findings.append(failed[-1])
        failures = [f"{in_one_line(finding)}, against {record.baseline}" for finding in failed]
        try:
            if self._flags.can_fail:
                require_learning(record)
        except InputError as error:
            failures.append(str(error))
        record.failed_gate = bool(failures)
        self._run.write_entry(record)
        return failures
