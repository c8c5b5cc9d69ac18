"""The trainings of one pytest session, from their gate to their saved file."""

import re
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import pytest

from w2vbench.commands.benchmark import Benchmark, Outcome
from w2vbench.commands.benchmark.gating import Gate, GateFlags
from w2vbench.commands.train import train
from w2vbench.files.finding import from_here
from w2vbench.files.writing import WriteError
from w2vbench.messages import InputError
from w2vbench.options import Options
from w2vbench.plan.task import Task, export_commands
from w2vbench.plugin.storage import Storage, add_trainings, checks_any
from w2vbench.report.console import plain_console, status_on_stderr
from w2vbench.report.findings import print_findings
from w2vbench.report.overview import Overview
from w2vbench.report.progress import RunProgress
from w2vbench.report.terminal import print_choices, print_tables
from w2vbench.run.run import Run
from w2vbench.stats.metric import Limits
from w2vbench.store.history import History
from w2vbench.store.journal import parse_entry
from w2vbench.store.record import Record, Skip
from w2vbench.store.saved_run import SavedRun

_NOT_COMPARED_STATUS = 2  # as that of `ab` and `compare`


class Session:
    NAME = "w2vbench"

    def __init__(self, config: pytest.Config, gate_flags: GateFlags | None, storage: Storage) -> None:
        self._config = config
        self._gate_flags = gate_flags
        self._storage = storage
        self.worker: dict[str, Any] | None = getattr(config, "workerinput", None)  # under xdist
        workers = self.worker["workercount"] if self.worker else len(getattr(config.option, "tx", None) or [])
        self._contended = workers > 1
        # pytest's own count of these is lowered by -q, which `make bench` gives.
        self.verbose = any(re.fullmatch("--verbose|-v+", str(word)) for word in config.invocation_params.args)
        # Only our own suite knows its trainings before they start.
        self.planned: dict[str, Task] = {}  # by id
        self.benchmark: Benchmark | None = None  # of the selected ones
        self._runs: dict[str, Run] = {}
        self._gates: dict[Run, Gate] = {}
        self._saved: dict[Run, tuple[SavedRun, list[str]]] = {}  # with where it went
        self._errors: list[str] = []

    def register_run(self, run: Run) -> Run:
        """Return the run that is saved with that output folder and label: this one, if it is the first."""
        run.contended = self._contended
        return self._runs.setdefault(run.options.model_dump_json(), run)

    def planned_task(self, nodeid: str) -> Task | None:
        """Find a test's task from its id alone, which is all that xdist's controller has."""
        return self.planned.get(nodeid.rpartition("::")[2].partition("[")[2].removesuffix("]"))

    def name_of(self, nodeid: str) -> str:
        """Return what a test's training is saved as. The id of a planned one says all without its file."""
        return nodeid.rpartition("::")[2] if self.planned_task(nodeid) else nodeid

    def open_benchmark(self, run: Run, tasks: Mapping[str, Task]) -> Benchmark:
        flags = self._gate_flags
        history = History(run.output.history)
        if flags:
            flags, history = self._storage.baselines(flags, run.output)
        self.benchmark = Benchmark(run, tasks, flags, history)
        if self.benchmark.gate:
            self._gates[run] = self.benchmark.gate
        return self.benchmark

    def outcome(self, run: Run, task: Task, nodeid: str, trainings: int) -> Outcome:
        """Return what the benchmark made of a test's task. Any other task trains now, as one of so many trainings."""
        name = self.name_of(nodeid)
        if self.benchmark and self.benchmark.tasks.get(name) is task:
            return self.benchmark.outcome(name)
        if self._gate_flags and self._gate_flags.can_fail:
            task.require_large_enough()
        run.resumed.pop(name, None)  # those rounds are the planned task's
        result = train(run, task, name)
        scores = {
            score: value is not None for one in result.record.rounds for score, value in one.quality.items()
        }
        gate = self.gate(run, [scores] * trainings)
        return Outcome(result, regressions=gate.judge(result.record, task) if gate else [])

    def gate(self, run: Run, applicable: Sequence[Mapping[str, bool]] = ({},)) -> Gate | None:
        """Return the run's gate, if one was asked for. The first call says which scores each training has."""
        if self._gate_flags and run not in self._gates:
            if applicable[0]:
                Limits.parse(self._gate_flags.options.limit).require_known(applicable[0])
            scores = [[name for name in one if one[name]] for one in applicable]
            self._gates[run] = Gate(run, *self._storage.baselines(self._gate_flags, run.output), scores)
        return self._gates.get(run)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        """Gather what an xdist worker has trained into the controller's run."""
        for options, lines, warnings in getattr(node, "workeroutput", {}).get(self.NAME, []):
            run = self.register_run(Run(Options.read(options), RunProgress(status_on_stderr().console)))
            run.prepare([])
            for warning in warnings:
                run.warn(warning)
            for entry in map(parse_entry, lines):
                run.write_entry(entry)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> None:
        """Stop when the disk fails. Further trainings could not be kept either, so the run is saved as it stands."""
        if call.excinfo and isinstance(call.excinfo.value, WriteError):
            item.session.shouldstop = str(call.excinfo.value)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> Generator[None, None, None]:
        records = {run: found for run in self._runs.values() if run.has_begun and (found := run.records())}
        if self.worker:
            self._storage.theirs.benchmarks = []  # it must not save its part
            self._config.workeroutput[self.NAME] = [  # type: ignore[attr-defined]
                (run.options.model_dump(mode="json"), list(run.folder.journal.own.values()), run.warnings)
                for run in records
            ]
            return (yield)
        by_name = {name: record for found in records.values() for name, record in found.items()}
        ordinary = self._storage.ordinary_benchmarks(by_name, self._gate_flags)
        if not (interrupted := exitstatus == pytest.ExitCode.INTERRUPTED):
            self._require_comparison(records, ordinary)
        for run in records:
            self._save(run, ordinary, interrupted)
        if self._errors:
            session.exitstatus = pytest.ExitCode.USAGE_ERROR
        elif unjudged := [why for gate in self._gates.values() if (why := gate.unjudged_time)]:
            self._errors.append(unjudged[0])
            session.exitstatus = session.exitstatus or _NOT_COMPARED_STATUS
        return (yield)

    def _require_comparison(
        self, records: Mapping[Run, Mapping[str, Record]], ordinary: Sequence[Any]
    ) -> None:
        """Fail a gate that compared nothing at all."""
        theirs = self._storage.theirs
        problems = []
        for run, found in records.items():
            try:
                if gate := self.gate(run):
                    gate.require_baseline([run.adopt(one) for one in found.values() if one.is_gated])
            except InputError as error:
                problems.append(f"{error} with --benchmark-autosave" if theirs.compare else str(error))
                run.warn(problems[-1])
        must_judge_a_training = self._gate_flags and self._gate_flags.options.fail_on_regression
        if len(problems) == len(records) and (must_judge_a_training or not checks_any(theirs, ordinary)):
            self._errors += problems

    def _save(self, run: Run, ordinary: Sequence[Any], interrupted: bool) -> None:
        commit = self._config.hook.pytest_benchmark_generate_commit_info(config=self._config)
        saved = run.saved(commit, interrupted, list(self.benchmark.to_train) if self.benchmark else [])
        try:
            path, report = self._storage.save(run, saved, ordinary)
            where = [f"saved as {from_here(path)}", f"report in {from_here(report)}"]
            where[-1] += (
                " (of this run; `w2vbench report` merges runs)" if self.verbose else "; --verbose prints more"
            )
        except InputError as error:
            where = []
            journal = run.folder.journal.path
            self._errors.append(
                f"{error}. The results so far are in {journal}" if journal.exists() else str(error)
            )
        self._saved[run] = (
            saved,
            [*where, *([f"logs in {from_here(run.folder.path)}"] if self.verbose else [])],
        )

    def pytest_benchmark_update_json(self, output_json: dict[str, Any]) -> None:
        if self._saved:
            add_trainings(output_json, [saved for saved, _ in self._saved.values()])

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        for run, (saved, where) in self._saved.items():
            terminalreporter.section("leaderboard")
            terminalreporter.flush()
            overview = Overview.of_run(saved)
            # In a user's own tests, pytest has captured the warnings that were printed along the way.
            print_tables(plain_console(), overview, self.verbose, has_warned=bool(self.planned))
            judged: list[Record | Skip] = [*saved.records, *saved.skips]
            if findings := [finding for one in judged for finding in one.findings]:
                baselines = dict.fromkeys(filter(None, (one.baseline for one in judged)))
                terminalreporter.line("")
                terminalreporter.section(f"against {', '.join(baselines) or 'no baseline'}")
                terminalreporter.flush()
                print_findings(plain_console(), findings)
            terminalreporter.line("\n".join(["", *where]))
            if run.folder.unfinished():
                terminalreporter.line("--resume will run what is missing")
            terminalreporter.flush()
            tasks = {record.name: self.planned_task(record.name) for record in saved.records}
            exports = export_commands({name: task for name, task in tasks.items() if task})
            print_choices(plain_console(), overview, exports)
        for error in self._errors:
            terminalreporter.line(f"ERROR: {error}", red=True)


def current_session(config: pytest.Config) -> Session:
    session = config.pluginmanager.get_plugin(Session.NAME)
    assert isinstance(session, Session)
    return session


@contextmanager
def as_usage_error() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise pytest.UsageError(str(error)) from None
