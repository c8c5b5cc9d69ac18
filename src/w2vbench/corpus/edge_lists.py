"""Read a list of edges through DuckDB, and refuse one whose columns could mean something else."""

import re
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2vbench.corpus.reading import Reading
from w2vbench.files.columns import Columns, some_of
from w2vbench.files.database import Database, Rows, as_literals
from w2vbench.files.reading import Line
from w2vbench.files.row_formats import open_parquet, open_table
from w2vbench.files.tables import RaggedError, without_padding
from w2vbench.files.unpacking import Unpacked
from w2vbench.messages import InputError, quoted

Edges = NDArray[np.integer[Any]]  # a line of two nodes for each
EdgeList = tuple[Any, Edges, NDArray[np.float64]]  # the nodes' names, the edges and their weights

_END = r"(numeric_)?(node|id|vertex|user|v|n)[ _]?(id)?[ _]?"
_ENDS = {
    "SOURCE": [r"(source|src|from|head|start)[ _]?(node)?[ _]?(id)?", _END + "(1|a)", "u"],
    "TARGET": [r"(target|dst|dest|destination|to|tail|end)[ _]?(node)?[ _]?(id)?", _END + "(2|b)", "v"],
}
_WEIGHT_TITLE = re.compile(r"(?i)(edge.?)?weights?|w|count|value|strength")
_OTHER_TITLE = re.compile(r"(?i).*(time|date|stamp|year|_at|_ts|type|label).*|ts|id|key|index|unnamed: \d+|")
_THING_TITLE = re.compile(
    r"(?i)item|product|movie|film|song|track|artist|book|isbn|asin|sku|article|paper|game|tag|business|venue"
)
_COMMENTS_ON_TOP = re.compile(r'([^\S\n]*("?[#%].*)?\n)*')
_COMMENT = re.compile(r"(?m)^[^\S\n]*[#%]+([^\S\n].*)?$")  # further down, a node may be a #hashtag


def edge_columns(stem: str, chosen: Sequence[str]) -> Columns:
    return Columns(_ENDS | {"WEIGHT": []} if len(chosen) == 3 else _ENDS).for_file(stem, chosen)


def read_edge_list(
    database: Database,
    file: Unpacked,
    blocks: Iterable[Line] | None,
    columns: Columns,
    reading: Reading,
    changes: Counter[str],
) -> EdgeList:
    """Read the blocks of a delimited file, or without them a Parquet file."""
    try:
        rows = (
            open_table(database, file, _without_comments(blocks), columns)
            if blocks
            else open_parquet(database, file)
        )
        return (
            _edges_of(rows, columns, reading, changes) if rows else ([], np.zeros((0, 2), int), np.zeros(0))
        )
    except RaggedError as error:
        raise InputError(
            f"{error.finding}; fix the row, or if this is an adjacency list, end the file's name in .adjlist"
        ) from error


def _without_comments(blocks: Iterable[Line]) -> Iterator[Line]:
    for number, block in blocks:
        if number == 1 and (top := _COMMENTS_ON_TOP.match(block)):
            block = "\n" * top[0].count("\n") + block[top.end() :]
        yield number, _COMMENT.sub("", block) if "#" in block or "%" in block else block


def _edges_of(rows: Rows, columns: Columns, reading: Reading, changes: Counter[str]) -> EdgeList:
    first, places = rows.database.first, _places(rows, columns)
    fields = (rows.field(str(at + 1), columns.flag) for at in places)
    rows.load(
        {"weight": "'1'"} | dict(zip(("a", "b", "weight"), fields, strict=False)),
        reading.where,
        reading.no_key,
        changes,
    )
    rows.database.without_false_decimals("loaded", "a", "b")
    has_ends = f"(a NOT IN ({(gaps := as_literals(reading.no_item))}) AND b NOT IN ({gaps})) IS TRUE"
    changes["rows without a node, left out"] = first(f"SELECT count(*) FROM picked WHERE NOT {has_ends}")[0]
    number = "try_cast(replace(weight, ',', '.') AS DOUBLE) AS number"
    first(f"CREATE VIEW edges AS SELECT *, {number} FROM picked WHERE {has_ends}")
    if len(rows.titles) > 2:
        how = columns.summary(places, rows.header) + (", the last as weights" if places[2:] else "")
        changes[f"rows {how}"] = changes.pop("rows read", 0)
    if places[2:]:
        _require_weights(rows, columns, places)
    _require_clear_nodes(rows, columns, places, reading.bipartite)
    first("CREATE TABLE nodes AS SELECT a AS node FROM edges UNION SELECT b FROM edges")
    run = rows.database.connection.execute
    found = run(
        "SELECT one.rowid::INTEGER AS a, other.rowid::INTEGER AS b, number FROM edges "
        "JOIN nodes AS one ON one.node = a JOIN nodes AS other ON other.node = b"
    ).fetchnumpy()
    nodes = run("FROM nodes ORDER BY rowid").fetchnumpy()["node"].tolist()
    return nodes, np.stack([found["a"], found["b"]], axis=1), np.asarray(found["number"])


