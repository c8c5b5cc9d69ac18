"""--benchmark-compare and the flags of the gate, carried out by us: pytest-benchmark's own check sees only time."""

from argparse import Namespace
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from w2vbench.messages import InputError
from w2vbench.report.findings import in_one_line
from w2vbench.stats.gate import FAMILY_RISK, Baseline, allowance_for_turns
from w2vbench.stats.metric import ANY_SCORE, Limits
from w2vbench.store.history import History
from w2vbench.store.record import RESOURCES, TIME, Finding, Record, Verdict
from w2vbench.store.saved_run import timing_stats

GATE_OPTIONS = ("limit", "fail_on_inconclusive", "fail_on_regression")


@dataclass(frozen=True)
class GateFlags:
    run_name: str | None
    fail_on_regression: bool
    timing_checks: Sequence[Any]  # pytest-benchmark's, which look at one statistic and know nothing of noise
    limits: Limits
    fail_on_inconclusive: bool

    @classmethod
    def read(cls, flags: Namespace, prefixes: Sequence[str] = ("w2vbench_",)) -> "GateFlags | None":
        """Read our flags, spelled with any of these prefixes. Return None if nothing is to be compared."""

        def values(name: str) -> list[Any]:
            return [getattr(flags, prefix + name) for prefix in prefixes]

        compare, checks = flags.benchmark_compare, flags.benchmark_compare_fail or []
        limits = Limits.parse(word for words in values("limit") for word in words or [])
        is_strict = any(values("fail_on_inconclusive"))
        fails = is_strict or any(values("fail_on_regression"))
        run_name = compare if isinstance(compare, str) else None
        return cls(run_name, fails, checks, limits, is_strict) if compare or checks or fails else None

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

    def hand_back(self, theirs: Any, names: set[str]) -> None:
        """Let pytest-benchmark judge these ordinary benchmarks, against the latest run that has any of them."""
        theirs.compare_fail = self.timing_checks
        for path, saved in theirs.storage.load(*filter(None, [self.run_name])):
            if found := {one["fullname"]: one for one in saved["benchmarks"] if one["fullname"] in names}:
                theirs.compared_mapping = {path: found}


class Gate:
    def __init__(
        self, flags: GateFlags, history: History, scores: Sequence[Sequence[str]], warn: Callable[[str], None]
    ) -> None:
        """Find the baseline. `scores` has the names of the scores of each training in the run."""
        self._flags, self._warn = flags, warn
        self._baseline = Baseline.from_history(history, flags.run_name, warn)
        self._folder = history.folder
        self._risk = FAMILY_RISK / sum(len(RESOURCES) + len(names) for names in scores)

    def require_baseline(self, blank_records: Sequence[Record]) -> None:
        """Find out whether there is anything to compare, which is known before training."""
        metrics = [TIME] if self._flags.timing_checks else [*RESOURCES, ANY_SCORE]
        obstacles = [self._baseline.obstacle(head, metric) for head in blank_records for metric in metrics]
        if not all(obstacles):
            return
        why = obstacles[0] if self._baseline.candidates else f"no sound run is saved in {self._folder}"
        problem = f"nothing to compare with ({why}); first run without comparing, to save a baseline"
        if self._flags.fail_on_regression or self._flags.timing_checks:
            raise InputError(problem)
        self._warn(problem)

    def judge(self, record: Record) -> list[str]:
        """Put the findings into the record, and return those that fail its test."""
        base = self._baseline.counterpart(record)
        record.baseline = base.origin.name if base else None
        record.findings = self._baseline.judge(record, self._flags.limits, self._risk)
        failing = record.regressions if self._flags.fail_on_regression else []
        if self._flags.fail_on_inconclusive:
            failing += (one for one in record.findings if one.verdict is Verdict.INCONCLUSIVE)
        if base and record.is_valid and not self._baseline.obstacle(record, TIME):
            before = timing_stats(base, 1 + allowance_for_turns(base, record))
            for check in self._flags.timing_checks:
                if complaint := check.fails(timing_stats(record), before):
                    note = f"--benchmark-compare-fail: {complaint}"
                    failing.append(
                        Finding(benchmark=record.name, metric=TIME, verdict=Verdict.REGRESSED, note=note)
                    )
                    record.findings.append(failing[-1])
        record.failed_gate = bool(failing)
        return [f"{in_one_line(finding)}, against {record.baseline}" for finding in failing]
