"""--benchmark-compare and its kin, carried out by us: pytest-benchmark's own check sees only time."""

from argparse import Namespace
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from w2vbench.gate.comparison import Baseline
from w2vbench.gate.likeness import Result
from w2vbench.gate.methods import allowance_for_turns
from w2vbench.gate.metrics import ANY_SCORE, Limits
from w2vbench.gate.verdicts import FAMILY_RISK
from w2vbench.machine import Machine
from w2vbench.messages import InputError
from w2vbench.report.findings import in_one_line
from w2vbench.store.history import History
from w2vbench.store.record import COSTS, TIME, Finding, Record, Status, Verdict
from w2vbench.store.saved_run import timing_stats

_TIMING_CHECK = "--benchmark-compare-fail"


@dataclass(frozen=True)
class GateFlags:
    run_name: str | None
    fail_on_regression: bool
    timing_checks: Sequence[Any]  # pytest-benchmark's, which look at one statistic and know nothing of noise
    limits: Limits
    fail_on_inconclusive: bool = False

    @classmethod
    def read(
        cls,
        flags: Namespace,
        fail_on_regression: bool,
        limit: list[str] | None,
        fail_on_inconclusive: bool = False,
    ) -> "GateFlags | None":
        compare, checks = flags.benchmark_compare, flags.benchmark_compare_fail or []
        limits = Limits.parse(limit or [])
        fail_on_regression |= fail_on_inconclusive
        if not (compare or checks or fail_on_regression):
            return None
        run_name = compare if isinstance(compare, str) else None
        return cls(run_name, fail_on_regression, checks, limits, fail_on_inconclusive)

    @classmethod
    def take_over(cls, flags: Namespace) -> "GateFlags | None":
        """For our own suite. This must come before pytest-benchmark configures itself."""
        gate_flags = cls.read(
            flags,
            flags.fail_on_regression or flags.w2vbench_fail_on_regression,
            [*(flags.limit or []), *(flags.w2vbench_limit or [])],
            flags.fail_on_inconclusive or flags.w2vbench_fail_on_inconclusive,
        )
        flags.benchmark_compare, flags.benchmark_compare_fail = [], None
        if gate_flags and flags.target:
            raise InputError(
                "--target trains other epochs in each run, so it cannot be compared with a baseline"
            )
        return gate_flags

    def hand_back(self, theirs: Any, names: set[str]) -> None:
        """Let pytest-benchmark judge these ordinary benchmarks, against the latest run that has any of them."""
        theirs.compare_fail = self.timing_checks
        for path, saved in theirs.storage.load(*filter(None, [self.run_name])):
            if found := {one["fullname"]: one for one in saved["benchmarks"] if one["fullname"] in names}:
                theirs.compared_mapping = {path: found}


class Gate:
    def __init__(
        self,
        flags: GateFlags,
        history: History,
        machine: Machine,
        scores: Sequence[Sequence[str]],
        warn: Callable[[str], None],
    ) -> None:
        """`scores` has the names of the scores of each training in the run."""
        self._flags, self._machine, self._warn = flags, machine, warn
        self._baseline = Baseline.from_history(history, flags.run_name, warn)
        self._folder = history.folder
        self._risk = FAMILY_RISK / sum(len(COSTS) + len(names) for names in scores)

    def require_baseline(self, blank_records: Sequence[Record]) -> None:
        """Find out whether there is anything to compare, which is known before training."""
        metrics = [TIME] if self._flags.timing_checks else [*COSTS, ANY_SCORE]
        heads = map(self._result, blank_records)
        obstacles = [self._baseline.obstacle(head, metric) for head in heads for metric in metrics]
        if not all(obstacles):
            return
        why = obstacles[0] if self._baseline.candidates else f"no sound run is saved in {self._folder}"
        problem = f"nothing to compare with ({why}); first run without comparing, to save a baseline"
        if self._flags.fail_on_regression or self._flags.timing_checks:
            raise InputError(problem)
        self._warn(problem)

    def judge(self, record: Record) -> list[str]:
        """Put the findings into the record, and return those that fail its test."""
        head = self._result(record)
        base = self._baseline.counterpart(head)
        record.baseline = base.run_name if base else None
        record.findings = self._baseline.compare(head, self._flags.limits, self._risk)
        failing = record.regressions if self._flags.fail_on_regression else []
        if self._flags.fail_on_inconclusive:
            failing += (one for one in record.findings if one.verdict is Verdict.INCONCLUSIVE)
        if base and record.status is Status.OK and not self._baseline.obstacle(head, TIME):
            before = timing_stats(base.record, 1 + allowance_for_turns(base.record, record))
            for check in self._flags.timing_checks:
                if complaint := check.fails(timing_stats(record), before):
                    note = f"{_TIMING_CHECK}: {complaint}"
                    failing.append(
                        Finding(benchmark=record.name, metric=TIME, verdict=Verdict.REGRESSED, note=note)
                    )
                    record.findings.append(failing[-1])
        record.failed_gate = bool(failing)
        return [f"{in_one_line(finding)}, against {record.baseline}" for finding in failing]

    def _result(self, record: Record) -> Result:
        return Result(record, self._machine, "this run")