def _places(rows: Rows, columns: Columns) -> list[int]:
    """Return the columns of the two nodes, and of the weight if there is one."""
    header, sample = rows.header, without_padding(rows.first_row)
    ends = columns.find(where := rows.place(1), header, rows.first_row)
    if columns.chosen and ends:
        return ends
    if len(rows.titles) < 2:
        raise InputError(f"{where}: expected two nodes, but found {some_of(sample)}; fix or remove the row")
    if not header:
        if len(sample) > 3:
            raise InputError(
                f"{columns.unclear(where, sample)}, or if this is an adjacency list, end its name in .adjlist"
            )
        return [0, 1, 2][: max(2, len(sample))]
    others = [at for at in range(len(header)) if at not in (ends or (0, 1))]
    weights = [at for at in others if _WEIGHT_TITLE.fullmatch(header[at])]
    unknown = [
        at
        for at in others
        if re.fullmatch(r"[-+.,\deE]+", rows.first_row[at]) and not _OTHER_TITLE.fullmatch(header[at])
    ]
    if len(header) == 3 and unknown and not weights:
        raise _weights_or_not(rows, columns, [*(ends or (0, 1)), *unknown], "may or may not hold weights")
    if ends or len(header) == 2 or weights == others == [2]:
        return [*(ends or (0, 1)), *weights[:1]]
    raise columns.unclear(where, header)


def _choice(rows: Rows, columns: Columns, places: Sequence[int]) -> str:
    """Spell the --columns that reads these."""
    titles = [rows.header[at] if rows.header and "," not in rows.header[at] else str(at + 1) for at in places]
    return "--columns " + shlex.quote(f"{columns.stem}={','.join(titles)}")


def _weights_or_not(rows: Rows, columns: Columns, places: Sequence[int], doubt: str) -> InputError:
    return InputError(
        f"{rows.place(1)}: column {places[2] + 1} {doubt}; give {_choice(rows, columns, places)} to read it as "
        f"weights, or {_choice(rows, columns, places[:2])} to leave it out"
    )


def _require_weights(rows: Rows, columns: Columns, places: Sequence[int]) -> None:
    first, without = (
        rows.database.first,
        f"or leave the weights out with {_choice(rows, columns, places[:2])}",
    )
    if bad := first(
        "SELECT row, weight FROM edges WHERE (number > 0 AND isfinite(number)) IS NOT TRUE LIMIT 1"
    ):
        raise InputError(
            f"{rows.place(bad[0])}: the weight {quoted(bad[1] or '')} is not a number above zero; fix it, {without}"
        )
    are_thousands, row, text = first(
        r"SELECT bool_and(regexp_full_match(weight, '[1-9]\d{0,2},\d{3}')), min(row), min_by(weight, row) "
        "FROM edges WHERE contains(weight, ',')"
    )
    if are_thousands:
        raise InputError(
            f"{rows.place(row)}: the weight {quoted(text)} may have thousands or a decimal comma; "
            f"save the weights without a comma, {without}"
        )
    is_a_time = "number >= 1e7 OR (number BETWEEN 1800 AND 2100 AND number % 1 = 0)"
    if not (columns.chosen or rows.header) and first(f"SELECT bool_and({is_a_time}) FROM edges")[0]:
        raise InputError(
            f"{rows.place(1)}: column 3 seems to hold times; give {_choice(rows, columns, places[:2])} to leave it "
            f"out, or {_choice(rows, columns, places)} to read it as weights"
        )


def _require_clear_nodes(rows: Rows, columns: Columns, places: Sequence[int], bipartite: bool) -> None:
    """Refuse a first row that may be a header, and one set of ids for what seem to be two kinds of node."""
    first, ends = rows.database.first, [(rows.header or rows.first_row)[at] for at in places[:2]]
    if not rows.header and not any(end[:1].isdigit() for end in ends):
        count, again = first(
            "SELECT count(*), count(*) FILTER (a IN ($1, $2) OR b IN ($1, $2)) FROM edges", *ends
        )
        if count > 2 and again == 1:
            titles = shlex.quote(f"{columns.stem}={','.join(rows.first_row[at] for at in places)}")
            raise InputError(
                f"{rows.place(1)}: {some_of(ends)} are in no other row; if that is the header, give "
                f"--columns {titles}, and if it is an edge, put the header source, target above it"
            )
    has_two_kinds = rows.header and sum(bool(_THING_TITLE.search(end)) for end in ends) == 1
    if (
        has_two_kinds
        and not bipartite
        and (both := first("SELECT a FROM edges INTERSECT SELECT b FROM edges LIMIT 1"))
    ):
        raise InputError(
            f"{rows.name}: {some_of(ends)} seem to be two kinds of node, but both have the id {quoted(both[0])}; "
            "keep them apart with --bipartite, or if they are one kind, title them source and target"
        )
