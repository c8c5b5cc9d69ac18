"""pytest-benchmark's saving flags, carried out by us: its own saving is not atomic and omits failures."""

from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from w2vbench.errors import InputError
from w2vbench.files.writing import atomic_write
from w2vbench.results.history import History
from w2vbench.results.output_folder import OutputFolder
from w2vbench.results.saved_run import SavedRun

_THEIR_DEFAULT_STORAGE = "file://./.benchmarks"


def choose_storage(flags: Namespace, output: OutputFolder) -> None:
    """This must come before pytest-benchmark configures itself, which creates the folder."""
    if flags.benchmark_storage == _THEIR_DEFAULT_STORAGE:
        flags.benchmark_storage = f"file://{output.history}"
    elif "://" in flags.benchmark_storage.removeprefix("file://"):
        raise InputError("--benchmark-storage must be a folder here; upload the saved runs afterwards")


@dataclass(frozen=True)
class Destinations:
    history: History
    label: str | None
    json_file: Path | None

    @classmethod
    def take_over(cls, benchmark_session: Any) -> "Destinations":
        theirs = benchmark_session
        json_file = Path(theirs.json).absolute() if theirs.json else None
        destinations = cls(History(theirs.storage.path), theirs.save or theirs.autosave or None, json_file)
        theirs.save = theirs.autosave = theirs.json = None
        return destinations

    def save(self, run: SavedRun) -> Path:
        path = self.history.add(run, self.label or run.platform)
        if self.json_file:
            with atomic_write(self.json_file) as file:
                file.write(run.to_json())
        return path
