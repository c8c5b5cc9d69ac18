"""What only copies of the first release's `benchmarks/` and `fixtures/` need. Nothing else uses it."""

from collections.abc import Generator
from dataclasses import replace
from typing import Any

import pytest

from w2vbench.errors import InputError
from w2vbench.plan import Entry
from w2vbench.plugin.suite import Suite, current_suite
from w2vbench.results.record import Round
from w2vbench.results.saved_run import TIMER
from w2vbench.runner.training import Task, Training


class ChildClock:
    """A timer for pytest-benchmark that moves only by a child's own wall time."""

    __name__ = TIMER
    _now = 0.0

    def __call__(self) -> float:
        return self._now

    def advance(self, seconds: float) -> None:
        self._now += seconds


child_clock = ChildClock()


class Run:
    """The suite's run, for tests that train round by round and find their entries by their own names."""

    def __init__(self, suite: Suite) -> None:
        self._suite, self.materials = suite, suite.bench.materials
        test = "test_target" if suite.plan.target else "test_training"
        entries = [replace(entry, test=test) for entry in suite.plan.entries]
        entries += (replace(entry, test="test_scaling") for entry in suite.scaling_entries)
        self.plan = replace(suite.plan, entries=entries)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._suite.run, name)

    def new_training(self, entry: Entry, task: Task | None = None) -> Training:
        return self._suite.run.new_training(entry.name, task or self.materials.task(entry))

    def train_round(self, training: Training, number: int) -> Round | None:
        if not (finished := self._suite.run.train_round(training, number, self.plan.options.rounds)):
            self.regressions(training)
        return finished

    def regressions(self, training: Training) -> list[str]:
        return self._suite.judge(self._suite.run, training.record)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        """Those tests put the whole story of a failure into an assertion's message."""
        report = yield
        is_told = call.excinfo and call.excinfo.errisinstance((AssertionError, InputError))
        if call.excinfo and is_told and "run" in getattr(item, "fixturenames", ()):
            message, rewritten, _ = str(call.excinfo.value).rpartition("\nassert ")
            report.longrepr = message.replace("\n  ", "\n") if rewritten else str(call.excinfo.value)
        return report


def current_run(config: pytest.Config) -> Run:
    if not (run := config.pluginmanager.get_plugin(__name__)):
        config.pluginmanager.register(run := Run(current_suite(config)), __name__)
    assert isinstance(run, Run)
    return run
