"""What our own suite adds to `w2vbench.testing`: a plan from flags, checks before any training, races and --resume.

It has no entry point, because flags such as --workers would break other projects.
"""

import os
import re
from collections.abc import Generator, Sequence
from itertools import pairwise
from typing import Any

import pytest

from w2vbench.bench import Bench
from w2vbench.commands.leaderboard import Races
from w2vbench.flags import add_flags, flags_under
from w2vbench.frameworks.registry import why_unavailable
from w2vbench.messages import InputError, counted
from w2vbench.options import KEYWORDS, SUITE_TOPICS, Options, given
from w2vbench.plan import Task
from w2vbench.plugin.gate import GateFlags
from w2vbench.plugin.resume import choose_folder, deciding_flags, gate_flags, require_resumable
from w2vbench.plugin.session import Session, as_usage_error
from w2vbench.plugin.storage import SuiteStorage, rounds_if_disabled
from w2vbench.report.console import plain_console
from w2vbench.report.progress import latest_round
from w2vbench.run.launch import sigterm_as_ctrl_c
from w2vbench.run.run import Run
from w2vbench.run.training import blank_record
from w2vbench.store.record import Skip
from w2vbench.store.run_folder import OutputFolder, Unfinished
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
        self._config, flags = config, config.option
        output = OutputFolder.of(Options.read(vars(flags)))
        folder = choose_folder(flags, output, getattr(config, "workerinput", None))
        self._noted_gate_flags = gate_flags(flags)  # before we take them from pytest-benchmark
        self.session = Session(config, GateFlags.take_over(flags), SuiteStorage(config, output))
        # Our own copy of standard output, since pytest captures the usual one while a test runs.
        terminal = os.fdopen(os.dup(1), "w", errors="replace")
        config.add_cleanup(terminal.close)
        keywords = given(vars(flags), KEYWORDS["Bench"] - {"resume"}) | rounds_if_disabled(flags)
        keywords |= {"verbose": self.session.verbose, "settings_dir": config.rootpath / "benchmarks"}
        self.bench = Bench(progress=plain_console(terminal), **keywords)
        self.plan = self.bench.plan
        self.run = self.session.run_like(Run(self.plan.options, self.bench.progress, folder))
        self.scaling_tasks = self.plan.scaling_tasks() if _asks_for("scaling", flags.markexpr) else []
        self.session.planned = {task.id: task for task in (*self.plan.tasks(), *self.scaling_tasks)}
        self._collected_trainings = False

    def skip_if_needed(self, task: Task, name: str) -> None:
        """Skip the test of a task that cannot be trained here, and save the reason with the run."""
        if reason := task.skip_reason:
            names = {"name": name, "framework": task.framework.name, "setting": task.setting.label}
            self.run.write_entry(
                Skip(**names, reason=reason, is_unavailable=bool(why_unavailable(task.framework)))
            )
            pytest.skip(reason)

    def pytest_sessionstart(self) -> None:
        # Under xdist it would warn, and run one round. Our journal gathers the workers' results.
        if (theirs := self._config.pluginmanager.getplugin("pytest-benchmark")).xdist_warning:
            theirs.xdist_warning = theirs.disabled = False

    @pytest.hookimpl(wrapper=True)
    def pytest_pycollect_makeitem(self) -> Generator[None, Any, Any]:
        """Drop a test that the flags do not ask for. It has no tasks, which pytest would report as a skip."""
        made = yield
        if isinstance(made, list) and made and "task" in getattr(made[0], "fixturenames", ()):
            is_idle = made[0].name.endswith("[NOTSET]")
            self._collected_trainings |= is_idle or bool(self.session.planned_task(made[0].nodeid))
            return [] if is_idle else made
        return made

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        with sigterm_as_ctrl_c():
            if self._collected_trainings:
                self._begin([item.nodeid for item in session.items])
            return (yield)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["w2vbench_folder"] = str(self.run.folder.path)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: Sequence[str]) -> None:
        if not self.run.has_begun:
            self._begin(ids)

    def _begin(self, nodeids: Sequence[str]) -> None:
        session, flags = self.session, self._config.option
        selected = {
            session.name_of(nodeid): task for nodeid in nodeids if (task := session.planned_task(nodeid))
        }
        if not ((nodeids and not selected) or flags.collectonly or flags.benchmark_skip):
            with as_usage_error(), self.bench.progress:
                self._check_and_prepare(selected)

    def _check_and_prepare(self, selected: dict[str, Task]) -> None:
        """Do all that can fail for a reason of the user's, so that it does before anything trains."""
        run, session, flags, options = self.run, self.session, self._config.option, self.plan.options
        trainable = run.trainable(selected.values(), may_be_none=bool(session.worker))
        tasks = {name: task for name, task in selected.items() if task in trainable}
        for task in tasks.values():
            task.check()
            session.require_large_enough(task)
        session.order = list(tasks)
        gate = session.gate(run, [task.scorer.applicable for task in tasks.values()]) if tasks else None
        if session.worker:  # its controller does the rest
            run.prepare(list(tasks.values()), build=False)
            return
        if flags.resume and not run.folder.unfinished():
            run.warn("no unfinished run has these flags, so there is nothing to resume and a new one starts")
        if gate:
            gate.require_baseline([run.adopt(blank_record(name, task)) for name, task in tasks.items()])
        state = run.folder.unfinished() or Unfinished(
            flags=deciding_flags(flags), gate_flags={}, machine=run.machine
        )
        if state.gate_flags is None and not gate:
            run.warn(
                "an older w2vbench began this run and did not note whether it had a gate, so it will become "
                "the baseline unjudged; to judge it, stop and resume with --fail-on-regression"
            )
        require_resumable(run, state, tasks)
        if not (options.target or run.contended):
            session.races = Races(run, tasks, options)
        elif options.has("time_budget"):
            raise InputError(
                "--time-budget adds rounds to a race, and --target and -n hold none; use --rounds"
            )
        run.progress.say(_workload(len(tasks), options))
        if session.verbose:
            run.progress.say(f"machine: {in_words(run.machine)}")
        run.prepare(list(tasks.values()))
        run.folder.mark_unfinished(state.model_copy(update={"gate_flags": self._noted_gate_flags}))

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
    def pytest_report_teststatus(self, report: pytest.TestReport) -> Generator[None, Any, Any]:
        category, letter, word = yield
        return category, "" if self.session.planned_task(report.nodeid) else letter, word


def current_suite(config: pytest.Config) -> Suite:
    suite = config.pluginmanager.get_plugin(Suite.NAME)
    assert isinstance(suite, Suite)
    return suite


def _workload(benchmarks: int, options: Options) -> str:
    tests, each = counted(benchmarks, "benchmark"), counted(options.rounds, "round")
    if options.has("time_budget"):
        return f"{tests}, until the verdicts are settled or {options.time_budget:,g} s are spent"
    if options.target:
        return f"{tests}, each trained for more and more epochs until it reaches the target, with {each} for each try"
    return f"{tests} × {each} = {counted(benchmarks * options.rounds, 'training')}"


def _asks_for(marker: str, expression: str) -> bool:
    words = re.findall(r"[^\s()]+", expression)
    return any(word == marker and before != "not" for before, word in pairwise(["", *words]))
