"""A table as a query, and the fields that are read from it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

import duckdb
from duckdb.sqltypes import VARCHAR, DuckDBPyType

from w2vbench.files.cache import require_free_bytes
from w2vbench.messages import InputError
from w2vbench.tables.columns import SELECT_ADVICE, column_index, some_of
from w2vbench.tables.database import Database, as_name, cause_of, is_list, lacks_room, parts_of
from w2vbench.tables.dialect import QUOTING, Dialect
from w2vbench.tables.formats import Delimited, Parquet, Stored
from w2vbench.tables.user_sql import Converter, UserSql

# What loading and sorting put on disk at most.
_COPIES_OF_A_VALUE, _BYTES_OF_A_SORTED_ROW = 4, 70
_BYTES_OF_A_USUAL_EVENT = 150
_LARGEST_EXACT = {"FLOAT": 2**24, "DOUBLE": 2**53}


@dataclass
class Rows:
    """Its query has the columns "#file", "#row", "#1", "#2" and so on, whatever their titles are."""

    database: Database
    titles: list[str]
    types: list[DuckDBPyType]
    query: str
    files: Sequence[Stored]
    select: UserSql | None = None  # if it is that query's result
    where: UserSql | None = None
    unnested: list[str] = field(default_factory=list)  # the lists that now have a row for each element

    @property
    def name(self) -> str:
        return self.database.name

    @property
    def dialect(self) -> Dialect | None:
        """That of its first file, if its rows are that file's delimited text."""
        form = self.files[0].form
        return form.dialect if isinstance(form, Delimited) and not self.select else None

    @property
    def header(self) -> list[str]:
        return [] if self.dialect and not self.dialect.header else self.titles

    @cached_property
    def first_row(self) -> list[str]:
        """The first row's values as text, which show what the columns hold."""
        values = ", ".join(f'trim("#{at + 1}"::VARCHAR)' for at in range(len(self.titles)))
        with self.explaining_errors():
            found = self.database.first(f"SELECT {values} FROM ({self.query}) LIMIT 1")
        return [value or "" for value in found or [""] * len(self.titles)]

    def place(self, row: int) -> str:
        """Say where a row is. DuckDB counts rows, and not lines, so the file is read again."""
        if self.select:
            return f"{self.name}, row {row} of --select"
        found = self.database.first(
            f'SELECT "#file", count(DISTINCT "#row") FROM (FROM ({self.query}) WHERE "#row" <= {row}) '
            'GROUP BY "#file" ORDER BY "#file" DESC LIMIT 1'
        ) if row > 1 and self.files[1:] else None  # fmt: skip
        number, row = found or (0, row)
        file = self.files[number]
        if (lines := file.form.line_numbers(file)) is None:
            return f"{file.name}, row {row}"
        return f"{file.name}, line {next(islice(lines, row - 1, None), '?')}"

    def selected(self, select: UserSql) -> "Rows":
        """Return the result of --select."""

        def with_rows(converted: Converter, sql: str) -> str:
            columns = (
                f"{converted(value, kind, title, f'SELECT {value} AS v FROM ({self.query})')} AS {as_name(title)}"
                for title, value, kind in self._titled()
            )
            return (
                f"WITH rows AS NOT MATERIALIZED (SELECT {', '.join(columns)} FROM ({self.query})) FROM {sql}"
            )

        with self.explaining_errors():
            query = select.statement(with_rows, some_of(self.titles))
        result = self.database.connection.sql(query)
        names = ", ".join(f'"#{at + 1}"' for at in range(len(result.columns)))
        numbered = f'SELECT 0 AS "#file", row_number() OVER () AS "#row", * FROM ({query}) AS result({names})'
        return Rows(self.database, result.columns, result.types, numbered, self.files, select)

    def _titled(self) -> Iterator[tuple[str, str, DuckDBPyType]]:
        """Yield each column's title in the user's SQL, its name in ours, and its type."""
        for at, (title, kind) in enumerate(zip(self.titles, self.types, strict=True), 1):
            yield title or f"column{at}", f'"#{at}"', kind

    def field(self, path: str, flag: str) -> str:
        """Return the SQL for a column, or for a field within it as in events.aid, as text without padding."""
        return f"trim({self.value(path, flag)[0]}::VARCHAR)"

    def id_fields(self, path: str, flag: str) -> tuple[str, str]:
        """Return the SQL for an id, and for the same as the file has it, which is NULL unless it has padding."""
        value, kind = self.value(path, flag)
        if kind == "DOUBLE" and self.select and self.select.made_floats:
            raise InputError(
                f"{self.name}: --select computes with {path!r}, so it became a number, which would change ids such "
                f"as 1.10; cast it only where a number is needed, as in {path}::DOUBLE > 0"
            )
        if (largest := _LARGEST_EXACT.get(str(kind))) and (
            found := self.database.first(
                f"SELECT {value} FROM ({self.query}) WHERE isfinite({value}) AND abs({value}) >= {largest} LIMIT 1"
            )
        ):
            raise InputError(
                f"{self.name}: the ids of {path!r} are saved as {kind}, which rounds numbers as large as "
                f"{found[0]:.0f}, so different ones may have become one; export the file again with that column as text"
            )
        return f"trim({value}::VARCHAR)", f"nullif({value}::VARCHAR, trim({value}::VARCHAR))"

    def value(self, path: str, flag: str) -> tuple[str, DuckDBPyType]:
        """Return the SQL for a column or a field, and its type. Each element of a list on the way gets its own row."""
        is_a_title = self.dialect or path.casefold() in map(str.casefold, self.titles)
        head, *steps = [path] if is_a_title else path.split(".")
        at = column_index(self.name, head, self.header or self.first_row, flag, SELECT_ADVICE)
        value, kind, key = self._elements(f'"#{at + 1}"', self.types[at], f"#{at + 1}")
        for step in steps:
            fields = parts_of(kind) if kind.id == "struct" else {}
            title = list(fields)[
                column_index(f"{self.name}, in {head!r}", step, list(fields), flag, SELECT_ADVICE)
            ]
            value, kind, key = self._elements(f"{value}.{as_name(title)}", fields[title], f"{key}.{title}")
        if kind.id in ("struct", "map"):
            raise self._holds_objects(path, flag, kind)
        if kind == "JSON":  # the records differ, as when some have text and others a list of tokens
            listed = f"if(json_type({value}) = 'ARRAY', {value} ->> '$[*]', [{value} ->> '$'])"
            value, kind, _ = self._elements(listed, duckdb.list_type(VARCHAR), key)
        return value, kind

    def _holds_objects(self, path: str, flag: str, kind: DuckDBPyType) -> InputError:
        if kind.id == "map" or all(map(str.isdecimal, parts_of(kind))):
            return InputError(
                f"{self.name}: {path!r} is one object with a key for each row, as pandas writes it by default; save "
                f"the table with orient='records'{SELECT_ADVICE} (it has {some_of(self.titles)})"
            )
        inner = some_of([f"{path}.{title}" for title in parts_of(kind)])
        return InputError(f"{self.name}: {path!r} holds objects; give {flag} one of {inner}{SELECT_ADVICE}")

    def _elements(self, value: str, kind: DuckDBPyType, key: str) -> tuple[str, DuckDBPyType, str]:
        """Give each element of a list its own row, and return the SQL for it. Leave other values as they are."""
        while is_list(kind):
            if (key := f"{key}[]") not in self.unnested:
                if self.unnested and not key.startswith(self.unnested[-1]):
                    raise InputError(
                        f"{self.name}: these fields are in different lists (it has {some_of(self.titles)}); "
                        f"name those of one list{SELECT_ADVICE}"
                    )
                others = '* EXCLUDE "#list"' if self.unnested else "*"
                numbered = f'SELECT {others}, row_number() OVER () AS "#list" FROM ({self.query})'
                self.query = f"SELECT *, unnest({value}) AS {as_name(key)} FROM ({numbered})"
                self.unnested.append(key)
            value = as_name(key)
            kind = parts_of(kind)["child"]
        return value, kind, key

    def load(self, fields: Mapping[str, str], changes: Counter[str], kept_columns: str = "*") -> None:
        """Read these fields, and make the rows that --where keeps the view `picked`.

        It also has `file`, `row`, the `position` of each element, and its `line`: its innermost list, or its row.
        `kept_columns` may compute others from the fields.
        """
        first = self.database.first
        places = {"file": '"#file"', "row": '"#row"'}
        query = self.query
        if self.unnested:
            places |= {"line": '"#list"', "position": '"#position"'}
            query = f'SELECT *, row_number() OVER () AS "#position" FROM ({query})'
        chosen = ", ".join(f"{value} AS {name}" for name, value in (places | dict(fields)).items())
        with self.explaining_errors():
            self._require_disk_space(fields)
            rows = self._filtered(query, f"{chosen}, {self._swallows_rows()} AS swallows")
            kind = "VIEW" if self.database.is_streaming else "TABLE"
            first(f"CREATE {kind} loaded AS SELECT {kept_columns} FROM ({rows})")
            count, kept, stray = first(
                "SELECT count(*), count(*) FILTER (is_kept), min(row) FILTER (swallows) FROM loaded"
            )
        if not self.database.is_streaming:
            require_free_bytes(self.name, _BYTES_OF_A_USUAL_EVENT * kept)
        if stray:
            raise InputError(
                f"{self.place(stray)}: a quote opens here and swallows the rows below; remove it, or close it"
            )
        changes.update(+Counter({"rows read": count, "rows left out by --where": count - kept}))
        of_rows = "" if self.unnested else ", row AS line, row AS position"
        is_reordered = self.where and self.where.may_reorder and self.database.is_streaming
        order = "ORDER BY position" if is_reordered else ""
        first(f"CREATE VIEW picked AS SELECT *{of_rows} FROM loaded WHERE is_kept {order}")

    def _filtered(self, query: str, chosen: str) -> str:
        """Return a query of the chosen columns, with `is_kept` as the result of --where."""
        if not (where := self.where):
            return f"SELECT {chosen}, true AS is_kept FROM ({query})"

        def with_condition(converted: Converter, sql: str) -> str:
            columns = ["*"]
            for title, column, whole_kind in self._titled():
                if title.casefold() in map(str.casefold, where.names):
                    value, kind = self._as_unnested(column, whole_kind, column.strip('"'))
                    values = f"SELECT {value} AS v FROM ({query})"
                    columns.append(f"{converted(value, kind, title, values)} AS {as_name(title)}")
            return (
                f"SELECT {chosen}, {sql} IS TRUE AS is_kept FROM (SELECT {', '.join(columns)} FROM ({query}))"
            )

        return where.statement(with_condition, some_of(self.titles))

    def _as_unnested(self, value: str, kind: DuckDBPyType, key: str) -> tuple[str, DuckDBPyType]:
        """Return a column in which each list that has a row for each element is that element."""
        if is_list(kind) and f"{key}[]" in self.unnested:
            return self._as_unnested(as_name(f"{key}[]"), parts_of(kind)["child"], f"{key}[]")
        if kind.id != "struct" or not any(one.startswith(f"{key}.") for one in self.unnested):
            return value, kind
        fields = {
            title: self._as_unnested(f"{value}.{as_name(title)}", inner, f"{key}.{title}")
            for title, inner in parts_of(kind).items()
        }
        packed = ", ".join(f"{as_name(title)} := {sql}" for title, (sql, _) in fields.items())
        return f"struct_pack({packed})", duckdb.struct_type(
            {title: one for title, (_, one) in fields.items()}
        )

    @contextmanager
    def explaining_errors(self) -> Iterator[None]:
        """Blame an error on the line that is broken, or else on the user's SQL."""
        try:
            yield
        except duckdb.Error as error:
            if lacks_room(error):
                raise
            for file in self.files:
                for _ in file.form.line_numbers(file) or ():
                    pass
            if sql := self.where or self.select:
                raise sql.refusal(cause_of(error), some_of(self.titles)) from error
            raise

    def _require_disk_space(self, fields: Mapping[str, str]) -> None:
        """Refuse Parquet that will not fit. Unlike that of text, its size says little of what it holds."""
        if any(isinstance(file.form, Parquet) for file in self.files):
            sizes = " + ".join(f"coalesce(strlen({value}), 0)" for value in fields.values())
            count, size = self.database.first(f"SELECT count(*), sum({sizes}) FROM ({self.query})")
            of_rows = 0 if self.database.is_streaming else _BYTES_OF_A_SORTED_ROW * count
            require_free_bytes(self.name, _COPIES_OF_A_VALUE * (size or 0) + of_rows)

    def _swallows_rows(self) -> str:
        """Return the SQL that finds a quoted field with just the delimiters of the lines that it spans."""
        if (
            not self.dialect
            or (mark := self.dialect.delimiter) not in QUOTING
            or (width := self.dialect.width) < 2
        ):
            return "false"
        text = "concat(" + ", ".join(f'"#{at + 1}"' for at in range(width)) + ")"
        marks, breaks = (f"(len(string_split({text}, '{one}')) - 1)" for one in (mark, "\n"))
        # Prose has a space or a line break after a comma, and a few lines of it may match by chance.
        is_prose = f"regexp_matches({text}, '[{mark}][ \n]') OR ({breaks} < 3 AND {width} < 3)"
        return f"if(contains({text}, '\n'), {marks} = {breaks} * {width - 1} AND NOT ({is_prose}), false)"
