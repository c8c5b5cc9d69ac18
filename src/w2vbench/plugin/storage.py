"""Where a session's runs are saved and compared, and how trainings share pytest-benchmark's table and files."""

import json
from abc import ABC, abstractmethod
from argparse import Namespace
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import pytest
from pytest_benchmark.utils import safe_dumps

from w2vbench.commands.benchmark.gating import GateFlags
from w2vbench.commands.benchmark.saving import save_run
from w2vbench.files.finding import require_unread
from w2vbench.messages import InputError
from w2vbench.options import Options
from w2vbench.plugin.gate_flags import hand_back
from w2vbench.run.run import Run
from w2vbench.store.history import History
from w2vbench.store.output_folder import OutputFolder, files_read
from w2vbench.store.record import Record
from w2vbench.store.saved_run import TIMER, SavedRun, is_training

THEIR_DEFAULT_STORAGE = "file://./.benchmarks"
_TABLE_FLAGS = tuple(
    f"--benchmark-{flag}"
    for flag in ("columns", "group-by", "histogram", "name", "sort", "time-unit", "verbose")
)


class Destinations(NamedTuple):
    history: History
    label: str | None
    json_file: str | None


class Storage(ABC):
    """What a session does with pytest-benchmark's flags for saving and comparing."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config

    @property
    def theirs(self) -> Any:
        """pytest-benchmark's own session."""
        return self._config.pluginmanager.get_plugin("pytest-benchmark")

    @abstractmethod
    def baselines(self, flags: GateFlags, output: OutputFolder) -> tuple[GateFlags, History]:
        """Return the history to compare with, and the flags that name a run in it."""

    @abstractmethod
    def ordinary_benchmarks(self, records: Mapping[str, Record], flags: GateFlags | None) -> list[Any]:
        """Take the trainings out of pytest-benchmark's checks, and return the other benchmarks to save."""

    @abstractmethod
    def _destinations(self, output: OutputFolder) -> Destinations: ...

    def save(self, run: Run, saved: SavedRun, ordinary: Sequence[Any]) -> tuple[Path, Path]:
        """Save a run, and write its report. Return the two files.

        We do this ourselves, since pytest-benchmark's saving is not atomic and omits failures.
        """
        with_data = self.theirs.save_data or self.theirs.json
        saved.other_benchmarks = _as_plain_json([one.as_dict(with_data) for one in ordinary])
        return save_run(run, saved, *self._destinations(run.output))


class SharedStorage(Storage):
    """In a user's repository. It leaves pytest-benchmark's flags, storage and other benchmarks as they are."""

    def baselines(self, flags: GateFlags, output: OutputFolder) -> tuple[GateFlags, History]:
        # Where --benchmark-compare found a run in pytest-benchmark's storage, all tests go by that storage.
        folder = getattr(self.theirs.storage, "path", None)
        found = list(self.theirs.compared_mapping)
        if not (folder and found):
            return flags, History(output.history)
        return replace(flags, run_name=flags.run_name and str(folder / found[-1])), History(folder)

    def ordinary_benchmarks(self, records: Mapping[str, Record], flags: GateFlags | None) -> list[Any]:
        return _set_apart(self.theirs, records)

    def _destinations(self, output: OutputFolder) -> Destinations:
        theirs = self.theirs  # with no benchmark that it may rank, it would write nothing
        return Destinations(History(output.history), theirs.save, None if theirs.benchmarks else theirs.json)


