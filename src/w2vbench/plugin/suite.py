"""The hooks that follow a run. They do nothing in a session without trainings."""

import signal
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, get_args

import pytest

from w2vbench.errors import InputError
from w2vbench.plan import Entry, Test
from w2vbench.plugin.resuming import deciding_flags
from w2vbench.plugin.run import Run
from w2vbench.plugin.saving import Destinations, write_reports
from w2vbench.report.findings import print_findings
from w2vbench.report.terminal import print_run
from w2vbench.report.wording import latest_round
from w2vbench.results.history import History
from w2vbench.results.record import Status
from w2vbench.results.saved_run import SavedRun

_OF_THIS_RUN = "(of this run; `w2vbench report` merges runs)"
_TABLE_FLAGS = tuple(
    f"--benchmark-{flag}"
    for flag in ("columns", "group-by", "histogram", "name", "sort", "time-unit", "verbose")
)


class Suite:
    def __init__(self, config: pytest.Config, run: Run, history: History) -> None:
        self.config, self.run, self._history = config, run, history
        self._entry_by_name = {entry.name: entry for entry in run.plan.entries}
        self._collected_trainings = False
        self._saved: tuple[SavedRun, str] | None = None

    @property
    def _benchmark_session(self) -> Any:
        return self.config.pluginmanager.get_plugin("pytest-benchmark")

    def _entry(self, nodeid: str) -> Entry | None:
        return self._entry_by_name.get(nodeid.rpartition("::")[2])

    def pytest_sessionstart(self) -> None:
        theirs = self._benchmark_session
        # Under xdist it would run one round and keep nothing. Our journal gathers the workers' results.
        if theirs.xdist_warning:
            theirs.xdist_warning = theirs.disabled = False

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        """A test that the flags do not ask for has no cases, which pytest would report as a skip."""
        idle = set(get_args(Test)) - {entry.test for entry in self.run.plan.entries}
        return (collection_path.parent.name == "benchmarks" and collection_path.stem in idle) or None

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        self._collected_trainings |= bool(self._entry(item.nodeid))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        previous = signal.signal(signal.SIGTERM, signal.default_int_handler)  # it then acts as Ctrl-C
        try:
            if self._collected_trainings:
                self._begin([item.nodeid for item in session.items])
            return (yield)
        finally:
            signal.signal(signal.SIGTERM, previous)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["w2vbench_folder"] = str(self.run.folder.path)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: Sequence[str]) -> None:
        if not self.run.has_begun:
            self._begin(ids)

    def _begin(self, nodeids: Sequence[str]) -> None:
        flags = self.config.option
        selected = list(filter(None, map(self._entry, nodeids)))
        if (nodeids and not selected) or flags.collectonly or flags.benchmark_skip:
            return
        if hasattr(self.config, "workerinput"):
            self.run.join(selected, self._history)
            return
        if flags.resume and not self.run.folder.note():
            self.run.warn(
                "no unfinished run has these flags, so there is nothing to resume and a new one starts"
            )
        try:
            with as_usage_error():
                self.run.begin(selected, self._history, deciding_flags(flags))
        finally:
            self.run.status.clear()

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logstart(self, nodeid: str) -> None:
        if self._entry(nodeid) and self.run.has_begun:
            writer = self.config.get_terminal_writer()
            if writer.width_of_current_line:
                writer.line()  # our progress needs a line of its own

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        # The output of xdist's workers is lost, so their controller tells of their progress.
        if self.config.pluginmanager.has_plugin("dsession") and (entry := self._entry(nodeid)):
            record = self.run.records().get(entry.name)
            self.run.status.say(
                f"{entry.id}: {latest_round(record) if record else entry.skip_reason or 'done'}"
            )

    @pytest.hookimpl(wrapper=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> Generator[None, Any, Any]:
        category, letter, word = yield
        return category, "" if self._entry(report.nodeid) else letter, word

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        """A failed training is a result, not a bug of the test: give its message without a traceback."""
        report = yield
        if self._entry(item.nodeid) and call.excinfo:
            if call.excinfo.errisinstance(AssertionError):
                message, rewritten, _ = str(call.excinfo.value).rpartition("\nassert ")
                report.longrepr = message.replace("\n  ", "\n") if rewritten else str(call.excinfo.value)
            elif call.excinfo.errisinstance(InputError):
                report.longrepr = str(call.excinfo.value)
        return report

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> Generator[None, None, None]:
        if self.run.has_begun:
            self._save(session, interrupted=exitstatus == pytest.ExitCode.INTERRUPTED)
        elif self._collected_trainings:  # an xdist worker, which must not save its part
            self._benchmark_session.benchmarks = []
        return (yield)

    def _save(self, session: pytest.Session, interrupted: bool) -> None:
        theirs = self._benchmark_session
        destinations = Destinations.take_over(theirs, self._history)
        commit = self.config.hook.pytest_benchmark_generate_commit_info(config=self.config)
        result = self.run.result(commit, interrupted)
        # Its table would repeat the leaderboard, so it shows on request only, and never ranks a failure.
        theirs.quiet |= not any(
            str(word).startswith(_TABLE_FLAGS) for word in self.config.invocation_params.args
        )
        valid = {record.name for record in result.records if record.status is Status.OK}
        theirs.benchmarks = [benchmark for benchmark in theirs.benchmarks if benchmark.name in valid]
        if not result.records:
            return
        try:
            path = destinations.save(result, self.run.folder)
            report = write_reports(
                result, path.stem, self._history, self.run.plan.options.output, self.run.warn
            )
            self._saved = (
                result,
                f"saved as {_from_here(path)}\nreport in {_from_here(report)} {_OF_THIS_RUN}",
            )
        except InputError as error:
            self._saved = result, f"{error}. The results are in {self.run.folder.journal.path}"
            session.exitstatus = pytest.ExitCode.USAGE_ERROR

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if not self._saved:
            return
        result, where = self._saved
        terminalreporter.section("leaderboard")
        terminalreporter.flush()
        print_run(self.run.status.console, result)
        if findings := [finding for record in result.records for finding in record.findings]:
            baselines = dict.fromkeys(filter(None, (record.baseline for record in result.records)))
            terminalreporter.line("")
            terminalreporter.section(f"against {', '.join(baselines) or 'no baseline'}")
            terminalreporter.flush()
            print_findings(self.run.status.console, findings)
        terminalreporter.line(f"\n{where}\nlogs in {_from_here(self.run.folder.path)}")
        if result.interrupted:
            terminalreporter.line("--resume will run what is missing")


@contextmanager
def as_usage_error() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise pytest.UsageError(str(error)) from None


def _from_here(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
