"""Read a list of edges as a table, and refuse one whose columns could mean something else."""

import re
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2vbench.corpus.reading import Reading
from w2vbench.files.reading import Line
from w2vbench.messages import InputError, Progress, counted, quoted
from w2vbench.tables.columns import SELECT_ADVICE, Columns, some_of
from w2vbench.tables.database import as_literals, open_database, parts_of
from w2vbench.tables.dialect import RaggedError, without_padding
from w2vbench.tables.formats import Wanted
from w2vbench.tables.reader import read_table
from w2vbench.tables.rows import Rows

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
_HANDFUL, _TIMES_AS_MANY = 20, 5  # different values at one end, and at the other
_COMMENTS_ON_TOP = re.compile(r'([^\S\n]*("?[#%].*)?\n)*')
_COMMENT = re.compile(r"(?m)^[^\S\n]*[#%]+([^\S\n].*)?$")  # further down, a node may be a #hashtag


def edge_columns(stem: str, chosen: Sequence[str]) -> Columns:
    return Columns(_ENDS | {"WEIGHT": []} if len(chosen) == 3 else _ENDS).for_file(stem, chosen)


def read_edge_list(
    path: Path, columns: Columns, reading: Reading, changes: Counter[str], progress: Progress
) -> EdgeList:
    wanted = Wanted(columns, reading.encoding, _without_comments)
    try:
        with open_database(progress) as database:
            if rows := read_table(database, path, wanted, reading.query):
                return _edges_of(rows, columns, reading, changes)
        return [], np.zeros((0, 2), int), np.zeros(0)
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
    first = rows.database.first
    places = _places(rows, columns)
    fields = {"weight": rows.field(str(places[2] + 1), columns.flag) if places[2:] else "'1'"}
    for end, at in zip("ab", places, strict=False):
        fields[end], fields[f"padded_{end}"] = rows.id_fields(str(at + 1), columns.flag)
    rows.load(fields, changes)
    rows.database.without_false_decimals("a", "b")
    has_ends = f"(a NOT IN ({(gaps := as_literals(reading.no_item))}) AND b NOT IN ({gaps})) IS TRUE"
    changes["rows without a node, left out"] = first(f"SELECT count(*) FROM picked WHERE NOT {has_ends}")[0]
    number = "try_cast(replace(weight, ',', '.') AS DOUBLE) AS number"
    first(f"CREATE VIEW edges AS SELECT *, {number} FROM picked WHERE {has_ends}")
    if len(rows.titles) > 2:
        how = columns.summary(places, rows.header) + (", the last as weights" if places[2:] else "")
        changes[f"rows {how}"] = changes.pop("rows read", 0)
    if not (columns.chosen or reading.bipartite or all(columns.matches(rows.header))):
        sizes = [_variety(rows, end) for end in "ab"]
        _require_many_nodes(rows, columns, places, sizes)
        if places[2:] and not rows.header:
            _require_no_third_node(rows, columns, places, sizes)
    if places[2:]:
        _require_weights(rows, columns, places)
    _require_clear_nodes(rows, columns, places, reading.bipartite)
    first("CREATE TABLE nodes AS SELECT a AS node FROM edges UNION SELECT b FROM edges")
    run = rows.database.connection.execute
    found = run(
        "SELECT one.rowid::INTEGER AS a, other.rowid::INTEGER AS b, number FROM edges "
        "JOIN nodes AS one ON one.node = a JOIN nodes AS other ON other.node = b"
    ).fetchnumpy()
    nodes: Any = run("FROM nodes ORDER BY rowid").fetchnumpy()["node"].tolist()
    ends = "(SELECT a, padded_a FROM edges UNION ALL SELECT b, padded_b FROM edges)"
    own_ids = {own.strip(): own for own in rows.database.padded_ids(ends, "a", "padded_a", changes)}
    return (
        [own_ids.get(node, node) for node in nodes],
        np.stack([found["a"], found["b"]], axis=1),
        np.asarray(found["number"]),
    )


