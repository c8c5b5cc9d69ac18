"""The pytest plugin. It has no entry point, because flags such as --workers would break other projects."""

import os
import signal
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pytest

from w2vbench.errors import InputError
from w2vbench.flags import RUN_FLAGS, add_flags
from w2vbench.plan import Entry, make_plan
from w2vbench.plugin.run import Run
from w2vbench.plugin.saving import Destinations, choose_storage
from w2vbench.report.console import StatusLine, plain_console
from w2vbench.report.leaderboard import print_leaderboards
from w2vbench.results.record import Status
from w2vbench.results.saved_run import SavedRun

_TABLE_FLAGS = tuple(
    f"--benchmark-{flag}"
    for flag in ("columns", "compare", "group-by", "histogram", "name", "sort", "time-unit", "verbose")
)


def pytest_addoption(parser: pytest.Parser) -> None:
    for title in RUN_FLAGS:
        add_flags(title, parser.getgroup(f"w2vbench: {title}").addoption)


def pytest_configure(config: pytest.Config) -> None:
    with _as_usage_error():
        plan = make_plan(config.option, config.rootpath / "benchmarks")
        # Our own copy of standard output, since pytest captures the usual one while a test runs.
        terminal = os.fdopen(os.dup(1), "w", errors="replace")
        config.add_cleanup(terminal.close)
        run = Run(plan, StatusLine(plain_console(terminal)))
        choose_storage(config.option, run.output)
    for family in dict.fromkeys(entry.framework.family for entry in plan.entries):
        config.addinivalue_line("markers", f"{family}: trains with {family}")
    config.pluginmanager.register(Suite(config, run), "w2vbench")


def current_run(config: pytest.Config) -> Run:
    suite = config.pluginmanager.get_plugin("w2vbench")
    assert isinstance(suite, Suite)
    return suite.run


class Suite:
    """The hooks that follow a run. They do nothing in a session without trainings."""

    def __init__(self, config: pytest.Config, run: Run) -> None:
        self.config, self.run = config, run
        self._entry_by_test: dict[str, Entry] = {}
        self._saved: tuple[SavedRun, str] | None = None

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        if callspec := getattr(item, "callspec", None):
            for value in callspec.params.values():
                if isinstance(value, Entry):
                    self._entry_by_test[item.nodeid] = value

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        selected = [entry for item in session.items if (entry := self._entry_by_test.get(item.nodeid))]
        meant_to_train = selected or (self._entry_by_test and not session.items)
        if not meant_to_train or self.config.option.collectonly or self.config.option.benchmark_skip:
            return (yield)
        with _termination_as_interrupt():
            try:
                with _as_usage_error():
                    self.run.begin(selected)
            finally:
                self.run.status.clear()
            return (yield)

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logstart(self, nodeid: str) -> None:
        writer = self.config.get_terminal_writer()
        if nodeid in self._entry_by_test and writer.width_of_current_line:
            writer.line()  # our progress needs a line of its own

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_call(self, item: pytest.Function) -> None:
        if item.nodeid in self._entry_by_test:
            benchmark: Any = item.funcargs["benchmark"]
            benchmark.fullname = item.name  # as in saved runs, which --benchmark-compare matches by it

    @pytest.hookimpl(wrapper=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> Generator[None, Any, Any]:
        category, letter, word = yield
        return category, "" if report.nodeid in self._entry_by_test else letter, word

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        """A failed training is a result, not a bug of the test: give its message without a traceback."""
        report = yield
        if item.nodeid in self._entry_by_test and call.excinfo:
            if call.excinfo.errisinstance(AssertionError):
                report.longrepr = str(call.excinfo.value).rpartition("\nassert ")[0].replace("\n  ", "\n")
            elif call.excinfo.errisinstance(InputError):
                report.longrepr = str(call.excinfo.value)
        return report

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> Generator[None, None, None]:
        if self.run.has_begun:
            self._save(session, interrupted=exitstatus == pytest.ExitCode.INTERRUPTED)
        return (yield)

    def _save(self, session: pytest.Session, interrupted: bool) -> None:
        theirs: Any = self.config.pluginmanager.get_plugin("pytest-benchmark")
        destinations = Destinations.take_over(theirs)
        result = self.run.result(
            self.config.hook.pytest_benchmark_generate_commit_info(config=self.config), interrupted
        )
        # Its table would repeat the leaderboard, so it shows on request only, and never ranks a failure.
        theirs.quiet = theirs.quiet or not any(
            str(word).startswith(_TABLE_FLAGS) for word in self.config.invocation_params.args
        )
        valid = {record.name for record in result.records if record.status is Status.OK}
        theirs.benchmarks = [benchmark for benchmark in theirs.benchmarks if benchmark.name in valid]
        if not result.records:
            return
        try:
            self._saved = result, f"saved as {_from_here(destinations.save(result))}"
        except InputError as error:
            self._saved = result, f"{error}. The results are in {self.run.journal.path}"
            session.exitstatus = pytest.ExitCode.USAGE_ERROR

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._saved:
            result, where = self._saved
            terminalreporter.section("leaderboard")
            terminalreporter.flush()
            print_leaderboards(self.run.status.console, result)
            terminalreporter.line(f"\n{where}\nlogs in {_from_here(self.run.folder)}")

    @pytest.hookimpl(tryfirst=True)
    def pytest_benchmark_generate_machine_info(self) -> dict[str, Any]:
        return self.run.machine.model_dump()


@contextmanager
def _as_usage_error() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise pytest.UsageError(str(error)) from None


@contextmanager
def _termination_as_interrupt() -> Iterator[None]:
    """Let SIGTERM end a run as Ctrl-C does: with what had finished saved."""
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)


def _from_here(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
