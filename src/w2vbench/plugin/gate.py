"""--benchmark-compare and the flags of the gate, carried out by us: pytest-benchmark's own check sees only time."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from w2vbench.commands.gate import HistoryGate
from w2vbench.messages import InputError
from w2vbench.options import Options
from w2vbench.plan import Task
from w2vbench.report.findings import in_one_line
from w2vbench.run.run import Run
from w2vbench.stats.gate import allowance_for_turns, failing
from w2vbench.stats.learning import require_learning
from w2vbench.stats.metric import ANY_SCORE, Limits
from w2vbench.store.history import History
from w2vbench.store.record import RESOURCES, TIME, Finding, Record, Verdict
from w2vbench.store.saved_run import timing_stats

GATE_OPTIONS = ("limit", "fail_on_inconclusive", "allow_inconclusive", "fail_on_regression")


@dataclass(frozen=True)
class GateFlags:
    run_name: str | None
    timing_checks: Sequence[Any]  # pytest-benchmark's, which look at one statistic and know nothing of noise
    options: Options

    @classmethod
    def read(cls, flags: Namespace, prefixes: Sequence[str] = ("w2vbench_",)) -> "GateFlags | None":
        """Read our flags, spelled with any of these prefixes. Return None if nothing is to be compared."""
        values = {name: [getattr(flags, prefix + name) for prefix in prefixes] for name in GATE_OPTIONS}
        limit = [word for words in values.pop("limit") for word in words or []]
        Limits.parse(limit)
        switches = {name: any(given) for name, given in values.items()}
        switches["fail_on_regression"] = any(switches.values())  # the other two say how strictly
        compare, checks = flags.benchmark_compare, flags.benchmark_compare_fail or []
        if not (compare or checks or switches["fail_on_regression"]):
            return None
        return cls(
            compare if isinstance(compare, str) else None, checks, Options.read({"limit": limit, **switches})
        )

    @classmethod
    def take_over(cls, flags: Namespace) -> "GateFlags | None":
        """Read them for our own suite. This must come before pytest-benchmark configures itself."""
        gate_flags = cls.read(flags, ("", "w2vbench_"))
        flags.benchmark_compare, flags.benchmark_compare_fail = [], None
        if gate_flags and flags.target:
            raise InputError(
                "--target trains other epochs in each run, so it cannot be compared with a baseline"
            )
        return gate_flags

    @property
    def can_fail(self) -> bool:
        return self.options.fail_on_regression or bool(self.timing_checks)

    def hand_back(self, theirs: Any, names: set[str]) -> None:
        """Let pytest-benchmark judge these ordinary benchmarks, against the latest run that has any of them."""
        theirs.compare_fail = self.timing_checks
        for path, saved in theirs.storage.load(*filter(None, [self.run_name])):
            if found := {one["fullname"]: one for one in saved["benchmarks"] if one["fullname"] in names}:
                theirs.compared_mapping = {path: found}


class Gate:
    def __init__(self, run: Run, flags: GateFlags, history: History, scores: Sequence[Sequence[str]]) -> None:
        """Find the baseline. `scores` has the names of the scores of each training in the run."""
        self._run, self._flags, self._history = run, flags, history
        self._gate = HistoryGate(run, history, flags.run_name, flags.options, scores)
        self._baseline = self._gate.baseline
        self.unjudged: list[Finding] = []  # times that had a baseline, but could not be compared with it

    def require_baseline(self, blank_records: Sequence[Record]) -> None:
        """Find out whether there is anything to compare, which is known before training."""
        metrics = [TIME] if self._flags.timing_checks else [*RESOURCES, ANY_SCORE]
        obstacles = [self._baseline.obstacle(head, metric) for head in blank_records for metric in metrics]
        if not all(obstacles) or any(map(self._gate.is_on_new_hardware, blank_records)):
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

    def judge(self, record: Record, task: Task) -> list[str]:
        """Put the findings into the record, and return those that fail its test."""
        options, base = self._flags.options, self._baseline.counterpart(record)
        record.baseline, record.findings = base.origin.name if base else None, self._gate.judge(record, task)
        failed = failing(record.findings, options) if options.fail_on_regression else []
        if self._flags.can_fail:
            self.unjudged += (one for one in record.findings if one.leaves_time_unjudged)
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
        return failures
