"""What our own suite adds to `w2vbench.testing`: flags for the library's `Benchmark`, which it runs first.

It has no entry point, because flags such as --workers would break other projects.
"""

import os
import re
from collections.abc import Generator, Sequence
from itertools import pairwise
from typing import Any

import pytest

from w2vbench.bench import Bench
from w2vbench.commands.benchmark.resuming import deciding_flags
from w2vbench.flags import add_flags, flags_under
from w2vbench.messages import InputError
from w2vbench.options import KEYWORDS, SUITE_TOPICS, Options, given
from w2vbench.plan.task import Task
from w2vbench.plugin.gate_flags import take_over_gate_flags
from w2vbench.plugin.resume import choose_session_folder, gate_flags
from w2vbench.plugin.session import Session, as_usage_error
from w2vbench.plugin.storage import SuiteStorage, rounds_if_disabled
from w2vbench.report.console import plain_console
from w2vbench.report.progress import latest_round
from w2vbench.run.launch import sigterm_as_ctrl_c
from w2vbench.run.run import Run
from w2vbench.store.output_folder import OutputFolder
from w2vbench.store.saved_run import in_words

pytest_plugins = ["w2vbench.testing"]


def pytest_addoption(parser: pytest.Parser) -> None:
    for topic in SUITE_TOPICS:
        add_flags(flags_under(topic), parser.getgroup(f"w2vbench: {topic}").addoption)


def pytest_configure(config: pytest.Config) -> None:
    with as_usage_error():
        suite = Suite(config)
    for family in dict.fromkeys(framework.family for framework in suite.plan.frameworks):
        config.addinivalue_line("markers", f"{family}: trains with {family}")
    config.pluginmanager.register(suite.session, Session.NAME)
    config.pluginmanager.register(suite, Suite.NAME)


