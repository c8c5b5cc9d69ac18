"""Save a run to the history, and write its report."""

from pathlib import Path

from w2vbench.files.writing import atomic_write
from w2vbench.report.exports import write_report
from w2vbench.report.overview import Overview
from w2vbench.run.run import Run
from w2vbench.store.format_2017 import as_2017_report
from w2vbench.store.history import History
from w2vbench.store.saved_run import SavedRun, read_run


def save_run(
    run: Run, saved: SavedRun, history: History, label: str | None = None, json_file: str | None = None
) -> tuple[Path, Path]:
    """Return the saved run's file and its report's. An interrupted run can still be resumed afterwards."""
    path = history.add(saved, label or saved.platform)
    if state := run.folder.unfinished():
        if state.saved_part:  # all of it is in the file just written
            state.saved_part.unlink(missing_ok=True)
        if saved.interrupted:
            run.folder.mark_unfinished(state.model_copy(update={"saved_part": path}))
        else:
            run.folder.mark_finished()
    copies = {json_file: saved.to_json(), run.output.report_2017(saved.platform): as_2017_report(saved)}
    for target, content in copies.items():
        if target and content:
            with atomic_write(Path(target).absolute()) as file:
                file.write(content)
    # The page is about this run, and shows the history of its benchmarks.
    report = run.output.report
    write_report(Overview.of_run(read_run(path), history.read(run.warn, skip_newer=True)), report)
    return path, report