class SuiteStorage(Storage):
    """In our own suite, where pytest-benchmark's storage is our history, and we carry out its flags."""

    def __init__(self, config: pytest.Config, output: OutputFolder) -> None:
        """Choose the history. This must come before pytest-benchmark configures itself, which creates the folder."""
        super().__init__(config)
        if config.option.benchmark_storage == THEIR_DEFAULT_STORAGE:
            config.option.benchmark_storage = f"file://{output.history}"
        folder = config.option.benchmark_storage.removeprefix("file://")
        if "://" in folder:
            raise InputError("--benchmark-storage must be a folder here; upload the saved runs afterwards")
        self._history = History(Path(folder).absolute())
        self._require_unread([self._history.folder, *files_read(Options.read(vars(config.option)))])

    def _require_unread(self, inputs: Sequence[Path]) -> None:
        if json_file := self._config.option.benchmark_json:
            require_unread(Path(json_file), inputs, "--benchmark-json")

    def baselines(self, flags: GateFlags, output: OutputFolder) -> tuple[GateFlags, History]:
        self._require_unread([Path(flags.run_name)] if flags.run_name else [])
        return flags, self._history

    def ordinary_benchmarks(self, records: Mapping[str, Record], flags: GateFlags | None) -> list[Any]:
        theirs = self.theirs
        ordinary = _set_apart(self.theirs, records)
        if ordinary and flags:
            hand_back(flags, theirs, {one.fullname for one in ordinary})
        if not any(str(word).startswith(_TABLE_FLAGS) for word in self._config.invocation_params.args):
            theirs.benchmarks = ordinary  # or its table would repeat the leaderboard
        # Unlike a training, an ordinary benchmark becomes a baseline only on request.
        return ordinary if theirs.save or theirs.autosave or theirs.json else []

    def _destinations(self, output: OutputFolder) -> Destinations:
        theirs = self.theirs
        destinations = Destinations(self._history, theirs.save or theirs.autosave or None, theirs.json)
        theirs.save = theirs.autosave = theirs.json = None
        return destinations


def rounds_if_disabled(flags: Namespace) -> dict[str, Any]:
    """Return the keywords that carry out --benchmark-disable."""
    return {"rounds": 1} if flags.benchmark_disable and not flags.benchmark_enable else {}


def hand_over_times(benchmark: Any, record: Record) -> None:
    """Give a benchmark the children's own wall times, so that starting and scoring are no part of them."""
    benchmark.group = benchmark.group or "trainings"
    benchmark.pedantic(lambda: None)
    if benchmark.stats is not None:  # it keeps none under xdist or --benchmark-disable
        benchmark.stats.stats.data[:] = [finished.wall_s for finished in record.rounds]
        benchmark.stats.options["timer"] = TIMER


def keep_extra_info(benchmark: Any, record: Record) -> None:
    """Put a test's `extra_info` into its record. A key that the record has too gets a prefix."""
    assert record.model_extra is not None
    for key, value in _as_plain_json(benchmark.extra_info).items():
        record.model_extra[f"user_{key}" if key in Record.model_fields else key] = value


def _as_plain_json(value: object) -> Any:
    return json.loads(safe_dumps(value, skipkeys=True), parse_constant=lambda _: None)


def _set_apart(theirs: Any, records: Mapping[str, Record]) -> list[Any]:
    """Return the ordinary benchmarks. pytest-benchmark then compares only those, and ranks no failed training."""
    ordinary = []
    for benchmark in list(theirs.benchmarks):
        if not is_training(described := benchmark.as_dict(stats=False)):
            ordinary.append(benchmark)
            continue
        for compared in theirs.compared_mapping.values():
            compared.pop(benchmark.fullname, None)
        if not ((record := _record_of(described, records)) and record.is_valid):
            theirs.benchmarks.remove(benchmark)
    if records and not ordinary:
        theirs.compare_fail = None  # or it would insist on a baseline of its own
    return [benchmark for benchmark in ordinary if benchmark and not benchmark.has_error]


def checks_any(theirs: Any, benchmarks: Sequence[Any]) -> bool:
    """Tell whether --benchmark-compare-fail has a baseline for one of them."""
    known = {name for compared in theirs.compared_mapping.values() for name in compared}
    return bool(theirs.compare_fail) and any(benchmark.fullname in known for benchmark in benchmarks)


def add_trainings(document: dict[str, Any], runs: Sequence[SavedRun]) -> None:
    """Make a file that pytest-benchmark is about to write a saved run of ours as well."""
    records = {record.name: record for run in runs for record in run.records}
    for benchmark in filter(is_training, document["benchmarks"]):
        if record := _record_of(benchmark, records):
            benchmark["extra_info"] = records.pop(record.name).model_dump(mode="json")
    # Its own description of the machine stays, since it compares by that.
    facts = runs[0].model_dump(mode="json", include={"machine", "started"})
    document["w2vbench"] = runs[0].own_key(failures=list(records.values())) | facts


def _record_of(benchmark: Mapping[str, Any], records: Mapping[str, Record]) -> Record | None:
    return records.get(benchmark["fullname"]) or records.get(benchmark["name"])
