"""A DuckDB database that reaches nothing but our own copies of the user's files."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
from duckdb.func import FunctionNullHandling
from duckdb.sqltypes import DuckDBPyType

from w2vbench.files.cache import CACHE_ADVICE, cache_root, require_disk_space
from w2vbench.files.unpacking import Unpacked
from w2vbench.files.writing import WriteError, scratch_path, writing_to
from w2vbench.messages import InputError, Progress
from w2vbench.tables import times

# A log is sorted on disk. A text is only streamed, but up to 2,048 rows at a time, and each may be a book.
_CAP_MIB, _STREAMING_CAP_MIB = 256, 4_096
_CONFINED = """
    SET enable_external_access = false; SET enable_external_file_cache = false; SET enable_progress_bar = false;
    SET python_enable_replacements = false; SET TimeZone = 'UTC'; SET allowed_configs = ['memory_limit'];
    SET lock_configuration = true;
"""
_FULL_DISK = re.compile("max_temp_directory_size|No space left|quota exceeded")


def as_name(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def as_literals(texts: Iterable[object]) -> str:
    return ", ".join("'" + str(text).replace("'", "''") + "'" for text in texts)


def parts_of(kind: DuckDBPyType) -> dict[str, Any]:
    """Return the types of an object's fields, or under "child" that of a list's elements."""
    return dict(kind.children) if kind.id in ("struct", "map", "list", "array") else {}


def is_list(kind: DuckDBPyType) -> bool:
    return kind.id in ("list", "array")


def as_texts(value: str, kind: DuckDBPyType) -> str:
    """Return the SQL for a value as text, or for a list as one of texts. JSON of mixed types loses its quotes."""
    if is_list(kind):
        return f"list_transform({value}, lambda one: {as_texts('one', parts_of(kind)['child'])}::VARCHAR)"
    return f"({value} ->> '$')" if kind == "JSON" else f"{value}::VARCHAR"


@dataclass
class Database:
    connection: duckdb.DuckDBPyConnection
    folder: Path
    progress: Progress
    is_streaming: bool  # no rows are kept, so each query reads the files again
    cap_mib: int
    name: str = ""  # of what is being read
    _files: int = 0
    _date_readers: dict[str | None, str] = field(default_factory=dict)

    def first(self, query: str, *values: object) -> Any:
        """Run a query of at most one row, and return that or None."""
        return next(iter(self.connection.execute(query, values).fetchall()), None)

    def column(self, query: str) -> list[Any]:
        return [value for value, *_ in self.connection.execute(query).fetchall()]

    def new_file(self) -> Path:
        self._files += 1
        return self.folder / f"copy{self._files}"

    def store(self, file: Unpacked, pieces: Iterable[bytes]) -> Path:
        with (path := self.new_file()).open("wb") as copy:
            for piece in pieces:
                require_disk_space(file.name, copy.tell(), file.share_read())
                self.progress(f"reading {Path(file.name).name}: {file.share_read():.0%}")
                copy.write(piece)
        return path

    def allow_memory(self, more_mib: int) -> None:
        self.cap_mib += more_mib
        self.first(f"SET memory_limit = '{self.cap_mib}MiB'")

    def date_sql(self, text: str, date_format: str | None) -> str:
        """Return the SQL that reads text as a date, in microseconds. It gives NULL unless there is one reading."""
        if date_format not in self._date_readers:
            self._date_readers[date_format] = f"read_date{len(self._date_readers)}"
            self.connection.create_function(
                self._date_readers[date_format],
                lambda value: times.microseconds(value, date_format) if value else None,
                ["VARCHAR"],
                "BIGINT",
                null_handling=FunctionNullHandling.SPECIAL,
            )
        by_python = f"{self._date_readers[date_format]}({text})"
        return by_python if date_format else f"coalesce({times.iso_date_sql(text)}, {by_python})"

    def padded_ids(self, table: str, column: str, padded: str, changes: Counter[str]) -> list[str]:
        """Return, as the file has them, the ids that never come without spaces around them."""
        if not self.first(f"FROM {table} WHERE {padded} IS NOT NULL LIMIT 1"):
            return []
        found = self.connection.execute(
            f"SELECT min({padded}) AS own, count({padded}) = count(*) FROM {table} GROUP BY {column} "
            "HAVING own IS NOT NULL"
        ).fetchall()
        changes["ids with and without spaces around them, read as one"] += sum(
            not always for _, always in found
        )
        return [own for own, always in found if always]

    def without_false_decimals(self, *columns: str) -> None:
        """Make `1.0` the id `1`, as it was before pandas met a gap, unless there are also ids such as `1.5`."""
        ids = f"(SELECT unnest([{', '.join(columns)}]) AS id FROM picked)"
        has = partial(self.first, f"FROM {ids} WHERE contains(id, ?) AND regexp_full_match(id, ?) LIMIT 1")
        if has(".0", r"-?\d+\.0+") and has("", r"-?\d+") and not has(".", r"-?\d+\.\d*[1-9]\d*"):
            whole = (rf"{one} = regexp_replace({one}, '^(-?\d+)\.0+$', '\1')" for one in columns)
            self.first(f"UPDATE loaded SET {', '.join(whole)}")


@contextmanager
def open_database(progress: Progress, is_streaming: bool = False) -> Iterator[Database]:
    cap_mib = _STREAMING_CAP_MIB if is_streaming else _CAP_MIB
    parent = cache_root() / "scratch"
    with writing_to(parent, CACHE_ADVICE):
        parent.mkdir(parents=True, exist_ok=True)
        with scratch_path(parent) as folder:
            folder.mkdir()
            config: dict[str, Any] = {
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "memory_limit": f"{cap_mib}MiB",
                "temp_directory": str(folder),  # the only folder that it may then read
                "threads": 1,  # each would need its own share of the memory
            }
            connection = duckdb.connect(config=config).execute(_CONFINED)
            database = Database(connection, folder, progress, is_streaming, cap_mib)
            try:
                with connection:
                    yield database
            except duckdb.Error as error:
                raise _explained(database, error) from error
            except RuntimeError as error:  # how DuckDB reports Ctrl-C
                raise KeyboardInterrupt if "interrupted" in str(error) else error from None


def lacks_room(error: duckdb.Error) -> bool:
    """Tell whether the memory or the disk is to blame, and not the file or the user's SQL."""
    return isinstance(error, duckdb.OutOfMemoryException) or bool(_FULL_DISK.search(str(error)))


def _explained(database: Database, error: duckdb.Error) -> InputError:
    if _FULL_DISK.search(str(error)):
        return WriteError(
            f"the disk of {cache_root()} became full while {database.name} was read; {CACHE_ADVICE}"
        )
    if lacks_room(error):
        return InputError(
            f"{database.name} cannot be read in {database.cap_mib:,} MiB of memory: its rows are too large, or a query "
            "holds too many at once; export its text as plain text, or ask for less"
        )
    return InputError(f"{database.name} cannot be read ({cause_of(error)}); export it again")


def cause_of(error: duckdb.Error) -> str:
    return re.sub(r"""^[\w ]+ Error: | (in file )?['"]/\S+/copy\d+['"]""", "", str(error).splitlines()[0])
