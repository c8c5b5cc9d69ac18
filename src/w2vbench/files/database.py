"""DuckDB as the reader of logs, tables and edge lists. It reaches nothing but a clean copy of one file at a time."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Any

import duckdb
from duckdb.sqltypes import VARCHAR, DuckDBPyType

from w2vbench.files.cache import cache_root, require_disk_space
from w2vbench.files.columns import column_index, some_of
from w2vbench.files.reading import Line
from w2vbench.files.tables import QUOTING, Layout
from w2vbench.files.unpacking import Unpacked
from w2vbench.files.writing import scratch_path
from w2vbench.messages import InputError, Progress, quoted

# A log is sorted on disk. A text is only streamed, but up to 2,048 rows at a time, and each may be a book.
_CAP_MIB, _STREAMING_CAP_MIB = 256, 4_096
_CONFINED = """
    SET enable_external_access = false; SET enable_external_file_cache = false; SET enable_progress_bar = false;
    SET python_enable_replacements = false; SET TimeZone = 'UTC'; SET lock_configuration = true;
"""
# What a column is in --where if all its values look so. An id such as 007 is no number.
_TYPE_BY_PATTERN = {
    r"-?(0|[1-9]\d{0,17})": "BIGINT",
    r"[-+]?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][-+]?\d+)?": "DOUBLE",
    r"\d{4}-\d\d-\d\d([T ][\d:.]+(Z|[-+][\d:]+)?)?": "TIMESTAMPTZ",
}


def as_name(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def as_literals(texts: Iterable[str]) -> str:
    return ", ".join("'" + text.replace("'", "''") + "'" for text in texts)


def parts_of(kind: DuckDBPyType) -> dict[str, Any]:
    """Return the types of an object's fields, or under "child" that of a list's elements."""
    return dict(kind.children) if kind.id in ("struct", "map", "list", "array") else {}


@dataclass
class Database:
    connection: duckdb.DuckDBPyConnection
    copy: Path
    progress: Progress
    is_streaming: bool  # no rows are kept, so each query reads the file again
    name: str = ""  # of the file that was copied last

    @property
    def source(self) -> str:
        return as_literals([str(self.copy)])

    def first(self, query: str, *values: object) -> Any:
        """Run a query, and return its first row or None."""
        return self.connection.execute(query, values).fetchone()

    def store(self, file: Unpacked, pieces: Iterable[bytes]) -> None:
        self.name = file.name
        with self.copy.open("wb") as copy:
            for piece in pieces:
                require_disk_space(file.name, copy.tell(), file.share_read())
                self.progress(f"reading {Path(file.name).name}: {file.share_read():.0%}")
                copy.write(piece)

    def lines(self) -> Iterator[Line]:
        with self.copy.open(encoding="utf-8", newline="\n") as text:
            yield from enumerate(text, 1)

    def without_false_decimals(self, table: str, *columns: str) -> None:
        """Make `1.0` the id `1`, as it was before pandas met a gap, unless there are also ids such as `1.5`."""
        ids = f"(SELECT unnest([{', '.join(columns)}]) AS id FROM {table})"
        has = partial(self.first, f"FROM {ids} WHERE contains(id, ?) AND regexp_full_match(id, ?) LIMIT 1")
        if has(".0", r"-?\d+\.0+") and has("", r"-?\d+") and not has(".", r"-?\d+\.\d*[1-9]\d*"):
            whole = (rf"{one} = regexp_replace({one}, '^(-?\d+)\.0+$', '\1')" for one in columns)
            self.first(f"UPDATE {table} SET {', '.join(whole)}")


@contextmanager
def open_database(progress: Progress, is_streaming: bool = False) -> Iterator[Database]:
    cap_mib = _STREAMING_CAP_MIB if is_streaming else _CAP_MIB
    (parent := cache_root() / "scratch").mkdir(parents=True, exist_ok=True)
    with scratch_path(parent) as folder:
        folder.mkdir()
        config: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "memory_limit": f"{cap_mib}MiB",
            "temp_directory": str(folder),  # the only folder that it may then read
            "threads": 1,  # each would need its own share of the memory
        }
        database = Database(
            duckdb.connect(config=config).execute(_CONFINED), folder / "copy", progress, is_streaming
        )
        try:
            with database.connection:
                yield database
        except duckdb.OutOfMemoryException as error:
            raise InputError(
                f"{database.name} has rows too large to read in {cap_mib:,} MiB; export their text as plain text"
            ) from error
        except duckdb.Error as error:
            raise InputError(f"{database.name} cannot be read ({_cause(error)}); export it again") from error
        except RuntimeError as error:  # how DuckDB reports Ctrl-C
            raise KeyboardInterrupt if "interrupted" in str(error) else error from None


def _cause(error: duckdb.Error) -> str:
    return re.sub(r"""^[\w ]+ Error: | (in file )?['"]/\S+/copy['"]""", "", str(error).splitlines()[0])


