"""What our own suite has beyond `w2vbench.testing`: a plan from flags, checks before any training, and --resume."""

import os
import re
import signal
from collections.abc import Generator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import pytest

from w2vbench.library.bench import Bench
from w2vbench.library.racing import Races
from w2vbench.library.run import Run
from w2vbench.messages import InputError
from w2vbench.options import RunOptions, given_flags, read_options
from w2vbench.plan import Entry, scaled
from w2vbench.plugin.gating import GateFlags
from w2vbench.plugin.recording import Recorder, as_usage_error, current_recorder
from w2vbench.plugin.resuming import choose_folder, deciding_flags, gate_flags, require_resumable
from w2vbench.plugin.saving import Destinations, choose_history
from w2vbench.report import wording
from w2vbench.report.console import StatusLine, plain_console
from w2vbench.settings import Settings
from w2vbench.store.history import History
from w2vbench.store.record import Record
from w2vbench.store.run_folder import Unfinished

_TABLE_FLAGS = tuple(
    f"--benchmark-{flag}"
    for flag in ("columns", "group-by", "histogram", "name", "sort", "time-unit", "verbose")
)


class Suite(Recorder):
    """It knows a training's test by its `entry` parameter, and does nothing in a session without one."""

    def __init__(self, config: pytest.Config) -> None:
        flags = config.option
        output = read_options(flags).output
        folder = choose_folder(flags, output, getattr(config, "workerinput", None))
        self._noted_gate_flags = gate_flags(flags)  # before we take them from pytest-benchmark
        super().__init__(config, GateFlags.take_over(flags))
        self._history = choose_history(flags, output)
        # Our own copy of standard output, since pytest captures the usual one while a test runs.
        terminal = os.fdopen(os.dup(1), "w", errors="replace")
        config.add_cleanup(terminal.close)
        status, keywords = StatusLine(plain_console(terminal)), given_flags(flags, RunOptions, Settings)
        self.bench = Bench(progress=status, settings_dir=config.rootpath / "benchmarks", **keywords)
        self.plan = self.bench.plan
        self.run = self.adopt(Run(self.plan.options, status, folder))
        self.scaling_entries = scaled(self.plan) if _asks_for("scaling", flags.markexpr) else []
        self._entry_by_id = {entry.id: entry for entry in (*self.plan.entries, *self.scaling_entries)}
        self._collected_trainings = False

    def entry_of(self, nodeid: str) -> Entry | None:
        """From the id alone, which is all that xdist's controller has."""
        test, _, parameters = nodeid.rpartition("::")[2].partition("[")
        entry = self._entry_by_id.get(parameters.removesuffix("]"))
        return entry and replace(entry, test=test)

    def name_of(self, nodeid: str) -> str:
        return entry.name if (entry := self.entry_of(nodeid)) else nodeid

    def pytest_sessionstart(self) -> None:
        # Under xdist it would warn, and run one round. Our journal gathers the workers' results.
        if self._theirs.xdist_warning:
            self._theirs.xdist_warning = self._theirs.disabled = False

    @pytest.hookimpl(wrapper=True)
    def pytest_pycollect_makeitem(self) -> Generator[None, Any, Any]:
        """A test that the flags do not ask for has no entries, which pytest would report as a skip."""
        made = yield
        if isinstance(made, list) and made and "entry" in getattr(made[0], "fixturenames", ()):
            is_idle = made[0].name.endswith("[NOTSET]")
            self._collected_trainings |= is_idle or bool(self.entry_of(made[0].nodeid))
            return [] if is_idle else made
        return made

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
        selected = list(filter(None, map(self.entry_of, nodeids)))
        if not ((nodeids and not selected) or flags.collectonly or flags.benchmark_skip):
            with as_usage_error(), self.run.status:
                self._check_and_prepare(selected)

    def _check_and_prepare(self, selected: Sequence[Entry]) -> None:
        """Do all that can fail for a reason of the user's, so that it does before anything trains."""
        run, flags = self.run, self.config.option
        tasks = {entry.name: self.bench.materials.task(entry) for entry in selected if not entry.skip_reason}
        run.expected = list(tasks)
        gate = self._gate(run, [task.scorer.applicable for task in tasks.values()]) if tasks else None
        if self._worker:  # its controller does the rest
            run.get_ready(list(tasks.values()), prepared_elsewhere=True)
            return
        if flags.resume and not run.folder.note():
            run.warn("no unfinished run has these flags, so there is nothing to resume and a new one starts")
        if not tasks:
            reasons = dict.fromkeys(str(entry.skip_reason) for entry in selected)
            raise InputError(f"nothing to train: {'; '.join(reasons) or 'no benchmark matches -k and -m'}")
        if gate:
            gate.require_baseline([run.blank_record(name, task) for name, task in tasks.items()])
        note = run.folder.note() or Unfinished(
            flags=deciding_flags(flags), gate_flags={}, machine=run.machine
        )
        if note.gate_flags is None and not gate:
            run.warn(
                "an older w2vbench began this run and did not note whether it had a gate, so it will become "
                "the baseline unjudged; to judge it, stop and resume with --fail-on-regression"
            )
        require_resumable(run, note, self.bench.materials, selected)
        options = self.plan.options
        if not (self.plan.target or run.contended):
            self.races = Races(run, tasks, options)
        elif options.given_budget_s:
            raise InputError(
                "--time-budget adds rounds to a race, and --target and -n hold none; use --rounds"
            )
        run.status.say(
            wording.workload(len(tasks), options.rounds, bool(self.plan.target), options.given_budget_s)
        )
        run.status.say(f"machine: {wording.machine(run.machine)}")
        run.get_ready(list(tasks.values()))
        run.folder.mark_unfinished(note.model_copy(update={"gate_flags": self._noted_gate_flags}))

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logstart(self, nodeid: str) -> None:
        if self.entry_of(nodeid) and self.run.has_begun and not self._worker:
            writer = self.config.get_terminal_writer()
            if writer.width_of_current_line:
                writer.line()  # our progress needs a line of its own

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        # The output of xdist's workers is lost, so their controller tells of their progress.
        if self.config.pluginmanager.has_plugin("dsession") and (entry := self.entry_of(nodeid)):
            record = self.run.records().get(entry.name)
            self.run.status.say(
                f"{entry.id}: {wording.latest_round(record) if record else entry.skip_reason or 'done'}"
            )

    @pytest.hookimpl(wrapper=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> Generator[None, Any, Any]:
        category, letter, word = yield
        return category, "" if self.entry_of(report.nodeid) else letter, word

    def _baselines(self, flags: GateFlags, run: Run) -> tuple[GateFlags, History]:
        return flags, self._history

    def _destinations(self, run: Run) -> Destinations:
        return Destinations.take_over(self._theirs, self._history)

    def _ordinary_benchmarks(self, records: Mapping[str, Record]) -> list[Any]:
        """Return those to save with the run. Unlike a training, one becomes a baseline only on request."""
        theirs, ordinary = self._theirs, super()._ordinary_benchmarks(records)
        if ordinary and self._gate_flags:
            self._gate_flags.hand_back(theirs, {one.fullname for one in ordinary})
        if not any(str(word).startswith(_TABLE_FLAGS) for word in self.config.invocation_params.args):
            theirs.benchmarks = ordinary  # or its table would repeat the leaderboard
        return ordinary if theirs.save or theirs.autosave or theirs.json else []


def current_suite(config: pytest.Config) -> Suite:
    suite = current_recorder(config)
    assert isinstance(suite, Suite)
    return suite


def _asks_for(marker: str, expression: str) -> bool:
    words = re.findall(r"[^\s()]+", expression)
    return any(word == marker and before != "not" for before, word in pairwise(["", *words]))
