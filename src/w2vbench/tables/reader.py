"""Read a file, an archive or a folder as one table."""

import re
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from operator import attrgetter
from pathlib import Path

import duckdb
from duckdb.sqltypes import VARCHAR, DuckDBPyType

from w2vbench.files.finding import files_in
from w2vbench.files.unpacking import Unpacked, unpack
from w2vbench.messages import InputError
from w2vbench.tables.columns import Columns, some_of
from w2vbench.tables.database import Database, as_literals, parts_of
from w2vbench.tables.formats import Delimited, Json, Parquet, Scan, Stored, Wanted
from w2vbench.tables.kinds import kind_of, partitions_of
from w2vbench.tables.rows import Rows
from w2vbench.tables.user_sql import Query, UserSql

_FORMS: dict[str | None, type[Json | Parquet]] = {"json": Json, "parquet": Parquet}
_COPIES_OF_A_CHUNK = 3  # packed, unpacked and as values


def files_of(source: Path) -> Generator[Unpacked, None, None]:
    for path in files_in(source):
        yield from unpack(path)


def read_table(
    database: Database,
    source: Path,
    wanted: Wanted,
    query: Query = Query(),  # noqa: B008 (it is frozen)
    files: Iterable[Unpacked] | None = None,
) -> Rows | None:
    """Open the source's files, or these of them. Return None if they have no rows.

    With --select, the table is that query's result. --where is applied when the rows are loaded.
    """
    database.name = str(source)
    select, where = (
        UserSql.parse(database, flag, text, query.date_format) if text else None
        for flag, text in (("--select", query.select), ("--where", query.where))
    )
    mentioned = frozenset().union(*(sql.names for sql in (select, where) if sql))
    columns = wanted.columns
    names = {*mentioned, *columns.chosen, *(step for path in columns.chosen for step in path.split("."))}
    of_files = Columns.for_a_query(names) if select else replace(columns, mentioned=mentioned)
    stored = list(_stored(database, source, files or files_of(source), replace(wanted, columns=of_files)))
    if not stored:
        return None
    stored.sort(key=lambda file: _place_in_order(file, query.keeps_order))
    database.name = stored[0].name if len(stored) == 1 else str(source)
    if chunks := [file.form.largest_chunk_bytes for file in stored if isinstance(file.form, Parquet)]:
        database.allow_memory(_COPIES_OF_A_CHUNK * max(chunks) >> 20)
    rows = _as_one_table(database, stored, of_files, names)
    return replace(rows.selected(select) if select else rows, where=where)


def _stored(database: Database, source: Path, files: Iterable[Unpacked], wanted: Wanted) -> Iterator[Stored]:
    for file in files:
        database.name = file.name
        if found := _FORMS.get(kind_of(file), Delimited).store(database, file, wanted):
            copy, form = found
            yield Stored(file.name, copy, form, partitions_of(file.name, source))


def _place_in_order(file: Stored, by_name_too: bool) -> list[list[str | int]]:
    """Put day=8 before day=10. Where the order of the rows counts, also put 8.csv before 10.csv."""
    texts = [*file.partitions.values(), *([file.name] if by_name_too else [])]
    return [
        [int(one) if at % 2 else one for at, one in enumerate(re.split(r"([0-9]+)", text))] for text in texts
    ]


def _as_one_table(
    database: Database, files: Sequence[Stored], columns: Columns, names: Collection[str]
) -> Rows:
    """Put the files under one another. Columns meet by their titles, or by their places if the user numbers them."""
    groups = [list(alike) for _, alike in groupby(files, attrgetter("form"))]
    scans = [alike[0].form.scan(database, alike, names) for alike in groups]
    is_by_place = any(map(str.isdecimal, columns.chosen))
    keys = [_keys_of(scan, is_by_place) for scan in scans]
    titles: dict[str, str] = {}
    types: dict[str, DuckDBPyType] = {}
    for scan, own_keys in zip(scans, keys, strict=True):
        for key, title, kind in zip(own_keys, scan.titles, scan.types, strict=True):
            titles.setdefault(key, title)
            types[key] = _common_type(types.get(key, kind), kind)
    parts = []
    first_file = 0
    for alike, scan, own_keys in zip(groups, scans, keys, strict=True):
        _require_same_columns(alike[0], scan, titles, own_keys, columns)
        own = {key: f'"#{at + 1}"' for at, key in enumerate(own_keys)}
        values = (f'{own.get(key, "NULL")}::{types[key]} AS "#{at + 1}"' for at, key in enumerate(titles))
        parts.append(
            f'SELECT (file_index + {first_file})::INTEGER AS "#file", {", ".join(values)} FROM ({scan.query})'
        )
        first_file += len(alike)
    taken = {title.casefold() for title in titles.values()}
    partitions = list(
        dict.fromkeys(key for file in files for key in file.partitions if key.casefold() not in taken)
    )
    of_folders = "".join(
        f""", nullif([{as_literals(file.partitions.get(key, "") for file in files)}]["#file" + 1], '') AS "#{at}" """
        for at, key in enumerate(partitions, len(titles) + 1)
    )
    query = f'SELECT row_number() OVER () AS "#row", *{of_folders} FROM ({" UNION ALL ".join(parts)})'
    return Rows(
        database,
        [*titles.values(), *partitions],
        [*types.values(), *[VARCHAR] * len(partitions)],
        query,
        files,
    )


def _keys_of(scan: Scan, is_by_place: bool) -> list[str]:
    titles = [title.casefold() for title in scan.titles]
    return [
        f"#{at}" if is_by_place or title in titles[:at] else f"={title}" for at, title in enumerate(titles)
    ]


def _common_type(first: DuckDBPyType, second: DuckDBPyType) -> DuckDBPyType:
    """Return a type that loses nothing of either. DuckDB's own would round a large id beside a float."""
    if str(first) == str(second):
        return first
    if first.id == second.id == "list":
        return duckdb.list_type(_common_type(parts_of(first)["child"], parts_of(second)["child"]))
    if first.id == second.id == "struct":
        old = parts_of(first)
        new = parts_of(second)
        return duckdb.struct_type(
            {name: _common_type(old.get(name, kind), kind) for name, kind in (old | new).items()}
        )
    return duckdb.sqltype("JSON") if parts_of(first) or parts_of(second) else VARCHAR


def _require_same_columns(
    file: Stored, scan: Scan, titles: dict[str, str], own_keys: Collection[str], columns: Columns
) -> None:
    """Refuse a file that lacks a column which is read, since all its rows would count as missing."""
    needed = {
        name.casefold()
        for path in (*columns.chosen, *columns.mentioned)
        for name in (path, path.partition(".")[0])
    }
    for at, (key, title) in enumerate(titles.items(), 1):
        is_needed = not needed or {title.casefold(), str(at)} & needed
        if (
            key not in own_keys
            and is_needed
            and not (isinstance(file.form, Delimited) and file.form.dialect.is_ragged)
        ):
            raise InputError(
                f"{file.name} has no column {title!r}, as the other files do (it has {some_of(scan.titles)}); "
                "give all the files the same columns, or move that one out"
            )