def _places(rows: Rows, columns: Columns) -> list[int]:
    """Return the columns of the two nodes, and of the weight if there is one."""
    header = rows.header
    sample = without_padding(rows.first_row)
    ends = columns.find(where := rows.place(1), header, rows.first_row)
    if columns.chosen and ends:
        return ends
    if rows.dialect and len(rows.titles) < 2:
        raise InputError(f"{where}: expected two nodes, but found {some_of(sample)}; fix or remove the row")
    if len(rows.titles) < 2 or (not ends and any(map(parts_of, rows.types))):
        lists = "edges" if "edges" in rows.titles else "links"
        raise InputError(
            f"{rows.name}: its rows are not edges (it has {some_of(rows.titles)}); write two nodes a row"
            f'{SELECT_ADVICE}, such as "SELECT unnest({lists}, recursive := true) FROM rows"'
        )
    if not header:
        if len(sample) > 3:
            raise InputError(
                f"{columns.unclear(where, sample)}, or if this is an adjacency list, end its name in .adjlist"
            )
        return [0, 1, 2][: max(2, len(sample))]
    indexes = int(header[0] in ("", "Unnamed: 0") and len(header) > 2)  # as pandas and R write one
    usual = ends or [indexes, indexes + 1]
    others = [at for at in range(indexes, len(header)) if at not in usual]
    weights = [at for at in others if _WEIGHT_TITLE.fullmatch(header[at])]
    unknown = [
        at
        for at in others
        if re.fullmatch(r"[-+.,\deE]+", rows.first_row[at]) and not _OTHER_TITLE.fullmatch(header[at])
    ]
    if len(others) == 1 and unknown and not weights:
        raise _weights_or_not(rows, columns, [*usual, *unknown], "may or may not hold weights")
    if ends or not others or weights == others == [indexes + 2]:
        return [*usual, *weights[:1]]
    raise columns.unclear(where, header, SELECT_ADVICE)


def _is_typable(title: str) -> bool:
    return bool(title) and "," not in title and not title.isdecimal()


def _choice(rows: Rows, columns: Columns, places: Sequence[int]) -> str:
    """Spell the --columns that reads these."""
    titles = [
        rows.header[at] if rows.header and _is_typable(rows.header[at]) else str(at + 1) for at in places
    ]
    return "--columns " + shlex.quote(f"{columns.stem}={','.join(titles)}")


def _weights_or_not(rows: Rows, columns: Columns, places: Sequence[int], doubt: str) -> InputError:
    return InputError(
        f"{rows.place(1)}: column {places[2] + 1} {doubt}; give {_choice(rows, columns, places)} to read it as "
        f"weights, or {_choice(rows, columns, places[:2])} to leave it out"
    )


def _variety(rows: Rows, field: str) -> int:
    return int(rows.database.first(f"SELECT count(DISTINCT {field}) FROM edges")[0])


def _examples(rows: Rows, field: str) -> str:
    return some_of(rows.database.column(f"SELECT {field} FROM edges GROUP BY ALL ORDER BY min(row) LIMIT 4"))


def _require_many_nodes(rows: Rows, columns: Columns, places: Sequence[int], sizes: Sequence[int]) -> None:
    """Refuse an end with a handful of values, as the relation in `head relation tail` has."""
    few, many = (0, 1) if sizes[0] < sizes[1] else (1, 0)
    if sizes[few] <= _HANDFUL < sizes[many] and sizes[many] >= _TIMES_AS_MANY * sizes[few]:
        choices = [
            f"{_choice(rows, columns, [places[many], at])} if it is a kind of edge" for at in places[2:]
        ]
        choices.append(f"{_choice(rows, columns, places)} if it holds nodes")
        raise InputError(
            f"{rows.name}: column {places[few] + 1} has only {counted(sizes[few], 'value')} (such as "
            f"{_examples(rows, 'ab'[few])}), beside {sizes[many]:,} nodes at the other end; "
            f"give {', or '.join(choices)}"
        )


def _require_no_third_node(rows: Rows, columns: Columns, places: Sequence[int], sizes: Sequence[int]) -> None:
    """Refuse weights that are as varied as the nodes, and are mostly nodes too."""
    first = rows.database.first
    size = _variety(rows, "weight")
    if size <= max(_HANDFUL, min(sizes) / 2):
        return
    nodes = "SELECT a FROM edges UNION SELECT b FROM edges"
    (among_nodes,) = first(f"SELECT count(*) FROM (SELECT weight FROM edges INTERSECT ({nodes}))")
    if among_nodes > size / 2 or first(r"FROM edges WHERE weight SIMILAR TO '0\d+' LIMIT 1"):
        raise InputError(
            f"{rows.name}: column 3 may hold nodes, and not weights (such as {_examples(rows, 'weight')}); "
            f"give {_choice(rows, columns, places[::2])} if it does, "
            f"or {_choice(rows, columns, places)} if they are weights"
        )


def _require_weights(rows: Rows, columns: Columns, places: Sequence[int]) -> None:
    first = rows.database.first
    without = f"or leave the weights out with {_choice(rows, columns, places[:2])}"
    if bad := first(
        "SELECT row, weight FROM edges WHERE (number > 0 AND isfinite(number)) IS NOT TRUE LIMIT 1"
    ):
        as_node = f", or if it is a node, give {_choice(rows, columns, places[::2])}"
        raise InputError(
            f"{rows.place(bad[0])}: the weight {quoted(bad[1] or '')} is not a number above zero; fix it, {without}"
            + ("" if re.fullmatch(r"[-+.,\deE]*", bad[1] or "") else as_node)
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
    first = rows.database.first
    ends = [(rows.header or rows.first_row)[at] for at in places[:2]]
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