@dataclass
class Rows:
    """A file's rows as a query. Its columns are "#row", "#1", "#2" and so on, whatever their titles are."""

    database: Database
    name: str
    titles: list[str]
    types: list[DuckDBPyType]
    query: str
    line_numbers: Callable[[], Iterator[int]] | None = None  # of the rows; it raises at one that is broken
    table: Layout | None = None  # if it is delimited text
    unnested: list[str] = field(default_factory=list)  # the lists that now have a row for each element

    @property
    def header(self) -> list[str]:
        return self.table.header if self.table else self.titles

    @cached_property
    def first_row(self) -> list[str]:
        """The first row's values as text, which show what the columns hold."""
        if self.table:
            return self.table.sample[0][1]
        values = self.database.first(f'SELECT COLUMNS(* EXCLUDE "#row")::VARCHAR FROM ({self.query}) LIMIT 1')
        return [(value or "").strip() for value in (values or [""] * len(self.titles))[: len(self.titles)]]

    def place(self, row: int) -> str:
        if not self.line_numbers:
            return f"{self.name}, row {row}"
        return f"{self.name}, line {next(islice(self.line_numbers(), row - 1, None), '?')}"

    def field(self, path: str, flag: str) -> str:
        """Return the SQL for a column, or for a field within it as in events.aid, as text."""
        is_a_title = self.table or path.casefold() in map(str.casefold, self.titles)
        head, *steps = [path] if is_a_title else path.split(".")
        at = column_index(self.name, head, self.header or self.first_row, flag)
        value, kind = self._elements(f'"#{at + 1}"', self.types[at], key := f"#{at + 1}")
        for step in steps:
            fields = parts_of(kind) if kind.id == "struct" else {}
            title = list(fields)[column_index(f"{self.name}, in {head!r}", step, list(fields), flag)]
            value, kind = self._elements(f"{value}.{as_name(title)}", fields[title], key := f"{key}.{title}")
        if kind.id in ("struct", "map"):
            inner = [f"{path}.{title}" for title in parts_of(kind)]
            raise InputError(f"{self.name}: {path!r} holds objects; give {flag} one of {some_of(inner)}")
        if kind == "JSON":  # the records differ, as when some have text and others a list of tokens
            listed = f"if(json_type({value}) = 'ARRAY', {value} ->> '$[*]', [{value} ->> '$'])"
            value, _ = self._elements(listed, duckdb.list_type(VARCHAR), key)
        return f"trim({value}::VARCHAR)"

    def _elements(self, value: str, kind: DuckDBPyType, key: str) -> tuple[str, DuckDBPyType]:
        """Give each element of a list its own row, and return the SQL for it. Leave other values as they are."""
        while kind.id in ("list", "array"):
            if (key := f"{key}[]") not in self.unnested:
                if self.unnested and not key.startswith(self.unnested[-1]):
                    raise InputError(f"{self.name}: these fields are in different lists; name those of one")
                self.unnested.append(key)
                self.query = f"SELECT *, unnest({value}) AS {as_name(key)} FROM ({self.query})"
            value, kind = as_name(key), parts_of(kind)["child"]
        return value, kind

    def load(
        self, fields: dict[str, str], where: str | None, gaps: Sequence[str], changes: Counter[str]
    ) -> None:
        """Read these fields of all the rows, and make those that --where keeps the view `picked`."""
        first = self.database.first
        chosen = ", ".join(f"{value} AS {name}" for name, value in fields.items())
        try:
            rows, is_kept = self._condition(where, gaps) if where else (self.query, "true")
            first(
                f"CREATE OR REPLACE {'VIEW' if self.database.is_streaming else 'TABLE'} loaded AS "
                f'SELECT "#row" AS row, {chosen}, {is_kept} AS is_kept, '
                f"{self._swallows_rows()} AS swallows FROM ({rows})"
            )
            count, kept, stray = first(
                "SELECT count(*), count(*) FILTER (is_kept), min(row) FILTER (swallows) FROM loaded"
            )
        except duckdb.Error as error:
            for _ in self.line_numbers() if self.line_numbers else ():  # DuckDB counts rows, and not lines
                pass
            if not where or isinstance(error, duckdb.OutOfMemoryException):
                raise
            raise InputError(
                f"{self.name}: cannot use --where {quoted(where)} ({_cause(error)}); "
                f"write one SQL condition on the columns {some_of(self.titles)}"
            ) from error
        if stray:
            raise InputError(
                f"{self.place(stray)}: a quote opens here and swallows the rows below; remove it, or close it"
            )
        changes.update(+Counter({"rows read": count, "rows left out by --where": count - kept}))
        first("CREATE OR REPLACE VIEW picked AS FROM loaded WHERE is_kept")

    def _condition(self, where: str, gaps: Sequence[str]) -> tuple[str, str]:
        """Return a query that also has the columns under their titles, and the user's condition on those."""
        duckdb.SQLExpression(condition := f"({where}\n)")  # refuses all but one expression

        def typed(value: str, kind: DuckDBPyType) -> str:
            if kind.id == "struct":
                parts = (
                    f"{as_name(one)} := {typed(f'{value}.{as_name(one)}', of)}"
                    for one, of in parts_of(kind).items()
                )
                return f"struct_pack({', '.join(parts)})"
            if kind != "VARCHAR":
                return value
            text = f"if(trim({value}) IN ({as_literals(gaps)}), NULL, trim({value}))"
            fits = ", ".join(f"bool_and(regexp_full_match(text, '{one}'))" for one in _TYPE_BY_PATTERN)
            found = self.database.first(
                f"SELECT {fits} FROM (SELECT DISTINCT {text} AS text FROM ({self.query}))"
            )
            kinds = [one for one, does_fit in zip(_TYPE_BY_PATTERN.values(), found, strict=True) if does_fit]
            return f"try_cast({text} AS {kinds[0]})" if kinds else text

        titled = ["*"]
        for at, (title, kind) in enumerate(zip(self.titles, self.types, strict=True), 1):
            if title and as_name(title)[1:-1].casefold() in where.casefold():
                key = f"#{at}"
                while f"{key}[]" in self.unnested and kind.id == "list":
                    key, kind = f"{key}[]", parts_of(kind)["child"]
                titled.append(f"{typed(as_name(key), kind)} AS {as_name(title)}")
        return f"SELECT {', '.join(titled)} FROM ({self.query})", f"{condition} IS TRUE"

    def _swallows_rows(self) -> str:
        """Return the SQL that finds a quoted field with just the delimiters of the lines that it spans."""
        if not self.table or self.table.delimiter not in QUOTING or (width := len(self.titles)) < 2:
            return "false"
        text, mark = "concat(" + ", ".join(f'"#{at + 1}"' for at in range(width)) + ")", self.table.delimiter
        marks, breaks = (f"(len(string_split({text}, '{one}')) - 1)" for one in (mark, "\n"))
        # Prose has a space or a line break after a comma, and a few lines of it may match by chance.
        is_prose = f"regexp_matches({text}, '[{mark}][ \n]') OR ({breaks} < 3 AND {width} < 3)"
        return f"if(contains({text}, '\n'), {marks} = {breaks} * {width - 1} AND NOT ({is_prose}), false)"
