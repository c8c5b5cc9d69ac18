"""Delimited text, JSON and Parquet. DuckDB gets a copy of each file, and is told how to read it."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import tee
from pathlib import Path
from typing import NamedTuple

import duckdb
from duckdb.sqltypes import VARCHAR, DuckDBPyType

from w2vbench.files.reading import LONGEST_LINE, Line, decode_blocks, lines_in
from w2vbench.files.unpacking import Unpacked
from w2vbench.messages import InputError
from w2vbench.tables.columns import Columns
from w2vbench.tables.database import Database, as_literals, as_name, parts_of
from w2vbench.tables.dialect import QUOTING, Dialect, find_dialect, spaces_as_tabs

_MOST_COLUMNS = 1_000
_DEEPEST_FIELD = 8
_SMALLEST_BUFFER = 1 << 16
# Blank lines, and all but one of the spaces before an opening quote. What is inside quotes is matched to be kept.
_SPACES_BEFORE_A_FIELD = (
    r'(?m)^[ \t]+$|(?:^|(?<={mark})) +(?= ")|(?:^|(?<={mark})|(?<= ))(?P<quoted>"(?:[^"\n]|"")*")'
)


@dataclass(frozen=True)
class Wanted:
    """What a caller knows of its table beforehand."""

    columns: Columns
    encoding: str | None = None
    # Sees delimited text first, to blank its comments or to limit its size.
    screen: Callable[[Iterable[Line]], Iterable[Line]] = iter
    # If given, rows may have any width, and this splits a line whose delimiter is a tab or a space.
    ragged: Callable[[str, str], list[str]] | None = None
    most_columns: int = _MOST_COLUMNS


class Scan(NamedTuple):
    """The SQL that reads some files. Its columns are "#1", "#2" and so on, and `file_index`."""

    titles: list[str]
    types: list[DuckDBPyType]
    query: str


def _scan(reader: str, titles: list[str], types: list[DuckDBPyType], values: str = "*") -> Scan:
    names = ", ".join(f'"#{at + 1}"' for at in range(len(titles)))
    return Scan(titles, types, f"SELECT file_index, {values} FROM {reader} AS file({names})")


def _source(copies: Sequence[Path]) -> str:
    return f"[{as_literals(copies)}], hive_partitioning = false"  # our cache's own path may have a = in it


def _buffer_bytes(copies: Sequence[Path]) -> int:
    return min(LONGEST_LINE, max(copy.stat().st_size for copy in copies) + _SMALLEST_BUFFER)


def _lines_of(copy: Path) -> Iterator[Line]:
    with copy.open(encoding="utf-8", newline="\n") as text:
        yield from enumerate(text, 1)


@dataclass(frozen=True)
class Delimited:
    """Files whose forms are equal are read by one call."""

    dialect: Dialect

    @classmethod
    def store(cls, database: Database, file: Unpacked, wanted: Wanted) -> "tuple[Path, Delimited] | None":
        """Copy a file. Return None if it has no rows."""
        ahead, blocks = tee(wanted.screen(decode_blocks(file, wanted.encoding)))
        dialect = find_dialect(file.name, lines_in(ahead), wanted.columns, is_ragged=bool(wanted.ragged))
        del ahead  # or every block would be kept for it
        if not dialect.sample:
            return None
        has_backslashes = False
        width = dialect.width

        def tidied() -> Iterator[bytes]:
            nonlocal has_backslashes, width
            for number, block in blocks:
                text = _tidied(number, block, dialect, wanted)
                has_backslashes |= '\\"' in text
                if wanted.ragged:
                    width = max(width, *(line.count(dialect.mark) + 1 for line in text.split("\n")))
                yield text.encode()

        copy = database.store(file, tidied())
        if width > wanted.most_columns and not wanted.ragged:
            raise InputError(
                f"{file.name} has over {wanted.most_columns:,} columns; export only those that are needed"
            )
        # The width of a ragged file is only a bound, since a quoted field may hold delimiters or span lines.
        dialect = replace(dialect, width=min(width, wanted.most_columns))
        return copy, cls(dialect.with_escape_of(partial(_lines_of, copy)) if has_backslashes else dialect)

    def scan(self, database: Database, files: Sequence["Stored"], names: Collection[str]) -> Scan:
        dialect = self.dialect
        copies = [file.copy for file in files]
        quote, escape = (
            ('"', dialect.escape) if dialect.mark in QUOTING else ("", "")
        )  # else stray quotes abound
        columns = [f'"#{at + 1}"' for at in range(dialect.width)]
        reader = (
            f"read_csv({_source(copies)}, auto_detect = false, header = false, new_line = '\\n', "
            f"delim = '{dialect.mark}', quote = '{quote}', escape = '{escape}', null_padding = {dialect.is_ragged}, "
            f"parallel = {not dialect.is_ragged}, max_line_size = {(size := _buffer_bytes(copies))}, "
            f"buffer_size = {size}, columns = {{{', '.join(f'{one}: VARCHAR' for one in columns)}}})"
        )
        unquoted = """if(regexp_full_match({0}, ' *"([^"]|"")*" *'), replace(trim({0})[2:-2], '""', '"'), {0}) AS {0}"""
        untitled = (f"column{at + 1}" for at in range(len(dialect.header), dialect.width))
        titles = [*dialect.header, *untitled][: dialect.width]
        scan = _scan(
            reader,
            titles,
            [VARCHAR] * dialect.width,
            "*" if quote else ", ".join(map(unquoted.format, columns)),
        )
        is_filled = f"""coalesce({", ".join(f"nullif(trim({one}), '')" for one in columns)}) IS NOT NULL"""
        return scan._replace(query=f"FROM ({scan.query}) WHERE {is_filled}")

    def line_numbers(self, file: "Stored") -> Iterator[int] | None:
        """Yield the line of each row, and raise at a row that is broken."""
        return (number for number, _ in self.dialect.checked_rows(file.name, _lines_of(file.copy)))


def _tidied(number: int, block: str, dialect: Dialect, wanted: Wanted) -> str:
    """Leave only what DuckDB takes for rows, each on the line where it was."""
    if number < (first := dialect.sample[0][0]):
        *above, rest = block.split("\n", first - number)
        block = "\n" * len(above) + rest
    if wanted.ragged and dialect.mark == "\t":
        rows = (wanted.ragged(line, dialect.delimiter)[: wanted.most_columns] for line in block.split("\n"))
        join = _with_quotes_kept if '"' in block else "\t".join
        return "\n".join(map(join, rows))
    if dialect.delimiter == " ":
        return spaces_as_tabs(block)
    if " \n" in block or ("\t" in block and "\t\n" in block) or ('"' in block and '  "' in block):
        pattern = _SPACES_BEFORE_A_FIELD.format(mark=re.escape(dialect.delimiter))
        return re.sub(pattern, lambda match: match["quoted"] or "", block)
    return block


def _with_quotes_kept(fields: Iterable[str]) -> str:
    return "\t".join(as_name(one) if '"' in one else one for one in fields)


@dataclass(frozen=True)
class Json:
    layout: str  # in DuckDB's words

    @classmethod
    def store(cls, database: Database, file: Unpacked, wanted: Wanted) -> "tuple[Path, Json] | None":
        start = file.stream.peek(1 << 16).replace(b"\0", b"")
        is_array = re.match(rb"[^\w\[{]*\[\s*[\[{]", start) and not re.search(rb"\]\r?\n\[", start)
        # An array is read record by record, so it may all be on one line.
        blocks = decode_blocks(file, wanted.encoding, cut_lines=bool(is_array))
        copy = database.store(file, (block.encode() for _, block in blocks))
        if is_array:
            return copy, cls("array")
        if (first := next((line for _, line in _lines_of(copy) if line.strip()), None)) is None:
            return None
        try:
            json.loads(first)
        except json.JSONDecodeError as error:
            if error.pos >= len(first.rstrip()) and first.endswith(
                "\n"
            ):  # the record goes on in the next line
                return copy, cls("unstructured")
        except (RecursionError, ValueError):
            pass
        return copy, cls("newline_delimited")

    def scan(self, database: Database, files: Sequence["Stored"], names: Collection[str]) -> Scan:
        """Read each value as text, so that no id becomes a date or a rounded number."""
        copies = [file.copy for file in files]
        source = f"{_source(copies)}, format = '{self.layout}', maximum_object_size = {_buffer_bytes(copies)}"
        found = self._structure(database, files, source)

        def as_named(title: str) -> str:
            """Of keys that differ only in case, DuckDB can have one. Take the one that the user spelled."""
            for name in (one for one in names if one != title and one.casefold() == title.casefold()):
                key = re.escape(json.dumps(name, ensure_ascii=False)) + r"\s*:"
                if database.first(
                    f"FROM read_json_objects({source}) WHERE regexp_matches(json, ?) LIMIT 1", key
                ):
                    return name
            return title

        titles = list(map(as_named, found.columns))
        types = [_as_text(kind, as_named) for kind in found.types]
        columns = ", ".join(
            f"{as_name(one)}: {as_literals([kind])}" for one, kind in zip(titles, types, strict=True)
        )
        are_lists = found.columns == ["json"] and found.types[0].id == "list"
        reader = f"read_json({source}, records = {not are_lists}, columns = {{{columns}}})"
        return _scan(reader, ["text"] if are_lists else titles, types)

    def _structure(
        self, database: Database, files: Sequence["Stored"], source: str
    ) -> duckdb.DuckDBPyRelation:
        reader = (
            f"FROM read_json({source}, sample_size = -1, maximum_sample_files = -1, maximum_depth = {_DEEPEST_FIELD}, "
            f"field_appearance_threshold = 0, map_inference_threshold = {_MOST_COLUMNS}"
        )
        try:
            with suppress(duckdb.NotImplementedException):  # an object has keys that differ only in case
                return database.connection.sql(f"{reader})")
            return database.connection.sql(f"{reader}, ignore_errors = true)")
        except duckdb.InvalidInputException as error:
            for file in files if self.layout == "newline_delimited" else ():
                records = (
                    f"SELECT json IS NULL FROM read_json_objects({_source([file.copy])}, format = 'newline_delimited', "
                    f"maximum_object_size = {LONGEST_LINE}, ignore_errors = true)"
                )
                for line, is_broken in zip(
                    self.line_numbers(file) or (), database.column(records), strict=False
                ):
                    if is_broken:
                        raise InputError(
                            f"{file.name}, line {line}: not whole JSON, or it has half of a character; write one "
                            "object a line (JSON Lines), or if it is not JSON, read it as words with --plain-text"
                        ) from error
            raise

    def line_numbers(self, file: "Stored") -> Iterator[int] | None:
        if self.layout != "newline_delimited":
            return None
        return (number for number, line in _lines_of(file.copy) if line.strip())


def _as_text(kind: DuckDBPyType, as_named: Callable[[str], str]) -> DuckDBPyType:
    if kind.id == "struct":
        return duckdb.struct_type(
            {as_named(title): _as_text(one, as_named) for title, one in parts_of(kind).items()}
        )
    if kind.id == "list":
        return duckdb.list_type(_as_text(parts_of(kind)["child"], as_named))
    return kind if kind == "JSON" or kind.id in ("boolean", "map") else VARCHAR


@dataclass(frozen=True)
class Parquet:
    schema: str
    has_raw_bytes: bool  # such as a hash; older programs also save text as plain bytes
    largest_chunk_bytes: int = field(compare=False)  # of one column of one row group, which is unpacked whole

    @classmethod
    def store(cls, database: Database, file: Unpacked, wanted: Wanted) -> "tuple[Path, Parquet]":
        copy = database.store(file, iter(partial(file.stream.read, 1 << 20), b""))
        found = database.connection.sql(f"FROM {(reader := cls._reader([copy], as_text=False))}")
        blobs = [
            as_name(title) for title, kind in zip(found.columns, found.types, strict=True) if kind == "BLOB"
        ]
        is_raw = " OR ".join(f"({one} IS NOT NULL AND try(decode({one})) IS NULL)" for one in blobs)
        has_raw_bytes = bool(blobs and database.first(f"SELECT 1 FROM {reader} WHERE {is_raw} LIMIT 1"))
        (largest,) = database.first(
            f"SELECT max(total_uncompressed_size) FROM parquet_metadata({as_literals([copy])})"
        )
        return copy, cls(str([found.columns, found.types]), has_raw_bytes, largest or 0)

    @staticmethod
    def _reader(copies: Sequence[Path], as_text: bool) -> str:
        return f"read_parquet({_source(copies)}, binary_as_string = {as_text})"

    def scan(self, database: Database, files: Sequence["Stored"], names: Collection[str]) -> Scan:
        reader = self._reader([file.copy for file in files], as_text=not self.has_raw_bytes)
        found = database.connection.sql(f"FROM {reader}")
        values = (
            f'coalesce(try(decode("#{at}")), hex("#{at}")) AS "#{at}"' if kind == "BLOB" else f'"#{at}"'
            for at, kind in enumerate(found.types, 1)
        )
        types = [VARCHAR if kind == "BLOB" else kind for kind in found.types]
        return _scan(reader, found.columns, types, ", ".join(values))

    def line_numbers(self, file: "Stored") -> Iterator[int] | None:
        return None


class Stored(NamedTuple):
    """Our copy of one file."""

    name: str
    copy: Path
    form: Delimited | Json | Parquet
    partitions: dict[str, str]  # from the folders above it, as in day=8
