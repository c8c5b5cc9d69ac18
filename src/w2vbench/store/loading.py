"""From the files and folders that a user names to the records in them."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from w2vbench.files.writing import starts_with
from w2vbench.messages import InputError
from w2vbench.store.format_2017 import is_2017_report, read_2017_report
from w2vbench.store.machine_file import is_machine_file, read_machine_file
from w2vbench.store.migrations import floors_as_rows
from w2vbench.store.record import Record
from w2vbench.store.saved_run import as_run, read_json


def load_records(
    paths: Sequence[Path], warn: Callable[[str], None], price_per_hour: float | None = None
) -> list[Record]:
    """Load saved runs and 2017 reports, oldest first. The price is for the runs that were saved without one.

    A file that was named must be readable. One that was only found in a folder is left out, with a warning.
    """
    by_run = {}
    for named in paths:
        for path in _files_in(named) if named.is_dir() else [named]:
            try:
                records = _records_in(path, price_per_hour)
            except InputError as error:
                if path == named:
                    raise
                warn(f"{error}; it is left out")
                continue
            if records:  # a run counts once, however many copies of it there are; a 2017 report has no date
                origin = records[0].origin
                by_run[origin.started, origin.place, records[0].is_from_2017 and path.resolve()] = records
    if not by_run:
        raise InputError(
            f"there is no saved run in {', '.join(map(str, paths))}; "
            "`w2vbench run` makes one, and so does `bench.save()` in Python"
        )
    return sorted((one for records in by_run.values() for one in records), key=lambda one: one.origin.started)


def files_of_runs(paths: Sequence[Path]) -> list[Path]:
    """List the files that `load_records` reads, but for the lists of verdicts that a report left in a folder."""
    found = (path for named in paths if named.is_dir() for path in _files_in(named))
    runs = (
        path
        for path in found
        if not (os.access(path, os.R_OK) and path.is_file() and starts_with(rb"\[", path))
    )
    return [*(named for named in paths if not named.is_dir()), *runs]


def _files_in(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.rglob("*.json")):
        is_our_export = (
            bool(re.search(r"-report(\.\d+)?\.json$", path.name)) and (path.parent / "history").is_dir()
        )
        is_our_export |= path.name.endswith(".speedscope.json")
        if not is_our_export and not any(part.startswith(".") for part in path.relative_to(folder).parts):
            yield path


def _records_in(path: Path, price_per_hour: float | None) -> list[Record]:
    document = read_json(path)
    if is_2017_report(document):
        return read_2017_report(document, path)
    if is_machine_file(document):
        return read_machine_file(document, path)
    records = as_run(document, path, price_per_hour).records
    return [*records, *floors_as_rows(records)]
