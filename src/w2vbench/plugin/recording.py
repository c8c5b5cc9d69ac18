"""The trainings of one pytest session, from their gate to their saved file."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytest

from w2vbench.files.writing import WriteError
from w2vbench.library.racing import Races
from w2vbench.library.run import Run
from w2vbench.messages import InputError
from w2vbench.options import OutputOptions
from w2vbench.plugin.gating import Gate, GateFlags
from w2vbench.plugin.saving import Destinations, write_reports
from w2vbench.plugin.sharing import add_trainings, as_plain_json, checks_any, set_apart
from w2vbench.report.console import plain_console, status_on_stderr
from w2vbench.report.findings import print_findings
from w2vbench.report.overview import Overview
from w2vbench.report.terminal import print_choices, print_evidence
from w2vbench.store.history import History
from w2vbench.store.journal import parse_entry
from w2vbench.store.record import Record
from w2vbench.store.saved_run import SavedRun

_OF_THIS_RUN = "(of this run; `w2vbench report` merges runs)"


class Recorder:
    """It leaves pytest-benchmark's flags, storage and other benchmarks as they are."""

    NAME = "w2vbench"

    def __init__(self, config: pytest.Config, gate_flags: GateFlags | None) -> None:
        self.config, self._gate_flags = config, gate_flags
        self._worker: dict[str, Any] | None = getattr(config, "workerinput", None)  # under xdist
        workers = (
            self._worker["workercount"] if self._worker else len(getattr(config.option, "tx", None) or [])
        )
        self._contended = workers > 1
        self.races: Races | None = None  # only our own suite knows its trainings before they start
        self._runs: dict[OutputOptions, Run] = {}
        self._gates: dict[Run, Gate] = {}
        self._saved: dict[Run, tuple[SavedRun, list[str]]] = {}  # with where it went
        self._errors: list[str] = []

    @property
    def _theirs(self) -> Any:
        return self.config.pluginmanager.get_plugin("pytest-benchmark")

    def adopt(self, run: Run) -> Run:
        """Return the run that is saved with that output folder and label: this one, if it is the first."""
        run.contended = self._contended
        return self._runs.setdefault(run.options, run)

    def name_of(self, nodeid: str) -> str:
        """What a test's training is saved as."""
        return nodeid

    def judge(self, run: Run, record: Record, trainings: int = 1) -> list[str]:
        """Compare a training with the baseline, if asked to. Return what must fail its test."""
        scores = {name: value is not None for one in record.rounds for name, value in one.quality.items()}
        if not (gate := self._gate(run, [scores] * trainings)):
            return []
        failing = gate.judge(record)
        run.keep(record)
        return failing

    def _gate(self, run: Run, applicable: Sequence[Mapping[str, bool]] = ({},)) -> Gate | None:
        if self._gate_flags and run not in self._gates:
            if applicable[0]:
                self._gate_flags.limits.require_known(applicable[0])
            scores = [[name for name in one if one[name]] for one in applicable]
            flags, history = self._baselines(self._gate_flags, run)
            self._gates[run] = Gate(flags, history, run.machine, scores, run.warn)
        return self._gates.get(run)

    def _baselines(self, flags: GateFlags, run: Run) -> tuple[GateFlags, History]:
        """Where --benchmark-compare found a run in pytest-benchmark's storage, all tests go by that storage."""
        folder, found = getattr(self._theirs.storage, "path", None), list(self._theirs.compared_mapping)
        if not (folder and found):
            return flags, History(run.output.history)
        return replace(flags, run_name=flags.run_name and str(folder / found[-1])), History(folder)

    def _destinations(self, run: Run) -> Destinations:
        theirs = self._theirs  # with no benchmark that it may rank, it would write nothing
        json_file = Path(theirs.json).absolute() if theirs.json and not theirs.benchmarks else None
        return Destinations(History(run.output.history), theirs.save, json_file)

    def _ordinary_benchmarks(self, records: Mapping[str, Record]) -> list[Any]:
        return set_apart(self._theirs, records)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        """Gather what an xdist worker has trained into the controller's run."""
        for options, lines, warnings in getattr(node, "workeroutput", {}).get(self.NAME, []):
            run = self.adopt(Run(OutputOptions.read(options), status_on_stderr()))
            run.get_ready([])
            for warning in warnings:
                run.warn(warning)
            known = run.folder.journal.read()
            for entry in map(parse_entry, lines):
                if entry not in known:
                    run.keep(entry)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> None:
        """Further trainings could not be kept either, so the run is saved as it stands."""
        if call.excinfo and isinstance(call.excinfo.value, WriteError):
            item.session.shouldstop = str(call.excinfo.value)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> Generator[None, None, None]:
        runs = [run for run in self._runs.values() if run.has_begun and run.records()]
        if self._worker:
            self._theirs.benchmarks = []  # it must not save its part
            parts = [
                (run.options.model_dump(mode="json"), list(run.folder.journal.own.values()), run.warnings)
                for run in runs
            ]
            self.config.workeroutput[self.NAME] = parts  # type: ignore[attr-defined]
            return (yield)
        ordinary = self._ordinary_benchmarks(
            {name: one for run in runs for name, one in run.records().items()}
        )
        interrupted = exitstatus == pytest.ExitCode.INTERRUPTED
        if not interrupted:
            self._require_comparison(runs, ordinary)
        for run in runs:
            self._save(run, ordinary, interrupted)
        if self._errors:
            session.exitstatus = pytest.ExitCode.USAGE_ERROR
        return (yield)

    def _require_comparison(self, runs: Sequence[Run], ordinary: Sequence[Any]) -> None:
        """A gate that compared nothing at all must not pass."""
        problems = []
        for run in runs:
            try:
                if gate := self._gate(run):
                    gate.require_baseline(list(run.records().values()))
            except InputError as error:
                problems.append(f"{error}{' with --benchmark-autosave' * bool(self._theirs.compare)}")
                run.warn(problems[-1])
        must_judge_a_training = self._gate_flags and self._gate_flags.fail_on_regression
        if len(problems) == len(runs) and (must_judge_a_training or not checks_any(self._theirs, ordinary)):
            self._errors += problems

    def _save(self, run: Run, ordinary: Sequence[Any], interrupted: bool) -> None:
        result = run.result(
            self.config.hook.pytest_benchmark_generate_commit_info(config=self.config), interrupted
        )
        with_data = self._theirs.save_data or self._theirs.json
        result.other_benchmarks = as_plain_json([one.as_dict(with_data) for one in ordinary])
        destinations = self._destinations(run)
        try:
            path = destinations.save(result, run.folder)
            report = write_reports(result, path.stem, destinations.history, run.output, run.warn)
            where = [f"saved as {_from_here(path)}", f"report in {_from_here(report)} {_OF_THIS_RUN}"]
        except InputError as error:
            where = []
            journal = run.folder.journal.path
            self._errors.append(f"{error}" + f". The results so far are in {journal}" * journal.exists())
        self._saved[run] = result, [*where, f"logs in {_from_here(run.folder.path)}"]

    def pytest_benchmark_update_json(self, output_json: dict[str, Any]) -> None:
        if self._saved:
            add_trainings(output_json, [result for result, _ in self._saved.values()])

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        for run, (result, remarks) in self._saved.items():
            terminalreporter.section("leaderboard")
            terminalreporter.flush()
            overview = Overview.of_run(result, "this run", {})
            print_evidence(plain_console(), overview)
            if findings := [finding for record in result.records for finding in record.findings]:
                baselines = dict.fromkeys(filter(None, (record.baseline for record in result.records)))
                terminalreporter.line("")
                terminalreporter.section(f"against {', '.join(baselines) or 'no baseline'}")
                terminalreporter.flush()
                print_findings(plain_console(), findings)
            terminalreporter.line("\n".join(["", *remarks]))
            if run.folder.note():
                terminalreporter.line("--resume will run what is missing")
            terminalreporter.flush()
            print_choices(plain_console(), overview)
        for error in self._errors:
            terminalreporter.line(f"ERROR: {error}", red=True)


def current_recorder(config: pytest.Config) -> Recorder:
    recorder = config.pluginmanager.get_plugin(Recorder.NAME)
    assert isinstance(recorder, Recorder)
    return recorder


@contextmanager
def as_usage_error() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise pytest.UsageError(str(error)) from None


def _from_here(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
