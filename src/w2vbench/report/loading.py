"""From the files and folders that a user names to the rows in them."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from w2vbench.messages import InputError
from w2vbench.report.rows import Row, rows_of_2017_report, rows_of_run
from w2vbench.store.format_2017 import is_2017_report, read_2017_report
from w2vbench.store.saved_run import as_run, read_json


def load_rows(
    paths: Sequence[Path], warn: Callable[[str], None], price_per_hour: float | None = None
) -> list[Row]:
    """Oldest first. A file that was named must be readable; one that was only found may be passed over.

    The price is for the runs that were saved without one.
    """
    by_run = {}
    for named in paths:
        for path in _files_in(named) if named.is_dir() else [named]:
            try:
                rows = _rows_in(path, price_per_hour)
            except InputError as error:
                if path == named:
                    raise
                warn(f"{error}; it is left out")
                continue
            if rows:  # a run counts once, however many copies of it there are
                origin = rows[0].origin
                by_run[origin.started, origin.place, None if rows[0].record else path.resolve()] = rows
    if not by_run:
        raise InputError(
            f"there is no saved run in {', '.join(map(str, paths))}; "
            "`w2vbench run` makes one, and so does `bench.save()` in Python"
        )
    return sorted((row for rows in by_run.values() for row in rows), key=lambda row: row.origin.started)


def _files_in(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.rglob("*.json")):
        is_our_export = path.name.endswith("-report.json") and (path.parent / "history").is_dir()
        is_our_export |= path.name.endswith(".speedscope.json")
        if not is_our_export and not any(part.startswith(".") for part in path.relative_to(folder).parts):
            yield path


def _rows_in(path: Path, price_per_hour: float | None) -> list[Row]:
    document = read_json(path)
    if is_2017_report(document):
        return rows_of_2017_report(read_2017_report(document, path), path.stem)
    run = as_run(document, path)
    run.price_per_hour = run.price_per_hour or price_per_hour
    return rows_of_run(run, path.stem)