class Suite:
    """It knows a training's test by its `task` parameter, and does nothing in a session without one."""

    NAME = "w2vbench-suite"

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        flags = config.option
        output = OutputFolder.of(Options.read(vars(flags)))
        folder = choose_session_folder(flags, output, getattr(config, "workerinput", None))
        self._noted_gate_flags = gate_flags(flags)  # before we take them from pytest-benchmark
        gate = take_over_gate_flags(flags)
        self.session = Session(config, gate, SuiteStorage(config, output))
        # Our own copy of standard output, since pytest captures the usual one while a test runs.
        terminal = os.fdopen(os.dup(1), "w", errors="replace")
        config.add_cleanup(terminal.close)
        keywords = given(vars(flags), KEYWORDS["Bench"]) | rounds_if_disabled(flags)
        keywords |= {"verbose": self.session.verbose, "settings_dir": config.rootpath / "benchmarks"}
        self.bench = Bench(progress=plain_console(terminal), **keywords)
        self.plan = self.bench.plan
        self.run = self.session.register_run(Run(self.plan.options, self.bench.progress, folder))
        self.plan.require_known_parameters(self.plan.frameworks)
        self.scaling_tasks = self.plan.scaling_tasks() if _asks_for("scaling", flags.markexpr) else []
        # A task in both lists is one object, since that is how a test's task is known to have raced.
        self.tasks = self.plan.tasks_with_alternatives(is_gated=bool(gate))
        self.session.planned = {task.id: task for task in (*self.scaling_tasks, *self.tasks)}
        self.scaling_tasks = [self.session.planned[task.id] for task in self.scaling_tasks]
        self._collected_trainings = False

    def skip_if_needed(self, task: Task, name: str) -> None:
        """Skip the test of a task that cannot be trained here. Under a gate, one that the baseline measured fails."""
        if task.skip_reason and self.session.benchmark:
            outcome = self.session.benchmark.outcome(name)
            if outcome.failures:
                pytest.fail("\n".join(outcome.failures), pytrace=False)
        if task.skip_reason:
            pytest.skip(task.skip_reason)

    def pytest_sessionstart(self) -> None:
        # Under xdist it would warn, and run one round. Our journal gathers the workers' results.
        if (theirs := self._config.pluginmanager.getplugin("pytest-benchmark")).xdist_warning:
            theirs.xdist_warning = theirs.disabled = False

    @pytest.hookimpl(wrapper=True)
    def pytest_pycollect_makeitem(self) -> Generator[None, Any, Any]:
        """Drop a test that the flags do not ask for. It has no tasks, which pytest would report as a skip."""
        made = yield
        if isinstance(made, list) and made and "task" in getattr(made[0], "fixturenames", ()):
            has_no_tasks = made[0].name.endswith("[NOTSET]")  # pytest's id for no parameters
            self._collected_trainings |= has_no_tasks or bool(self.session.planned_task(made[0].nodeid))
            return [] if has_no_tasks else made
        return made

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        with sigterm_as_ctrl_c():
            if self._collected_trainings:
                self._begin([item.nodeid for item in session.items])
                self._train_all(session)
            return (yield)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["w2vbench_folder"] = str(self.run.folder.path)

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        """List the alternatives after the trainings, as they run and as `Bench.run` saves them."""
        items.sort(key=lambda item: bool(item.get_closest_marker("alternative")))

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: Sequence[str]) -> None:
        if not self.run.has_begun:
            self._begin(ids)

    def _begin(self, nodeids: Sequence[str]) -> None:
        session = self.session
        flags = self._config.option
        selected = {
            session.name_of(nodeid): task for nodeid in nodeids if (task := session.planned_task(nodeid))
        }
        has_only_other_tests = nodeids and not selected
        if has_only_other_tests or flags.collectonly or flags.benchmark_skip:
            return
        with as_usage_error(), self.bench.progress:
            benchmark = session.open_benchmark(self.run, selected)
            if session.worker:  # its controller does the rest
                self.run.prepare(list(benchmark.to_train.values()), build=False)
                return
            if session.verbose:
                self.run.progress.say(f"machine: {in_words(self.run.machine)}")
            benchmark.begin(deciding_flags(vars(flags)), self._noted_gate_flags)

    def _train_all(self, pytest_session: pytest.Session) -> None:
        """Hold the races, so that each test only reports its own training. Under xdist, each test trains alone."""
        benchmark = self.session.benchmark
        flags = self._config.option
        if not benchmark or self.session.worker or flags.setuponly or flags.setupplan:
            return
        if pytest_session.testsfailed and not flags.continue_on_collection_errors:
            return
        try:
            with self.bench.progress:
                benchmark.train_all(flags.maxfail)
        except InputError as error:  # such as a full disk; the run is saved as it stands
            raise pytest_session.Interrupted(str(error)) from error

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logstart(self, nodeid: str) -> None:
        if self.session.planned_task(nodeid) and self.run.has_begun and not self.session.worker:
            writer = self._config.get_terminal_writer()
            if writer.width_of_current_line:
                writer.line()  # our progress needs a line of its own

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        # The output of xdist's workers is lost, so their controller tells of their progress.
        if self._config.pluginmanager.has_plugin("dsession") and (task := self.session.planned_task(nodeid)):
            record = self.run.records().get(self.session.name_of(nodeid))
            self.run.progress.say(
                f"{task.id}: {latest_round(record) if record else task.skip_reason or 'done'}"
            )

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        """Give each test the time of its own training, as JUnit's file and --durations show it."""
        report = yield
        benchmark = self.session.benchmark
        outcome = benchmark.outcomes.get(item.name) if benchmark else None
        if report.when == "call" and outcome and outcome.result:
            report.duration = sum(finished.wall_s for finished in outcome.result.record.rounds)
        return report

    @pytest.hookimpl(wrapper=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> Generator[None, Any, Any]:
        category, letter, word = yield
        return category, "" if self.session.planned_task(report.nodeid) else letter, word


def current_suite(config: pytest.Config) -> Suite:
    suite = config.pluginmanager.get_plugin(Suite.NAME)
    assert isinstance(suite, Suite)
    return suite


def _asks_for(marker: str, expression: str) -> bool:
    words = re.findall(r"[^\s()]+", expression)
    return any(word == marker and before != "not" for before, word in pairwise(["", *words]))
