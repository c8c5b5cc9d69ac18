"""pytest-benchmark's saving flags, carried out by us: its own saving is not atomic and omits failures."""

from argparse import Namespace
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from w2vbench.files.writing import atomic_write
from w2vbench.messages import InputError
from w2vbench.report.exports import write_report
from w2vbench.report.overview import Overview
from w2vbench.store.format_2017 import as_2017_report
from w2vbench.store.history import History
from w2vbench.store.output_folder import OutputFolder
from w2vbench.store.run_folder import RunFolder
from w2vbench.store.saved_run import SavedRun

THEIR_DEFAULT_STORAGE = "file://./.benchmarks"


def choose_history(flags: Namespace, output: OutputFolder) -> History:
    """This must come before pytest-benchmark configures itself, which creates the folder."""
    if flags.benchmark_storage == THEIR_DEFAULT_STORAGE:
        flags.benchmark_storage = f"file://{output.history}"
    folder = flags.benchmark_storage.removeprefix("file://")
    if "://" in folder:
        raise InputError("--benchmark-storage must be a folder here; upload the saved runs afterwards")
    return History(Path(folder).absolute())


@dataclass(frozen=True)
class Destinations:
    history: History
    label: str | None
    json_file: Path | None

    @classmethod
    def take_over(cls, theirs: Any, history: History) -> "Destinations":
        json_file = Path(theirs.json).absolute() if theirs.json else None
        destinations = cls(history, theirs.save or theirs.autosave or None, json_file)
        theirs.save = theirs.autosave = theirs.json = None
        return destinations

    def save(self, run: SavedRun, folder: RunFolder) -> Path:
        path = self.history.add(run, self.label or run.platform)
        if note := folder.note():
            if note.saved_part:  # all of it is in the file just written
                note.saved_part.unlink(missing_ok=True)
            if run.interrupted:
                folder.mark_unfinished(note.model_copy(update={"saved_part": path}))
            else:
                folder.mark_finished()
        if self.json_file:
            with atomic_write(self.json_file) as file:
                file.write(run.to_json())
        return path


def write_reports(
    run: SavedRun, name: str, history: History, output: OutputFolder, warn: Callable[[str], None]
) -> Path:
    """The page is about this run, and shows the history of its benchmarks."""
    if report := as_2017_report(run):
        with atomic_write(output.report_2017(run.platform)) as file:
            file.write(report)
    write_report(Overview.of_run(run, name, history.read(warn, skip_newer=True)), output.report)
    return output.report
