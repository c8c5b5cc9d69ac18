"""Open delimited text, JSON and Parquet as rows. DuckDB gets a copy in UTF-8, and is told how to read it."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice, tee

import duckdb
from duckdb.sqltypes import VARCHAR, DuckDBPyType

from w2vbench.files.columns import Columns
from w2vbench.files.database import Database, Rows, as_literals, as_name, parts_of
from w2vbench.files.reading import LONGEST_LINE, Line, lines_in
from w2vbench.files.tables import QUOTING, Layout, find_layout, read_rows, require_width, split_line
from w2vbench.files.unpacking import Unpacked
from w2vbench.messages import InputError

_MOST_COLUMNS, _DEEPEST_FIELD = 1_000, 8


def _numbered(reader: str, width: int, values: str = "*", condition: str = "true") -> str:
    names = ", ".join(f'"#{at + 1}"' for at in range(width))
    rows = f"SELECT {values} FROM {reader} AS file({names})"
    return f'SELECT row_number() OVER () AS "#row", * FROM ({rows}) WHERE {condition}'


def open_parquet(database: Database, file: Unpacked) -> Rows:
    database.store(file, iter(partial(file.stream.read, 1 << 20), b""))
    found = database.connection.sql(f"FROM {(reader := f'read_parquet({database.source})')}")
    return Rows(database, file.name, found.columns, found.types, _numbered(reader, len(found.columns)))


def open_json(database: Database, file: Unpacked, blocks: Iterable[Line]) -> Rows | None:
    """Open JSON Lines, or an array of objects. Each value is read as text, so that no id becomes a date."""
    database.store(file, (block.encode() for _, block in blocks))
    is_array = re.match(r"\s*\[\s*\{", "".join(line[:100] for _, line in islice(database.lines(), 10)))
    source = f"{database.source}, format = '{'array' if is_array else 'newline_delimited'}'"
    source += f", maximum_object_size = {LONGEST_LINE}"

    def line_numbers() -> Iterator[int]:
        return (number for number, line in database.lines() if line.strip())

    if not any(line_numbers()):
        return None
    rows = Rows(database, file.name, [], [], "", None if is_array else line_numbers)
    try:
        found = database.connection.sql(
            f"FROM read_json({source}, sample_size = -1, maximum_depth = {_DEEPEST_FIELD}, "
            f"field_appearance_threshold = 0, map_inference_threshold = {_MOST_COLUMNS})"
        )
    except duckdb.InvalidInputException as error:
        records = _numbered(f"read_json_objects({source}, ignore_errors = true)", 1)
        if is_array or not (broken := database.first(f'FROM ({records}) WHERE "#1" IS NULL LIMIT 1')):
            raise
        raise InputError(
            f"{rows.place(broken[0])}: not whole JSON, or it has half of a character; "
            "write one object a line (JSON Lines), or if it is not JSON, read it as words with --plain-text"
        ) from error
    rows.types = list(map(_as_text, found.types))
    columns = ", ".join(
        f"{as_name(title)}: {as_literals([str(kind)])}"
        for title, kind in zip(found.columns, rows.types, strict=True)
    )
    are_lists = found.columns == ["json"] and found.types[0].id == "list"
    rows.titles = ["text"] if are_lists else found.columns
    reader = f"read_json({source}, records = {not are_lists}, columns = {{{columns}}})"
    rows.query = _numbered(reader, len(rows.titles))
    return rows


def _as_text(kind: DuckDBPyType) -> DuckDBPyType:
    if kind.id == "struct":
        return duckdb.struct_type({title: _as_text(one) for title, one in parts_of(kind).items()})
    if kind.id == "list":
        return duckdb.list_type(_as_text(parts_of(kind)["child"]))
    return kind if kind == "JSON" or kind.id in ("boolean", "map") else VARCHAR


def open_table(database: Database, file: Unpacked, blocks: Iterable[Line], columns: Columns) -> Rows | None:
    """Open delimited text, or return None if it has no rows. DuckDB is told the dialect, so that it guesses nothing."""
    ahead, blocks = tee(blocks)
    table = find_layout(file.name, lines_in(ahead), columns)
    del ahead  # or every block would be kept for it
    if not table.sample:
        return None
    if (width := table.width) > _MOST_COLUMNS:
        raise InputError(f"{file.name} has over {_MOST_COLUMNS:,} columns; export only those that are needed")
    database.store(file, (_tidied(*block, table).encode() for block in blocks))
    mark = "\t" if table.delimiter == " " else table.delimiter
    quote = '"' if mark in QUOTING else ""  # in other tables stray quotes abound
    names = [f'"#{at + 1}"' for at in range(width)]
    reader = (
        f"read_csv({database.source}, auto_detect = false, header = false, new_line = '\\n', "
        f"delim = '{mark}', quote = '{quote}', escape = '{quote}', max_line_size = {LONGEST_LINE}, "
        f"buffer_size = {LONGEST_LINE}, columns = {{{', '.join(f'{one}: VARCHAR' for one in names)}}})"
    )
    unquoted = (
        """if(regexp_full_match({0}, ' *"([^"]|"")*" *'), replace(trim({0})[2:-2], '""', '"'), {0}) AS {0}"""
    )
    values = "*" if quote else ", ".join(map(unquoted.format, names))
    is_filled = f"""coalesce({", ".join(f"nullif(trim({one}), '')" for one in names)}) IS NOT NULL"""

    def line_numbers() -> Iterator[int]:
        for row in read_rows(file.name, database.lines(), mark):
            require_width(file.name, row, width, mark)
            yield row[0]

    titles = table.header or [f"column{at + 1}" for at in range(width)]
    query = _numbered(reader, width, values, is_filled)
    return Rows(database, file.name, titles, [VARCHAR] * width, query, line_numbers, table)


def _tidied(number: int, block: str, table: Layout) -> str:
    """Leave only what DuckDB takes for rows, each on the line where it was."""
    if number < (first := table.sample[0][0]):
        *above, rest = block.split("\n", first - number)
        block = "\n" * len(above) + rest
    if table.delimiter == " ":
        split = partial(split_line, delimiter=" ") if '"' in block else str.split
        return "\n".join(map("\t".join, map(split, block.split("\n"))))
    if " \n" in block or ("\t" in block and "\t\n" in block) or ('"' in block and '  "' in block):
        return re.sub(r'(?m)^[ \t]+$| +(?= ")', "", block)
    return block
